#include "launcher/run/layout.h"

#include <stdlib.h>

#include "common/memory.h"
#include "launcher/hosts/host_choice.h"
#include "launcher/hosts/host_cpus.h"
#include "launcher/run/dealing.h"
#include "launcher/run/layout_parts.h"

static struct pace pace_of_job(const struct layout *layout, const struct run_options *options)
{
    return (struct pace){layout->ranks_per_host, options->binding.by_node};
}

/* How many ranks each host gets in one turn, or 0 for its slots. */
static uint32_t turn_of(struct pace pace, const struct place_options *place)
{
    return place->mapper == MAPPER_GROUPS ? place->turn : pace.by_node ? 1 : pace.ranks_per_host;
}

/* One pass over the list's slots from a host on, or less if that fills the placement. */
static int fill_slots(struct placement *placement, const struct host_list *list, uint32_t each,
                      uint32_t start, struct error *error)
{
    uint32_t count = each ? list->count : list->run_count, first = each ? start : 0;
    while (!each && first < count && list->runs[first].host != start)
        first++;
    for (uint32_t i = 0; i < count && placement->period < placement->size; i++) {
        uint32_t at = (first + i) % count;
        struct slot_run run = each ? (struct slot_run){at, each} : list->runs[at];
        if (placement_append(placement, run.host, 1,
                             MIN(run.slots, placement->size - placement->period), error) < 0)
            return -1;
    }
    return 0;
}

static int share_out(struct placement *placement, const struct host_list *all,
                     const struct run_options *options, uint32_t each, struct error *error)
{
    const struct place_options *place = &options->place;
    uint32_t objects = 1;
    /* SPAN gives every object of every host one rank before any gets a second. */
    if (options->binding.spans && options->binding.request.map_by &&
        layout_count_objects(options->binding.request.map_by, options, &objects, error) < 0)
        return -1;
    struct host_list list = *all;
    list.count = place->max_nodes ? MIN(place->max_nodes, list.count) : list.count;
    uint32_t turn = place->mapper == MAPPER_PLANE ? place->turn : 0;
    struct share *shares =
        place->packs ? dealing_pack(&list, each, placement->size, place->min_nodes)
                     : dealing_share_out(&list, each, placement->size, turn ? turn : objects);
    int result = dealing_in_turns(placement, shares, list.count, turn, error);
    free(shares);
    return result;
}

/* The placement has its size, and gets the list's hosts as its nodes. */
static int map_onto(struct placement *placement, const struct host_list *list,
                    const struct layout *layout, const struct run_options *options,
                    struct pace pace, uint32_t start, struct error *error)
{
    switch (options->place.mapper) {
    case MAPPER_BLOCK:
    case MAPPER_PLANE:
        return share_out(placement, list, options, pace.ranks_per_host, error);
    case MAPPER_SEQUENCE:
        return layout_follow_entries(placement, list, layout->origin, error);
    default:
        return fill_slots(placement, list, turn_of(pace, &options->place), start, error);
    }
}

/* Each pass over a program's hosts lengthens the job's placement, and may add them to its list. */
static int check_entries(const struct layout *layout, const struct placement *part,
                         struct error *error)
{
    uint64_t runs = 0;
    for (uint32_t i = 0; i < part->block_count; i++)
        runs += part->blocks[i].nodes;
    if (layout->hosts.mentions + part->size / MAX(part->period, 1) * runs > HOST_MAX_MENTIONS)
        return error_set(error,
                         "the ranks would take their hosts more than the limit of %d times; "
                         "give the hosts more slots",
                         HOST_MAX_MENTIONS);
    return 0;
}

