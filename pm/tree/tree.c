#include "pm/tree/tree.h"

#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/dialer.h"
#include "pm/tree/listener.h"
#include "pm/tree/login.h"

struct tree {
    struct event_base *loop;
    struct spawner *spawner;
    const struct orders *orders;
    const struct tree_ops *ops;
    void *context;

    struct peer *peers;
    struct dialer *dialer;
    struct listener *listener; /* while a child is awaited */
    struct event *grow, *growth_ended, *growth_deadline, *halt_deadline;
    unsigned children_awaited, logins;
};

static bool is_awaited(const struct peer *peer)
{
    return peer->kind == PEER_CHILD && !peer->link && !peer->loss;
}

static void stop_awaiting(struct peer *child)
{
    if (--child->tree->children_awaited == 0)
        loop_soon(child->tree->growth_ended);
}

/* Takes over the text. */
static void close_peer(struct peer *peer, char *loss)
{
    if (is_awaited(peer))
        stop_awaiting(peer);
    peer_detach(peer);
    peer->loss = loss;
}

static void lose(struct peer *peer, char *loss)
{
    close_peer(peer, loss);
    if (peer->login)
        login_kill(peer->login);
    peer->tree->ops->lost(peer->tree->context, peer);
}

static void fail_start(struct peer *child, const char *why)
{
    const struct orders *orders = child->tree->orders;
    lose(child,
         mem_format("cannot start a daemon on %s%s%s: %s", child->name, orders->id ? " from " : "",
                    orders->id ? orders->hosts[0].name : "", why));
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct peer *peer = context;
    return peer->tree->ops->received(peer->tree->context, peer, msg, error);
}

static void on_closed(void *context, const char *why)
{
    struct peer *peer = context;
    struct error words = peer->login ? login_last_words(peer->login) : (struct error){""};
    const char *last = strstr(words.text, "pando: ");
    lose(peer, mem_format("lost %s: %s%s%s", peer->name, why, last ? "; it said: " : "",
                          last ? last + strlen("pando: ") : ""));
}

static const struct link_ops link_ops = {on_received, on_closed};

static void attach(struct peer *peer, struct link *link)
{
    /* A launcher may be suspended for as long as its user likes. */
    int roles = LINK_SEND_BEATS | (peer->kind == PEER_CONSOLE ? 0 : LINK_EXPECT_BEATS);
    link_keep_alive(link, roles, peer->tree->orders->settings.timeout_ms);
    peer_attach(peer, link);
}

static void on_child_proved(void *context, struct handshake *handshake)
{
    struct tree *tree = context;
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        if (is_awaited(peer) && peer->first == handshake_peer_id(handshake)) {
            stop_awaiting(peer);
            attach(peer, handshake_accept(handshake, &link_ops, peer));
        }
    }
}

static void on_stream_offered(void *context, int fd)
{
    struct peer *child = context;
    if (is_awaited(child))
        listener_admit(child->tree->listener, fd);
    else
        fd_close(&fd);
}

static void on_login_ended(void *context, const char *how)
{
    struct peer *child = context;
    struct tree *tree = child->tree;
    if (is_awaited(child))
        fail_start(child, how);
    login_destroy(child->login);
    child->login = NULL;
    tree->logins--;
    tree->ops->login_ended(tree->context);
}

static void start_child(struct tree *tree, struct peer *child)
{
    static const struct login_ops login_ops = {on_stream_offered, on_login_ended};
    struct orders orders = {.settings = tree->orders->settings,
                            .id = child->first,
                            .parent = listener_contact(tree->listener),
                            .hosts = tree->orders->hosts + (child->first - tree->orders->id),
                            .host_count = child->end - child->first};
    struct error error;
    child->login = login_start(tree->loop, tree->spawner, &orders, &login_ops, child, &error);
    if (child->login)
        tree->logins++;
    else
        fail_start(child, error.text);
}

static void on_grow(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    struct error error;
    tree->listener = listener_create(tree->loop, tree->orders, on_child_proved, tree, &error);
    loop_after(tree->growth_deadline, tree->orders->settings.timeout_ms);
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        if (is_awaited(peer) && tree->listener)
            start_child(tree, peer);
        else if (is_awaited(peer))
            fail_start(peer, error.text);
    }
}

