#include "pm/services/verdict.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "pm/services/pmi.h"
#include "pm/services/pmix_link.h"

enum { STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

void verdict_on_fault(const struct member *member, struct spawn_fault fault)
{
    struct job *job = member->job;
    const char *host = job_host(job), *cause = strerror(fault.cause);
    const struct job_app *app = &job_spec(job)->apps[member->app];
    const char *program = app->argv[0];
    bool missing = fault.cause == ENOENT;
    if (fault.step == SPAWN_CHDIR)
        job_fail(job, EXIT_FAILURE, "cannot enter the directory %s on %s: %s; -wdir names another",
                 app->directory, host, cause);
    else if (fault.step == SPAWN_BIND)
        job_fail(job, EXIT_FAILURE,
                 "the kernel on %s refuses to bind rank %u to its CPUs or memory: %s; --bind-to "
                 "none does without",
                 host, member->rank, cause);
    else if (fault.step == SPAWN_INTERPRETER)
        job_fail(
            job, STATUS_CANNOT_EXECUTE,
            "cannot run %s on %s: its interpreter is missing; check its #! line, also for a CR",
            program, host);
    else if (fault.step == SPAWN_EXEC)
        job_fail(job, missing ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE, "cannot run %s on %s: %s",
                 program, host, missing && !strchr(program, '/') ? "not found in PATH" : cause);
    else
        job_fail(job, EXIT_FAILURE, "cannot start rank %u on %s: %s%s", member->rank, host, cause,
                 fault.cause == EAGAIN ? "; check the process limit, ulimit -u" : "");
}

void verdict_on_exit(const struct member *member, int status)
{
    struct error text;
    int code = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    const struct pmi_engine *engine = pmi_service_engine(member);
    bool is_awaited = job_spec(member->job)->parent.waits &&
                      (!member_has_joined(member) || pmi_engine_owes_init(engine));
    if (WIFSIGNALED(status))
        error_format(&text, "was killed by %s%s", error_signal_name(WTERMSIG(status)).text,
                     WCOREDUMP(status) ? " (core dumped)" : "");
    else if (code)
        error_format(&text, "exited with status %d", code);
    else if (is_awaited)
        error_format(&text, "exited without calling MPI_Init, which MPI_Comm_spawn waits for");
    else if (pmi_engine_is_unfinished(engine) || pmix_link_is_client(member))
        error_format(&text, "exited without calling MPI_Finalize");
    else
        return;
    pmix_link_fail_if_dying(member->job);
    error_format(&text, "rank %u on %s %s", member->rank, job_host(member->job), text.text);
    if (is_awaited)
        job_fail(member->job, code ? code : EXIT_FAILURE, "%s", text.text);
    else
        job_lose_rank(member->job, code ? code : EXIT_FAILURE, text.text);
}

void verdict_on_wrapped(const struct member *member, pid_t pid, const char *name)
{
    struct error text;
    pmix_link_fail_if_dying(member->job);
    error_format(&text,
                 "rank %u on %s: its process %d%s ended without calling MPI_Finalize, behind a "
                 "wrapper that ran on",
                 member->rank, job_host(member->job), pid,
                 *name ? phrase_format(" (%s)", error_excerpt(name).text).text : "");
    job_lose_rank(member->job, EXIT_FAILURE, text.text);
}
