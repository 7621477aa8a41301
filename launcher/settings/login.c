/* Settings that say how daemons are started. Sites, Slurm and conda set them for everybody, so each
 * counts only where the program that it is meant for is the one that will run. */
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_source.h"
#include "launcher/settings/table.h"

#define BLANKS " \t"

static bool is_among(const char *names, const char *name)
{
    return names_have(names, name, strlen(name), &(size_t){0});
}

static bool is_batch_tool(const char *program)
{
    return is_among("srun, pbs_tmrsh, pbsdsh, blaunch, qrsh", basename(program));
}

static bool can_run(const char *program)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0;
    const char *path = getenv("PATH");
    char *copy = mem_string(path ? path : ""), *rest = copy;
    bool is_found = false;
    for (const char *directory; !is_found && (directory = strtok_r(rest, ":", &rest));)
        is_found = access(phrase_format("%s/%s", directory, program).text, X_OK) == 0;
    free(copy);
    return is_found;
}

static bool uses_remote_shell(const struct tree_options *tree)
{
    return host_source_starter(tree) == STARTER_SSH && tree->launcher <= LAUNCHER_RSH &&
           !(tree->remote_shell && is_batch_tool(tree->remote_shell));
}

static enum verdict needs_no_shell(struct reading *reading)
{
    return idle(reading, "no remote shell starts the daemons");
}

static enum verdict choose_starter(struct reading *reading, const struct found *found,
                                   const char *name)
{
    if (!is_among("ssh, rsh, fork", name))
        return idle(reading, "a batch system's tool is used just within its allocation");
    if (text_is(name, "fork"))
        return choose(reading, found, "--launcher", name);
    if (found->level >= LEVEL_ENVIRONMENT && allocation_find().system == BATCH_SLURM)
        return idle(reading, "srun starts the daemons, unless an option says otherwise");
    /* With rsh, sites name another program, or the tool of their batch system. */
    if (text_is(name, "rsh") && (allocation_find().system || !can_run("rsh")))
        return idle(reading, "rsh is used only where it is installed, outside an allocation");
    return choose(reading, found, "--launcher", name);
}

enum verdict obey_bootstrap(struct reading *reading, const struct found *found)
{
    return choose_starter(reading, found, found->value);
}

/* Open MPI 4 calls its component for any remote shell rsh. */
enum verdict obey_plm(struct reading *reading, const struct found *found)
{
    bool excludes_own = *found->value == '^' && allocation_find().system &&
                        (strstr(found->value, "slurm") || strstr(found->value, "tm") ||
                         strstr(found->value, "lsf"));
    if (!excludes_own && !is_among("rsh, ssh", found->value))
        return choose_starter(reading, found, "");
    /* Under Grid Engine that component runs qrsh, and under PBS sites give it pbs_tmrsh. */
    if (allocation_find().system > BATCH_SLURM && found->level >= LEVEL_ENVIRONMENT)
        return idle(reading, "the batch system's tool is tried first, and then ssh");
    return choose_starter(reading, found, "ssh");
}

/* `command` is a program and its first words. */
static enum verdict choose_shell(struct reading *reading, const struct found *found, char *command)
{
    const char *program = strtok_r(command, BLANKS, &command);
    /* Containers and conda name these so that Open MPI starts where there is no ssh. */
    if (!program || is_among("false, true, sh, bash", basename(program)))
        return idle(reading, "that is no remote shell");
    if (is_batch_tool(program))
        return idle(reading, "a batch system's tool is used just within its allocation");
    bool is_default = text_is(program, "ssh") && reading->tree->launcher != LAUNCHER_RSH;
    if (!is_default && !can_run(program))
        return strchr(program, '/') || found->level < LEVEL_ENVIRONMENT
                   ? refuse(reading, "%s cannot be run", error_excerpt(program).text)
                   : idle(reading, "%s is not installed", error_excerpt(program).text);
    command += strspn(command, BLANKS);
    if (*command) {
        reading->shell = found;
        reading->shell_words = mem_string(command);
    }
    if (!is_default)
        return choose(reading, found, "--launcher-exec", program);
    return *command || found->level < LEVEL_ENVIRONMENT ? VERDICT_OBEYED
                                                        : idle(reading, "that is the default");
}

