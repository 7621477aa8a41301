/* The set of peers, their links, and the way to each daemon. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/halt_note.h"
#include "pm/tree/internal.h"
#include "pm/tree/login.h"
#include "pm/tree/remnant.h"

enum { PATIENCE_IN_TIMEOUTS = 20 };

struct peer *tree_add_peer(struct tree *tree, enum peer_kind kind, const char *name)
{
    struct peer *peer = mem_new(struct peer);
    *peer = (struct peer){
        .kind = kind, .name = name, .tree = tree, .log = kind == PEER_CONSOLE ? NULL : tree->log};
    DL_APPEND(tree->peers, peer);
    return peer_hold(peer);
}

void tree_remove_peer(struct peer *peer)
{
    DL_DELETE(peer->tree->peers, peer);
    peer_drop(peer);
}

void tree_lose(struct peer *peer, char *loss)
{
    peer_detach(peer);
    peer->loss = loss;
    /* Each round of a search for a parent ends in a loss. */
    if (peer->kind == PEER_CHILD ||
        (peer->kind == PEER_PARENT && (peer->was_linked || !peer->tree->heals)))
        log_add(peer->tree->log, LOG_STEP, LOG_OF_LOSS, "%s", loss);
    peer->tree->ops->lost(peer->tree->context, peer);
    if (peer->kind == PEER_CHILD && !peer->is_unannounced)
        children_note_loss(peer);
    else if (peer->kind == PEER_PARENT)
        parent_note_loss(peer);
    else
        tree_remove_peer(peer);
}

static int receive_farewell(struct peer *peer, struct msg_reader *msg, struct error *error)
{
    struct tree *tree = peer->tree;
    struct farewell farewell = farewell_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    peer->farewell = farewell.kind;
    peer->has_hung_up = true;
    tree->is_last_round |= peer == tree->parent && farewell.kind == FAREWELL_GIVES_UP;
    if (farewell.kind == FAREWELL_HALTS)
        tree->ops->halt_heard(tree->context);
    tree_lose(peer, mem_string(farewell.why));
    return 0;
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct peer *peer = context;
    uint64_t stamp = 0;
    bool has_message = peer_unwrap(msg, &stamp);
    log_witness(peer->tree->log, stamp);
    if (!has_message)
        return msg_end(msg, error);
    if (msg->type == MSG_REACH && peer->kind == PEER_CHILD)
        return reach_receive(peer, msg, error);
    if (msg->type == MSG_HANDOVER && peer->kind != PEER_CONSOLE)
        return handover_receive(peer, msg, error);
    if (msg->type == MSG_FAREWELL && peer->kind != PEER_CONSOLE)
        return receive_farewell(peer, msg, error);
    if (msg->type == MSG_UPLINK_LOST && peer->kind == PEER_PARENT)
        return parent_receive_loss(peer->tree, msg, error);
    if (msg->type == MSG_GRAFT && peer->kind == PEER_PARENT)
        return graft_receive(peer->tree, msg, error);
    if (msg->type == MSG_DISMISS && peer->kind == PEER_PARENT)
        return graft_receive_dismissal(peer->tree, msg, error);
    if (msg->type == MSG_START)
        return start_receive(peer->tree, msg, error);
    if (msg->type == MSG_PROXY_LOGIN)
        return proxy_logins_receive(peer, msg, error);
    return peer->tree->ops->received(peer->tree->context, peer, msg, error);
}

static void on_closed(void *context, const char *why)
{
    struct peer *peer = context;
    struct phrase words = peer->login ? login_last_words(peer->login) : (struct phrase){""};
    const char *last = strstr(words.text, "pando: ");
    peer->has_hung_up = text_starts(why, "the connection ");
    if (peer->kind == PEER_CHILD && peer->tree->heals && !peer->has_hung_up)
        peer->remnant = remnant_create(peer->link);
    tree_lose(peer, mem_format(LOG_LOSS_OPENING "%s: %s%s%s", peer->name, why,
                               last ? "; it said: " : "", last ? last + strlen("pando: ") : ""));
}

