#include "launcher/run/seating.h"

#include <stdlib.h>

#include "common/memory.h"

struct seating seating_make(const struct family *family)
{
    uint32_t hosts = family->layout->hosts.count;
    struct seating seating = {family, mem_array(hosts, sizeof(uint32_t)),
                              mem_array(hosts, sizeof(uint32_t)),
                              mem_array(hosts, sizeof(uint32_t))};
    for (const struct family_job *job = family->jobs; job; job = job->next)
        for (uint32_t rank = 0; rank < job->spec.placement.size; rank++)
            seating.load[family_host_of(job, rank)]++;
    return seating;
}

void seating_release(struct seating *seating)
{
    free(seating->load);
    free(seating->node_of_host);
    free(seating->host_of_node);
    placement_release(&seating->placement);
}

/* How many more ranks the host takes, when each slot may be used so many times. */
static uint32_t room_on(const struct seating *seating, uint32_t index, uint64_t uses)
{
    const struct layout *layout = seating->family->layout;
    const struct host *host = &layout->hosts.hosts[index];
    uint64_t most = uses * (layout->ranks_per_host ? layout->ranks_per_host : host->slots);
    most = MIN(most, host->max_slots ? host->max_slots : UINT32_MAX);
    if (seating->family->daemon_of_host[index] == VENUE_NO_DAEMON)
        return 0;
    return (uint32_t)(most - MIN(most, seating->load[index]));
}

static int seat(struct seating *seating, uint32_t host, uint32_t ranks, struct error *error)
{
    struct placement *placement = &seating->placement;
    if (!seating->node_of_host[host]) {
        seating->host_of_node[placement->node_count] = host;
        seating->node_of_host[host] = placement->node_count + 1;
    }
    seating->load[host] += ranks;
    return placement_append(placement, seating->node_of_host[host] - 1, 1, ranks, error);
}

static int seat_anywhere(struct seating *seating, struct error *error)
{
    const struct placement *placement = &seating->placement;
    for (uint64_t uses = 1; placement->period < placement->size; uses++) {
        bool any_has_room = false;
        for (uint32_t host = 0; host < seating->family->layout->hosts.count; host++) {
            uint32_t ranks = MIN(room_on(seating, host, uses), placement->size - placement->period);
            any_has_room |= room_on(seating, host, UINT32_MAX) > 0;
            if (ranks && seat(seating, host, ranks, error) < 0)
                return -1;
        }
        if (!any_has_room)
            return error_set(error, "every host is at its max-slots");
    }
    return 0;
}

static int seat_as_wanted(struct seating *seating, const struct host_list *wanted,
                          struct error *error)
{
    const struct placement *placement = &seating->placement;
    for (uint32_t i = 0; placement->period < placement->size; i = (i + 1) % wanted->run_count) {
        const char *name = wanted->hosts[wanted->runs[i].host].name;
        uint32_t host, ranks = MIN(wanted->runs[i].slots, placement->size - placement->period);
        if (!host_list_find(&seating->family->layout->hosts, name, &host) ||
            seating->family->daemon_of_host[host] == VENUE_NO_DAEMON)
            return error_set(error, "%s is not among the job's hosts; list it at launch", name);
        if (room_on(seating, host, UINT32_MAX) < ranks)
            return error_set(error, "%s would get more ranks than its max-slots", name);
        if (seat(seating, host, ranks, error) < 0)
            return -1;
    }
    return 0;
}

int seating_add(struct seating *seating, uint32_t ranks, const struct host_list *wanted,
                struct error *error)
{
    if (ranks > PLACEMENT_MAX_RANKS - seating->placement.size)
        return error_set(error, "the job has more than the limit of %d ranks", PLACEMENT_MAX_RANKS);
    seating->placement.size += ranks;
    return wanted->count ? seat_as_wanted(seating, wanted, error) : seat_anywhere(seating, error);
}
