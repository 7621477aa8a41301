/* A daemon's jobs, by id. */
#ifndef PANDO_PM_JOB_JOB_TABLE_H
#define PANDO_PM_JOB_JOB_TABLE_H

#include "common/containers.h"
#include "pm/job/job.h"

struct job_entry {
    uint64_t id;
    struct job *job;
    UT_hash_handle hh;
};

struct job_table {
    struct job_entry *entries; /* a list too, through job_entry_next */
};

static inline struct job_entry *job_entry_next(const struct job_entry *entry)
{
    return entry->hh.next;
}

/* Starts a job, or hands a message to its job. Fails if the peer broke the protocol. */
int job_table_receive(struct job_table *table, const struct job_site *site, struct peer *from,
                      struct msg_reader *msg, struct error *error);
/* Fails a job that has just come, without starting it. */
void job_table_turn_away(struct peer *from, uint64_t id, struct failure failure);
bool job_table_has(const struct job_table *table, uint64_t id);
/* The router_ops. */
struct peer *job_table_find_way(void *table, const struct peer *from, const struct mail *mail);
bool job_table_deliver(void *table, const struct mail *mail);
/* Destroys the job. */
void job_table_remove(struct job_table *table, struct job *job);

#endif
