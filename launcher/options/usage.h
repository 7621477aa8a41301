/* The command line of a small command: its options, --help, and a bounded number of other words. */
#ifndef PANDO_LAUNCHER_OPTIONS_USAGE_H
#define PANDO_LAUNCHER_OPTIONS_USAGE_H

#include <stdbool.h>

#include "launcher/options/foreign.h"

enum { USAGE_MOST_WORDS = 4 };

struct usage {
    const char *synopsis, *about;
    struct option_group groups[4]; /* at most two are given */
    size_t least_words, most_words;
    bool takes_foreign; /* other launchers' spellings of those options */
    struct foreign line;

    bool help; /* it has been printed, and the command has nothing more to do */
    const char *words[USAGE_MOST_WORDS];
    size_t word_count;
};

/* Options and other words may come in any order. Release the usage whether or not this succeeds. */
int usage_parse(struct usage *usage, char **words, struct error *error);
void usage_release(struct usage *usage);

#endif
