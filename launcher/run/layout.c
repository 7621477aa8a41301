#include "launcher/run/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/hosts/host_line.h"
#include "launcher/hosts/host_source.h"
#include "launcher/run/preview.h"

int layout_gather(struct layout *layout, const struct run_options *options,
                  const struct roster *roster, struct error *error)
{
    if (!roster)
        return host_source_read(&layout->hosts, &options->tree, &layout->origin, error);
    layout->origin = mem_string("the booted tree");
    return roster_list_usable(roster, &layout->hosts, error);
}

static uint64_t slots_of(const struct host_list *list, const struct layout *layout)
{
    return layout->ranks_per_host ? (uint64_t)layout->ranks_per_host * list->count : list->slots;
}

/* How many ranks each host gets in one turn, or 0 for its slots. */
static uint32_t turn_of(const struct layout *layout, const struct run_options *options)
{
    return options->binding.by_node ? 1 : layout->ranks_per_host;
}

/* For ppr:N:OBJECT, every host is taken to have as many objects as this one. */
static int settle_ranks_per_host(struct layout *layout, const struct run_options *options,
                                 struct error *error)
{
    const struct bind_options *binding = &options->binding;
    layout->ranks_per_host =
        options->ranks_per_host ? (uint32_t)options->ranks_per_host : binding->ranks_per_node;
    if (layout->ranks_per_host || !binding->request.ranks_per_object)
        return 0;
    int objects = preview_count_objects(binding, error);
    layout->ranks_per_host =
        (uint32_t)MIN((int64_t)objects * binding->request.ranks_per_object, INT32_MAX);
    return objects < 0 ? -1 : 0;
}

/* One pass over the list's slots, or less if `end` ranks are placed by then. */
static int fill_slots(struct layout *layout, const struct host_list *list, uint32_t each,
                      uint32_t end, struct error *error)
{
    struct placement *placement = &layout->placement;
    for (uint32_t i = 0; i < (each ? list->count : list->run_count) && placement->period < end;
         i++) {
        struct slot_run run = each ? (struct slot_run){i, each} : list->runs[i];
        const struct host *host = &list->hosts[run.host];
        if (list != &layout->hosts) {
            struct host_entry entry = {host->name, host->user, host->port,
                                       MIN(run.slots, end - placement->period)};
            if (host_list_add(&layout->hosts, &entry, error) < 0)
                return -1;
            run.host = layout->hosts.runs[layout->hosts.run_count - 1].host;
        }
        if (placement_append(placement, run.host, 1, MIN(run.slots, end - placement->period),
                             error) < 0)
            return -1;
    }
    return 0;
}

static int check_total(uint64_t ranks, struct error *error)
{
    if (ranks > PLACEMENT_MAX_RANKS)
        return error_set(error, "the job has more than the limit of %d ranks", PLACEMENT_MAX_RANKS);
    return 0;
}

static int count_ranks(struct layout *layout, const struct run_options *options, size_t segment,
                       const struct host_list *list, struct error *error)
{
    uint64_t ranks = (uint64_t)options->segments[segment].ranks;
    if (!ranks)
        ranks = options->segment_count > 1 && list == &layout->hosts ? 1 : slots_of(list, layout);
    if (check_total(layout->placement.size + ranks, error) < 0)
        return -1;
    layout->segment_ranks[segment] = (uint32_t)ranks;
    layout->placement.size += (uint32_t)ranks;
    return 0;
}

/* Each pass over a program's own hosts adds them to the job's list again. */
static int check_entries(const struct layout *layout, const struct host_list *own, uint32_t each,
                         struct error *error)
{
    uint64_t ranks = layout->placement.size - layout->placement.period;
    uint64_t passes = ranks / (each ? (uint64_t)each * own->count : own->slots);
    if (layout->hosts.mentions + passes * (each ? own->count : own->run_count) > HOST_MAX_MENTIONS)
        return error_set(error,
                         "the ranks would take their hosts more than the limit of %d times; "
                         "give the hosts more slots",
                         HOST_MAX_MENTIONS);
    return 0;
}

