#include "launcher/terminal/pattern.h"

#include <time.h>

#include "common/basics.h"
#include "common/memory.h"

enum { LONGEST_PATTERN = 500 };

int pattern_check(const char *pattern, struct error *error)
{
    if (pattern && strlen(pattern) > LONGEST_PATTERN)
        return error_set(error, "a pattern is longer than the limit of %d bytes", LONGEST_PATTERN);
    for (const char *at = pattern; at && (at = strchr(at, '%')); at += 2)
        if (!at[1] || !strchr("rhgsptjRZPTD%", at[1]))
            return error_set(
                error,
                "the pattern '%s' has a %% that is not %%r, %%h, %%g, %%s or %%%%, nor "
                "another field: p, t, j, R, Z, P, T or D",
                error_excerpt(pattern).text);
    return 0;
}

static int digits_of(uint32_t number)
{
    return snprintf(NULL, 0, "%u", number);
}

static void print_time(bool as_numbers, FILE *out)
{
    char text[64];
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now) &&
        strftime(text, sizeof text, as_numbers ? "%F %T" : "%a %b %e %T %Y", &now))
        fputs(text, out);
}

static uint32_t number_of(char field, const struct speaker *speaker)
{
    switch (field) {
    case 'g':
        return speaker->spawn;
    case 'j':
        return speaker->spawn + 1;
    case 'p':
        return speaker->host_number;
    case 'P':
        return (uint32_t)speaker->pid;
    case 't':
        return (uint32_t)((clock_ns() - speaker->began_ns) / 1000000000);
    default:
        return speaker->rank;
    }
}

char *pattern_quote(const char *text)
{
    char *pattern = mem_array(2 * strlen(text) + 1, 1);
    for (char *end = pattern; *text; *end++ = *text++)
        if (*text == '%')
            *end++ = '%';
    return pattern;
}

char *pattern_expand(const char *pattern, const struct speaker *speaker)
{
    char *text;
    size_t size;
    FILE *out = mem_stream_open(&text, &size);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            fputc(*at, out);
        else if (*at == 'h')
            fputs(speaker->host, out);
        else if (*at == 's')
            fputs(speaker->descriptor == STDOUT_FILENO ? "stdout" : "stderr", out);
        else if (*at == 'T' || *at == 'D')
            print_time(*at == 'D', out);
        else if (*at == 'R') /* srun counts the digits of the last rank, and Open MPI of the size */
            fprintf(out, "%*u", digits_of(speaker->size - 1), speaker->rank);
        else if (*at == 'Z')
            fprintf(out, "%0*u", digits_of(speaker->size), speaker->rank);
        else
            fprintf(out, "%u", number_of(*at, speaker));
    }
    mem_stream_close(out);
    return text;
}
