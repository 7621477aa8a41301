#include "launcher/run/spawn_placement.h"

#include <stdlib.h>

#include "common/memory.h"

/* Ranks go round the slots one at a time. Where that would take more rounds than this, a slot gets
 * several at once, so that a huge spawn has a small placement. */
enum { PLAIN_ROUNDS = 64 };

struct spawn_placement spawn_placement_make(const struct family *family)
{
    uint32_t hosts = family->layout->hosts.count;
    struct spawn_placement where = {family, mem_array(hosts, sizeof(uint32_t)),
                                    mem_array(hosts, sizeof(uint32_t)),
                                    mem_array(hosts, sizeof(uint32_t))};
    family_count_ranks(family, where.load);
    return where;
}

void spawn_placement_release(struct spawn_placement *where)
{
    free(where->load);
    free(where->node_of_host);
    free(where->host_of_node);
    placement_release(&where->placement);
}

static uint32_t slots_on(const struct layout *layout, uint32_t host)
{
    return layout->ranks_per_host ? layout->ranks_per_host : layout->hosts.hosts[host].slots;
}

/* How many more ranks the host takes, when each slot may be used so many times. */
static uint32_t room_on(const struct spawn_placement *where, uint32_t index, uint64_t uses)
{
    const struct layout *layout = where->family->layout;
    const struct host *host = &layout->hosts.hosts[index];
    uint64_t most = uses * slots_on(layout, index);
    most = MIN(most, host->max_slots ? host->max_slots : UINT32_MAX);
    if (where->family->choice->daemon_of_host[index] == NO_DAEMON)
        return 0;
    return (uint32_t)(most - MIN(most, where->load[index]));
}

static int place(struct spawn_placement *where, uint32_t host, uint32_t ranks, struct error *error)
{
    struct placement *placement = &where->placement;
    if (!where->node_of_host[host]) {
        where->host_of_node[placement->node_count] = host;
        where->node_of_host[host] = placement->node_count + 1;
    }
    where->load[host] += ranks;
    return placement_append(placement, where->node_of_host[host] - 1, 1, ranks, error);
}

static uint32_t ranks_left(const struct spawn_placement *where)
{
    return where->placement.size - where->placement.period;
}

static uint64_t ranks_a_slot(const struct spawn_placement *where, uint64_t slots)
{
    return 1 + (ranks_left(where) - 1) / (PLAIN_ROUNDS * slots);
}

static int place_anywhere(struct spawn_placement *where, struct error *error)
{
    const struct layout *layout = where->family->layout;
    for (uint64_t uses = 0; ranks_left(where);) {
        uint64_t room = 0, slots = 0;
        for (uint32_t host = 0; host < layout->hosts.count; host++) {
            uint32_t own_room = room_on(where, host, UINT32_MAX);
            room += own_room;
            slots += own_room ? slots_on(layout, host) : 0;
        }
        if (room < ranks_left(where) || !slots)
            return error_set(error, "every host is at its max-slots");
        uses += ranks_a_slot(where, slots);
        for (uint32_t host = 0; host < layout->hosts.count; host++) {
            uint32_t ranks = MIN(room_on(where, host, uses), ranks_left(where));
            if (ranks && place(where, host, ranks, error) < 0)
                return -1;
        }
    }
    return 0;
}

static int place_as_wanted(struct spawn_placement *where, const struct host_list *wanted,
                           struct error *error)
{
    uint64_t each = 1;
    for (uint32_t i = 0; ranks_left(where); i = (i + 1) % wanted->run_count) {
        each = i ? each : ranks_a_slot(where, wanted->slots);
        const char *name = wanted->hosts[wanted->runs[i].host].name;
        uint32_t host, ranks = (uint32_t)MIN(each * wanted->runs[i].slots, ranks_left(where));
        if (!host_list_find(&where->family->layout->hosts, name, &host) ||
            where->family->choice->daemon_of_host[host] == NO_DAEMON)
            return error_set(error, "%s is not up; see 'pando nodes'", name);
        if (room_on(where, host, UINT32_MAX) < ranks)
            return error_set(error, "%s would get more ranks than its max-slots", name);
        if (place(where, host, ranks, error) < 0)
            return -1;
    }
    return 0;
}

int spawn_placement_add(struct spawn_placement *where, uint32_t ranks,
                        const struct host_list *wanted, struct error *error)
{
    if (ranks > PLACEMENT_MAX_RANKS - where->placement.size)
        return error_set(error, "the job has more than the limit of %d ranks", PLACEMENT_MAX_RANKS);
    where->placement.size += ranks;
    return wanted->count ? place_as_wanted(where, wanted, error) : place_anywhere(where, error);
}
