/* The options of other launchers: a table for each, which puts them into Pando's words. */
#ifndef PANDO_LAUNCHER_DIALECTS_DIALECT_H
#define PANDO_LAUNCHER_DIALECTS_DIALECT_H

#include <stdio.h>

#include "common/basics.h"
#include "launcher/dialects/translation.h"

enum treatment {
    MEANS,   /* the text is Pando's words, with %1 and %2 for the values */
    DOES,    /* the function finds the words, and the text says what they do */
    IGNORED, /* the text says why it has no effect */
    REFUSED, /* the text says why, and what to use */
};

enum { DIALECT_MOST_VALUES = 2 };

typedef int translate_fn(struct translation *out, const char *value, struct error *error);

/* The texts are arrays, because the loader would relocate every pointer at each start. */
struct dialect_option {
    char names[96];
    char values[32]; /* a word for each; "[=X]" may follow `=`, and is never the next word */
    enum treatment treatment;
    char text[160];
    /* For a name with several meanings: the row holds only if the word that follows fits. Of these
     * patterns, with | between them, the first that matches decides, and one that begins with !
     * says no. They are globs in any letter case, or # for a number, or = for a value after `=`. */
    char when[48];
    translate_fn *translate;
};

struct dialect {
    const char *title;
    const char *shared;                   /* its names that are Pando's own too */
    const struct dialect_option *options; /* they end with a zeroed row */
};

extern const struct dialect dialect_hydra, dialect_intel, dialect_open_mpi, dialect_pals,
    dialect_srun, dialect_mpd, dialect_mpirun_rsh;
/* It ends with NULL. Where rows without a condition share a name, they mean the same, but for
 * those of mpirun_rsh, which is last. */
extern const struct dialect *const dialects[];

/* Whether one of Pando's own names also has a row, which takes values that Pando's does not. */
bool dialect_contests(struct bytes name);
/* The row for a name, or NULL. `next` is its value after `=` if `is_attached`, or else the next
 * word, or NULL. A row whose condition holds wins. */
const struct dialect_option *dialect_find(const struct dialect *const *among, struct bytes name,
                                          const char *next, bool is_attached);
bool dialect_has(const struct dialect *dialect, struct bytes name);

/* How many words must follow the name. */
size_t dialect_value_count(const struct dialect_option *option);
/* Adds Pando's words for a row that is not refused. */
int dialect_translate(const struct dialect_option *option, const char *const *values,
                      struct translation *out, struct error *error);

/* Every table, in the form of --help. */
void dialects_print(FILE *out);

#endif
