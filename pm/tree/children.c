/* The links downward: which children there are, and adopting descendants that have lost their
 * parent. */
#include "common/containers.h"
#include "pm/tree/internal.h"
#include "pm/tree/listener.h"
#include "pm/tree/shape.h"

enum { RACE_MS = 500 };

static struct peer *add_child(struct tree *tree, uint32_t first, uint32_t end)
{
    struct peer *child =
        tree_add_peer(tree, PEER_CHILD, tree->orders->hosts[first - tree->orders->id].name);
    child->first = first;
    child->end = end;
    return child;
}

/* A child that has failed to link may still have started others, which then attach here. */
static uint32_t find_unstarted(struct tree *tree, uint32_t id, uint32_t end)
{
    while (id < end) {
        const struct peer *adopted = tree->heals ? children_find(tree, id) : NULL;
        if (!adopted && !tree_host(tree, id)->is_skipped)
            break;
        id = adopted && !adopted->loss ? adopted->end : id + 1;
    }
    return id;
}

struct peer *children_add(struct tree *tree, uint32_t first, uint32_t end)
{
    first = find_unstarted(tree, first, end);
    loop_soon(tree->grow);
    return first < end ? add_child(tree, first, end) : NULL;
}

void children_note_loss(struct peer *child)
{
    struct tree *tree = child->tree;
    loop_free(&child->deadline);
    if (tree->heals && !child->was_linked)
        probes_find_stand_in(child);
    loop_soon(tree->grow);
    (child->has_hung_up ? start_let_login_end : start_dismiss_login)(child);
    start_close_tunnel(child);
    start_tell_root(child, PROXY_DISMISSED, bytes_of(""));
    reach_publish(tree);
}

struct peer *children_find(const struct tree *tree, uint32_t id)
{
    struct peer *peer = tree->peers;
    while (peer && (peer->kind != PEER_CHILD || peer->first != id || peer->is_unannounced))
        peer = peer->next;
    return peer;
}

/* A child races several ways here, and keeps the first that is accepted. Were a second accepted
 * too, the two ends might keep different ones. */
static bool has_just_won_race(const struct peer *child)
{
    return child->link && !child->reach.count &&
           (clock_ns() - child->linked_ns) / 1000000 < RACE_MS;
}

/* One that was given up before it ever linked has a stand-in by now, and is not taken back. */
static struct peer *adopt(struct tree *tree, struct peer *former, uint32_t first, uint32_t end)
{
    const struct orders *orders = tree->orders;
    if (!tree->heals || tree->adopts_none || first <= orders->id || end <= first ||
        end > orders->id + orders->host_count ||
        (former && (!former->was_linked || has_just_won_race(former))))
        return NULL;
    struct peer *child = add_child(tree, first, end);
    child->is_unannounced = true;
    return child;
}

static void on_proved(void *context, struct handshake *handshake)
{
    struct tree *tree = context;
    if (handshake_is_halt_note(handshake)) {
        if (orders_are_booted(tree->orders))
            tree->ops->halt_heard(tree->context);
        return;
    }
    uint32_t end, first = handshake_peer_range(handshake, &end);
    struct peer *child = children_find(tree, first);
    bool is_awaited = child && child_is_awaited(child);
    if (!is_awaited)
        child = adopt(tree, child, first, end);
    if (!child)
        return;
    loop_free(&child->deadline);
    probes_cancel(child);
    /* Such a one comes in place of a stand-in, and has a shorter run. */
    if (first < end && end < child->end) {
        children_add(tree, end, child->end);
        child->end = end;
    }
    if (child->login)
        login_settle(child->login);
    start_tell_root(child, PROXY_LINKED, bytes_of(""));
    tree_link_peer(child, handshake);
    if (is_awaited)
        tree->ops->child_linked(tree->context, child);
    loop_soon(tree->grow);
}

/* A link counts only from here on, as the child may have given it up during a stall of ours. */
int children_take_serial(struct peer *child, uint32_t serial, struct error *error)
{
    struct tree *tree = child->tree;
    struct peer *former = child->is_unannounced ? children_find(tree, child->first) : NULL;
    if (former && former->serial >= serial)
        return error_set(error, "it has a later link");
    if (child->is_unannounced)
        log_add(tree->log, LOG_STEP, LOG_OF_LINK, "adopts %s", child->name);
    child->serial = serial;
    child->is_unannounced = false;
    if (former && !former->loss)
        tree_lose(former, mem_format("lost %s: its link broke", former->name));
    if (former) {
        start_dismiss_login(former);
        tree_remove_peer(former);
    }
    reach_publish(tree);
    tree->ops->child_linked(tree->context, child);
    return 0;
}

