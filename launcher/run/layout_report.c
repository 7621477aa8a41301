/* A layout as --dry-run, --display-map and --display-allocation print it. */
#include "launcher/run/layout.h"

#include <stdlib.h>

#include "common/memory.h"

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

static int width_of_names(const struct host_list *list)
{
    int width = (int)strlen("HOST");
    for (uint32_t i = 0; i < list->count; i++)
        width = MAX(width, (int)strlen(list->hosts[i].name));
    return width;
}

void layout_print_allocation(const struct layout *layout, FILE *out)
{
    const struct host_list *list = &layout->hosts;
    int width = width_of_names(list);
    fprintf(out, "hosts: %u, from %s\n\n%-*s  SLOTS\n", list->count, layout->origin, width, "HOST");
    for (uint32_t i = 0; i < list->count; i++)
        fprintf(out, "%-*s  %5u\n", width, list->hosts[i].name, list->hosts[i].slots);
}

static const char *source_of_size(const struct run_options *options)
{
    return options->segment_count > 1                  ? "of several programs"
           : options->segments[0].soft                 ? "from -soft"
           : options->segments[0].ranks                ? "from -n"
           : options->place.mapper == MAPPER_RANK_FILE ? "one a line of the rank file"
           : options->place.mapper == MAPPER_RANK_MAP  ? "from -rankmap"
           : options->place.mapper == MAPPER_SEQUENCE  ? "one an entry"
                                                       : "one a slot";
}

void layout_print(const struct layout *layout, const struct run_options *options, FILE *out)
{
    const struct host_list *list = &layout->hosts;
    fprintf(out, "hosts: %u, from %s\n", list->count, layout->origin);
    fprintf(out, "slots: %u, from %s\n", layout->slots,
            layout->ranks_per_host ? "the count a host"
                                   : "the hosts' counts (1 where none is given)");
    const struct origin *count = origins_find(&options->origins, "-n");
    bool is_of_setting = count && count->source && options->segment_count == 1;
    fprintf(out, "ranks: %u, %s%s%s\n", layout->placement.size,
            is_of_setting ? "from " : source_of_size(options), is_of_setting ? count->source : "",
            layout->placement.size > layout->slots ? "; the slots are used more than once" : "");

    int width = width_of_names(list);
    fprintf(out, "\n%-*s  SLOTS  RANKS\n", width, "HOST");
    char **ranks = describe_ranks(layout);
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t slots = layout->ranks_per_host;
        print_host(&list->hosts[i], width, slots ? slots : list->hosts[i].slots, ranks[i], out);
        free(ranks[i]);
    }
    free(ranks);
}
