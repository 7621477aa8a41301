/* This daemon's place in the tree. It links to its parent and, at the same time, starts its own
 * children, in the shape of pm/tree/shape.h.
 *
 * A booted tree also heals itself. The next host of a run stands in for one that fails to start,
 * and a daemon that loses its parent attaches to the nearest ancestor that answers. */
#ifndef PANDO_PM_TREE_TREE_H
#define PANDO_PM_TREE_TREE_H

#include "common/wire/orders.h"
#include "pm/process/spawner.h"
#include "pm/tree/peer.h"

struct tree_ops {
    /* Failing loses the peer. */
    int (*received)(void *context, struct peer *peer, struct msg_reader *msg, struct error *error);
    /* Its serial number is known by now. */
    void (*child_linked)(void *context, struct peer *child);
    /* From now on the peer drops what is sent to it. It lasts for as long as someone holds it. */
    void (*lost)(void *context, struct peer *peer);
    /* This daemon or an ancestor has lost its parent, and seeks another. What was on its way to or
     * from the root may be lost. What is sent from now on waits for the new link. */
    void (*uplink_lost)(void *context, const char *why);
    /* No ancestor is left to turn to, or Slurm has ended a booted root's daemons. */
    void (*cut_off)(void *context, const char *why);
    /* A login or a note has ended, which may have made tree_is_quiet true. */
    void (*login_ended)(void *context);
    /* This daemon or an ancestor has been handed over. What is sent to the root from now on may
     * overtake what was sent before. */
    void (*uplink_moved)(void *context);
    /* A neighbour's farewell or a note says that the tree is halted. It must not halt it at once.
     */
    void (*halt_heard)(void *context);
    /* See tree_dismiss. */
    void (*dismissed)(void *context);
};

struct tree;

/* The orders and the log must outlive the tree. */
struct tree *tree_create(struct event_base *loop, struct spawner *spawner, struct orders *orders,
                         struct log *log, const struct tree_ops *ops, void *context);
/* It must be quiet. */
void tree_destroy(struct tree *tree);

struct log *tree_log(const struct tree *tree);
/* A host to which this daemon has sent a copy of itself, or NULL. */
const char *tree_first_taker(const struct tree *tree);

/* Takes over the descriptors of a launcher. */
struct peer *tree_add_console(struct tree *tree, struct link_fds fds);

/* A list, through `next`. It keeps the children that are lost, for the sake of their reasons. */
struct peer *tree_peers(const struct tree *tree);
/* NULL at the root. It may be waiting for its link. */
struct peer *tree_parent(const struct tree *tree);

/* The way to another daemon, for what has come `from` a peer or from NULL: the child that reaches
 * it, or else the parent. The ids from there up to `end` go the same way. NULL if there is none but
 * back. */
struct peer *tree_onward(const struct tree *tree, const struct peer *from, uint32_t id,
                         uint32_t *end);
/* Why a child on the way to that daemon was lost, or NULL. */
const char *tree_loss_toward(const struct tree *tree, uint32_t id);

/* Starts the peer if it is dormant. */
void tree_wake(struct peer *peer);

/* How long a daemon waits for a silent root. */
uint64_t tree_patience_ns(const struct tree *tree);

/* Asks the children to attach elsewhere, and adopts no others from now on. Returns whether all
 * have; if not, `obstacle` may say why. */
bool tree_hand_over(struct tree *tree, const char **obstacle);
/* For the links of those children. */
void tree_advance_old_links(struct tree *tree, enum link_stage stage);
/* Whether a former parent may still pass on something new. */
bool tree_has_old_uplink_in_use(const struct tree *tree);

/* To every peer, just before tree_halt. */
void tree_say_farewell(struct tree *tree, const struct farewell *farewell);
/* See halt_note.h. The tree is not quiet until that is done. */
void tree_leave_halt_note(struct tree *tree);

/* At the root: starts hosts that get the ids from `first` on. */
struct graft {
    uint32_t parent; /* the root, for ids past the last; or a child of it, for its vacant ids */
    uint32_t first;
    struct orders_host *hosts;
    uint32_t count;
    uint32_t subtrees; /* into which they are cut, at most */
};
void tree_graft(struct tree *tree, const struct graft *graft);
/* This daemon's record of a host below it, or of its own. No other daemon sees a change. */
struct orders_host *tree_host(struct tree *tree, uint32_t id);
/* Tells a daemon below to leave, if it can be reached. */
void tree_dismiss(struct tree *tree, uint32_t id);

/* This daemon is about to go, and will not seek another parent. */
void tree_stop_healing(struct tree *tree);
/* Closes every link. Logins get `patience_ms` to end, unless the tree is booted. */
void tree_halt(struct tree *tree, uint32_t patience_ms);
bool tree_is_quiet(const struct tree *tree);

#endif
