#include "launcher/dialects/translation.h"

#include "common/memory.h"

void translation_add_word(struct translation *translation, char *word)
{
    if (!translation->words)
        translation->words = mem_grow(NULL, 0, sizeof word);
    translation->words = mem_grow(translation->words, translation->count + 1, sizeof word);
    translation->words[translation->count++] = word;
    translation->words[translation->count] = NULL;
}

void translation_add(struct translation *translation, const char *name, char *value)
{
    translation_add_word(translation, mem_string(name));
    if (value)
        translation_add_word(translation, value);
}

void translation_release(struct translation *translation)
{
    mem_free_strings(translation->words);
    *translation = (struct translation){0};
}
