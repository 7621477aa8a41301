/* The job of `pando check --network`, as lines to and from its ranks (common/probe_words.h). */
#ifndef PANDO_LAUNCHER_CHECK_PROBE_JOB_H
#define PANDO_LAUNCHER_CHECK_PROBE_JOB_H

#include <sys/types.h>

#include "launcher/hosts/host_list.h"
#include "launcher/options/run_options.h"

struct probe_job {
    pid_t launcher;
    int socket; /* -1 once the job has ended */
    int errors;
    struct evbuffer *orders, *reports;
};

/* Rank i runs on hosts[i]. Of the options, only those for the tree and the transport count. */
int probe_job_start(struct probe_job *job, const struct run_options *options,
                    const struct host *const *hosts, uint32_t count, struct error *error);
/* `complaint` gets the start of what the job had printed on standard error. */
void probe_job_end(struct probe_job *job, struct error *complaint);

/* It leaves during the next probe_job_hear. */
void probe_job_order(struct probe_job *job, uint32_t rank, const char *word);
/* The next line of any rank, to be freed. NULL at that time of clock_ns, or at the job's end. */
char *probe_job_hear(struct probe_job *job, uint64_t until_ns, uint32_t *rank);

#endif
