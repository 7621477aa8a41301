/* The jobs that a launcher has running: its own, and those that ranks have spawned. */
#ifndef PANDO_LAUNCHER_RUN_FAMILY_H
#define PANDO_LAUNCHER_RUN_FAMILY_H

#include "common/wire/job_spec.h"
#include "launcher/run/layout.h"
#include "launcher/run/tree_choice.h"

struct family_exit {
    uint32_t host, rank;
    int code;
};

struct family_job {
    struct msg message;
    struct job_spec spec; /* read back from the message */
    uint32_t *host_of_node;
    size_t unprinted, credit_owed; /* of its output */
    size_t log_credit_owed;
    struct family_exit *exits; /* if they are to be listed */
    size_t exit_count;
    struct family_job *prev, *next;
};

struct family {
    struct layout *layout;
    struct tree_choice *choice;
    struct spool_slots *spool;
    struct family_job *jobs;
    uint32_t spawns;
};

/* Completes the spec with its id, nodes and hosts, and takes over `host_of_node`. The job's message
 * is the caller's to send. */
struct family_job *family_add(struct family *family, struct job_spec *spec, uint32_t *host_of_node,
                              struct error *error);
void family_remove(struct family *family, struct family_job *job);
/* Makes the first job the last. */
void family_rotate(struct family *family);
void family_release(struct family *family);

/* Spawns may now use this host, through that daemon. One that the family has keeps its slots. */
int family_add_host(struct family *family, const struct host_entry *host, uint32_t daemon,
                    struct error *error);
/* Brings its hosts up to date, from the report on a QUERY_ROSTER. */
int family_follow_roster(struct family *family, struct msg_reader *report, struct error *error);
/* Adds the ranks that the jobs have on each of the layout's hosts. */
void family_count_ranks(const struct family *family, uint32_t *ranks);

/* NULL if that job has ended. */
struct family_job *family_find(const struct family *family, uint64_t id);
uint32_t family_host_of(const struct family_job *job, uint32_t rank);

#endif
