/* How many ranks a job's programs have, and how many its hosts take. */
#include "launcher/options/soft_count.h"
#include "launcher/run/layout_parts.h"
#include "launcher/run/preview.h"

static uint64_t slots_of(const struct host_list *list, uint32_t ranks_per_host)
{
    return ranks_per_host ? (uint64_t)ranks_per_host * list->count : list->slots;
}

int layout_count_objects(enum bind_object object, const struct run_options *options,
                         uint32_t *count, struct error *error)
{
    struct bind_options cpus = {
        .topology = options->binding.topology,
        .request = {.map_by = object, .cpus_per_rank = 1, .cpu_list = "", .cpu_map = ""}};
    int objects = preview_count_objects(&cpus, error);
    *count = (uint32_t)MAX(objects, 1);
    return MIN(objects, 0);
}

int layout_count_per_host(const struct run_options *options, int64_t given,
                          const struct bind_options *binding, uint32_t *ranks, struct error *error)
{
    if (given < 0)
        return layout_count_objects(given == RANKS_PER_CORE ? BIND_CORE : BIND_HWTHREAD, options,
                                    ranks, error);
    if (given || binding->ranks_per_node) {
        *ranks = given ? (uint32_t)given : binding->ranks_per_node;
    } else if (binding->request.ranks_per_object) {
        int objects = preview_count_objects(binding, error);
        if (objects < 0)
            return -1;
        *ranks = (uint32_t)MIN((int64_t)objects * binding->request.ranks_per_object, INT32_MAX);
    }
    return 0;
}

static const struct bind_options *binding_of(const struct run_options *options, size_t segment)
{
    return &options->segments[segment].binding;
}

static int64_t per_host_of(const struct run_options *options, size_t segment)
{
    int64_t own = options->segments[segment].ranks_per_host;
    return own ? own : options->ranks_per_host;
}

int layout_find_pace(const struct run_options *options, size_t segment, struct pace *pace,
                     struct error *error)
{
    const struct bind_options *binding = binding_of(options, segment);
    *pace = (struct pace){.by_node = binding->by_node};
    return layout_count_per_host(options, per_host_of(options, segment), binding,
                                 &pace->ranks_per_host, error);
}

bool layout_paces_differ(const struct run_options *options)
{
    const struct bind_options *first = binding_of(options, 0);
    for (size_t i = 1; i < options->segment_count; i++) {
        const struct bind_options *own = binding_of(options, i);
        if (per_host_of(options, i) != per_host_of(options, 0) || own->by_node != first->by_node ||
            own->ranks_per_node != first->ranks_per_node ||
            own->request.ranks_per_object != first->request.ranks_per_object)
            return true;
    }
    return false;
}

static int check_total(uint64_t ranks, struct error *error)
{
    if (ranks > PLACEMENT_MAX_RANKS)
        return error_set(error, "the job has more than the limit of %d ranks", PLACEMENT_MAX_RANKS);
    return 0;
}

int layout_count_ranks(struct layout *layout, const struct run_options *options, size_t index,
                       uint64_t room, bool is_shared, struct error *error)
{
    const struct segment_options *segment = &options->segments[index];
    uint64_t ranks = segment->ranks ? (uint64_t)segment->ranks : is_shared ? 1 : room;
    if (segment->soft) {
        uint32_t fitting = (uint32_t)MIN(room, PLACEMENT_MAX_RANKS);
        if (soft_count_choose(segment->soft, fitting,
                              segment->ranks ? (uint32_t)segment->ranks : PLACEMENT_MAX_RANKS,
                              &fitting, error) < 0)
            return -1;
        ranks = fitting;
    }
    if (check_total(layout->placement.size + ranks, error) < 0)
        return -1;
    layout->segment_ranks[index] = (uint32_t)ranks;
    layout->placement.size += (uint32_t)ranks;
    return 0;
}

