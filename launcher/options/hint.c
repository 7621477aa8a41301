#include "launcher/options/hint.h"

#include <ctype.h>

#include "launcher/dialects/names.h"
#include "launcher/options/spelling.h"

enum { NAME_SIZE = 64 };

/* In lower case, without leading dashes. */
struct name {
    char text[NAME_SIZE];
};

struct search {
    struct name typed;
    struct bytes best;
    size_t distance;
};

static struct name name_of(struct bytes spelling)
{
    struct name name = {0};
    spelling = names_without_dashes(spelling);
    for (size_t i = 0; i < MIN(spelling.size, NAME_SIZE - 1); i++)
        name.text[i] = (char)tolower((unsigned char)spelling.data[i]);
    return name;
}

/* Whether the typed name is more like the known one with `part` turned into `other`. */
static bool leans_to(const char *typed, const char *known, size_t distance, const char *part,
                     const char *other)
{
    const char *at = strstr(known, part);
    if (!at)
        return false;
    struct phrase opposite =
        phrase_format("%.*s%s%s", (int)(at - known), known, other, at + strlen(part));
    size_t to_opposite = spelling_distance(bytes_of(typed), bytes_of(opposite.text));
    bool begins_as_known = *typed == *known && *typed != *opposite.text;
    return to_opposite < distance || (to_opposite == distance && !begins_as_known);
}

/* The opposite need not be an option: --local must not lead to --nolocal. */
static bool means_the_opposite(const char *typed, const char *known, size_t distance)
{
    static const char pairs[][2][10] = {
        {"", "no"},       {"", "no-"},           {"", "non-"},      {"", "not-"},
        {"", "dont-"},    {"", "do-not-"},       {"", "disable-"},  {"", "without-"},
        {"", "un"},       {"enable", "disable"}, {"all", "none"},   {"include", "exclude"},
        {"list", "excl"}, {"append", "prepend"}, {"over", "under"}, {"with", "without"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *one = pairs[i][0], *other = pairs[i][1];
        if (leans_to(typed, known, distance, one, other) ||
            ((*one || text_starts(known, other)) && leans_to(typed, known, distance, other, one)))
            return true;
    }
    return false;
}

static void consider(struct search *search, const char *names)
{
    const char *typed = search->typed.text;
    while (*names) {
        struct bytes spelling = names_next(&names);
        struct name known = name_of(spelling);
        size_t distance = spelling_distance(bytes_of(typed), bytes_of(known.text));
        if (distance < search->distance && spelling_is_close(distance, strlen(typed)) &&
            !means_the_opposite(typed, known.text, distance)) {
            search->best = spelling;
            search->distance = distance;
        }
    }
}

int hint_unknown_option(const struct option_group *groups, const struct dialect *const *among,
                        const char *word, struct error *error)
{
    struct search search = {name_of((struct bytes){word, strcspn(word, "=")}),
                            .distance = SIZE_MAX};
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->names; option++)
            consider(&search, option->names);
    for (; among && *among; among++)
        for (const struct dialect_option *row = (*among)->options; *row->names; row++)
            if (row->treatment != REFUSED)
                consider(&search, row->names);
    if (!search.best.size)
        return error_set(error, "unknown option '%s'; --help lists them", error_excerpt(word).text);
    return error_set(error, "unknown option '%s'; did you mean %.*s?", error_excerpt(word).text,
                     (int)search.best.size, search.best.data);
}