static int place_on_own_hosts(struct layout *layout, const struct run_options *options,
                              size_t index, struct error *error)
{
    const struct segment_options *segment = &options->segments[index];
    struct host_list own = host_list_make(layout->hosts.own_name);
    int result = 0;
    for (size_t i = segment->first_host; i < segment->end_host && result == 0; i++)
        result = host_line_parse(&own, options->tree.hosts.items[i], error);
    if (result == 0)
        result = own.count
                     ? count_ranks(layout, options, index, &own, error)
                     : error_set(error, "give -host for every program, or only before the first");
    if (result == 0)
        result = check_entries(layout, &own, turn_of(layout, options), error);
    while (result == 0 && layout->placement.period < layout->placement.size)
        result = fill_slots(layout, &own, turn_of(layout, options), layout->placement.size, error);
    host_list_release(&own);
    return result;
}

static int count_slots(struct layout *layout, const struct run_options *options,
                       struct error *error)
{
    uint64_t given = 0;
    for (size_t i = 0; i < options->segment_count; i++)
        given += (uint64_t)options->segments[i].ranks;
    if (check_total(given, error) < 0)
        return -1;
    layout->slots = (uint32_t)MIN(slots_of(&layout->hosts, layout), PLACEMENT_MAX_RANKS);
    return 0;
}

static int place(struct layout *layout, const struct run_options *options, struct error *error)
{
    if (count_slots(layout, options, error) < 0)
        return -1;
    bool have_own_hosts = options->segments[0].end_host < options->tree.hosts.count;
    /* Hosts then join the list as they get ranks, so that every node has some. */
    if (have_own_hosts) {
        const char *own_name = layout->hosts.own_name;
        host_list_release(&layout->hosts);
        layout->hosts = host_list_make(own_name);
    }
    for (size_t i = 0; i < options->segment_count; i++)
        if ((have_own_hosts ? place_on_own_hosts(layout, options, i, error)
                            : count_ranks(layout, options, i, &layout->hosts, error)) < 0)
            return -1;
    return have_own_hosts ? 0
                          : fill_slots(layout, &layout->hosts, turn_of(layout, options),
                                       layout->placement.size, error);
}

static int check_max_slots(const struct layout *layout, struct error *error)
{
    uint32_t *counts = mem_array(layout->hosts.count, sizeof *counts);
    placement_count(&layout->placement, counts);
    int result = 0;
    for (uint32_t i = 0; i < layout->hosts.count && result == 0; i++) {
        const struct host *host = &layout->hosts.hosts[i];
        if (host->max_slots && counts[i] > host->max_slots)
            result = error_set(error, "%s would get %u ranks, but has max-slots=%u", host->name,
                               counts[i], host->max_slots);
    }
    free(counts);
    return result;
}

uint32_t layout_ranks_given(const struct run_options *options)
{
    uint64_t ranks = 0;
    for (size_t i = 0; i < options->segment_count; i++)
        ranks += (uint64_t)MAX(options->segments[i].ranks, options->segment_count > 1);
    return ranks <= PLACEMENT_MAX_RANKS ? (uint32_t)ranks : 0;
}

int layout_begin(struct layout *layout, const struct run_options *options, const char *own_name,
                 struct error *error)
{
    *layout = (struct layout){.hosts = host_list_make(own_name),
                              .segment_ranks = mem_array(options->segment_count, sizeof(uint32_t))};
    return settle_ranks_per_host(layout, options, error);
}

int layout_place(struct layout *layout, const struct run_options *options, struct error *error)
{
    return place(layout, options, error) < 0 ? -1 : check_max_slots(layout, error);
}

/* Brings the hosts that get ranks to the front of the list, and their counts with them. One
 * that gets less than a turn is the last of those. */
static int put_chosen_first(struct layout *layout, uint32_t each, uint32_t *ranks,
                            struct error *error)
{
    struct host_list all = layout->hosts;
    uint32_t *counts = mem_array(all.count, sizeof *counts);
    int result = 0;
    layout->hosts = host_list_make(all.own_name);
    for (int lateness = 0; lateness <= 2; lateness++) {
        for (uint32_t i = 0; i < all.count && result == 0; i++) {
            const struct host *host = &all.hosts[i];
            if ((ranks[i] ? ranks[i] < each : 2) != lateness)
                continue;
            counts[layout->hosts.count] = ranks[i];
            result = host_list_add(&layout->hosts,
                                   &(struct host_entry){host->name, host->user, host->port,
                                                        host->slots, host->max_slots},
                                   error);
        }
    }
    memcpy(ranks, counts, all.count * sizeof *counts);
    free(counts);
    host_list_release(&all);
    return result;
}

