/* Pando's words for the options of other launchers. */
#ifndef PANDO_LAUNCHER_DIALECTS_TRANSLATION_H
#define PANDO_LAUNCHER_DIALECTS_TRANSLATION_H

#include <stdbool.h>

#include "common/error.h"

/* It begins zeroed, and keeps the words of a whole command line, which options point into. */
struct translation {
    char **words; /* NULL follows the last */
    size_t count;
    bool has_error_file; /* srun's --error, which its --output must leave alone */
};

/* Adds an option's name and, unless it is NULL, its value, which this takes over. */
void translation_add(struct translation *translation, const char *name, char *value);
/* Takes the word over. */
void translation_add_word(struct translation *translation, char *word);
void translation_release(struct translation *translation);

#endif
