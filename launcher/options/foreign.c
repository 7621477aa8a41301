#include "launcher/options/foreign.h"

#include <stdlib.h>

#include "common/memory.h"
#include "launcher/options/hint.h"

/* What a word is: one of Pando's options, a row of another launcher's table, or neither. */
struct reading {
    struct bytes name;
    const char *attached; /* the value within the word */
    const struct option *own;
    const struct dialect_option *row;
};

static struct reading read_as(const struct dialect *const *among, const struct option_group *groups,
                              struct bytes name, const char *attached, const char *next)
{
    struct reading reading = {name, attached, options_find(groups, name)};
    if (!reading.own || dialect_contests(name))
        reading.row = dialect_find(among, name, attached ? attached : next, attached);
    return reading;
}

static struct reading read_word(const struct dialect *const *among,
                                const struct option_group *groups, char *const *words)
{
    const char *word = words[0];
    size_t length = strcspn(word, "="), letters = strcspn(word, "0123456789=");
    struct reading whole = read_as(among, groups, (struct bytes){word, length},
                                   word[length] ? word + length + 1 : NULL, words[1]);
    if (whole.own || whole.row || letters == length)
        return whole;
    struct reading split =
        read_as(among, groups, (struct bytes){word, letters}, word + letters, NULL);
    bool takes_value =
        split.row ? *split.row->values != '\0' : split.own && split.own->kind != OPTION_FLAG;
    return takes_value ? split : whole;
}

static int take_values(const struct reading *reading, char ***words, const char **values,
                       struct error *error)
{
    const struct dialect_option *row = reading->row;
    struct bytes name = reading->name;
    if (reading->attached && !*row->values)
        return error_set(error, "%.*s takes no value", (int)name.size, name.data);
    for (size_t i = 0; i < dialect_value_count(row); i++) {
        values[i] = i == 0 && reading->attached ? reading->attached : **words ? *(*words)++ : NULL;
        if (!values[i] || (!*values[i] && row->treatment != IGNORED))
            return error_set(error, "%.*s needs a value: %.*s %s", (int)name.size, name.data,
                             (int)name.size, name.data, row->values);
    }
    return 0;
}

/* Errors name the option as it was typed. */
static int take_translation(const struct option_group *groups, struct bytes typed, char **words,
                            struct error *error)
{
    while (*words) {
        struct bytes name = bytes_of(*words++);
        if (!options_find(groups, name))
            return error_set(error, "%.*s is for 'pando run', and not for this command",
                             (int)typed.size, typed.data);
        if (options_take(groups, name, typed, NULL, &words, error) < 0)
            return -1;
    }
    return 0;
}

static int take_row(struct translation *translation, const struct option_group *groups,
                    const struct reading *reading, char ***words, struct error *error)
{
    struct bytes name = reading->name;
    const char *values[DIALECT_MOST_VALUES] = {"", ""};
    size_t first = translation->count;
    if (reading->row->treatment == REFUSED)
        return error_set(error, "%.*s: %s", (int)name.size, name.data, reading->row->text);
    if (take_values(reading, words, values, error) < 0)
        return -1;
    if (dialect_translate(reading->row, values, translation, error) < 0)
        return error_prefix(error, "%.*s", (int)name.size, name.data);
    return first == translation->count
               ? 0
               : take_translation(groups, name, translation->words + first, error);
}

static int parse_one(struct foreign *foreign, const struct option_group *groups, char ***words,
                     struct error *error)
{
    const struct dialect *const *among = foreign->among ? foreign->among : dialects;
    struct reading reading = read_word(among, groups, *words);
    const char *word = *(*words)++;
    if (!reading.own && !reading.row)
        return hint_unknown_option(groups, among, word, error);
    foreign->typed = mem_grow(foreign->typed, foreign->typed_count, sizeof *foreign->typed);
    foreign->typed[foreign->typed_count++] = (struct typed_option){
        reading.name, reading.attached ? reading.attached : **words, foreign->segment};
    return reading.row
               ? take_row(&foreign->translation, groups, &reading, words, error)
               : options_take(groups, reading.name, reading.name, reading.attached, words, error);
}

int foreign_parse(struct foreign *foreign, const struct option_group *groups, char ***words,
                  struct error *error)
{
    while (options_go_on(words))
        if (parse_one(foreign, groups, words, error) < 0)
            return -1;
    return 0;
}

void foreign_release(struct foreign *foreign)
{
    translation_release(&foreign->translation);
    free(foreign->typed);
    *foreign = (struct foreign){0};
}