/* Each host takes a turn, or all its ranks, until none has any left. */
static int deal(struct layout *layout, uint32_t each, uint32_t *ranks, struct error *error)
{
    struct placement *placement = &layout->placement;
    uint32_t nodes = 0;
    while (nodes < layout->hosts.count && ranks[nodes])
        nodes++;
    for (uint32_t before = UINT32_MAX; placement->period != before;) {
        before = placement->period;
        for (uint32_t node = 0; node < nodes; node++) {
            uint32_t turn = each ? MIN(each, ranks[node]) : ranks[node];
            if (turn && placement_append(placement, node, 1, turn, error) < 0)
                return -1;
            ranks[node] -= turn;
        }
    }
    return placement->period == placement->size
               ? 0
               : error_set(error, "the job has got slots for %u of its %u ranks", placement->period,
                           placement->size);
}

int layout_place_on(struct layout *layout, const struct run_options *options, uint32_t *ranks,
                    struct error *error)
{
    placement_release(&layout->placement);
    layout->placement = (struct placement){0};
    if (count_slots(layout, options, error) < 0 ||
        put_chosen_first(layout, turn_of(layout, options), ranks, error) < 0)
        return -1;
    for (size_t i = 0; i < options->segment_count; i++)
        if (count_ranks(layout, options, i, &layout->hosts, error) < 0)
            return -1;
    return deal(layout, turn_of(layout, options), ranks, error);
}

void layout_release(struct layout *layout)
{
    host_list_release(&layout->hosts);
    placement_release(&layout->placement);
    free(layout->origin);
    free(layout->segment_ranks);
}

/* Each host's ranks as text, such as "0-3,8-11", or NULL. */
static char **describe_ranks(const struct layout *layout)
{
    const struct placement *placement = &layout->placement;
    char **texts = mem_array(layout->hosts.count, sizeof *texts);
    size_t *lengths = mem_array(layout->hosts.count, sizeof *lengths);
    for (uint32_t first = 0, last = 0; first < placement->size; first = ++last) {
        uint32_t node = placement_node_of(placement, first);
        while (last + 1 < placement->size && placement_node_of(placement, last + 1) == node)
            last++;
        char *text = texts[node] =
            mem_resize(texts[node], lengths[node] + sizeof ",4294967295-4294967295");
        lengths[node] += (size_t)sprintf(text + lengths[node], first == last ? "%s%u" : "%s%u-%u",
                                         lengths[node] ? "," : "", first, last);
    }
    free(lengths);
    return texts;
}

static void print_host(const struct host *host, int width, uint32_t slots, const char *ranks,
                       FILE *out)
{
    fprintf(out, "%-*s  %5u  %s", width, host->name, slots, ranks ? ranks : "-");
    if (host->is_this_machine)
        fputs("  (this machine)", out);
    else if (host->user)
        fprintf(out, "  (user %s)", host->user);
    if (host->port)
        fprintf(out, "  (port %u)", host->port);
    fputc('\n', out);
}

void layout_print(const struct layout *layout, const struct run_options *options, FILE *out)
{
    const struct host_list *list = &layout->hosts;
    fprintf(out, "hosts: %u, from %s\n", list->count, layout->origin);
    fprintf(out, "slots: %u, from %s\n", layout->slots,
            layout->ranks_per_host ? "the count a host"
                                   : "the hosts' counts (1 where none is given)");
    fprintf(out, "ranks: %u, %s%s\n", layout->placement.size,
            options->segment_count > 1   ? "of several programs"
            : options->segments[0].ranks ? "from -n"
                                         : "one a slot",
            layout->placement.size > layout->slots ? "; the slots are used more than once" : "");

    int width = (int)strlen("HOST");
    for (uint32_t i = 0; i < list->count; i++)
        width = MAX(width, (int)strlen(list->hosts[i].name));
    fprintf(out, "\n%-*s  SLOTS  RANKS\n", width, "HOST");
    char **ranks = describe_ranks(layout);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slots = layout->ranks_per_host;
        print_host(&list->hosts[i], width, slots ? slots : list->hosts[i].slots, ranks[i], out);
        free(ranks[i]);
    }
    free(ranks);
}