static void on_growth_ended(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    loop_pause(tree->growth_deadline);
    listener_destroy(tree->listener);
    tree->listener = NULL;
}

static void on_growth_deadline(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        if (!is_awaited(peer))
            continue;
        struct error why = login_last_words(peer->login);
        error_format(&why, "no answer in %g s (see --host-timeout)%s%s",
                     tree->orders->settings.timeout_ms / 1000.0,
                     *why.text ? "; the login said: " : "", why.text);
        fail_start(peer, why.text);
    }
}

static void on_halt_deadline(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        if (peer->login)
            login_kill(peer->login);
    }
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    struct peer *parent = context;
    if (fault)
        lose(parent, mem_string(fault));
    else
        attach(parent, handshake_accept(handshake, &link_ops, parent));
    dialer_destroy(parent->tree->dialer);
    parent->tree->dialer = NULL;
}

static struct peer *add_peer(struct tree *tree, enum peer_kind kind, const char *name)
{
    struct peer *peer = mem_new(struct peer);
    *peer = (struct peer){.kind = kind, .name = name, .tree = tree};
    DL_APPEND(tree->peers, peer);
    return peer;
}

static void add_children(struct tree *tree)
{
    const struct orders *orders = tree->orders;
    uint64_t below = orders->host_count - 1, count = MIN(below, orders->settings.fanout);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t offset = (uint32_t)(1 + below * i / count);
        struct peer *child = add_peer(tree, PEER_CHILD, orders->hosts[offset].name);
        child->first = orders->id + offset;
        child->end = orders->id + (uint32_t)(1 + below * (i + 1) / count);
    }
    tree->children_awaited = (unsigned)count;
    if (count)
        loop_soon(tree->grow);
}

struct tree *tree_create(struct event_base *loop, struct spawner *spawner,
                         const struct orders *orders, const struct tree_ops *ops, void *context,
                         struct error *error)
{
    struct link_fds console = {-1, -1};
    if (orders->id == 0 && dialer_copy_streams(&console, error) < 0) {
        link_fds_close(&console);
        return NULL;
    }
    struct tree *tree = mem_new(struct tree);
    *tree = (struct tree){.loop = loop,
                          .spawner = spawner,
                          .orders = orders,
                          .ops = ops,
                          .context = context,
                          .grow = loop_timer(loop, on_grow, tree),
                          .growth_ended = loop_timer(loop, on_growth_ended, tree),
                          .growth_deadline = loop_timer(loop, on_growth_deadline, tree),
                          .halt_deadline = loop_timer(loop, on_halt_deadline, tree)};
    if (orders->id == 0) {
        struct peer *peer = add_peer(tree, PEER_CONSOLE, "the launcher");
        attach(peer, link_create(loop, console, NULL, &link_ops, peer));
    } else {
        struct peer *parent = add_peer(tree, PEER_PARENT, "the parent daemon");
        tree->dialer = dialer_start(loop, orders, on_dialed, parent);
    }
    add_children(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    struct peer *peer, *next;
    DL_FOREACH_SAFE (tree->peers, peer, next) {
        peer_detach(peer);
        free(peer->loss);
        free(peer);
    }
    dialer_destroy(tree->dialer);
    listener_destroy(tree->listener);
    loop_free(&tree->grow);
    loop_free(&tree->growth_ended);
    loop_free(&tree->growth_deadline);
    loop_free(&tree->halt_deadline);
    free(tree);
}

struct peer *tree_peers(const struct tree *tree)
{
    return tree->peers;
}

void tree_halt(struct tree *tree, uint32_t patience_ms)
{
    dialer_destroy(tree->dialer);
    tree->dialer = NULL;
    loop_pause(tree->grow);
    loop_after(tree->halt_deadline, patience_ms);
    struct peer *peer;
    DL_FOREACH (tree->peers, peer) {
        if (is_awaited(peer) && peer->login)
            login_kill(peer->login);
        if (!peer->loss)
            close_peer(peer, mem_string("the tree has halted"));
    }
}

bool tree_is_quiet(const struct tree *tree)
{
    return tree->logins == 0;
}
