#include "launcher/hosts/batch_tool.h"

#include <stdlib.h>

#include "common/memory.h"
#include "launcher/hosts/allocation.h"

/* In the order of preference. */
static const struct kind {
    const char *program, *option;
    enum launcher_choice choice;
    enum batch_system system;
    enum starter starter;
    /* Where it is installed, as jobs often lack it on PATH. */
    const char *home_variable, *below_home, *usual_home;
} kinds[] = {
    {"pbs_tmrsh", "pbs", LAUNCHER_PBS, BATCH_PBS, STARTER_PBS, "PBS_EXEC", "/bin", "/opt/pbs"},
    {"pbsdsh", "pbsdsh", LAUNCHER_PBSDSH, BATCH_PBS, STARTER_PBS, "PBS_EXEC", "/bin", "/opt/pbs"},
    {"blaunch", "lsf", LAUNCHER_LSF, BATCH_LSF, STARTER_LSF, "LSF_BINDIR", ""},
    {"qrsh", "sge", LAUNCHER_SGE, BATCH_GRID_ENGINE, STARTER_GRID_ENGINE, "SGE_BINARY_PATH", ""},
};

/* A whole path, since other daemons run it too, with another PATH. NULL if there is none. */
static char *find(const struct kind *kind)
{
    const char *path = getenv("PATH"), *home = getenv(kind->home_variable);
    home = home ? home : kind->usual_home;
    char *search = mem_format("%s:%s%s", path ? path : "", home ? home : "",
                              home ? kind->below_home : ""),
         *rest = search, *found = NULL;
    for (const char *directory; !found && (directory = strtok_r(rest, ":", &rest));) {
        char *file = mem_format("%s/%s", directory, kind->program);
        if (access(file, X_OK) == 0)
            found = file;
        else
            free(file);
    }
    free(search);
    return found;
}

static void take_first_found(struct batch_tool *tool, const struct kind *kind,
                             enum batch_system system)
{
    for (; !tool->program && kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->system == system && (tool->program = find(kind)))
            tool->starter = kind->starter;
}

/* The kind that the options ask for, or NULL. Sites give Hydra these programs as its rsh. */
static const struct kind *kind_named(const struct tree_options *options, enum batch_system system)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->choice == options->launcher)
            return kind;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (options->remote_shell && kind->system == system &&
            text_is(basename(options->remote_shell), kind->program))
            return kind;
    return NULL;
}

int batch_tool_choose(struct batch_tool *tool, const struct tree_options *options,
                      const struct host_list *hosts, bool may_grow, struct error *error)
{
    *tool = (struct batch_tool){0};
    const struct host *remote = NULL, *of_ssh = NULL;
    for (const struct host *host = hosts->hosts; host < hosts->hosts + hosts->count; host++) {
        remote = host->is_this_machine ? remote : host;
        of_ssh = !host->is_this_machine && (host->user || host->port) ? host : of_ssh;
    }
    if (!remote && !may_grow)
        return 0;
    enum batch_system system = allocation_find().system;
    const struct kind *named = kind_named(options, system);
    if (!named) {
        if (options->launcher == LAUNCHER_AUTO && !options->remote_shell && !of_ssh)
            take_first_found(tool, kinds, system);
        tool->may_use_ssh = tool->program != NULL;
        return 0;
    }
    if (named->system != system)
        return error_set(error, "--launcher %s works only inside a parallel job of that system",
                         named->option);
    if (of_ssh)
        return error_set(error, "%s cannot log in to %s as a user or at a port; use --launcher ssh",
                         named->program, of_ssh->name);
    tool->starter = named->starter;
    if (options->remote_shell)
        tool->program = mem_string(options->remote_shell);
    take_first_found(tool, named, system);
    return tool->program ? 0
                         : error_set(error, "--launcher %s cannot find %s; give --launcher-exec",
                                     named->option, named->program);
}

static FILE *open_fact(pid_t pid, const char *fact)
{
    return fopen(phrase_format("/proc/%d/%s", (int)pid, fact).text, "re");
}

static bool was_started_with(pid_t pid, const char *name)
{
    FILE *file = getenv(name) ? open_fact(pid, "environ") : NULL;
    if (!file)
        return false;
    char *wanted = mem_format("%s=%s", name, getenv(name)), *entry = NULL;
    bool is_found = false;
    for (size_t size = 0; !is_found && getdelim(&entry, &size, '\0', file) > 0;)
        is_found = text_is(entry, wanted);
    free(entry);
    free(wanted);
    (void)fclose(file); /* it was only read */
    return is_found;
}

static pid_t parent_of(pid_t pid)
{
    FILE *file = open_fact(pid, "status");
    if (!file)
        return 0;
    long parent = 0;
    for (char line[256]; !parent && fgets(line, sizeof line, file);)
        parent = text_starts(line, "PPid:") ? strtol(line + strlen("PPid:"), NULL, 10) : 0;
    (void)fclose(file); /* it was only read */
    return (pid_t)parent;
}

/* The batch system starts it in a new session, and is the first to give it the job's id. A session
 * that the script makes has a parent with that id, or has lost its parent. */
uint32_t batch_tool_job_script(void)
{
    static const char *const ids[] = {
        [BATCH_PBS] = "PBS_JOBID", [BATCH_LSF] = "LSB_JOBID", [BATCH_GRID_ENGINE] = "JOB_ID"};
    const char *id = ids[allocation_find().system];
    pid_t leader = id ? getsid(0) : 0;
    if (leader <= 0 || leader == getpid() || !was_started_with(leader, id))
        return 0;
    pid_t parent = parent_of(leader);
    return parent > 1 && !was_started_with(parent, id) ? (uint32_t)leader : 0;
}
