/* A daemon's handling of mail: it goes to the name service, to one of the daemon's jobs, or on. */
#ifndef PANDO_PM_MAIL_ROUTER_H
#define PANDO_PM_MAIL_ROUTER_H

#include "pm/mail/name_service.h"
#include "pm/tree/tree.h"

struct router_ops {
    /* False if no job here can take it. */
    bool (*deliver)(void *context, const struct mail *mail);
    /* Mail within a family of jobs keeps to their routes, so that they notice whatever loses it.
     * NULL for the tree's own way. */
    struct peer *(*find_way)(void *context, const struct peer *from, const struct mail *mail);
};

struct router;

struct router *router_create(struct event_base *loop, struct tree *tree, uint32_t daemon,
                             const struct router_ops *ops, void *context);
void router_destroy(struct router *router);
/* NULL except at the tree's root. */
struct name_service *router_names(const struct router *router);

/* An answer may come before this returns. */
void router_send(struct router *router, const struct mail *mail);
/* For a job that has ended. The request is made again after each loss, until it is confirmed. */
void router_withdraw_names(struct router *router, uint64_t job);
void router_uplink_lost(struct router *router);

int router_receive(struct router *router, const struct peer *from, struct msg_reader *msg,
                   struct error *error);

#endif
