#include "common/error.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "common/basics.h"

static void format_before(struct error *error, const char *tail, const char *format,
                          va_list arguments)
{
    struct error whole = {""};
    vsnprintf(whole.text, sizeof whole.text, format, arguments);
    size_t used = strlen(whole.text);
    if (*tail)
        snprintf(whole.text + used, sizeof whole.text - used, ": %s", tail);
    *error = whole;
}

void error_format(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_before(error, "", format, arguments);
    va_end(arguments);
}

void error_format_code(struct error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_before(error, "", format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_format_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    format_before(error, strerror(cause), format, arguments);
    va_end(arguments);
    errno = cause;
}

void error_format_prefix(struct error *error, const char *format, ...)
{
    int code = error->code;
    va_list arguments;
    va_start(arguments, format);
    format_before(error, error->text, format, arguments);
    va_end(arguments);
    error->code = code;
}

struct phrase phrase_format(const char *format, ...)
{
    struct phrase phrase = {""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

/* The bytes of the UTF-8 character that begins here, or 1 if none does. */
static size_t character_size(const unsigned char *at)
{
    size_t size = *at < 0xc2 || *at > 0xf4 ? 1 : 2U + (*at >= 0xe0) + (*at >= 0xf0);
    for (size_t i = 1; i < size; i++)
        if (at[i] < 0x80 || at[i] >= 0xc0)
            return 1;
    return size;
}

/* A terminal also obeys the codes 0x80 to 0x9f, as UTF-8 characters or as stray bytes. */
static void replace_c1_controls(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at;) {
        size_t size = character_size(at);
        if ((size == 1 || *at == 0xc2) && at[size - 1] >= 0x80 && at[size - 1] < 0xa0)
            memset(at, '?', size);
        at += size;
    }
}

struct excerpt error_excerpt(const char *text)
{
    struct excerpt excerpt = {""};
    size_t length = 0;
    for (; text[length] && length < sizeof excerpt.text - sizeof "..."; length++) {
        unsigned char byte = (unsigned char)text[length];
        excerpt.text[length] = (char)(byte == '\t' ? ' ' : byte < ' ' || byte == 0x7f ? '?' : byte);
    }
    if (text[length])
        memcpy(excerpt.text + length, "...", sizeof "...");
    replace_c1_controls(excerpt.text);
    return excerpt;
}

struct phrase error_one_line(const char *text)
{
    struct phrase line = {""};
    size_t used = 0;
    for (bool gap = false; *text && used < sizeof line.text - 2; text++) {
        bool blank = (unsigned char)*text <= ' ' || *text == 0x7f;
        if (!blank && gap && used)
            line.text[used++] = ' ';
        if (!blank)
            line.text[used++] = *text;
        gap = blank;
    }
    replace_c1_controls(line.text);
    return line;
}

struct excerpt error_signal_name(int signal)
{
#define NAMED(signal) [signal] = #signal
    static const char names[][sizeof "SIGVTALRM"] = {
        NAMED(SIGHUP),    NAMED(SIGINT),  NAMED(SIGQUIT),  NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT),   NAMED(SIGBUS),  NAMED(SIGFPE),   NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV),   NAMED(SIGUSR2), NAMED(SIGPIPE),  NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGSTKFLT), NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP),
        NAMED(SIGTTIN),   NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ),
        NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),
        NAMED(SIGSYS),
    };
#undef NAMED
    struct excerpt name;
    if (signal > 0 && (size_t)signal < COUNT_OF(names))
        snprintf(name.text, sizeof name.text, "%s", names[signal]);
    else
        snprintf(name.text, sizeof name.text, "signal %d", signal);
    return name;
}
