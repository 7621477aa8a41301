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
    /* These two may be NULL. Why the query is to go no further, or NULL. */
    const char *(*refuse)(void *context, struct peer *from, const struct query *query);
    /* A daemon is lost before it has reported. */
    void (*missed)(void *context, const struct query *query, const struct peer *peer,
                   struct msg *records);
};

struct queries;

/* With no tree, queries go no further. */
struct queries *queries_create(struct event_base *loop, struct tree *tree,
                               const struct queries_ops *ops, void *context);
void queries_destroy(struct queries *queries);

/* MSG_QUERY, MSG_REPORT, MSG_REPORT_GAP and MSG_REPORT_TOO_LARGE. */
int queries_receive(struct queries *queries, struct peer *from, struct msg_reader *msg,
                    struct error *error);
void queries_peer_lost(struct queries *queries, struct peer *peer);

bool queries_has_pending(const struct queries *queries, enum query_kind kind);
/* Whether a report is to come or go over a link that has been superseded. */
bool queries_use_old_links(const struct queries *queries);

#endif
