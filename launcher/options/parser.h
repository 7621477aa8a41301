/* Command-line options, declared once in tables that also yield --help. A name takes one dash or
 * two, and its value follows as the next word or after `=`. */
#ifndef PANDO_LAUNCHER_OPTIONS_PARSER_H
#define PANDO_LAUNCHER_OPTIONS_PARSER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "common/basics.h"
#include "common/error.h"
#include "launcher/options/origins.h"

enum option_kind {
    OPTION_FLAG,      /* bool */
    OPTION_LEVEL,     /* int64_t; each use adds min, up to max, and `=N` sets it */
    OPTION_TEXT,      /* const char * */
    OPTION_TEXTS,     /* struct option_texts; it may be repeated */
    OPTION_VARIABLES, /* the same; each is NAME=VALUE, typed so or as two words */
    OPTION_NUMBER,    /* int64_t, from min to max */
    OPTION_SIZE,      /* int64_t bytes, up to max */
    OPTION_SECONDS,   /* int64_t milliseconds, from min to max */
    OPTION_CHOICE,    /* int64_t, the index among the alternatives of `value` */
};

struct option_texts {
    char **items;
    size_t count;
};

struct option {
    const char *names; /* as --help shows them: "-n, -np" */
    const char *value; /* what --help calls the value: "N", "ssh|local" */
    enum option_kind kind;
    size_t offset;
    const char *help;
    const char *preset; /* the default, written as a user would */
    int64_t min, max;
    const char *variable; /* of the environment, whose value replaces the default */
    bool is_rare;         /* the short help leaves it out */
};

/* A table, which ends with a zeroed row, and the structure that its offsets refer to. */
struct option_group {
    const char *title;
    const struct option *options;
    void *values;
    struct origins *origins; /* notes each option that is set, unless it is NULL */
};

/* The groups end with a zeroed one. */
int options_set_defaults(const struct option_group *groups, struct error *error);
/* Stops at the first word that is no option, or after `--`, and
 * advances `words` to there. */
int options_parse(const struct option_group *groups, char ***words, struct error *error);
/* Sets the option of that name as `source` asks, which is NULL for the command line. A flag has
 * no text. A group that has origins keeps its own copy of the text there. */
int options_set(const struct option_group *groups, const char *name, const char *text,
                const char *source, struct error *error);
/* The steps of that. The first says whether an option follows, and skips a `--`. */
bool options_go_on(char ***words);
const struct option *options_find(const struct option_group *groups, struct bytes name);
/* `text` is the value within the option's word, or NULL. Errors call the option `typed`. */
int options_take(const struct option_group *groups, struct bytes name, struct bytes typed,
                 const char *text, char ***words, struct error *error);
void options_release(const struct option_group *groups);

void options_print_help(const struct option_group *groups, bool with_rare, FILE *out);

#endif
