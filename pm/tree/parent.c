/* The link upward. After a loss, a tree that heals tries the same parent first, since it may only
 * have stalled, and then each ancestor in turn. One at a time, so that at most one takes us.
 * An ancestor gets another try if it was this daemon that stalled. */
#include "common/memory.h"
#include "pm/tree/dialer.h"
#include "pm/tree/internal.h"

enum { REJOIN_MS = 3000 };
/* A pulse that comes this late shows that the daemon itself has stalled. */
enum { PULSE_MS = 250, STALL_MS = 1000 };

static void dial_ancestor(struct tree *tree);

static bool is_first_dial(const struct tree *tree)
{
    return !tree->has_had_parent && tree->ancestor == 0;
}

static void send_serial(struct tree *tree)
{
    struct msg msg = msg_begin(MSG_RELINKED, 0);
    msg_put_number(&msg, ++tree->relinks);
    peer_post(tree->parent, &msg);
}

static bool has_stalled_in_dial(const struct tree *tree)
{
    return tree->pulse && (clock_ns() - tree->pulse_ns) / 1000000 >= STALL_MS;
}

static void on_pulse(evutil_socket_t fd, short what, void *context)
{
    struct tree *tree = context;
    if (has_stalled_in_dial(tree))
        return;
    tree->pulse_ns = clock_ns();
    loop_after(tree->pulse, PULSE_MS);
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    struct tree *tree = context;
    struct dialer *dialer = tree->dialer;
    bool has_stalled = has_stalled_in_dial(tree);
    tree->dialer = NULL;
    loop_free(&tree->pulse);
    if (!fault) {
        if (!is_first_dial(tree))
            send_serial(tree);
        tree->has_had_parent = true;
        tree->parent->name = tree->orders->ancestors[tree->ancestor].name;
        tree_link_peer(tree->parent, handshake);
    } else if (tree->heals && has_stalled) {
        dial_ancestor(tree);
    } else if (tree->heals && tree->ancestor + 1 < tree->orders->ancestor_count) {
        tree->ancestor++;
        dial_ancestor(tree);
    } else {
        const char *last = tree->orders->ancestors[tree->ancestor].name;
        tree->heals = false;
        tree_lose(tree->parent, tree->has_had_parent ? mem_format("lost %s: %s", last, fault)
                                                     : mem_string(fault));
    }
    dialer_destroy(dialer);
}

static void dial_ancestor(struct tree *tree)
{
    uint32_t timeout_ms = tree->orders->settings.timeout_ms;
    bool is_first = is_first_dial(tree);
    struct dial_plan plan = {.target = &tree->orders->ancestors[tree->ancestor],
                             .may_use_login =
                                 is_first && tree->orders->settings.starter != STARTER_PBS,
                             .timeout_ms = is_first ? timeout_ms : MIN(timeout_ms, REJOIN_MS),
                             .log = tree->log,
                             .speaker = is_first ? tree->orders->hosts[0].name : NULL};
    tree->dialer = dialer_start(tree->loop, tree->orders, &plan, on_dialed, tree);
    if (is_first)
        return;
    tree->pulse = loop_timer(tree->loop, on_pulse, tree);
    tree->pulse_ns = clock_ns();
    loop_after(tree->pulse, PULSE_MS);
}

void parent_stop_seeking(struct tree *tree)
{
    dialer_destroy(tree->dialer);
    tree->dialer = NULL;
    loop_free(&tree->pulse);
}

void parent_seek(struct tree *tree)
{
    tree->parent = tree_add_peer(tree, PEER_PARENT, "the parent daemon");
    tree->ancestor = 0;
    dial_ancestor(tree);
}

static void spread_loss(struct tree *tree, const char *why)
{
    struct msg msg = msg_begin(MSG_UPLINK_LOST, 0);
    msg_put_text(&msg, why);
    for (struct peer *peer = tree->peers; peer; peer = peer->next)
        if (peer->kind == PEER_CHILD && peer->link)
            peer_send(peer, msg_bytes(&msg));
    msg_release(&msg);
    tree->ops->uplink_lost(tree->context, why);
}

int parent_receive_loss(struct tree *tree, struct msg_reader *msg, struct error *error)
{
    const char *why = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    spread_loss(tree, why);
    return 0;
}

void parent_note_loss(struct peer *parent)
{
    struct tree *tree = parent->tree;
    if (!tree->heals) {
        tree->ops->cut_off(tree->context, parent->loss);
        return;
    }
    parent_seek(tree);
    spread_loss(tree, parent->loss);
    tree_remove_peer(parent);
}
