/* Queries on their way through this daemon. Each is passed to the other linked daemons, and
 * answered when they all have reported or are lost. */
#ifndef PANDO_PM_BOOTED_QUERIES_H
#define PANDO_PM_BOOTED_QUERIES_H

#include "common/wire/query.h"
#include "pm/tree/tree.h"

struct queries_ops {
    /* Adds this daemon's own records. False to be asked again in a moment. */
    bool (*answer)(void *context, const struct query *query, struct msg *records);
    /* The report has been sent. */
    void (*reported)(void *context, const struct query *query);
};

struct queries;

/* With no tree, queries go no further. */
struct queries *queries_create(struct event_base *loop, struct tree *tree,
                               const struct queries_ops *ops, void *context);
void queries_destroy(struct queries *queries);

/* MSG_QUERY, MSG_REPORT and MSG_REPORT_TOO_LARGE. */
int queries_receive(struct queries *queries, struct peer *from, struct msg_reader *msg,
                    struct error *error);
void queries_peer_lost(struct queries *queries, struct peer *peer);

#endif
