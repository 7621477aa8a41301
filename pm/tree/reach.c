/* The way to each daemon. A subtree begins as a range of ids. In a tree that heals, daemons then
 * attach elsewhere, so each tells its parent which ids it still reaches. That goes ahead of any
 * message which depends on it. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/internal.h"

struct reach_note {
    uint32_t serial;
    struct daemon_runs ids; /* in ascending order */
};

RECORD(reach_note)
{
    codec_u32(codec, &self->serial);
    daemon_runs_fields(codec, &self->ids);
}

/* Each of these lowers `end` to where its answer may change. */
typedef bool leads_fn(const struct peer *child, uint32_t id, uint32_t *end);

static bool run_has(uint32_t first, uint32_t after, uint32_t id, uint32_t *end)
{
    if (id < after)
        *end = MIN(*end, id < first ? first : after);
    return first <= id && id < after;
}

/* Those below one that has handed them over, or that has a stand-in, are not lost with it. */
static bool was_around(const struct peer *child, uint32_t id, uint32_t *end)
{
    bool was_alone = child->reach.count ? child->reach.count == 1 && child->reach.list->count == 1
                                        : !child->was_linked && child->tree->heals;
    return child->loss && run_has(child->first, was_alone ? child->first + 1 : child->end, id, end);
}

static bool is_around(const struct peer *child, uint32_t id, uint32_t *end)
{
    return !child->loss && run_has(child->first, child->end, id, end);
}

static bool is_a_way(const struct peer *peer)
{
    return peer->kind == PEER_CHILD && !peer->loss && !peer->is_unannounced &&
           peer->stage <= STAGE_SUPERSEDED;
}

static bool reaches(const struct peer *child, uint32_t id, uint32_t *end)
{
    if (!is_a_way(child))
        return false;
    if (!child->reach.count)
        return is_around(child, id, end);
    for (const struct daemon_run *run = child->reach.list;
         run < child->reach.list + child->reach.count; run++)
        if (run_has(run->first, run->first + run->count, id, end))
            return true;
    return false;
}

/* Two children claim an id until the news of its move has come up the old way. The narrower has it
 * more directly. */
static struct peer *narrowest(const struct tree *tree, leads_fn *leads, uint32_t id, uint32_t *end)
{
    struct peer *peer, *best = NULL;
    DL_FOREACH (tree->peers, peer) {
        if (peer->kind == PEER_CHILD && leads(peer, id, end) &&
            (!best || peer->first > best->first))
            best = peer;
    }
    return best;
}

struct peer *tree_onward(const struct tree *tree, const struct peer *from, uint32_t id,
                         uint32_t *end)
{
    *end = id < tree->orders->id ? tree->orders->id : UINT32_MAX;
    struct peer *way = narrowest(tree, reaches, id, end);
    /* What was sent down before a daemon moved still follows its old link. */
    if (!way && (!tree->parent || (from && from->kind == PEER_PARENT)))
        way = narrowest(tree, is_around, id, end);
    else if (!way)
        way = tree->parent;
    return way && way != from && !way->loss ? way : NULL;
}

const char *tree_loss_toward(const struct tree *tree, uint32_t id)
{
    const struct peer *child = narrowest(tree, was_around, id, &(uint32_t){0});
    return child ? child->loss : NULL;
}

static void append(struct daemon_runs *runs, struct daemon_run run)
{
    runs->list = mem_grow(runs->list, runs->count, sizeof run);
    runs->list[runs->count++] = run;
}

static int compare_runs(const void *left, const void *right)
{
    const struct daemon_run *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static struct daemon_runs gather(const struct tree *tree)
{
    struct daemon_runs all = {0}, merged = {0};
    append(&all, (struct daemon_run){tree->orders->id, 1});
    for (const struct peer *peer = tree->peers; peer; peer = peer->next) {
        if (!is_a_way(peer))
            continue;
        if (!peer->reach.count)
            append(&all, (struct daemon_run){peer->first, peer->end - peer->first});
        for (uint32_t i = 0; i < peer->reach.count; i++)
            append(&all, peer->reach.list[i]);
    }
    qsort(all.list, all.count, sizeof *all.list, compare_runs);
    for (uint32_t i = 0, covered = 0; i < all.count; i++) {
        uint32_t first = MAX(all.list[i].first, covered);
        covered = MAX(covered, all.list[i].first + all.list[i].count);
        if (first < covered)
            daemon_runs_add(&merged, (struct daemon_run){first, covered - first});
    }
    free(all.list);
    return merged;
}

/* Returns whether it has changed. */
static bool update(struct tree *tree)
{
    struct daemon_runs old = tree->reach;
    tree->reach = gather(tree);
    bool is_same = old.count && old.count == tree->reach.count &&
                   memcmp(old.list, tree->reach.list, old.count * sizeof *old.list) == 0;
    free(old.list);
    return !is_same;
}

static struct msg encode(const struct peer *parent)
{
    struct msg msg = msg_begin(MSG_REACH, 0);
    reach_note_put(&msg, &(struct reach_note){parent->serial, parent->tree->reach});
    return msg;
}

void reach_publish(struct tree *tree)
{
    if (!tree->heals || !tree->parent || !update(tree))
        return;
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        if (peer->kind == PEER_PARENT && peer->link) {
            struct msg msg = encode(peer);
            peer_post(peer, &msg);
        }
    }
}

void reach_announce(struct peer *parent)
{
    update(parent->tree);
    struct msg msg = encode(parent);
    peer_put_first(parent, msg_bytes(&msg));
    msg_release(&msg);
}

int reach_receive(struct peer *child, struct msg_reader *msg, struct error *error)
{
    struct reach_note note = reach_note_get(msg);
    free(child->reach.list);
    child->reach = note.ids;
    if (msg_end(msg, error) < 0)
        return -1;
    if (child->is_unannounced || note.serial != child->serial)
        return children_take_serial(child, note.serial, error);
    reach_publish(child->tree);
    return 0;
}
