/* Placements that the user has spelled out rank by rank. */
#include "launcher/hosts/host_choice.h"
#include "launcher/hosts/host_file.h"
#include "launcher/run/dealing.h"
#include "launcher/run/layout_parts.h"

/* A job that has no other hosts takes those that its file names. */
static int adopt(struct layout *layout, const struct host_list *named, const char *kind,
                 const char *path, struct error *error)
{
    if (!layout->is_by_default || !named->count)
        return 0;
    host_list_release(&layout->hosts);
    layout->hosts = host_list_make(named->own_name);
    for (uint32_t i = 0; i < named->count; i++)
        if (host_list_add_part(&layout->hosts, &named->hosts[i], named->hosts[i].slots, error) < 0)
            return -1;
    layout->slots = layout->hosts.slots;
    layout->is_by_default = false;
    free(layout->origin);
    layout->origin = mem_format("%s%s%s", kind, *path ? " " : "", path);
    return 0;
}

static int find_host(struct layout *layout, const struct host *named, uint32_t *index,
                     struct error *error)
{
    if (host_list_find(&layout->barred, named->name, index))
        return error_set(error, "--exclude or --nolocal forbids %s", named->name);
    if (!host_list_find_host(&layout->hosts, named, index))
        return error_set(error, "%s is not among the hosts from %s", named->name, layout->origin);
    return host_merge_login(&layout->hosts.hosts[*index],
                            &(struct host_entry){.user = named->user, .port = named->port}, error);
}

static int find_numbered(const struct layout *layout, uint32_t number, struct error *error)
{
    if (number < layout->hosts.count)
        return 0;
    return error_set(error, "there is no host number %u, only 0 to %u, from %s", number,
                     layout->hosts.count - 1, layout->origin);
}

static int place_rank(struct layout *layout, const struct rank_line *line, bool has_list,
                      struct error *error)
{
    uint32_t host = line->host;
    if (line->is_relative && !has_list)
        return error_set(error, "a host's number needs a list of hosts; give -host or -f");
    if ((line->is_relative
             ? find_numbered(layout, host, error)
             : find_host(layout, &layout->rank_file.hosts.hosts[host], &host, error)) < 0)
        return -1;
    return placement_append(&layout->placement, host, 1, 1, error);
}

static int follow_rank_file(struct layout *layout, const struct run_options *options,
                            struct error *error)
{
    struct rank_file *file = &layout->rank_file;
    const char *path = options->place.rank_file;
    if (rank_file_read(file, path, layout->hosts.own_name, error) < 0)
        return -1;
    bool has_list = !layout->is_by_default || !file->hosts.count;
    if (adopt(layout, &file->hosts, "the rank file", path, error) < 0 ||
        layout_count_all(layout, options, file->count, error) < 0 ||
        rank_file_check(file, layout->placement.size, error) < 0)
        return -1;
    for (uint32_t rank = 0; rank < layout->placement.size; rank++)
        if (place_rank(layout, &file->ranks[rank], has_list, error) < 0)
            return error_prefix(error, "%s:%u", path, file->ranks[rank].number);
    layout->rank_cpus = rank_file_cpus(file, layout->placement.size);
    layout->rank_cpus.is_physical |= options->place.has_physical_cpus;
    return 0;
}

int layout_follow_entries(struct placement *placement, const struct host_list *list,
                          const char *origin, struct error *error)
{
    for (uint32_t i = 0; i < list->run_count && placement->period < placement->size; i++)
        if (placement_append(placement, list->runs[i].host, 1,
                             MIN(list->runs[i].entries, placement->size - placement->period),
                             error) < 0)
            return -1;
    if (placement->period < placement->size)
        return error_set(error, "each of the %u ranks needs an entry, but %s has only %u",
                         placement->size, origin, placement->period);
    return 0;
}

static int follow_list(struct layout *layout, const struct run_options *options,
                       const struct host_list *named, const char *name, struct error *error)
{
    if (layout_count_all(layout, options, host_list_count_entries(named), error) < 0)
        return -1;
    struct placement order = {.size = layout->placement.size};
    int result = layout_follow_entries(&order, named, name, error);
    for (uint32_t rank = 0, end, host; rank < order.size && result == 0; rank = end) {
        end = dealing_run_end(&order, rank, order.size);
        result = find_host(layout, &named->hosts[placement_node_of(&order, rank)], &host, error) < 0
                     ? error_prefix(error, "%s, for rank %u", name, rank)
                     : placement_append(&layout->placement, host, 1, end - rank, error);
    }
    placement_release(&order);
    return result;
}

static int follow_sequence(struct layout *layout, const struct run_options *options,
                           struct error *error)
{
    const char *path = options->place.sequence_file;
    if (!path)
        return follow_list(layout, options, &layout->wanted, "--nodelist", error);
    struct host_list named = host_list_make(layout->hosts.own_name);
    named.base = &layout->hosts;
    int result = host_file_read(&named, path, error) < 0 ||
                         adopt(layout, &named, "the file", path, error) < 0
                     ? -1
                     : follow_list(layout, options, &named, path, error);
    host_list_release(&named);
    return result;
}

static int follow_rank_map(struct layout *layout, const struct run_options *options,
                           struct error *error)
{
    const char *text = options->place.rank_map;
    char *vector =
        text_starts(text, "(vector") ? mem_string(text) : mem_format("(vector,%s)", text);
    uint32_t given = layout_ranks_given(options);
    struct placement map = {.size = given ? given : PLACEMENT_MAX_RANKS};
    int result = placement_parse(&map, vector, error) < 0 ||
                         find_numbered(layout, map.node_count - 1, error) < 0
                     ? error_prefix(error, "-rankmap")
                     : layout_count_all(layout, options, map.period, error);
    map.size = layout->placement.size;
    layout->placement = map;
    free(vector);
    return result;
}

int layout_place_as_spelled(struct layout *layout, const struct run_options *options,
                            struct error *error)
{
    enum mapper mapper = options->place.mapper;
    return (mapper == MAPPER_RANK_FILE  ? follow_rank_file
            : mapper == MAPPER_RANK_MAP ? follow_rank_map
                                        : follow_sequence)(layout, options, error);
}
