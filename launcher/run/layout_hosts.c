/* The hosts that a job, or one of its programs, may use. */
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_choice.h"
#include "launcher/hosts/host_source.h"
#include "launcher/run/layout_parts.h"

static bool has_own_files(const struct run_options *options)
{
    return options->segment_count > 1 && options->tree.host_files.count > 1 &&
           options->segments[0].end_file < options->tree.host_files.count;
}

bool layout_has_own_hosts(const struct run_options *options)
{
    return has_own_files(options) || (options->segment_count > 1 &&
                                      options->segments[0].end_host < options->tree.hosts.count);
}

/* Whether some programs name hosts and others do not. */
static bool is_mixed(const struct run_options *options)
{
    for (size_t i = 0; i < options->segment_count && layout_has_own_hosts(options); i++)
        if (options->segments[i].first_host == options->segments[i].end_host)
            return true;
    return false;
}

bool layout_needs_pool(const struct run_options *options)
{
    bool is_relative = false;
    for (size_t i = 0; i < options->tree.hosts.count; i++)
        is_relative |= strchr(options->tree.hosts.items[i], '+') != NULL;
    return !has_own_files(options) && (is_relative || is_mixed(options));
}

static bool has_no_source(const struct tree_options *options)
{
    return !host_source_is_given(options) && !allocation_find().system;
}

static int read_pool(struct layout *layout, const struct run_options *options,
                     const struct roster *roster, struct error *error)
{
    struct tree_options without_hosts = options->tree;
    without_hosts.hosts.count = 0;
    /* This machine alone is a pool only for a first program that names no hosts. */
    if (!roster && has_no_source(&without_hosts) && options->segments[0].end_host)
        return 0;
    char *origin = NULL;
    int result = roster ? roster_list_usable(roster, &layout->pool, error)
                        : host_source_read(&layout->pool, &without_hosts, &origin, error);
    layout->hosts.base = &layout->pool;
    free(origin);
    return result;
}

static int add_all(struct host_list *list, const struct host_list *others, struct error *error)
{
    for (const struct slot_run *run = others->runs; run < others->runs + others->run_count; run++)
        if (host_list_add_part(list, &others->hosts[run->host], run->slots, error) < 0)
            return -1;
    return 0;
}

static int read_hosts(struct layout *layout, const struct run_options *options,
                      const struct roster *roster, struct error *error)
{
    if (has_own_files(options) && !place_options_spell_out(&options->place)) {
        layout->origin = mem_string("each program's host file");
        return 0;
    }
    if (layout_needs_pool(options)) {
        if (read_pool(layout, options, roster, error) < 0)
            return -1;
        if (layout->pool.count && is_mixed(options) && !place_options_spell_out(&options->place)) {
            layout->origin = mem_string("each program's options");
            return add_all(&layout->hosts, &layout->pool, error);
        }
    } else if (roster) {
        layout->origin = mem_string("the booted tree");
        return roster_list_usable(roster, &layout->hosts, error);
    }
    layout->is_by_default = has_no_source(&options->tree);
    if (!layout->is_by_default || !options->place.wanted.count)
        return host_source_read(&layout->hosts, &options->tree, &layout->origin, error);
    layout->is_by_default = false;
    layout->origin = mem_string("--nodelist");
    return add_all(&layout->hosts, &layout->wanted, error);
}

int layout_gather(struct layout *layout, const struct run_options *options,
                  const struct roster *roster, struct error *error)
{
    struct place_options place = options->place;
    if (read_hosts(layout, options, roster, error) < 0)
        return -1;
    if (place_options_spell_out(&place) ? layout->is_by_default : layout_has_own_hosts(options))
        return 0;
    /* Such a job keeps all the hosts, since it may move to any. */
    if (layout_even_share(options))
        place.max_nodes = PLACEMENT_MAX_NODES;
    return host_choice_drop(&layout->hosts, &layout->barred, error) < 0
               ? -1
               : host_choice_narrow(&layout->hosts, &place, &layout->wanted, layout->origin, error);
}

static struct option_texts slice(struct option_texts texts, size_t first, size_t end)
{
    return (struct option_texts){first < end ? texts.items + first : NULL, end - first};
}

static int read_own(const struct layout *layout, const struct run_options *options,
                    const struct segment_options *segment, struct host_list *list,
                    struct error *error)
{
    struct tree_options own = options->tree;
    own.hosts = slice(own.hosts, segment->first_host, segment->end_host);
    own.host_files = has_own_files(options)
                         ? slice(own.host_files, segment->first_file, segment->end_file)
                         : (struct option_texts){0};
    if (!own.hosts.count && !own.host_files.count)
        return layout->pool.count
                   ? add_all(list, &layout->pool, error)
                   : error_set(error, "give %s for every program, or only before the first",
                               has_own_files(options) ? "-f or -host" : "-host");
    char *origin = NULL;
    int result = host_source_read(list, &own, &origin, error);
    free(origin);
    return result;
}

int layout_gather_own(struct layout *layout, const struct run_options *options, size_t segment,
                      struct host_list *list, struct error *error)
{
    list->base = layout->pool.count ? &layout->pool : NULL;
    list->taken = &layout->hosts;
    if (read_own(layout, options, &options->segments[segment], list, error) < 0 ||
        host_choice_drop(list, &layout->barred, error) < 0 ||
        host_choice_narrow(list, &options->place, &layout->wanted, layout->origin, error) < 0)
        return -1;
    if (has_own_files(options))
        layout->slots = MIN(layout->slots + list->slots, PLACEMENT_MAX_RANKS);
    return 0;
}
