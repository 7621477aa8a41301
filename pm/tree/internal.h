/* What the parts of the tree share. */
#ifndef PANDO_PM_TREE_INTERNAL_H
#define PANDO_PM_TREE_INTERNAL_H

#include "pm/tree/handshake.h"
#include "pm/tree/slurm.h"
#include "pm/tree/tree.h"

struct tree {
    struct event_base *loop;
    struct spawner *spawner;
    const struct orders *orders;
    const struct tree_ops *ops;
    void *context;
    struct peer *peers;
    bool mends;

    struct peer *parent;
    struct dialer *dialer;
    uint32_t ancestor; /* the one being dialled */
    bool has_had_parent;

    struct listener *listener; /* while a child is awaited, or the tree mends */
    struct event *grow, *halt_deadline;
    unsigned logins;
    struct slurm *slurm; /* at the root, if that is the starter */
};

/* tree.c */
struct peer *tree_add_peer(struct tree *tree, enum peer_kind kind, const char *name);
void tree_remove_peer(struct peer *peer);
void tree_link_peer(struct peer *peer, struct handshake *handshake);
/* Takes over the text. */
void tree_lose(struct peer *peer, char *loss);

/* parent.c */
void parent_seek(struct tree *tree);
void parent_note_loss(struct peer *parent);

/* children.c */
void children_begin(struct tree *tree);
void children_note_loss(struct peer *child);
int children_receive_start(struct tree *tree, struct msg_reader *msg, struct error *error);
void children_halt(struct tree *tree, uint32_t patience_ms);
void children_release(struct tree *tree);

#endif
