#include "launcher/options/place_options.h"

#include <stdlib.h>
#include <strings.h>

#include "common/number.h"
#include "common/placement.h"

#define AT(field) offsetof(struct place_options, field)

static const struct option table[] = {
    {"--rankfile, -rf", "FILE", OPTION_TEXT, AT(rank_file), "each rank's host and cores",
     .is_rare = true},
    {"--physical-cpus", NULL, OPTION_FLAG, AT(has_physical_cpus),
     "its numbers are the kernel's CPUs", .is_rare = true},
    {"--rank-hosts", "FILE", OPTION_TEXT, AT(sequence_file), "each rank's host, one a line",
     .is_rare = true},
    {"-rankmap", "VECTOR", OPTION_TEXT, AT(rank_map), "each rank's host by number: (vector,0,1,1)",
     .is_rare = true},
    {"--distribution", "ORDER", OPTION_TEXT, AT(distribution),
     "block, cyclic, plane=N or arbitrary, as in srun", .is_rare = true},
    {"-grr", "N", OPTION_NUMBER, AT(group), "hosts take N ranks each in turn", NULL, 1,
     PLACEMENT_MAX_RANKS, .is_rare = true},
    {"--nodes", "N|MIN-MAX", OPTION_TEXT, AT(nodes), "spread the ranks over so many hosts",
     .is_rare = true},
    {"--nodelist", "LIST|FILE", OPTION_TEXTS, AT(wanted), "use these hosts, with their slots",
     .is_rare = true},
    {"--exclude", "LIST|FILE", OPTION_TEXTS, AT(excluded), "leave out these hosts",
     .is_rare = true},
    {"--relative", "N", OPTION_NUMBER, AT(first_node), "leave out the first N hosts", NULL, 0,
     PLACEMENT_MAX_NODES, .is_rare = true},
    {"-order-nodes", "listed|ascending|descending", OPTION_CHOICE, AT(order),
     "sort the hosts by their slots", .is_rare = true},
    {"--nolocal", NULL, OPTION_FLAG, AT(no_local), "leave out this machine", .is_rare = true},
    {"--nooversubscribe", NULL, OPTION_FLAG, AT(no_oversubscribe),
     "refuse more ranks on a host than it has slots", .is_rare = true},
    {"--display-map", NULL, OPTION_FLAG, AT(shows_map), "print each host's ranks, and then run",
     .is_rare = true},
    {"--display-allocation", NULL, OPTION_FLAG, AT(shows_allocation),
     "print each host's slots, and then run", .is_rare = true},
    {0},
};

struct option_group place_options_group(struct place_options *values)
{
    return (struct option_group){"Placement", table, values};
}

static int parse_count(const char *text, int64_t min, int64_t max, uint32_t *count,
                       struct error *error)
{
    int64_t number;
    if (number_parse(text, min, max, &number, error) < 0)
        return -1;
    *count = (uint32_t)number;
    return 0;
}

static int parse_nodes(struct place_options *options, struct error *error)
{
    char *copy = mem_string(options->nodes), *max = copy;
    const char *min = strsep(&max, "-");
    int result = parse_count(min, 1, PLACEMENT_MAX_NODES, &options->min_nodes, error) < 0
                     ? -1
                     : parse_count(max ? max : min, options->min_nodes, PLACEMENT_MAX_NODES,
                                   &options->max_nodes, error);
    free(copy);
    return result < 0 ? error_prefix(error, "--nodes") : 0;
}

static int parse_first_level(struct place_options *options, char *text, struct error *error)
{
    enum { ANY, BLOCK, CYCLIC, PLANE, ARBITRARY };
    int64_t order;
    const char *name = strsep(&text, "=");
    if (number_parse_choice(name, "*|block|cyclic|plane|arbitrary", &order, error) < 0 ||
        (text && order != PLANE))
        return error_set(error, "expected block, cyclic, plane=N or arbitrary, not '%s'",
                         error_excerpt(options->distribution).text);
    options->turn = 1;
    options->mapper = order <= BLOCK   ? MAPPER_BLOCK
                      : order <= PLANE ? MAPPER_PLANE
                                       : MAPPER_SEQUENCE;
    const char *size = text ? text : getenv("SLURM_DIST_PLANESIZE");
    if (order == PLANE)
        return size ? parse_count(size, 1, PLACEMENT_MAX_RANKS, &options->turn, error)
                    : error_set(error, "a plane needs its size, as in plane=2");
    const char *file = getenv("SLURM_HOSTFILE");
    if (order == ARBITRARY && !options->sequence_file && !options->wanted.count && file && *file)
        options->sequence_file = file;
    return 0;
}

