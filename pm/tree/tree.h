/* This daemon's place in the tree. It links to its parent and, at the same time, starts its own
 * children: the hosts below it are cut into at most `fanout` runs of nearly equal length, and the
 * first host of each run becomes a child with the rest below it. */
#ifndef PANDO_PM_TREE_TREE_H
#define PANDO_PM_TREE_TREE_H

#include "common/wire/orders.h"
#include "pm/process/spawner.h"
#include "pm/tree/peer.h"

struct tree_ops {
    /* Failing loses the peer. */
    int (*received)(void *context, struct peer *peer, struct msg_reader *msg, struct error *error);
    /* The peer stays valid, and drops what is sent to it. */
    void (*lost)(void *context, struct peer *peer);
    /* A login has ended, which may have made tree_is_quiet true. */
    void (*login_ended)(void *context);
};

struct tree;

/* The root's standard streams are its launcher. The orders must outlive the tree. */
struct tree *tree_create(struct event_base *loop, struct spawner *spawner,
                         const struct orders *orders, const struct tree_ops *ops, void *context,
                         struct error *error);
/* It must be quiet. */
void tree_destroy(struct tree *tree);

/* A list, through `next`. */
struct peer *tree_peers(const struct tree *tree);

/* Closes every link, which halts the children. Their logins get `patience_ms` to end. */
void tree_halt(struct tree *tree, uint32_t patience_ms);
bool tree_is_quiet(const struct tree *tree);

#endif
