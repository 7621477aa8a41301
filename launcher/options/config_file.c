#include "launcher/options/config_file.h"

#include <stdlib.h>

#include "common/memory.h"
#include "launcher/text_file.h"

enum { MAX_WORDS = 1 << 21 };

/* In one text until all are counted, since a string for each costs twenty times as much. */
struct words {
    FILE *text;
    size_t count;
};

static void end_word(struct words *words)
{
    fputc('\0', words->text);
    words->count++;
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
    fwrite(word, 1, (size_t)(end - word), words->text);
    end_word(words);
    return quote ? NULL : at;
}

static int take_line(void *context, char *line, struct error *error)
{
    struct words *words = context;
    for (bool first = true; *(line += strspn(line, " \t")) && *line != '#'; first = false) {
        if (first && words->count) {
            fputc(':', words->text);
            end_word(words);
        }
        line = take_word(words, line);
        if (!line)
            return error_set(error, "a quote is not closed");
        if (words->count > MAX_WORDS)
            return error_set(error, "there are more than the limit of %d words", MAX_WORDS);
    }
    return 0;
}

char **config_file_read(const char *path, struct error *error)
{
    char *text, **list = NULL;
    size_t size;
    struct words words = {mem_stream_open(&text, &size)};
    int result = text_file_read(path, "config file", take_line, &words, error);
    mem_stream_close(words.text);
    if (result == 0) {
        list = mem_array(words.count + 1, sizeof *list);
        const char *word = text;
        for (size_t i = 0; i < words.count; i++, word += strlen(word) + 1)
            list[i] = mem_string(word);
    }
    free(text);
    return list;
}
