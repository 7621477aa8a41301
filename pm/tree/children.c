/* The links downward: starting children, and adopting descendants that have lost their parent. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/internal.h"
#include "pm/tree/listener.h"
#include "pm/tree/login.h"

/* The nearest ones, and always the root. */
enum { MOST_ANCESTORS = 16 };

static bool is_awaited(const struct peer *peer)
{
    return peer->kind == PEER_CHILD && !peer->was_linked && !peer->loss;
}

static struct peer *add_child(struct tree *tree, uint32_t first, uint32_t end)
{
    struct peer *child =
        tree_add_peer(tree, PEER_CHILD, tree->orders->hosts[first - tree->orders->id].name);
    child->first = first;
    child->end = end;
    return child;
}

static void fail_start(struct peer *child, const char *why)
{
    const struct orders *orders = child->tree->orders;
    tree_lose(child,
              mem_format("cannot start a daemon on %s%s%s: %s", child->name,
                         orders->id ? " from " : "", orders->id ? orders->hosts[0].name : "", why));
}

static void forget_login(struct peer *child)
{
    login_destroy(child->login);
    child->login = NULL;
    child->tree->logins--;
    peer_drop(child);
}

/* With the local starter the login is the daemon itself, which in a resident tree may live on. */
static void dismiss_login(struct peer *child)
{
    const struct orders *orders = child->tree->orders;
    if (!child->login)
        return;
    if (child->was_linked && orders_are_resident(orders) &&
        orders->settings.starter == STARTER_LOCAL)
        forget_login(child);
    else
        login_kill(child->login);
}

void children_note_loss(struct peer *child)
{
    struct tree *tree = child->tree;
    loop_free(&child->deadline);
    if (tree->mends && !child->was_linked && child->first + 1 < child->end)
        add_child(tree, child->first + 1, child->end);
    loop_soon(tree->grow);
    dismiss_login(child);
}

static struct peer *child_with_id(const struct tree *tree, uint32_t id)
{
    struct peer *peer = tree->peers;
    while (peer && (peer->kind != PEER_CHILD || peer->first != id))
        peer = peer->next;
    return peer;
}

/* One that was given up before it ever linked has a stand-in by now, and is not taken back. */
static struct peer *adopt(struct tree *tree, struct peer *former, uint32_t first, uint32_t end)
{
    const struct orders *orders = tree->orders;
    if (!tree->mends || first <= orders->id || end <= first ||
        end > orders->id + orders->host_count || (former && !former->was_linked))
        return NULL;
    if (former && !former->loss)
        tree_lose(former, mem_format("lost %s: its link broke", former->name));
    if (former)
        tree_remove_peer(former);
    return add_child(tree, first, end);
}

static void on_proved(void *context, struct handshake *handshake)
{
    struct tree *tree = context;
    uint32_t end, first = handshake_peer_range(handshake, &end);
    struct peer *child = child_with_id(tree, first);
    if (!child || !is_awaited(child))
        child = adopt(tree, child, first, end);
    if (!child)
        return;
    loop_free(&child->deadline);
    tree_link_peer(child, handshake);
    tree->ops->child_linked(tree->context, child);
    loop_soon(tree->grow);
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
    forget_login(child);
    tree->ops->login_ended(tree->context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct peer *child = context;
    struct error why = login_last_words(child->login);
    error_format(&why, "no answer in %g s (see --host-timeout)%s%s",
                 child->tree->orders->settings.timeout_ms / 1000.0,
                 *why.text ? "; the login said: " : "", why.text);
    fail_start(child, why.text);
}

static uint32_t list_ancestors(const struct tree *tree, struct contact ancestors[MOST_ANCESTORS])
{
    const struct orders *own = tree->orders;
    uint32_t count = 0;
    ancestors[count++] = listener_contact(tree->listener);
    for (uint32_t i = 0; tree->mends && i < own->ancestor_count; i++) {
        count = MIN(count, MOST_ANCESTORS - 1);
        ancestors[count++] = own->ancestors[i];
    }
    return count;
}

static int start_child(struct tree *tree, struct peer *child, struct error *error)
{
    static const struct login_ops ops = {on_stream_offered, on_login_ended};
    if (!tree->listener &&
        !(tree->listener = listener_create(tree->loop, tree->orders, on_proved, tree, error)))
        return -1;
    struct contact ancestors[MOST_ANCESTORS];
    struct orders orders = {.settings = tree->orders->settings,
                            .id = child->first,
                            .ancestors = ancestors,
                            .ancestor_count = list_ancestors(tree, ancestors),
                            .hosts = tree->orders->hosts + (child->first - tree->orders->id),
                            .host_count = child->end - child->first};
    child->login = login_start(tree->loop, tree->spawner, &orders, &ops, child, error);
    if (!child->login)
        return -1;
    peer_hold(child);
    tree->logins++;
    child->deadline = loop_timer(tree->loop, on_deadline, child);
    loop_after(child->deadline, orders.settings.timeout_ms);
    return 0;
}

/* Starts the children that are new, and closes the port when nobody can need it any more. */
static void on_grow(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    bool awaits_any = false;
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        struct error error;
        if (is_awaited(peer) && !peer->login && start_child(tree, peer, &error) < 0)
            fail_start(peer, error.text);
        awaits_any |= is_awaited(peer);
    }
    if (!awaits_any && !tree->mends) {
        listener_destroy(tree->listener);
        tree->listener = NULL;
    }
}

static void on_halt_deadline(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    for (struct peer *peer = tree->peers; peer; peer = peer->next)
        dismiss_login(peer);
}

void children_begin(struct tree *tree)
{
    const struct orders *orders = tree->orders;
    tree->grow = loop_timer(tree->loop, on_grow, tree);
    tree->halt_deadline = loop_timer(tree->loop, on_halt_deadline, tree);
    uint64_t below = orders->host_count - 1, count = MIN(below, orders->settings.fanout);
    for (uint64_t i = 0; i < count; i++)
        add_child(tree, orders->id + (uint32_t)(1 + below * i / count),
                  orders->id + (uint32_t)(1 + below * (i + 1) / count));
    loop_soon(tree->grow);
}

void children_halt(struct tree *tree, uint32_t patience_ms)
{
    listener_destroy(tree->listener);
    tree->listener = NULL;
    loop_after(tree->halt_deadline, patience_ms);
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        loop_free(&peer->deadline);
        if (is_awaited(peer) || orders_are_resident(tree->orders))
            dismiss_login(peer);
    }
}

void children_release(struct tree *tree)
{
    listener_destroy(tree->listener);
    loop_free(&tree->grow);
    loop_free(&tree->halt_deadline);
}
