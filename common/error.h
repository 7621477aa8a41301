/* The project's one error convention: a function that can fail returns -1 or NULL, and describes
 * the fault in its last argument. The text names the thing and the fault, and has no final
 * newline. */
#ifndef PANDO_COMMON_ERROR_H
#define PANDO_COMMON_ERROR_H

#include <stddef.h>

#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))

enum { ERROR_TEXT_SIZE = 1024 };

struct error {
    char text[ERROR_TEXT_SIZE];
    int code; /* for a caller that must tell faults apart; 0 unless error_raise gave it one */
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_code(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((cold));
void error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline int error_result(void)
{
    return -1;
}

/* Each yields -1, for `return error_set(...)`. They are macros so that analysers see that. */
#define error_set(...) (error_format(__VA_ARGS__), error_result())
#define error_raise(...) (error_format_code(__VA_ARGS__), error_result())
/* Adds ": " and the text of errno. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_result())
/* Puts the text and ": " before what the error already says, and keeps its code. */
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_result())

/* Foreign text made fit for a message: shortened, and with control characters replaced. */
struct excerpt {
    char text[84];
};

struct excerpt error_excerpt(const char *text);

/* A part of a message, by value, so that making it cannot fail. */
struct phrase {
    char text[ERROR_TEXT_SIZE];
};

struct phrase phrase_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Like an excerpt, but with room for a whole message, and each run of white space as one blank. */
struct phrase error_one_line(const char *text);

/* Such as "SIGSEGV". */
struct excerpt error_signal_name(int signal);

#endif
