/* What the parts of the tree share. */
#ifndef PANDO_PM_TREE_INTERNAL_H
#define PANDO_PM_TREE_INTERNAL_H

#include "common/wire/record.h"
#include "pm/tree/handshake.h"
#include "pm/tree/login.h"
#include "pm/tree/slurm.h"
#include "pm/tree/tree.h"

struct tree {
    struct event_base *loop;
    struct spawner *spawner;
    struct orders *orders;
    struct log *log;
    const struct tree_ops *ops;
    void *context;
    struct peer *peers;
    bool heals;

    struct peer *parent;
    struct seeker *seeker;    /* while it looks for one */
    const char *root_address; /* at which the root has taken it, or NULL */
    bool is_last_round;       /* after a loss, it will not wait for a silent root */
    struct daemon_runs reach; /* as the parent was last told */
    uint64_t tunnelled_ns;    /* when bytes of a tunnel last passed here, or 0 */
    struct halt_note *halt_note;
    bool adopts_none;
    bool has_had_parent;
    uint32_t relinks;

    struct listener *listener; /* while a child is awaited, or the tree heals */
    struct event *grow, *halt_deadline;
    unsigned logins;
    struct parcel parcel;
    struct slurm *slurm;              /* at the root, if that is the starter */
    struct proxy_login *proxy_logins; /* those, and this daemon's own probes */
    unsigned proxy_logins_in_flight, proxy_logins_slow;
};

/* tree.c */
struct peer *tree_add_peer(struct tree *tree, enum peer_kind kind, const char *name);
void tree_remove_peer(struct peer *peer);
void tree_link_peer(struct peer *peer, struct handshake *handshake);
/* Takes over the text. */
void tree_lose(struct peer *peer, char *loss);

/* parent.c */
void parent_seek(struct tree *tree);
/* Seeks another, and keeps this one meanwhile. */
void parent_move(struct tree *tree);
void parent_stop_seeking(struct tree *tree);
void parent_note_loss(struct peer *parent);
int parent_receive_loss(struct tree *tree, struct msg_reader *msg, struct error *error);

/* reach.c */
/* After any change among the children. */
void reach_publish(struct tree *tree);
/* To a parent that is about to be linked. */
void reach_announce(struct peer *parent);
int reach_receive(struct peer *child, struct msg_reader *msg, struct error *error);

/* handover.c */
void handover_complete(struct peer *old_parent);
void handover_fail(struct tree *tree, const char *why);
int handover_receive(struct peer *from, struct msg_reader *msg, struct error *error);

/* proxy_logins.c. Steps before PROXY_ENDED go to the root, and the others to the parent. */
enum proxy_step {
    PROXY_ASKED, /* with the child's orders */
    PROXY_LINKED,
    PROXY_DISMISSED,
    PROXY_TO_CHILD, /* with bytes of the login's stream */
    PROXY_ENDED,    /* with how, or with nothing for a probe that has worked */
    PROXY_BEGUN,    /* after its wait for a turn */
    PROXY_OFFERED,  /* the child wants its link on that stream */
    PROXY_FROM_CHILD,
    PROXY_STEP_COUNT
};

struct proxy_note {
    enum proxy_step step;
    uint32_t parent, child;
    struct bytes body;
    bool is_probe;
};

RECORD(proxy_note)
{
    CODEC_NUMBER(codec, &self->step, PROXY_STEP_COUNT - 1);
    codec_u32(codec, &self->parent);
    codec_u32(codec, &self->child);
    codec_bytes(codec, &self->body);
    codec_flag(codec, &self->is_probe);
}

void proxy_login_send(struct tree *tree, const struct proxy_note *note);
int proxy_logins_receive(struct peer *from, struct msg_reader *msg, struct error *error);
/* A probe takes its turn among them, also below the root. Its end goes to probes_hear. */
void proxy_logins_handle(struct tree *tree, const struct proxy_note *note);
/* Starts those whose turn it is. */
void proxy_logins_advance(struct tree *tree);
/* Without force, the logins of linked children are left to end by themselves. */
void proxy_logins_halt(struct tree *tree, bool by_force);

static inline bool child_is_awaited(const struct peer *peer)
{
    return peer->kind == PEER_CHILD && !peer->was_linked && !peer->loss && !peer->is_dormant;
}

/* children.c */
void children_begin(struct tree *tree);
/* For the first host from `first` up to `end` that is not skipped, or NULL. It starts soon. */
struct peer *children_add(struct tree *tree, uint32_t first, uint32_t end);
struct peer *children_find(const struct tree *tree, uint32_t id);
int children_take_serial(struct peer *child, uint32_t serial, struct error *error);
/* To those that are linked, unless the link is spent. Releases the message. */
void children_post(struct tree *tree, struct msg *msg);
void children_note_loss(struct peer *child);
void children_halt(struct tree *tree, uint32_t patience_ms);
void children_release(struct tree *tree);

/* graft.c */
int graft_receive(struct tree *tree, struct msg_reader *msg, struct error *error);
int graft_receive_dismissal(struct tree *tree, struct msg_reader *msg, struct error *error);

/* probes.c */
/* A login to the child begins, here or at the root. */
void probes_expect(struct peer *child);
/* Until the root begins its login. */
void probes_put_off(struct peer *child);
void probes_ask_root_again(struct peer *child);
void probes_cancel(struct peer *child);
/* The child has failed to start, and the first host of its run that can be reached stands in. */
void probes_find_stand_in(struct peer *child);
/* Why the root could not log in to the child itself, if that is known by now; or NULL. */
const char *probes_fault_at_root(const struct peer *child);
enum probe_news { PROBE_SLOW_HERE, PROBE_ENDED_HERE, PROBE_SILENT_HERE, PROBE_ENDED_AT_ROOT };
/* `fault` is empty if the login has worked. */
void probes_hear(struct tree *tree, uint32_t id, enum probe_news news, struct bytes fault);

struct start_request {
    uint32_t daemon;
    struct bytes orders;
};

RECORD(start_request)
{
    codec_u32(codec, &self->daemon);
    codec_bytes(codec, &self->orders);
}

/* start.c. The tree must be listening before a child is started. */
int start_child(struct tree *tree, struct peer *child, struct error *error);
bool start_root_may_stand_in(const struct tree *tree);
/* The words of a login to a host below. */
char **start_command(const struct tree *tree, uint32_t id);
void start_fail(struct peer *child, const char *why);
void start_dismiss_login(struct peer *child);
/* Instead, for a child that has hung up: its keeper may be about to report a crash. */
void start_let_login_end(struct peer *child);
void start_close_tunnel(struct peer *child);
/* Only if the root logs in for us. */
void start_tell_root(const struct peer *child, enum proxy_step step, struct bytes body);
/* After a loss on the way to the root. Its logins have no deadline here, and it ignores a request
 * for one that it is making. */
void start_ask_root_again(struct tree *tree);
void start_hear_of_proxy_login(struct tree *tree, const struct proxy_note *note);
int start_receive(struct tree *tree, struct msg_reader *msg, struct error *error);
void start_note_step_ended(void *context, const char *how, bool ends_tree);
void start_note_refusal(void *context, struct bytes orders, const char *why);

#endif