static const struct link_ops link_ops = {on_received, on_closed};

void tree_link_peer(struct peer *peer, struct handshake *handshake)
{
    struct link *link = handshake_accept(handshake, &link_ops, peer);
    link_keep_alive(link, LINK_SEND_BEATS | LINK_EXPECT_BEATS,
                    peer->tree->orders->settings.timeout_ms);
    if (peer->kind == PEER_CHILD)
        log_add(peer->tree->log, LOG_STEP, LOG_OF_LINK, "%s has linked%s", peer->name,
                link_is_over_tcp(link) ? "" : ", through its login");
    peer_attach(peer, link);
}

struct peer *tree_add_console(struct tree *tree, struct link_fds fds)
{
    struct peer *peer = tree_add_peer(tree, PEER_CONSOLE, "the launcher");
    peer_attach(peer, link_create(tree->loop, fds, NULL, &link_ops, peer));
    /* A launcher may be suspended for as long as its user likes, so we expect none. */
    link_keep_alive(peer->link, LINK_SEND_BEATS, tree->orders->settings.timeout_ms);
    return peer;
}

struct tree *tree_create(struct event_base *loop, struct spawner *spawner, struct orders *orders,
                         struct log *log, const struct tree_ops *ops, void *context)
{
    struct tree *tree = mem_new(struct tree);
    *tree = (struct tree){.loop = loop,
                          .spawner = spawner,
                          .orders = orders,
                          .log = log,
                          .ops = ops,
                          .context = context,
                          .heals = orders_are_booted(orders)};
    if (orders->id)
        parent_seek(tree);
    children_begin(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    parent_stop_seeking(tree);
    children_release(tree);
    struct peer *peer, *next;
    DL_FOREACH_SAFE (tree->peers, peer, next) {
        peer_drop(peer);
    }
    halt_note_destroy(tree->halt_note);
    free(tree->reach.list);
    parcel_release(&tree->parcel);
    free(tree);
}

const char *tree_first_taker(const struct tree *tree)
{
    return tree->parcel.first_taker;
}

struct log *tree_log(const struct tree *tree)
{
    return tree->log;
}

struct peer *tree_peers(const struct tree *tree)
{
    return tree->peers;
}

struct peer *tree_parent(const struct tree *tree)
{
    return tree->parent;
}

uint64_t tree_patience_ns(const struct tree *tree)
{
    return PATIENCE_IN_TIMEOUTS * UINT64_C(1000000) * tree->orders->settings.timeout_ms;
}

void tree_say_farewell(struct tree *tree, const struct farewell *farewell)
{
    struct msg msg = msg_begin(MSG_FAREWELL, 0);
    farewell_put(&msg, farewell);
    for (struct peer *peer = tree->peers; peer; peer = peer->next)
        peer_send(peer, msg_bytes(&msg));
    msg_release(&msg);
}

static void on_halt_note_ended(void *context)
{
    struct tree *tree = context;
    halt_note_destroy(tree->halt_note);
    tree->halt_note = NULL;
    tree->ops->login_ended(tree->context);
}

void tree_leave_halt_note(struct tree *tree)
{
    tree->halt_note = halt_note_leave(tree->loop, tree->orders, on_halt_note_ended, tree);
}

void tree_stop_healing(struct tree *tree)
{
    tree->heals = false;
}

void tree_halt(struct tree *tree, uint32_t patience_ms)
{
    tree->heals = false;
    parent_stop_seeking(tree);
    children_halt(tree, patience_ms);
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        peer_detach(peer);
        if (!peer->loss)
            peer->loss = mem_string("the tree has halted");
    }
}

bool tree_is_quiet(const struct tree *tree)
{
    return tree->logins == 0 && !tree->halt_note && (!tree->slurm || slurm_is_quiet(tree->slurm));
}
