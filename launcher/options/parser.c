#include "launcher/options/parser.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/dialects/names.h"
#include "launcher/options/hint.h"

enum { HELP_COLUMN = 30 };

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
    const struct option *option; /* NULL if there is none */
    void *values;
    struct origins *origins;
};

static struct match find(const struct option_group *groups, struct bytes name)
{
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->names; option++)
            if (names_include(option->names, name))
                return (struct match){option, groups->values, groups->origins};
    return (struct match){0};
}

const struct option *options_find(const struct option_group *groups, struct bytes name)
{
    return find(groups, name).option;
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
    struct match match = find(groups, bytes_of(name));
    return match.option ? set_and_note(&match, text, source, error)
                        : error_set(error, "this command has no option %s", name);
}

int options_take(const struct option_group *groups, struct bytes name, struct bytes typed,
                 const char *text, char ***words, struct error *error)
{
    struct match match = find(groups, name);
    int length = (int)typed.size;
    if (!match.option)
        return hint_unknown_option(groups, NULL, name.data, error);
    enum option_kind kind = match.option->kind;
    if (kind == OPTION_FLAG && text)
        return error_set(error, "%.*s takes no value", length, typed.data);
    bool lacks_value = kind != OPTION_FLAG && kind != OPTION_LEVEL && !text;
    if (lacks_value && !**words)
        return error_set(error, "%.*s needs a value: %.*s %s", length, typed.data, length,
                         typed.data, match.option->value);
    if (lacks_value)
        text = *(*words)++;
    char *variable = NULL;
    if (kind == OPTION_VARIABLES && !strchr(text, '=')) {
        if (!**words)
            return error_set(error, "%.*s needs two words: %.*s %s", length, typed.data, length,
                             typed.data, match.option->value);
        text = variable = mem_format("%s=%s", text, *(*words)++);
    }
    int result = set_and_note(&match, text, NULL, error);
    free(variable);
    return result < 0 ? error_prefix(error, "%.*s", length, typed.data) : 0;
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

bool options_go_on(char ***words)
{
    if (**words && text_is(**words, "--")) {
        ++*words;
        return false;
    }
    return **words && ***words == '-';
}

int options_parse(const struct option_group *groups, char ***words, struct error *error)
{
    while (options_go_on(words)) {
        const char *word = *(*words)++, *equals = strchr(word, '=');
        struct bytes name = {word, strcspn(word, "=")};
        if (options_take(groups, name, name, equals ? equals + 1 : NULL, words, error) < 0)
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
        const char *title = groups->title;
        for (const struct option *option = groups->options; option->names; option++) {
            if (option->is_rare && !with_rare)
                continue;
            if (title)
                fprintf(out, "\n%s:\n", title);
            title = NULL;
            int width = fprintf(out, "  %s %s", option->names, option->value ? option->value : "");
            if (width >= HELP_COLUMN)
                width = fprintf(out, "\n") - 1;
            fprintf(out, "%*s%s", HELP_COLUMN - width, "", option->help);
            fprintf(out, option->preset ? " [%s]\n" : "\n", option->preset);
        }
    }
}
