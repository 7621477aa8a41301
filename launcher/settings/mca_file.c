#include "launcher/settings/mca_file.h"

#include <stdlib.h>

#include "common/memory.h"
#include "launcher/text_file.h"

#define BLANKS " \t"

enum { MOST_ENTRIES = 10000 };

struct entries {
    char **items;
    size_t count;
};

static int add(struct entries *entries, char *entry, struct error *error)
{
    entries->items = mem_grow(entries->items, entries->count, sizeof entry);
    entries->items[entries->count++] = entry;
    return entries->count > MOST_ENTRIES
               ? error_set(error, "there are more than the limit of %d settings", MOST_ENTRIES)
               : 0;
}

/* Cuts off the next word and drops its quotes. NULL at the end, and at a comment. */
static char *next_word(char **line)
{
    char *word = *line + strspn(*line, BLANKS), *end = word, *at = word, quote = '\0';
    if (!*word || *word == '#')
        return NULL;
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? '\0' : *at);
        else
            *end++ = *at;
    }
    *line = *at ? at + 1 : at;
    *end = '\0';
    return word;
}

static const char *prefix_of(const char *option)
{
    static const char *const prefixes[][2] = {
        {"mca", "OMPI_MCA_"},     {"gmca", "OMPI_MCA_"},     {"omca", "OMPI_MCA_"},
        {"gomca", "OMPI_MCA_"},   {"prtemca", "PRTE_MCA_"},  {"gprtemca", "PRTE_MCA_"},
        {"pmixmca", "PMIX_MCA_"}, {"gpmixmca", "PMIX_MCA_"}, {"x", ""}};
    for (size_t i = 0; *option == '-' && i < COUNT_OF(prefixes); i++)
        if (text_is(option + strspn(option, "-"), prefixes[i][0]))
            return prefixes[i][1];
    return NULL;
}

static int parse_options(struct entries *entries, char *line, struct error *error)
{
    for (const char *option; (option = next_word(&line));) {
        const char *prefix = prefix_of(option);
        if (!prefix)
            return error_set(error, "expected --mca or -x, not '%s'", error_excerpt(option).text);
        const char *name = next_word(&line), *value = NULL;
        /* Open MPI also takes `-x NAME = VALUE`. */
        bool has_sign = !*prefix && line[strspn(line, BLANKS)] == '=';
        if (has_sign)
            line += strspn(line, BLANKS) + 1;
        if (!name || ((*prefix || has_sign) && !(value = next_word(&line))))
            return error_set(error, "%s needs %s", option,
                             *prefix ? "a key and a value" : "NAME or NAME=VALUE");
        if (add(entries, value ? mem_format("%s%s=%s", prefix, name, value) : mem_string(name),
                error) < 0)
            return -1;
    }
    return 0;
}

static int parse_line(void *entries, char *line, struct error *error)
{
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return 0;
    if (*line == '-')
        return parse_options(entries, line, error);
    int key = (int)strcspn(line, "=" BLANKS);
    const char *value = line + key + strspn(line + key, BLANKS);
    if (!key || *value != '=')
        return error_set(error, "expected KEY = VALUE, --mca or -x, not '%s'",
                         error_excerpt(line).text);
    value += 1 + strspn(value + 1, BLANKS);
    int length = (int)strlen(value);
    while (length && strchr(BLANKS, value[length - 1]))
        length--;
    int quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    return add(entries,
               mem_format("OMPI_MCA_%.*s=%.*s", key, line, length - 2 * quoted, value + quoted),
               error);
}

int mca_file_read(const char *path, mca_entry_fn *each, void *context, struct error *error)
{
    struct entries entries = {0};
    int result = text_file_read(path, "parameter file", parse_line, &entries, error);
    while (entries.count--) {
        if (result == 0)
            each(context, entries.items[entries.count]);
        free(entries.items[entries.count]);
    }
    free(entries.items);
    return result;
}
