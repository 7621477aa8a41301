#include "launcher/terminal/pattern.h"

#include "common/basics.h"
#include "common/memory.h"

enum { LONGEST_PATTERN = 500 };

int pattern_check(const char *pattern, struct error *error)
{
    if (pattern && strlen(pattern) > LONGEST_PATTERN)
        return error_set(error, "a pattern is longer than the limit of %d bytes", LONGEST_PATTERN);
    for (const char *at = pattern; at && (at = strchr(at, '%')); at += 2)
        if (!at[1] || !strchr("rhgs%", at[1]))
            return error_set(error,
                             "the pattern '%s' has a %% that is not %%r, %%h, %%g, %%s or %%%%",
                             error_excerpt(pattern).text);
    return 0;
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
        else
            fprintf(out, "%u", *at == 'r' ? speaker->rank : speaker->spawn);
    }
    mem_stream_close(out);
    return text;
}