/* The first that is installed, of a list such as "ssh -x : rsh". */
enum verdict obey_agent(struct reading *reading, const struct found *found)
{
    if (!uses_remote_shell(reading->tree))
        return needs_no_shell(reading);
    char *copy = mem_string(found->value), *rest = copy;
    enum verdict verdict = VERDICT_IDLE;
    while (rest && verdict != VERDICT_OBEYED) {
        char *command = strsep(&rest, ":");
        size_t end = strlen(command);
        while (end && strchr(BLANKS, command[end - 1]))
            command[--end] = '\0';
        if (text_is(command + strspn(command, BLANKS), "ssh"))
            rest = NULL;
        verdict = choose_shell(reading, found, command);
    }
    free(copy);
    return verdict;
}

/* What Hydra would run: slurm, ssh for any remote shell, or the like. */
static const char *bootstrap_of(const struct reading *reading, const struct found *found)
{
    const char *name = gather_value(
        reading, text_starts(found->name, "I_MPI_") ? "I_MPI_HYDRA_BOOTSTRAP" : "HYDRA_BOOTSTRAP");
    if (!name)
        return host_source_starter(reading->tree) == STARTER_SLURM ? "slurm" : "ssh";
    return text_is(name, "rsh") ? "ssh" : name;
}

enum verdict obey_bootstrap_exec(struct reading *reading, const struct found *found)
{
    if (!uses_remote_shell(reading->tree) || !text_is(bootstrap_of(reading, found), "ssh"))
        return needs_no_shell(reading);
    char *copy = mem_string(found->value);
    enum verdict verdict = choose_shell(reading, found, copy);
    free(copy);
    return verdict;
}

static bool is_slurms_own(const char *words)
{
    return text_is(words, "--external-launcher");
}

enum verdict obey_srun_words(struct reading *reading, const struct found *found)
{
    if (is_slurms_own(found->value))
        return idle(reading, "Slurm sets it for every job");
    return host_source_starter(reading->tree) == STARTER_SLURM
               ? choose(reading, found, "--launcher-args", found->value)
               : idle(reading, "srun does not start the daemons");
}

enum verdict obey_agent_words(struct reading *reading, const struct found *found)
{
    return uses_remote_shell(reading->tree)
               ? choose(reading, found, "--launcher-args", found->value)
               : needs_no_shell(reading);
}

enum verdict obey_bootstrap_words(struct reading *reading, const struct found *found)
{
    const char *bootstrap = bootstrap_of(reading, found),
               *program = gather_value(reading, "I_MPI_HYDRA_BOOTSTRAP_EXEC");
    if (text_is(bootstrap, "slurm") || strstr(found->value, "--external-launcher"))
        return obey_srun_words(reading, found);
    return text_is(bootstrap, "ssh") && !(program && is_batch_tool(program))
               ? obey_agent_words(reading, found)
               : idle(reading, "it is for a batch system's tool");
}

/* What Slurm puts there must not hide what the user has set for another launcher. */
enum verdict obey_hydra_words(struct reading *reading, const struct found *found)
{
    for (size_t i = 0; is_slurms_own(found->value) && i < reading->count; i++)
        if (reading->found[i].row->topic == TOPIC_SHELL_WORDS &&
            !is_slurms_own(reading->found[i].value))
            return obey_srun_words(reading, found);
    return choose(reading, found, "--launcher-args", found->value);
}

/* They come last, because ssh keeps the first value that it is given for an option. */
enum verdict login_finish(struct reading *reading)
{
    const char *others = reading->tree->login_options;
    char *words =
        mem_format("%s%s%s", others ? others : "", others ? " " : "", reading->shell_words);
    enum verdict verdict = choose(reading, reading->shell, "--launcher-args", words);
    free(words);
    return verdict;
}
