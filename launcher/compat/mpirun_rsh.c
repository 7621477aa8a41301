/* MVAPICH2's mpirun_rsh, put into the words of `pando run`. */
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/aliases.h"
#include "launcher/commands.h"
#include "launcher/options/parser.h"

struct choices {
    const char *ranks, *per_host, *host_file, *config, *remote_shell;
    bool rsh, show, help, ignored;
};

#define AT(field) offsetof(struct choices, field)

static const struct option table[] = {
    {"-np, -n", "N", OPTION_TEXT, AT(ranks), "ranks in all"},
    {"-ppn", "N", OPTION_TEXT, AT(per_host), "ranks a host"},
    {"-hostfile", "FILE", OPTION_TEXT, AT(host_file),
     "hosts, instead of one for each rank in line"},
    {"-config", "FILE", OPTION_TEXT, AT(config), "lines of '-n N : PROGRAM ARGUMENT...'"},
    {"-launcher", "PROGRAM", OPTION_TEXT, AT(remote_shell), "ssh or rsh"},
    {"-rsh", NULL, OPTION_FLAG, AT(rsh), "as -launcher rsh"},
    {"-show", NULL, OPTION_FLAG, AT(show), "print the placement, and stop"},
    {"-ssh, -export, -export-all", NULL, OPTION_FLAG, AT(ignored),
     "no effect: these are the defaults"},
    {"-h, --help", NULL, OPTION_FLAG, AT(help), "print this help"},
    {0},
};

struct translation {
    char **words;
    size_t count;
};

static void add(struct translation *translation, const char *word)
{
    translation->words = mem_grow(translation->words, translation->count, sizeof word);
    translation->words[translation->count++] = (char *)word;
}

static void add_option(struct translation *translation, const char *name, const char *value)
{
    if (value) {
        add(translation, name);
        add(translation, value);
    }
}

static int translate(struct translation *translation, const struct choices *choices, char **words,
                     struct error *error)
{
    int64_t hosts = 0;
    if (!choices->host_file &&
        number_parse(choices->ranks ? choices->ranks : "", 1, INT32_MAX, &hosts, error) < 0)
        return error_prefix(error, "-np");
    for (; hosts; hosts--, words++) {
        if (!*words || !words[1] || strpbrk(*words, "=/"))
            return error_set(error,
                             "without -hostfile, -np %s needs as many hosts before the program",
                             choices->ranks);
        add_option(translation, "-host", *words);
    }
    for (; *words && strchr(*words, '='); words++)
        add_option(translation, "-genv", *words);
    add_option(translation, "-n", choices->config ? NULL : choices->ranks);
    add_option(translation, "-ppn", choices->per_host);
    add_option(translation, "-hostfile", choices->host_file);
    add_option(translation, "-configfile", choices->config);
    add_option(translation, "--launcher-exec", choices->rsh ? "rsh" : choices->remote_shell);
    if (choices->show)
        add(translation, "--dry-run");
    for (add(translation, "--"); *words; words++)
        add(translation, text_is(*words, ":") ? "\\:" : *words);
    add(translation, NULL);
    return 0;
}

int command_mpirun_rsh(char **words, struct error *error)
{
    struct choices choices = {0};
    const struct option_group groups[] = {{"Options", table, &choices}, {0}};
    if (options_parse(groups, &words, error) < 0)
        return -1;
    if (choices.help) {
        puts("Usage: mpirun_rsh -np N (-hostfile FILE | HOST...) [NAME=VALUE...] PROGRAM "
             "[ARGUMENT...]");
        options_print_help(groups, true, stdout);
        return EXIT_SUCCESS;
    }
    struct translation translation = {0};
    int status = translate(&translation, &choices, words, error) < 0
                     ? -1
                     : command_run(translation.words, error);
    free(translation.words);
    return status;
}