/* NODES[:SOCKETS[:CORES]][,Pack|NoPack]. The levels within a host are the binding's concern. */
static int parse_distribution(struct place_options *options, char *text, struct error *error)
{
    int64_t index;
    char *levels = strsep(&text, ",");
    if (!text && (!strcasecmp(levels, "pack") || !strcasecmp(levels, "nopack"))) {
        text = levels;
        levels = NULL;
        options->mapper = MAPPER_BLOCK;
    }
    if (text && number_parse_choice(text, "nopack|pack", &index, error) < 0)
        return -1;
    options->packs = text && index;
    if (levels && parse_first_level(options, strsep(&levels, ":"), error) < 0)
        return -1;
    while (levels)
        if (number_parse_choice(strsep(&levels, ":"), "*|block|cyclic|fcyclic", &index, error) < 0)
            return -1;
    return 0;
}

static int settle_distribution(struct place_options *options, struct error *error)
{
    char *copy = mem_string(options->distribution);
    int result = parse_distribution(options, copy, error);
    free(copy);
    return result < 0 ? error_prefix(error, "--distribution") : 0;
}

static int choose_mapper(struct place_options *options, struct error *error)
{
    const struct {
        bool is_given;
        enum mapper mapper;
        const char *name;
    } ways[] = {
        {options->rank_file, MAPPER_RANK_FILE, "a rank file"},
        {options->rank_map, MAPPER_RANK_MAP, "-rankmap"},
        {options->sequence_file || options->mapper == MAPPER_SEQUENCE, MAPPER_SEQUENCE,
         "a host for each rank"},
        {options->group, MAPPER_GROUPS, "-grr"},
        {options->distribution && options->mapper != MAPPER_SEQUENCE, options->mapper,
         "--distribution"},
    };
    const char *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (!ways[i].is_given)
            continue;
        if (chosen)
            return error_set(error, "%s and %s both place the ranks; give only one", chosen,
                             ways[i].name);
        chosen = ways[i].name;
        options->mapper = ways[i].mapper;
    }
    if (options->group)
        options->turn = (uint32_t)options->group;
    return 0;
}

int place_options_settle(struct place_options *options, const struct bind_options *binding,
                         struct error *error)
{
    options->rank_file = options->rank_file ? options->rank_file : binding->rank_file;
    options->sequence_file =
        options->sequence_file ? options->sequence_file : binding->sequence_file;
    options->mapper = binding->is_sequential ? MAPPER_SEQUENCE : MAPPER_SLOTS;
    options->no_local |= binding->no_local;
    options->no_oversubscribe |= binding->no_oversubscribe;
    options->shows_map |= binding->displays_map;
    if ((options->nodes && parse_nodes(options, error) < 0) ||
        (options->distribution && settle_distribution(options, error) < 0) ||
        choose_mapper(options, error) < 0)
        return -1;
    /* --map-by node takes no notice of slots, unless it must stay within them. */
    if (options->mapper == MAPPER_SLOTS &&
        (options->nodes || options->wanted.count || binding->spans ||
         (binding->by_node && options->no_oversubscribe))) {
        options->mapper = binding->by_node ? MAPPER_PLANE : MAPPER_BLOCK;
        options->turn = 1;
    }
    return 0;
}

bool place_options_bar_hosts(const struct place_options *options)
{
    return options->no_local || options->excluded.count;
}

bool place_options_narrow_hosts(const struct place_options *options)
{
    return options->wanted.count || options->max_nodes || options->first_node || options->order;
}

bool place_options_spell_out(const struct place_options *options)
{
    return options->rank_file || options->rank_map || options->sequence_file ||
           (options->mapper == MAPPER_SEQUENCE && options->wanted.count);
}
