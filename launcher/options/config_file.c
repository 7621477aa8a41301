#include "launcher/options/config_file.h"

#include "common/memory.h"
#include "launcher/text_file.h"

struct words {
    char **list;
    size_t count;
};

static void add(struct words *words, char *word)
{
    words->list = mem_grow(words->list, words->count, sizeof word);
    words->list[words->count++] = word;
}

/* Quotes join words, and nothing is expanded. Returns what follows the word, or NULL. */
static char *take_word(struct words *words, char *at)
{
    char *word = at, *end = at, quote = '\0';
    for (; *at && (quote || (*at != ' ' && *at != '\t')); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? '\0' : *at);
        else
            *end++ = *at;
    }
    add(words, mem_copy(word, (size_t)(end - word)));
    return quote ? NULL : at;
}

static int take_line(void *context, char *line, struct error *error)
{
    struct words *words = context;
    for (bool first = true; *(line += strspn(line, " \t")) && *line != '#'; first = false) {
        if (first && words->count)
            add(words, mem_string(":"));
        line = take_word(words, line);
        if (!line)
            return error_set(error, "a quote is not closed");
    }
    return 0;
}

char **config_file_read(const char *path, struct error *error)
{
    struct words words = {0};
    int result = text_file_read(path, "config file", take_line, &words, error);
    add(&words, NULL);
    if (result == 0)
        return words.list;
    mem_free_strings(words.list);
    return NULL;
}
