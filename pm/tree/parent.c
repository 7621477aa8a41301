/* The link upward. After a loss, a tree that heals tries the same parent first, since it may only
 * have stalled, and then each ancestor in turn. One at a time, so that at most one takes us.
 * An ancestor gets another try if it was this daemon that stalled.
 *
 * Such a round ends at the root. If that is silent, what has waited for the link fails and another
 * round begins, until the daemon's patience is over. If it is dead, the daemon gives up at once.
 *
 * A parent that is drained has its children make the same rounds, while they keep their links. */
#include <stdlib.h>

#include "common/memory.h"
#include "pm/tree/dialer.h"
#include "pm/tree/internal.h"

enum { REJOIN_MS = 3000 };
/* A pulse that comes this late shows that the daemon itself has stalled. */
enum { PULSE_MS = 250, STALL_MS = 1000 };
/* Between the starts of two rounds, at least. */
enum { ROUND_MS = 500 };
/* A root that hangs up so often in a row does not want us, or is another tree's. */
enum { MOST_HANG_UPS = 5 };

struct seeker {
    struct dialer *dialer;
    uint32_t ancestor;   /* the one being dialled */
    struct event *pulse; /* while it dials again */
    struct event *pause; /* between rounds */
    uint64_t pulse_ns, round_ns, patience_ns;
    uint32_t rounds, hang_ups;
    bool is_moving; /* away from a parent that it still has */
};

static void dial_ancestor(struct tree *tree);

static bool is_first_dial(const struct tree *tree)
{
    return !tree->has_had_parent && tree->seeker->ancestor == 0;
}

static bool has_stalled_in_dial(const struct seeker *seeker)
{
    return seeker->pulse && (clock_ns() - seeker->pulse_ns) / 1000000 >= STALL_MS;
}

static void on_pulse(evutil_socket_t fd, short what, void *context)
{
    struct seeker *seeker = context;
    if (has_stalled_in_dial(seeker))
        return;
    seeker->pulse_ns = clock_ns();
    loop_after(seeker->pulse, PULSE_MS);
}

static void add_parent(struct tree *tree)
{
    tree->parent = tree_add_peer(tree, PEER_PARENT, "the parent daemon");
}

static void link_parent(struct tree *tree, struct handshake *handshake)
{
    const struct contact *ancestor = &tree->orders->ancestors[tree->seeker->ancestor];
    struct peer *old = tree->parent;
    bool is_moving = tree->seeker->is_moving;
    if (is_moving)
        add_parent(tree);
    tree->parent->first = ancestor->id;
    tree->parent->name = ancestor->name;
    tree->parent->serial = is_first_dial(tree) ? 0 : ++tree->relinks;
    tree->has_had_parent = true;
    if (orders_are_booted(tree->orders)) {
        reach_announce(tree->parent);
        tree->root_address =
            ancestor->id ? tree->root_address : dialer_address_of(tree->seeker->dialer, handshake);
    }
    tree_link_peer(tree->parent, handshake);
    tree->is_last_round = tree->heals && !link_is_over_tcp(tree->parent->link);
    parent_stop_seeking(tree);
    if (is_moving)
        handover_complete(old);
}

/* Passes over a parent that it still has. False if none is left. */
static bool dial_next(struct tree *tree, uint32_t next)
{
    const struct orders *orders = tree->orders;
    if (tree->seeker->is_moving && next < orders->ancestor_count &&
        orders->ancestors[next].id == tree->parent->first)
        next++;
    if (next == orders->ancestor_count)
        return false;
    tree->seeker->ancestor = next;
    dial_ancestor(tree);
    return true;
}

static void begin_round(struct tree *tree)
{
    tree->seeker->round_ns = clock_ns();
    dial_next(tree, 0);
}

static void on_pause_over(evutil_socket_t fd, short what, void *tree)
{
    begin_round(tree);
}

static void await_next_round(struct tree *tree)
{
    struct seeker *seeker = tree->seeker;
    seeker->rounds++;
    if (!seeker->pause)
        seeker->pause = loop_timer(tree->loop, on_pause_over, tree);
    loop_after(seeker->pause, ROUND_MS - MIN(ROUND_MS, (clock_ns() - seeker->round_ns) / 1000000));
}

