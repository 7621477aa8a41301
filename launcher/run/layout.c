#include "launcher/run/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"

static int gather_hosts(struct layout *layout, const struct tree_options *options,
                        struct error *error)
{
    struct host_list *list = &layout->hosts;
    if (options->host_files.count > 1)
        return error_set(error, "give one host file, not %zu", options->host_files.count);
    if (options->host_files.count && options->hosts.count)
        return error_set(error, "give hosts with -host or with -hostfile, not both");
    if (options->host_files.count) {
        layout->origin = mem_format("the host file %s", options->host_files.items[0]);
        return host_file_read(list, options->host_files.items[0], error);
    }
    if (!options->hosts.count) {
        layout->origin = mem_string("this machine, as none are given");
        return host_list_add(list, &(struct host_entry){.name = list->own_name}, error);
    }
    layout->origin = mem_string("-host");
    for (size_t i = 0; i < options->hosts.count; i++)
        if (host_line_parse(list, options->hosts.items[i], error) < 0)
            return error_prefix(error, "-host '%s'", error_excerpt(options->hosts.items[i]).text);
    return list->count ? 0 : error_set(error, "-host names no host");
}

static int place(struct layout *layout, const struct run_options *options, struct error *error)
{
    const struct host_list *list = &layout->hosts;
    struct placement *placement = &layout->placement;
    int64_t each = options->ranks_per_host, slots = each ? each * list->count : list->slots;
    if (slots > PLACEMENT_MAX_RANKS)
        return error_set(error, "-ppn %" PRId64 " on %u hosts is more than the limit of %d ranks",
                         each, list->count, PLACEMENT_MAX_RANKS);
    layout->slots = (uint32_t)slots;
    placement->size = (uint32_t)(options->ranks ? options->ranks : slots);
    uint32_t run_count = each ? list->count : list->run_count;
    for (uint32_t i = 0; i < run_count && placement->period < placement->size; i++) {
        struct slot_run run = each ? (struct slot_run){i, (uint32_t)each} : list->runs[i];
        uint32_t ranks = MIN(run.slots, placement->size - placement->period);
        if (placement_append(placement, run.host, 1, ranks, error) < 0)
            return -1;
    }
    return 0;
}

static int check_max_slots(const struct layout *layout, struct error *error)
{
    uint32_t *counts = mem_array(layout->hosts.count, sizeof *counts);
    for (uint32_t rank = 0; rank < layout->placement.size; rank++)
        counts[placement_node_of(&layout->placement, rank)]++;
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

int layout_make(struct layout *layout, const struct run_options *options, const char *own_name,
                struct error *error)
{
    *layout = (struct layout){.hosts = host_list_make(own_name)};
    if (gather_hosts(layout, &options->tree, error) < 0 || place(layout, options, error) < 0)
        return -1;
    return check_max_slots(layout, error);
}

void layout_release(struct layout *layout)
{
    host_list_release(&layout->hosts);
    placement_release(&layout->placement);
    free(layout->origin);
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
            options->ranks_per_host ? "-ppn" : "the hosts' counts (1 where none is given)");
    fprintf(out, "ranks: %u, %s%s\n", layout->placement.size,
            options->ranks ? "from -n" : "one a slot",
            layout->placement.size > layout->slots ? "; the slots are used more than once" : "");

    int width = (int)strlen("HOST");
    for (uint32_t i = 0; i < list->count; i++)
        width = MAX(width, (int)strlen(list->hosts[i].name));
    fprintf(out, "\n%-*s  SLOTS  RANKS\n", width, "HOST");
    char **ranks = describe_ranks(layout);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slots = (uint32_t)options->ranks_per_host;
        print_host(&list->hosts[i], width, slots ? slots : list->hosts[i].slots, ranks[i], out);
        free(ranks[i]);
    }
    free(ranks);
}
