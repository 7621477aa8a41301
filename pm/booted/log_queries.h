/* Gathers the logs of a tree, be it booted or a job's own. A query spreads from the daemon that a
 * launcher asks, and one report of bounded size comes back along each edge. A peer that does not
 * confirm the query soon is left out, and an event says so. */
#ifndef PANDO_PM_BOOTED_LOG_QUERIES_H
#define PANDO_PM_BOOTED_LOG_QUERIES_H

#include "pm/job/job_table.h"

/* Fill in the first two, and zero the rest. */
struct log_queries {
    const struct job_site *site;
    const struct job_table *jobs;
    struct gathering *gatherings;
    struct log_cursor news;
};

void log_queries_release(struct log_queries *queries);

bool log_queries_handle(const struct peer *from, enum msg_type type);
int log_queries_receive(struct log_queries *queries, struct peer *from, struct msg_reader *msg,
                        struct error *error);
void log_queries_peer_lost(struct log_queries *queries, const struct peer *peer);

#endif
