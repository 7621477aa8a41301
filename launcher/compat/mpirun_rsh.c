/* MVAPICH2's mpirun_rsh, put into the words of `pando run`. */
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/aliases.h"
#include "launcher/commands.h"
#include "launcher/options/foreign.h"

struct choices {
    const char *ranks, *per_host, *host_file, *config, *remote_shell;
    struct option_texts variables;
    bool rsh, show, help, version, ignored;
};

#define AT(field) offsetof(struct choices, field)

static const struct option table[] = {
    {"-np, -n", "N", OPTION_TEXT, AT(ranks), "ranks in all"},
    {"-ppn", "N", OPTION_TEXT, AT(per_host), "ranks a host"},
    {"-hostfile", "FILE", OPTION_TEXT, AT(host_file),
     "hosts, instead of one for each rank in line"},
    {"-config", "FILE", OPTION_TEXT, AT(config), "lines of '-n N : PROGRAM ARGUMENT...'"},
    {"-launcher", "PROGRAM", OPTION_TEXT, AT(remote_shell), "ssh, rsh or srun"},
    {"-genv", "NAME VALUE", OPTION_VARIABLES, AT(variables),
     "set a variable; -paramfile FILE has one a line"},
    {"-rsh", NULL, OPTION_FLAG, AT(rsh), "as -launcher rsh"},
    {"-show", NULL, OPTION_FLAG, AT(show), "print the placement, and stop"},
    {"-ssh, -export, -export-all", NULL, OPTION_FLAG, AT(ignored),
     "no effect: these are the defaults"},
    {"-v, -V, --version", NULL, OPTION_FLAG, AT(version), "print the version"},
    {"-h, --help", NULL, OPTION_FLAG, AT(help), "print this help"},
    {0},
};

struct run_words {
    char **words;
    size_t count;
};

static void add(struct run_words *line, const char *word)
{
    line->words = mem_grow(line->words, line->count, sizeof word);
    line->words[line->count++] = (char *)word;
}

static void add_option(struct run_words *line, const char *name, const char *value)
{
    if (value) {
        add(line, name);
        add(line, value);
    }
}

static int translate(struct run_words *line, const struct choices *choices, char **words,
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
        add_option(line, "-host", *words);
    }
    for (size_t i = 0; i < choices->variables.count; i++)
        add_option(line, "-genv", choices->variables.items[i]);
    for (; *words && strchr(*words, '='); words++)
        add_option(line, "-genv", *words);
    add_option(line, "-n", choices->config ? NULL : choices->ranks);
    add_option(line, "-ppn", choices->per_host);
    add_option(line, "-hostfile", choices->host_file);
    add_option(line, "-configfile", choices->config);
    const char *shell = choices->rsh ? "rsh" : choices->remote_shell;
    add_option(line, shell && text_is(shell, "srun") ? "--launcher" : "--launcher-exec", shell);
    if (choices->show)
        add(line, "--dry-run");
    for (add(line, "--"); *words; words++)
        add(line, text_is(*words, ":") ? "\\:" : *words);
    add(line, NULL);
    return 0;
}

static int obey(const struct choices *choices, const struct option_group *groups, char **words,
                struct error *error)
{
    if (choices->help) {
        puts("Usage: mpirun_rsh -np N (-hostfile FILE | HOST...) [NAME=VALUE...] PROGRAM "
             "[ARGUMENT...]");
        options_print_help(groups, true, stdout);
        return EXIT_SUCCESS;
    }
    if (choices->version)
        return command_run((char *[]){"--version", NULL}, error);
    struct run_words line = {0};
    int status = translate(&line, choices, words, error) < 0 ? -1 : command_run(line.words, error);
    free(line.words);
    return status;
}

int command_mpirun_rsh(char **words, struct error *error)
{
    struct choices choices = {0};
    const struct option_group groups[] = {{"Options", table, &choices}, {0}};
    struct foreign typed = {(const struct dialect *const[]){&dialect_mpirun_rsh, NULL}};
    int status = foreign_parse(&typed, groups, &words, error) < 0
                     ? -1
                     : obey(&choices, groups, words, error);
    options_release(groups);
    foreign_release(&typed);
    return status;
}
