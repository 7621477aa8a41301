#include "launcher/options/usage.h"

static const struct option help_table[] = {
    {"-h, --help", NULL, OPTION_FLAG, offsetof(struct usage, help), "print this help"},
    {0},
};

int usage_parse(struct usage *usage, char **words, struct error *error)
{
    struct option_group *end = usage->groups;
    while (end->options)
        end++;
    *end = (struct option_group){"Other", help_table, usage};
    if (options_set_defaults(usage->groups, error) < 0)
        return -1;
    while (*words) {
        if ((usage->takes_foreign ? foreign_parse(&usage->line, usage->groups, &words, error)
                                  : options_parse(usage->groups, &words, error)) < 0)
            return -1;
        if (*words && usage->word_count == usage->most_words)
            return error_set(error, "unexpected '%s'; usage: %s", error_excerpt(*words).text,
                             usage->synopsis);
        if (*words)
            usage->words[usage->word_count++] = *words++;
    }
    if (usage->help) {
        printf("Usage: %s\n\n%s\n", usage->synopsis, usage->about);
        options_print_help(usage->groups, true, stdout);
    } else if (usage->word_count < usage->least_words) {
        return error_set(error, "usage: %s", usage->synopsis);
    }
    return 0;
}

void usage_release(struct usage *usage)
{
    options_release(usage->groups);
    foreign_release(&usage->line);
}
