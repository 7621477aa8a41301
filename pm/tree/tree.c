/* The set of peers, their links, and the way to each daemon. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/internal.h"
#include "pm/tree/login.h"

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
    if (peer->kind != PEER_CONSOLE)
        log_add(peer->tree->log, LOG_STEP, LOG_OF_LOSS, "%s", loss);
    peer->tree->ops->lost(peer->tree->context, peer);
    if (peer->kind == PEER_CHILD)
        children_note_loss(peer);
    else if (peer->kind == PEER_PARENT)
        parent_note_loss(peer);
    else
        tree_remove_peer(peer);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct peer *peer = context;
    uint64_t stamp = 0;
    bool has_message = peer_unwrap(msg, &stamp);
    log_witness(peer->tree->log, stamp);
    if (!has_message)
        return msg_end(msg, error);
    if (msg->type == MSG_RELINKED && peer->kind == PEER_CHILD)
        return children_receive_serial(peer, msg, error);
    if (msg->type == MSG_UPLINK_LOST && peer->kind == PEER_PARENT)
        return parent_receive_loss(peer->tree, msg, error);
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

struct tree *tree_create(struct event_base *loop, struct spawner *spawner,
                         const struct orders *orders, struct log *log, const struct tree_ops *ops,
                         void *context)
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

static struct peer *narrowest_around(const struct tree *tree, uint32_t id, bool lost, uint32_t *end)
{
    struct peer *peer, *best = NULL;
    *end = id < tree->orders->id ? tree->orders->id : UINT32_MAX;
    DL_FOREACH (tree->peers, peer) {
        if (peer->kind != PEER_CHILD || (peer->loss != NULL) != lost || peer->end <= id)
            continue;
        *end = MIN(*end, peer->first > id ? peer->first : peer->end);
        if (peer->first <= id && (!best || peer->first > best->first))
            best = peer;
    }
    return best;
}

struct peer *tree_toward(const struct tree *tree, uint32_t id, uint32_t *end)
{
    struct peer *child = narrowest_around(tree, id, false, end);
    return child ? child : tree->parent;
}

const char *tree_loss_toward(const struct tree *tree, uint32_t id)
{
    const struct peer *child = narrowest_around(tree, id, true, &(uint32_t){0});
    return child ? child->loss : NULL;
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
    return tree->logins == 0 && (!tree->slurm || slurm_is_quiet(tree->slurm));
}