/* Puts a program's placement, whose nodes are the hosts of `list`, after the job's. */
static int append_part(struct layout *layout, const struct placement *part,
                       const struct host_list *list, struct error *error)
{
    struct host_list *hosts = &layout->hosts;
    if (check_entries(layout, part, error) < 0)
        return -1;
    for (uint32_t rank = 0, end; rank < part->size; rank = end) {
        uint32_t host = placement_node_of(part, rank);
        end = dealing_run_end(part, rank, part->size);
        if (list != hosts) {
            if (host_list_add_part(hosts, &list->hosts[host], end - rank, error) < 0)
                return -1;
            host = hosts->runs[hosts->run_count - 1].host;
        }
        if (placement_append(&layout->placement, host, 1, end - rank, error) < 0)
            return -1;
    }
    return 0;
}

/* On the job's hosts, a program begins at the host after the one where the last has ended. */
static int place_program(struct layout *layout, const struct run_options *options, size_t segment,
                         const struct host_list *list, struct error *error)
{
    const struct placement *whole = &layout->placement;
    bool is_shared = list == &layout->hosts;
    uint32_t start = is_shared && whole->period
                         ? (placement_node_of(whole, whole->period - 1) + 1) % list->count
                         : 0;
    struct pace pace;
    uint64_t room;
    if (layout_find_pace(options, segment, &pace, error) < 0 ||
        layout_measure_room(layout, options, list, pace, &room, error) < 0 ||
        layout_count_ranks(layout, options, segment, room, is_shared, error) < 0)
        return -1;
    struct placement part = {.size = layout->segment_ranks[segment]};
    int result = map_onto(&part, list, layout, options, pace, start, error);
    if (result == 0 && !is_shared)
        result = layout_check_slots(&part, list, options, options->place.no_oversubscribe, error);
    if (result == 0)
        result = append_part(layout, &part, list, error);
    placement_release(&part);
    return result;
}

/* Hosts join the job's list as they get ranks, so that every node has some. */
static int place_on_own_hosts(struct layout *layout, const struct run_options *options,
                              struct error *error)
{
    const char *own_name = layout->hosts.own_name;
    int result = 0;
    host_list_release(&layout->hosts);
    layout->hosts = host_list_make(own_name);
    for (size_t i = 0; i < options->segment_count && result == 0; i++) {
        struct host_list own = host_list_make(own_name);
        result = layout_gather_own(layout, options, i, &own, error) < 0
                     ? -1
                     : place_program(layout, options, i, &own, error);
        host_list_release(&own);
    }
    return result;
}

static int place_on_shared_hosts(struct layout *layout, const struct run_options *options,
                                 struct error *error)
{
    if (layout_paces_differ(options) && options->place.mapper != MAPPER_SEQUENCE) {
        for (size_t i = 0; i < options->segment_count; i++)
            if (place_program(layout, options, i, &layout->hosts, error) < 0)
                return -1;
        return 0;
    }
    struct pace pace = pace_of_job(layout, options);
    uint64_t room;
    if (layout_measure_room(layout, options, &layout->hosts, pace, &room, error) < 0 ||
        layout_count_all(layout, options, room, error) < 0)
        return -1;
    return map_onto(&layout->placement, &layout->hosts, layout, options, pace, 0, error);
}

/* --rank-by changes which ranks a host has, but not how many. */
static int renumber(struct layout *layout, const struct run_options *options, struct error *error)
{
    const struct bind_options *binding = &options->binding;
    if ((!binding->ranks_by_node && !binding->ranks_by_slot) ||
        options->place.mapper >= MAPPER_SEQUENCE)
        return 0;
    return dealing_renumber(&layout->placement, layout->segment_ranks, options->segment_count,
                            binding->ranks_by_node, error);
}

/* A rank file wins over these. */
static int obey_host_bindings(struct layout *layout, const struct run_options *options,
                              struct error *error)
{
    bool has_any = false;
    for (uint32_t node = 0; node < layout->placement.node_count; node++)
        has_any |= layout->hosts.hosts[node].binding.text != NULL;
    if (!has_any || options->place.rank_file || options->takes_no_slots)
        return 0;
    int result = host_cpus_assign(&layout->rank_file, &layout->hosts, &layout->placement, error);
    if (result < 0)
        return -1;
    if (result > 0)
        remarks_add(options->remarks, "%s", error->text);
    layout->rank_cpus = rank_file_cpus(&layout->rank_file, layout->placement.size);
    return 0;
}

