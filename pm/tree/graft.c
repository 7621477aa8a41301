/* Hosts that join a tree as new subtrees, and daemons that the root sends away. No range of ids
 * changes but the root's, so routing and healing know nothing of this. */
#include <stdlib.h>

#include "pm/tree/internal.h"
#include "pm/tree/shape.h"

RECORD(graft)
{
    codec_u32(codec, &self->parent);
    CODEC_NUMBER(codec, &self->first, PLACEMENT_MAX_NODES);
    CODEC_LIST(codec, &self->hosts, &self->count, orders_host);
    codec_u32(codec, &self->subtrees);
    codec_require(codec, self->subtrees);
}

struct orders_host *tree_host(struct tree *tree, uint32_t id)
{
    return &tree->orders->hosts[id - tree->orders->id];
}

static void take_hosts(struct tree *tree, const struct graft *graft)
{
    for (uint32_t i = 0; i < graft->count; i++)
        orders_put_host(tree->orders, graft->first + i, graft->hosts[i]);
}

static void start_subtrees(struct tree *tree, const struct graft *graft)
{
    struct daemon_run all = {graft->first, graft->count};
    for (uint32_t i = 0; i < shape_child_count(all, graft->subtrees); i++) {
        struct daemon_run subtree = shape_subtree(all, graft->subtrees, i);
        children_add(tree, subtree.first, subtree.first + subtree.count);
    }
    reach_publish(tree);
}

static void send_down(struct tree *tree, uint32_t id, struct msg *msg)
{
    struct peer *peer = tree_onward(tree, tree->parent, id, &(uint32_t){0});
    if (peer)
        peer_send(peer, msg_bytes(msg));
    msg_release(msg);
}

void tree_graft(struct tree *tree, const struct graft *graft)
{
    take_hosts(tree, graft);
    if (tree->slurm)
        slurm_add_hosts(tree->slurm, graft->first, graft->first + graft->count);
    if (!graft->parent) {
        start_subtrees(tree, graft);
        return;
    }
    struct msg msg = msg_begin(MSG_GRAFT, 0);
    graft_put(&msg, graft);
    send_down(tree, graft->parent, &msg);
}

int graft_receive(struct tree *tree, struct msg_reader *msg, struct error *error)
{
    const struct orders *orders = tree->orders;
    struct graft graft = graft_get(msg);
    msg->malformed |= graft.parent != orders->id || graft.first <= orders->id ||
                      (uint64_t)graft.first + graft.count > orders->id + orders->host_count;
    int result = msg_end(msg, error);
    if (result == 0) {
        take_hosts(tree, &graft);
        start_subtrees(tree, &graft);
    }
    free(graft.hosts);
    return result;
}

void tree_dismiss(struct tree *tree, uint32_t id)
{
    struct msg msg = msg_begin(MSG_DISMISS, 0);
    msg_put_number(&msg, id);
    send_down(tree, id, &msg);
}

int graft_receive_dismissal(struct tree *tree, struct msg_reader *msg, struct error *error)
{
    uint32_t id = msg_get_u32(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (id == tree->orders->id)
        tree->ops->dismissed(tree->context);
    else
        tree_dismiss(tree, id);
    return 0;
}
