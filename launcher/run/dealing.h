/* The arithmetic of handing ranks to hosts. Hosts are numbers here, and become a placement's
 * nodes. */
#ifndef PANDO_LAUNCHER_RUN_DEALING_H
#define PANDO_LAUNCHER_RUN_DEALING_H

#include "common/placement.h"
#include "launcher/hosts/host_list.h"

struct share {
    uint32_t host, ranks;
};

/* Each host takes a turn of so many ranks, or for 0 all of its own, until none has any left. This
 * uses up the shares. */
int dealing_in_turns(struct placement *placement, struct share *shares, uint32_t count,
                     uint32_t turn, struct error *error);

/* Turns go round the hosts that have slots left. Ranks beyond the slots go round all. `each`
 * replaces the hosts' slots unless it is 0. The caller frees the shares, one for each host. */
struct share *dealing_share_out(const struct host_list *list, uint32_t each, uint32_t ranks,
                                uint32_t turn);
/* The same, but a host is filled before the next gets more than the `least` first get: one. */
struct share *dealing_pack(const struct host_list *list, uint32_t each, uint32_t ranks,
                           uint32_t least);

/* The end of the ranks from `first` on that have its node, or `limit` if that is less. */
uint32_t dealing_run_end(const struct placement *placement, uint32_t first, uint32_t limit);

/* Gives the same hosts the same counts of each program's ranks, but numbered in such turns. */
int dealing_renumber(struct placement *placement, const uint32_t *program_ranks, size_t programs,
                     uint32_t turn, struct error *error);

/* Reorders the list and the placement's nodes, so that hosts come in the order of their first
 * ranks, and those with none last. */
int dealing_order_hosts(struct placement *placement, struct host_list *list, struct error *error);

#endif
