#include "launcher/options/parser.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/spelling.h"

enum { HELP_COLUMN = 30 };

/* Takes the next item off a list such as "-n, -np". */
static struct bytes next_item(const char **list)
{
    struct bytes item = {*list, strcspn(*list, ",")};
    *list += item.size;
    *list += strspn(*list, ", ");
    return item;
}

static struct bytes without_dashes(struct bytes name)
{
    size_t dashes = MIN(strspn(name.data, "-"), 2);
    return (struct bytes){name.data + dashes, name.size - dashes};
}

static int set_value(const struct option *option, void *values, const char *text,
                     struct error *error)
{
    void *field = (char *)values + option->offset;
    struct option_texts *texts = field;
    if (text && !*text)
        return error_set(error, "the value is empty; expected %s",
                         option->value ? option->value : "a number");
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return 0;
    case OPTION_LEVEL:
        *(int64_t *)field = MIN(*(int64_t *)field + option->min, option->max);
        return text ? number_parse(text, 0, option->max, field, error) : 0;
    case OPTION_TEXT:
        *(const char **)field = text;
        return 0;
    case OPTION_TEXTS:
    case OPTION_VARIABLES:
        texts->items = mem_grow(texts->items, texts->count, sizeof text);
        texts->items[texts->count++] = mem_string(text);
        return 0;
    case OPTION_NUMBER:
        return number_parse(text, option->min, option->max, field, error);
    case OPTION_SIZE:
        return number_parse_size(text, option->max, field, error);
    case OPTION_SECONDS:
        return number_parse_seconds(text, option->min, option->max, field, error);
    default:
        return number_parse_choice(text, option->value, field, error);
    }
}

struct match {
    const struct option *option;
    void *values;
    struct bytes name;
    size_t distance;
    struct origins *origins;
};

static struct match nearest(const struct option_group *groups, struct bytes name)
{
    struct match best = {.distance = SIZE_MAX};
    for (; groups->options; groups++) {
        for (const struct option *option = groups->options; option->names; option++) {
            for (const char *names = option->names; *names;) {
                struct bytes known = next_item(&names);
                size_t distance = spelling_distance(without_dashes(name), without_dashes(known));
                if (distance < best.distance)
                    best = (struct match){option, groups->values, known, distance, groups->origins};
            }
        }
    }
    return best;
}

static int set_and_note(const struct match *match, const char *text, const char *source,
                        struct error *error)
{
    if (set_value(match->option, match->values, text, error) < 0)
        return -1;
    if (match->origins)
        origins_note(match->origins, match->option->names, text, source);
    if (match->origins && match->option->kind == OPTION_TEXT)
        *(const char **)((char *)match->values + match->option->offset) =
            match->origins->items[match->origins->count - 1].value;
    return 0;
}

int options_set(const struct option_group *groups, const char *name, const char *text,
                const char *source, struct error *error)
{
    struct match match = nearest(groups, bytes_of(name));
    return match.distance ? error_set(error, "this command has no option %s", name)
                          : set_and_note(&match, text, source, error);
}

static int parse_one(const struct option_group *groups, char ***words, struct error *error)
{
    const char *word = *(*words)++;
    struct bytes name = {word, strcspn(word, "=")};
    struct match match = nearest(groups, name);
    if (match.distance && spelling_is_close(match.distance, without_dashes(name).size))
        return error_set(error, "unknown option '%s'; did you mean %.*s?", error_excerpt(word).text,
                         (int)match.name.size, match.name.data);
    if (match.distance)
        return error_set(error, "unknown option '%s'; --help lists them", error_excerpt(word).text);

    const char *text = word[name.size] ? word + name.size + 1 : NULL;
    if (match.option->kind == OPTION_FLAG && text)
        return error_set(error, "%.*s takes no value", (int)name.size, name.data);
    bool lacks_value =
        match.option->kind != OPTION_FLAG && match.option->kind != OPTION_LEVEL && !text;
    if (lacks_value && !**words)
        return error_set(error, "%s needs a value: %s %s", word, word, match.option->value);
    if (lacks_value)
        text = *(*words)++;
    char *variable = NULL;
    if (match.option->kind == OPTION_VARIABLES && !strchr(text, '=')) {
        if (!**words)
            return error_set(error, "%s needs two words: %s %s", word, word, match.option->value);
        text = variable = mem_format("%s=%s", text, *(*words)++);
    }
    int result = set_and_note(&match, text, NULL, error);
    free(variable);
    return result < 0 ? error_prefix(error, "%.*s", (int)name.size, name.data) : 0;
}

static int set_default(const struct option *option, void *values, struct error *error)
{
    const char *text = option->variable ? getenv(option->variable) : NULL;
    if (text && *text)
        return set_value(option, values, text, error) < 0
                   ? error_prefix(error, "%s", option->variable)
                   : 0;
    return option->preset ? set_value(option, values, option->preset, error) : 0;
}

int options_set_defaults(const struct option_group *groups, struct error *error)
{
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->names; option++)
            if (set_default(option, groups->values, error) < 0)
                return -1;
    return 0;
}

int options_parse(const struct option_group *groups, char ***words, struct error *error)
{
    while (**words && ***words == '-') {
        if (text_is(**words, "--")) {
            ++*words;
            break;
        }
        if (parse_one(groups, words, error) < 0)
            return -1;
    }
    return 0;
}

static void release_texts(struct option_texts *texts)
{
    while (texts->count)
        free(texts->items[--texts->count]);
    free(texts->items);
    texts->items = NULL;
}

void options_release(const struct option_group *groups)
{
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->names; option++)
            if (option->kind == OPTION_TEXTS || option->kind == OPTION_VARIABLES)
                release_texts((struct option_texts *)((char *)groups->values + option->offset));
}

void options_print_help(const struct option_group *groups, bool with_rare, FILE *out)
{
    for (; groups->options; groups++) {
        fprintf(out, "\n%s:\n", groups->title);
        for (const struct option *option = groups->options; option->names; option++) {
            if (option->is_rare && !with_rare)
                continue;
            int width = fprintf(out, "  %s %s", option->names, option->value ? option->value : "");
            if (width >= HELP_COLUMN)
                width = fprintf(out, "\n") - 1;
            fprintf(out, "%*s%s", HELP_COLUMN - width, "", option->help);
            fprintf(out, option->preset ? " [%s]\n" : "\n", option->preset);
        }
    }
}
