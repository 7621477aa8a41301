#include "pm/booted/answers.h"

#include <stdlib.h>

#include "pm/booted/host_check.h"
#include "pm/job/control.h"
#include "pm/services/ranks.h"
#include "pm/services/survey.h"
#include "pm/slots/claims.h"

static void write_status(const struct job_site *site, const struct job_table *jobs,
                         struct msg *records)
{
    double load = 0;
    struct status_record status = {.id = site->orders->id,
                                   .pid = (uint32_t)getpid(),
                                   .cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                                   .load_percent =
                                       getloadavg(&load, 1) == 1 ? (uint32_t)(100 * load) : 0};
    for (struct job_entry *entry = jobs->entries; entry; entry = job_entry_next(entry)) {
        status.jobs += ranks_running(entry->job) > 0;
        status.ranks += ranks_running(entry->job);
    }
    status_record_put(records, &status);
}

static void describe_jobs(const struct job_site *site, const struct job_table *jobs,
                          struct msg *records)
{
    claims_describe(site->claims, records);
    for (struct job_entry *entry = jobs->entries; entry; entry = job_entry_next(entry))
        ranks_describe(entry->job, records);
}

static void signal_job(const struct job_site *site, const struct job_table *jobs,
                       const struct query *query, struct msg *records)
{
    if (claims_signal(site->claims, query->subject, query->signal))
        msg_put_number(records, query->subject);
    for (struct job_entry *entry = jobs->entries; entry; entry = job_entry_next(entry))
        if (job_signal_if_root_of(entry->job, query->subject, query->signal))
            msg_put_number(records, query->subject);
}

bool answers_write(const struct job_site *site, struct job_table *jobs, const struct query *query,
                   struct msg *records)
{
    if (query->kind == QUERY_SURVEY)
        return survey_answer(jobs, query, records);
    if (query->kind == QUERY_CHECK)
        host_check_write(site, query, records);
    else if (query->kind == QUERY_PING)
        msg_put_number(records, site->orders->id);
    else if (query->kind == QUERY_STATUS)
        write_status(site, jobs, records);
    else if (query->kind == QUERY_JOBS)
        describe_jobs(site, jobs, records);
    else if (query->kind == QUERY_SIGNAL)
        signal_job(site, jobs, query, records);
    return true;
}
