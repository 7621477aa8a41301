/* A daemon that is to leave hands its children over to their other ancestors. Each makes its new
 * link before it gives up the old one, which the jobs that use it keep until they end. The stages
 * of an old link are in peer.h. */
#include <stdlib.h>

#include "pm/tree/internal.h"

enum handover_step {
    HANDOVER_ASKED,    /* down */
    HANDOVER_FAILED,   /* up, after each try, with the reason */
    HANDOVER_MOVED,    /* up the old link, behind all that is not a running job's */
    HANDOVER_SPENT,    /* down it, likewise */
    HANDOVER_REROUTED, /* to all below the child */
    HANDOVER_STEP_COUNT
};

struct handover_note {
    enum handover_step step;
    const char *reason;
};

RECORD(handover_note)
{
    CODEC_NUMBER(codec, &self->step, HANDOVER_STEP_COUNT - 1);
    codec_text(codec, &self->reason);
}

static struct msg encode(enum handover_step step, const char *reason)
{
    struct msg msg = msg_begin(MSG_HANDOVER, 0);
    handover_note_put(&msg, &(struct handover_note){step, reason});
    return msg;
}

static void tell(struct peer *peer, enum handover_step step, const char *reason)
{
    struct msg msg = encode(step, reason);
    peer_post(peer, &msg);
}

static void spread_rerouting(struct tree *tree)
{
    struct msg msg = encode(HANDOVER_REROUTED, NULL);
    children_post(tree, &msg);
    tree->ops->uplink_moved(tree->context);
}

void handover_complete(struct peer *old_parent)
{
    struct tree *tree = old_parent->tree;
    log_add(tree->log, LOG_STEP, LOG_OF_LINK, "has moved from %s to %s", old_parent->name,
            tree->parent->name);
    old_parent->stage = STAGE_SUPERSEDED;
    tell(old_parent, HANDOVER_MOVED, NULL);
    spread_rerouting(tree);
}

void handover_fail(struct tree *tree, const char *why)
{
    tell(tree->parent, HANDOVER_FAILED, why);
}

/* A tunnel's bytes must keep their order, and its link has heartbeats. */
static bool carries_tunnel(const struct tree *tree)
{
    return tree->tunnelled_ns &&
           (clock_ns() - tree->tunnelled_ns) / 1000000 < tree->orders->settings.timeout_ms;
}

static void receive_from_parent(struct peer *parent, enum handover_step step)
{
    struct tree *tree = parent->tree;
    if (step == HANDOVER_SPENT && parent != tree->parent)
        parent->stage = STAGE_SPENT;
    if (parent != tree->parent || !tree->heals)
        return;
    if (step == HANDOVER_REROUTED)
        spread_rerouting(tree);
    else if (step == HANDOVER_ASKED && carries_tunnel(tree))
        handover_fail(tree, "a link over ssh runs through it");
    else if (step == HANDOVER_ASKED)
        parent_move(tree);
}

int handover_receive(struct peer *from, struct msg_reader *msg, struct error *error)
{
    struct handover_note note = handover_note_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (from->kind == PEER_PARENT) {
        receive_from_parent(from, note.step);
    } else if (note.step == HANDOVER_MOVED) {
        from->stage = STAGE_SUPERSEDED;
    } else if (note.step == HANDOVER_FAILED) {
        free(from->obstacle);
        from->obstacle = mem_format("%s cannot attach elsewhere, as %s", from->name, note.reason);
    }
    return 0;
}

bool tree_hand_over(struct tree *tree, const char **obstacle)
{
    bool have_moved = true;
    tree->adopts_none = true;
    *obstacle = NULL;
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        /* One that has failed to start may yet get a stand-in. */
        if (peer->kind != PEER_CHILD || (peer->loss && !peer->probes) ||
            peer->stage != STAGE_CURRENT)
            continue;
        have_moved = false;
        *obstacle = *obstacle ? *obstacle : peer->obstacle;
        if (peer->link)
            tell(peer, HANDOVER_ASKED, NULL);
    }
    return have_moved;
}

void tree_advance_old_links(struct tree *tree, enum link_stage stage)
{
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        if (peer->kind != PEER_CHILD || !peer->link)
            continue;
        peer->stage = stage;
        if (stage == STAGE_SPENT)
            tell(peer, HANDOVER_SPENT, NULL);
    }
    reach_publish(tree);
}

bool tree_has_old_uplink_in_use(const struct tree *tree)
{
    for (const struct peer *peer = tree->peers; peer; peer = peer->next)
        if (peer->kind == PEER_PARENT && peer->stage == STAGE_SUPERSEDED)
            return true;
    return false;
}