static void put_off_move(struct tree *tree)
{
    await_next_round(tree);
    handover_fail(tree, "it reaches no other daemon by TCP");
}

static void end_round(struct tree *tree, enum dial_verdict verdict, const char *fault)
{
    struct seeker *seeker = tree->seeker;
    const struct contact *last = &tree->orders->ancestors[seeker->ancestor];
    seeker->hang_ups = verdict == DIAL_HUNG_UP ? seeker->hang_ups + 1 : 0;
    tree->heals &= tree->has_had_parent && !tree->is_last_round && verdict != DIAL_REFUSED &&
                   seeker->hang_ups < MOST_HANG_UPS && clock_ns() < seeker->patience_ns;
    if (tree->heals)
        await_next_round(tree);
    tree->parent->first = last->id;
    tree->parent->name = last->name;
    tree_lose(tree->parent, !tree->has_had_parent ? mem_string(fault)
                            : verdict == DIAL_REFUSED
                                ? mem_format("lost %s: its daemon has gone", last->name)
                                : mem_format("lost %s: %s", last->name, fault));
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    struct tree *tree = context;
    struct seeker *seeker = tree->seeker;
    if (!fault) {
        link_parent(tree, handshake);
        return;
    }
    struct dialer *dialer = seeker->dialer;
    bool has_stalled = has_stalled_in_dial(seeker);
    seeker->dialer = NULL;
    loop_free(&seeker->pulse);
    if (tree->heals && has_stalled) {
        seeker->patience_ns += clock_ns() - seeker->pulse_ns;
        dial_ancestor(tree);
    } else if (!dial_next(tree, seeker->ancestor + 1)) {
        if (seeker->is_moving)
            put_off_move(tree);
        else
            end_round(tree, dialer_verdict(dialer, tree->root_address), fault);
    }
    dialer_destroy(dialer);
}

static void dial_ancestor(struct tree *tree)
{
    struct seeker *seeker = tree->seeker;
    uint32_t timeout_ms = tree->orders->settings.timeout_ms;
    bool is_first = is_first_dial(tree);
    struct dial_plan plan = {.target = &tree->orders->ancestors[seeker->ancestor],
                             .may_use_login =
                                 is_first && tree->orders->settings.starter != STARTER_PBS,
                             .timeout_ms = is_first ? timeout_ms : MIN(timeout_ms, REJOIN_MS),
                             .log = seeker->rounds ? NULL : tree->log,
                             .speaker = is_first ? tree->orders->hosts[0].name : NULL};
    seeker->dialer = dialer_start(tree->loop, tree->orders, &plan, on_dialed, tree);
    if (is_first)
        return;
    seeker->pulse = loop_timer(tree->loop, on_pulse, seeker);
    seeker->pulse_ns = clock_ns();
    loop_after(seeker->pulse, PULSE_MS);
}

void parent_stop_seeking(struct tree *tree)
{
    if (!tree->seeker)
        return;
    dialer_destroy(tree->seeker->dialer);
    loop_free(&tree->seeker->pulse);
    loop_free(&tree->seeker->pause);
    free(tree->seeker);
    tree->seeker = NULL;
}

static void start_seeker(struct tree *tree, bool is_moving)
{
    parent_stop_seeking(tree);
    tree->seeker = mem_new(struct seeker);
    tree->seeker->is_moving = is_moving;
    tree->seeker->patience_ns = clock_ns() + tree_patience_ns(tree);
    begin_round(tree);
}

void parent_seek(struct tree *tree)
{
    add_parent(tree);
    start_seeker(tree, false);
}

void parent_move(struct tree *tree)
{
    if (!tree->seeker)
        start_seeker(tree, true);
}

static void spread_loss(struct tree *tree, const char *why)
{
    struct msg msg = msg_begin(MSG_UPLINK_LOST, 0);
    msg_put_text(&msg, why);
    children_post(tree, &msg);
    if (tree->heals)
        start_ask_root_again(tree);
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
    if (parent == tree->parent && !tree->heals) {
        tree->ops->cut_off(tree->context, parent->loss);
        return;
    }
    if (parent == tree->parent)
        (parent->was_linked ? parent_seek : add_parent)(tree);
    if (parent->stage != STAGE_SPENT)
        spread_loss(tree, parent->loss);
    tree_remove_peer(parent);
}
