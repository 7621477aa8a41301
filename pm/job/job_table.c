#include "pm/job/job_table.h"

#include <stdlib.h>

#include "common/wire/job_messages.h"

static struct job_entry *find(const struct job_table *table, uint64_t id)
{
    struct job_entry *entry;
    HASH_FIND(hh, table->entries, &id, sizeof id, entry);
    return entry;
}

bool job_table_has(const struct job_table *table, uint64_t id)
{
    return find(table, id);
}

void job_table_turn_away(struct peer *from, uint64_t id, struct failure failure)
{
    struct msg failed = msg_begin(MSG_FAILED, id), done = msg_begin(MSG_DONE, id);
    failure_put(&failed, &failure);
    peer_post(from, &failed);
    peer_post(from, &done);
}

int job_table_receive(struct job_table *table, const struct job_site *site, struct peer *from,
                      struct msg_reader *msg, struct error *error)
{
    struct job_entry *entry = find(table, msg->job);
    /* Messages for a job that has just ended are in the nature of things. */
    if (msg->type != MSG_JOB)
        return entry ? job_receive(entry->job, from, msg, error) : 0;
    if (entry) {
        job_table_turn_away(
            from, msg->job,
            (struct failure){EXIT_FAILURE,
                             "the tree was healing as the job started; run it again"});
        return 0;
    }
    struct job *job = job_create(site, from, msg, error);
    if (!job)
        return -1;
    entry = mem_new(struct job_entry);
    *entry = (struct job_entry){.id = msg->job, .job = job};
    HASH_ADD(hh, table->entries, id, sizeof entry->id, entry);
    return 0;
}

void job_table_remove(struct job_table *table, struct job *job)
{
    struct job_entry *entry = find(table, job_spec(job)->id);
    if (entry)
        TABLE_REMOVE(table->entries, entry);
    job_destroy(job);
    free(entry);
}

/* The routes of a family meet, at the latest at its launcher's daemon. */
static struct peer *way_to_kin(const struct job *sender, const struct peer *from, uint64_t id)
{
    const struct route *route = job_route(sender);
    return job_name_is_kin(&job_spec(sender)->name, id) &&
                   (!from || route_edge_of(route, from) >= 0)
               ? route_peer(route, EDGE_UP)
               : NULL;
}

struct peer *job_table_find_way(void *table, const struct peer *from, const struct mail *mail)
{
    struct job_entry *addressee = find(table, mail->to.job),
                     *entry = addressee ? addressee : find(table, mail->from.job);
    if (!mail->from.job || !entry || job_is_abandoned(entry->job))
        return NULL;
    const struct route *route = job_route(entry->job);
    struct peer *way = addressee ? route_peer(route, route_edge_to_daemon(route, mail->to.daemon))
                                 : way_to_kin(entry->job, from, mail->to.job);
    return way && way != from && way->kind != PEER_CONSOLE && !way->loss ? way : NULL;
}

bool job_table_deliver(void *table, const struct mail *mail)
{
    struct job_entry *entry = find(table, mail->to.job);
    return entry && job_receive_mail(entry->job, mail);
}