int layout_count_all(struct layout *layout, const struct run_options *options, uint64_t room,
                     struct error *error)
{
    /* -soft gets what the other programs leave. */
    for (int is_soft = 0; is_soft <= 1; is_soft++)
        for (size_t i = 0; i < options->segment_count; i++)
            if ((options->segments[i].soft != NULL) == is_soft &&
                layout_count_ranks(layout, options, i, room - MIN(room, layout->placement.size),
                                   options->segment_count > 1, error) < 0)
                return -1;
    return 0;
}

int layout_measure_room(const struct layout *layout, const struct run_options *options,
                        const struct host_list *list, struct pace pace, uint64_t *room,
                        struct error *error)
{
    uint32_t each = pace.ranks_per_host;
    if (!each && options->place.mapper == MAPPER_GROUPS)
        each = options->place.turn;
    /* This machine has one slot where no hosts are given, but room for more. */
    if (!each && layout->is_by_default && options->segments[0].soft &&
        layout_count_objects(BIND_CORE, options, &each, error) < 0)
        return -1;
    *room = options->place.mapper == MAPPER_SEQUENCE ? host_list_count_entries(list)
                                                     : slots_of(list, each);
    return 0;
}

/* For --nooversubscribe, a host without a count has as many slots as this machine has cores. */
int layout_check_slots(const struct placement *placement, const struct host_list *list,
                       const struct run_options *options, bool is_strict, struct error *error)
{
    uint32_t *counts = mem_array(list->count, sizeof *counts), cores = 0;
    placement_count(placement, counts);
    int result = 0;
    for (uint32_t i = 0; i < list->count && result == 0; i++) {
        const struct host *host = &list->hosts[i];
        if (host->max_slots && counts[i] > host->max_slots)
            result = error_set(error, "%s would get %u ranks, but has max-slots=%u", host->name,
                               counts[i], host->max_slots);
        if (result < 0 || !is_strict || counts[i] <= host->slots)
            continue;
        if (!host->has_count && !cores)
            result = layout_count_objects(BIND_CORE, options, &cores, error);
        uint32_t slots = host->has_count ? host->slots : cores;
        if (result == 0 && counts[i] > slots)
            result = error_set(error,
                               "%s would get %u ranks, but has slots for %u, and oversubscription "
                               "is forbidden; give fewer ranks or more hosts",
                               host->name, counts[i], slots);
    }
    free(counts);
    return result;
}

int layout_count_slots(struct layout *layout, const struct run_options *options,
                       struct error *error)
{
    uint64_t given = 0;
    for (size_t i = 0; i < options->segment_count; i++)
        given += (uint64_t)options->segments[i].ranks;
    if (check_total(given, error) < 0)
        return -1;
    layout->slots =
        (uint32_t)MIN(slots_of(&layout->hosts, layout->ranks_per_host), PLACEMENT_MAX_RANKS);
    return 0;
}

uint32_t layout_ranks_given(const struct run_options *options)
{
    uint64_t ranks = 0;
    for (size_t i = 0; i < options->segment_count; i++) {
        if (options->segments[i].soft)
            return 0;
        ranks += (uint64_t)MAX(options->segments[i].ranks, options->segment_count > 1);
    }
    return ranks <= PLACEMENT_MAX_RANKS ? (uint32_t)ranks : 0;
}

uint32_t layout_even_share(const struct run_options *options)
{
    const struct place_options *place = &options->place;
    uint32_t ranks = layout_ranks_given(options), nodes = place->max_nodes;
    bool is_even = place->mapper == MAPPER_BLOCK && !options->binding.spans && !place->packs &&
                   nodes && nodes == place->min_nodes && ranks % nodes == 0;
    return is_even && !place->wanted.count && !place->first_node && !place->order ? ranks / nodes
                                                                                  : 0;
}

bool layout_may_move(const struct run_options *options)
{
    const struct place_options *place = &options->place;
    return layout_ranks_given(options) && !layout_paces_differ(options) &&
           (layout_even_share(options) ||
            (place->mapper == MAPPER_SLOTS && !place_options_narrow_hosts(place)));
}
