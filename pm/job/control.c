/* What `pando jobs` and `pando kill` ask of a job. */
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/query.h"
#include "pm/job/internal.h"

enum { STATUS_SIGNAL_BASE = 128 };

uint32_t job_running_ranks(const struct job *job)
{
    return job->members.running;
}

bool job_is_over(const struct job *job)
{
    return job->abandoned && !job->members.running;
}

void job_describe(const struct job *job, struct msg *report)
{
    struct msg ranks = {0};
    for (const struct member *member = job->members.list;
         member < job->members.list + job->members.started; member++) {
        if (member->process && rank_pid(member->process)) {
            msg_put_number(&ranks, member->rank);
            msg_put_number(&ranks, (uint64_t)rank_pid(member->process));
        }
    }
    struct error command = route_is_root(job) ? job_spec_command(&job->spec) : (struct error){""};
    job_record_put(report, &(struct job_record){
                               .number = job->spec.number,
                               .spawn = job->spec.name.spawn,
                               .daemon = job->site->orders->id,
                               .size = job->spec.placement.size,
                               .age_s = (uint32_t)((clock_ns() - job->started_ns) / 1000000000),
                               .is_root = route_is_root(job),
                               .alias = job->spec.alias,
                               .command = command.text,
                               .ranks = msg_bytes(&ranks)});
    msg_release(&ranks);
}

bool job_signal_if_root_of(struct job *job, uint32_t number, int signal)
{
    if (!route_is_root(job) || job->abandoned || job->spec.number != number)
        return false;
    if (signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP ||
        signal == SIGQUIT) {
        char *text =
            mem_format("the job was ended by 'pando kill' with %s", error_signal_name(signal).text);
        job_report_failure(job, STATUS_SIGNAL_BASE + signal, text);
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
