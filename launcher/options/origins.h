/* Where each choice came from: an option, a variable or a file. What is not here is a default. */
#ifndef PANDO_LAUNCHER_OPTIONS_ORIGINS_H
#define PANDO_LAUNCHER_OPTIONS_ORIGINS_H

#include <stdio.h>

struct origin {
    char *option; /* the first of Pando's names for it, such as "--bind-to" */
    char *value;  /* NULL for a flag */
    char *source; /* such as "HYDRA_BINDING"; NULL for the command line */
};

/* In the order of their making. It begins zeroed. */
struct origins {
    struct origin *items;
    size_t count;
    char **unused; /* lines about the settings that have decided nothing */
    size_t unused_count;
};

/* `names` may be a row's whole list, such as "-n, -np". */
void origins_note(struct origins *origins, const char *names, const char *value,
                  const char *source);
/* The last choice for that option, or NULL. It is good until the next note. */
const struct origin *origins_find(const struct origins *origins, const char *option);
/* Keeps only the first `count` choices. */
void origins_forget(struct origins *origins, size_t count);
void origins_note_unused(struct origins *origins, const char *setting, const char *reason);
/* Prints nothing if the command line has made every choice in Pando's own words. */
void origins_print(const struct origins *origins, FILE *out);
void origins_release(struct origins *origins);

#endif