int layout_place(struct layout *layout, const struct run_options *options, struct error *error)
{
    bool is_spelled = place_options_spell_out(&options->place),
         has_own_hosts = !is_spelled && layout_has_own_hosts(options);
    if (layout_count_slots(layout, options, error) < 0 ||
        (is_spelled      ? layout_place_as_spelled
         : has_own_hosts ? place_on_own_hosts
                         : place_on_shared_hosts)(layout, options, error) < 0 ||
        renumber(layout, options, error) < 0)
        return -1;
    if ((is_spelled || layout_paces_differ(options)) &&
        dealing_order_hosts(&layout->placement, &layout->hosts, error) < 0)
        return -1;
    return layout_check_slots(&layout->placement, &layout->hosts, options,
                              options->place.no_oversubscribe && !has_own_hosts, error) < 0
               ? -1
               : obey_host_bindings(layout, options, error);
}

int layout_begin(struct layout *layout, const struct run_options *options, const char *own_name,
                 struct error *error)
{
    struct host_list empty = host_list_make(own_name);
    *layout = (struct layout){.hosts = empty,
                              .pool = empty,
                              .barred = empty,
                              .wanted = empty,
                              .segment_ranks = mem_array(options->segment_count, sizeof(uint32_t))};
    if (host_choice_bar(&layout->barred, &options->place, error) < 0 ||
        host_choice_read(&layout->wanted, &options->place.wanted, "--nodelist", error) < 0)
        return -1;
    return layout_count_per_host(options, options->ranks_per_host, &options->binding,
                                 &layout->ranks_per_host, error);
}

/* Brings the hosts that get ranks to the front of the list, and lists their shares. One that gets
 * less than a turn is the last of those. */
static int put_chosen_first(struct layout *layout, uint32_t each, const uint32_t *ranks,
                            struct share *shares, struct error *error)
{
    uint32_t *order = mem_array(layout->hosts.count, sizeof *order), next = 0;
    for (int lateness = 0; lateness <= 2; lateness++) {
        for (uint32_t i = 0; i < layout->hosts.count; i++) {
            if ((ranks[i] ? ranks[i] < each : 2) != lateness)
                continue;
            shares[next] = (struct share){next, ranks[i]};
            order[next++] = i;
        }
    }
    int result = host_list_reorder(&layout->hosts, order, error);
    free(order);
    return result;
}

int layout_place_on(struct layout *layout, const struct run_options *options, const uint32_t *ranks,
                    struct error *error)
{
    struct placement *placement = &layout->placement;
    uint32_t turn = turn_of(pace_of_job(layout, options), &options->place);
    struct share *shares = mem_array(layout->hosts.count, sizeof *shares);
    placement_release(placement);
    bool has_failed = layout_count_slots(layout, options, error) < 0 ||
                      put_chosen_first(layout, turn, ranks, shares, error) < 0 ||
                      layout_count_all(layout, options, 0, error) < 0 ||
                      dealing_in_turns(placement, shares, layout->hosts.count, turn, error) < 0;
    free(shares);
    if (has_failed)
        return -1;
    if (placement->period != placement->size)
        return error_set(error, "the job has got slots for %u of its %u ranks", placement->period,
                         placement->size);
    if (options->place.no_oversubscribe &&
        layout_check_slots(placement, &layout->hosts, options, true, error) < 0)
        return -1;
    return renumber(layout, options, error);
}

void layout_release(struct layout *layout)
{
    host_list_release(&layout->hosts);
    host_list_release(&layout->pool);
    host_list_release(&layout->barred);
    host_list_release(&layout->wanted);
    rank_file_release(&layout->rank_file);
    placement_release(&layout->placement);
    free(layout->origin);
    free(layout->segment_ranks);
}