void children_post(struct tree *tree, struct msg *msg)
{
    for (struct peer *peer = tree->peers; peer; peer = peer->next)
        if (peer->kind == PEER_CHILD && peer->link && peer->stage != STAGE_SPENT)
            peer_send(peer, msg_bytes(msg));
    msg_release(msg);
}

static int open_port(struct tree *tree, struct error *error)
{
    if (tree->listener)
        return 0;
    tree->listener = listener_create(tree->loop, tree->orders, tree->orders->settings.fanout,
                                     on_proved, tree, error);
    if (!tree->listener)
        return -1;
    log_add(tree->log, LOG_STEP, LOG_OF_LINK, "listens for its children on port %u",
            listener_contact(tree->listener).port);
    return 0;
}

/* Starts the children that are new, and closes the port when nobody can need it any more. */
static void on_grow(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    bool awaits_any = false;
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        struct error error;
        if (child_is_awaited(peer) && !peer->deadline && !peer->is_proxied &&
            (open_port(tree, &error) < 0 || start_child(tree, peer, &error) < 0))
            start_fail(peer, error.text);
        awaits_any |= child_is_awaited(peer);
    }
    proxy_logins_advance(tree);
    if (!awaits_any && !tree->heals) {
        listener_destroy(tree->listener);
        tree->listener = NULL;
    }
}

static void on_halt_deadline(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    for (struct peer *peer = tree->peers; peer; peer = peer->next)
        start_dismiss_login(peer);
    proxy_logins_halt(tree, true);
    if (tree->slurm)
        slurm_halt(tree->slurm, true);
}

static void add_children(struct tree *tree, struct daemon_run below, bool are_dormant)
{
    uint32_t fanout = tree->orders->settings.fanout;
    for (uint32_t i = 0; i < shape_child_count(below, fanout); i++) {
        struct daemon_run subtree = shape_subtree(below, fanout, i);
        struct peer *child = children_add(tree, subtree.first, subtree.first + subtree.count);
        if (child)
            child->is_dormant = are_dormant;
    }
}

void tree_wake(struct peer *peer)
{
    if (peer->is_dormant)
        loop_soon(peer->tree->grow);
    /* srun starts all dormant hosts at once, and those left without orders would keep calling. */
    if (peer->is_dormant && peer->tree->slurm)
        for (struct peer *other = peer->tree->peers; other; other = other->next)
            other->is_dormant = false;
    peer->is_dormant = false;
}

void children_begin(struct tree *tree)
{
    const struct orders *orders = tree->orders;
    tree->grow = loop_timer(tree->loop, on_grow, tree);
    tree->halt_deadline = loop_timer(tree->loop, on_halt_deadline, tree);
    uint32_t awake = orders->host_count - orders->dormant_count;
    uint32_t named = awake;
    while (named > 1 && orders->hosts[named - 1].is_skipped)
        named--;
    add_children(tree, (struct daemon_run){orders->id + 1, named - 1}, false);
    add_children(tree, (struct daemon_run){orders->id + awake, orders->dormant_count}, true);
    static const struct slurm_ops ops = {start_note_step_ended, start_note_refusal};
    if (orders->settings.starter == STARTER_SLURM && !orders->id)
        tree->slurm =
            slurm_create(tree->loop, tree->spawner, orders, tree->log, &tree->parcel, &ops, tree);
    loop_soon(tree->grow);
}

/* Such a login has yet to carry our last messages. */
static bool has_link_over_ssh(const struct peer *peer)
{
    return peer->link && !link_is_over_tcp(peer->link) &&
           peer->tree->orders->settings.starter == STARTER_SSH;
}

void children_halt(struct tree *tree, uint32_t patience_ms)
{
    listener_destroy(tree->listener);
    tree->listener = NULL;
    loop_after(tree->halt_deadline, patience_ms + login_extra_patience_ms(&tree->orders->settings));
    /* A batch system may take a task whose tool is killed for the failure of the whole job. */
    bool kills_logins =
        orders_are_booted(tree->orders) && !starter_is_batch_tool(tree->orders->settings.starter);
    proxy_logins_halt(tree, kills_logins);
    if (tree->slurm)
        slurm_halt(tree->slurm, false);
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        loop_free(&peer->deadline);
        probes_cancel(peer);
        start_close_tunnel(peer);
        if (child_is_awaited(peer) && peer->login)
            login_cancel(peer->login);
        else if (kills_logins && has_link_over_ssh(peer))
            start_let_login_end(peer);
        else if (kills_logins)
            start_dismiss_login(peer);
    }
}

void children_release(struct tree *tree)
{
    listener_destroy(tree->listener);
    slurm_destroy(tree->slurm);
    loop_free(&tree->grow);
    loop_free(&tree->halt_deadline);
}
