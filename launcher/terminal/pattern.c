#include "launcher/terminal/pattern.h"

#include "common/basics.h"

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

struct phrase pattern_expand(const char *pattern, const struct speaker *speaker)
{
    struct phrase text = {""};
    for (const char *at = pattern; *at;) {
        int plain = (int)strcspn(at, "%");
        if (plain)
            text = phrase_format("%s%.*s", text.text, plain, at);
        else if (at[1] == 'r' || at[1] == 'g')
            text = phrase_format("%s%u", text.text, at[1] == 'r' ? speaker->rank : speaker->spawn);
        else
            text = phrase_format("%s%s", text.text,
                                 at[1] == 'h'                           ? speaker->host
                                 : at[1] == '%'                         ? "%"
                                 : speaker->descriptor == STDOUT_FILENO ? "stdout"
                                                                        : "stderr");
        at += plain ? plain : 2;
    }
    return text;
}
