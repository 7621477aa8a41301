#include "pm/job/control.h"

#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"

bool job_signal_if_root_of(struct job *job, uint32_t number, int signal)
{
    if (!job_is_root(job) || job_is_abandoned(job) || job_spec(job)->number != number)
        return false;
    if (signal_ends_job(signal)) {
        char *text =
            mem_format("the job was ended by 'pando kill' with %s", error_signal_name(signal).text);
        job_report_failure(job, &(struct failure){STATUS_SIGNAL_BASE + signal, text});
        job_cancel(job, signal);
        free(text);
    } else {
        job_signal(job, signal == SIGTSTP ? SIGSTOP : signal);
    }
    return true;
}

void job_foretell_end(struct job *job, const char *why)
{
    job_fail(job, EXIT_FAILURE, "%s", why);
}

void job_end_for_batch_system(struct job *job, int signal)
{
    job_fail(job, STATUS_SIGNAL_BASE + signal,
             "the job was ended by %s to its daemon on %s, as from the batch system",
             error_signal_name(signal).text, job_host(job));
}
