#include "launcher/run/dealing.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

int dealing_in_turns(struct placement *placement, struct share *shares, uint32_t count,
                     uint32_t turn, struct error *error)
{
    while (count) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++) {
            struct share share = shares[i];
            uint32_t ranks = turn && count > 1 ? MIN(turn, share.ranks) : share.ranks;
            if (ranks && placement_append(placement, share.host, 1, ranks, error) < 0)
                return -1;
            if ((share.ranks -= ranks))
                shares[left++] = share;
        }
        count = left;
    }
    return 0;
}

static uint32_t slots_at(const struct host_list *list, uint32_t each, uint32_t host)
{
    return each ? each : list->hosts[host].slots;
}

/* How many ranks it takes to fill every host to that level, or to its slots. */
static uint64_t fill_to(const struct host_list *list, uint32_t each, uint64_t level)
{
    uint64_t ranks = 0;
    for (uint32_t i = 0; i < list->count; i++)
        ranks += MIN(level, slots_at(list, each, i));
    return ranks;
}

struct share *dealing_share_out(const struct host_list *list, uint32_t each, uint32_t ranks,
                                uint32_t turn)
{
    uint64_t rounds = 0;
    for (uint64_t bit = PLACEMENT_MAX_RANKS; bit; bit /= 2)
        if (fill_to(list, each, (rounds + bit) * turn) <= ranks)
            rounds += bit;
    struct share *shares = mem_array(list->count, sizeof *shares);
    ranks -= (uint32_t)fill_to(list, each, rounds * turn);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slots = slots_at(list, each, i), filled = (uint32_t)MIN(rounds * turn, slots),
                 more = MIN(MIN(turn, slots - filled), ranks);
        shares[i] = (struct share){i, filled + more};
        ranks -= more;
    }
    uint32_t even = (uint32_t)(ranks / MAX((uint64_t)list->count * turn, 1)) * turn;
    ranks -= even * list->count;
    for (uint32_t i = 0; i < list->count; i++) {
        shares[i].ranks += even + MIN(turn, ranks);
        ranks -= MIN(turn, ranks);
    }
    return shares;
}

struct share *dealing_pack(const struct host_list *list, uint32_t each, uint32_t ranks,
                           uint32_t least)
{
    if (ranks >= fill_to(list, each, UINT32_MAX))
        return dealing_share_out(list, each, ranks, 1);
    struct share *shares = mem_array(list->count, sizeof *shares);
    least = MIN(least, ranks);
    ranks -= least;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t first = i < least, more = MIN(slots_at(list, each, i) - first, ranks);
        shares[i] = (struct share){i, first + more};
        ranks -= more;
    }
    return shares;
}

uint32_t dealing_run_end(const struct placement *placement, uint32_t first, uint32_t limit)
{
    uint32_t node = placement_node_of(placement, first), end = first + 1;
    while (end < limit && placement_node_of(placement, end) == node)
        end++;
    return end;
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return (a->host > b->host) - (a->host < b->host);
}

int dealing_renumber(struct placement *placement, const uint32_t *program_ranks, size_t programs,
                     uint32_t turn, struct error *error)
{
    struct placement old = *placement;
    uint32_t *counts = mem_array(old.node_count, sizeof *counts);
    struct share *shares = mem_array(old.node_count, sizeof *shares);
    int result = 0;
    *placement = (struct placement){.size = old.size};
    for (uint32_t program = 0, rank = 0; program < programs && result == 0; program++) {
        uint32_t used = 0;
        for (uint32_t end = rank + program_ranks[program]; rank < end; rank++) {
            uint32_t node = placement_node_of(&old, rank);
            if (!counts[node]++)
                shares[used++].host = node;
        }
        for (uint32_t i = 0; i < used; i++) {
            shares[i].ranks = counts[shares[i].host];
            counts[shares[i].host] = 0;
        }
        qsort(shares, used, sizeof *shares, compare_shares);
        result = dealing_in_turns(placement, shares, used, turn, error);
    }
    free(shares);
    free(counts);
    placement_release(&old);
    return result;
}

int dealing_order_hosts(struct placement *placement, struct host_list *list, struct error *error)
{
    struct placement old = *placement;
    uint32_t *order = mem_array(list->count, sizeof *order), used = 0;
    uint32_t *place_of = mem_array(list->count, sizeof *place_of); /* from 1 */
    int result = 0;
    *placement = (struct placement){.size = old.size};
    for (uint32_t rank = 0, limit = MIN(old.size, old.period); rank < limit && result == 0;) {
        uint32_t host = placement_node_of(&old, rank), end = dealing_run_end(&old, rank, limit);
        if (!place_of[host]) {
            order[used++] = host;
            place_of[host] = used;
        }
        result = placement_append(placement, place_of[host] - 1, 1, end - rank, error);
        rank = end;
    }
    for (uint32_t host = 0; host < list->count; host++)
        if (!place_of[host])
            order[used++] = host;
    if (result == 0)
        result = host_list_reorder(list, order, error);
    free(place_of);
    free(order);
    placement_release(&old);
    return result;
}
