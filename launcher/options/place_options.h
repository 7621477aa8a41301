/* The options that choose among a job's hosts, and say which rank goes to which. */
#ifndef PANDO_LAUNCHER_OPTIONS_PLACE_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_PLACE_OPTIONS_H

#include "launcher/options/bind_options.h"

enum mapper {
    MAPPER_SLOTS,    /* ranks fill the slots */
    MAPPER_BLOCK,    /* srun's: every host gets its share, as one block of ranks */
    MAPPER_PLANE,    /* srun's: the shares are dealt out in turns */
    MAPPER_GROUPS,   /* hosts take turns, whatever their slots */
    MAPPER_SEQUENCE, /* a host for each rank */
    MAPPER_RANK_MAP,
    MAPPER_RANK_FILE,
};

enum host_order { ORDER_AS_LISTED, ORDER_ASCENDING, ORDER_DESCENDING };

struct place_options {
    const char *rank_file, *sequence_file, *rank_map, *distribution, *nodes;
    struct option_texts wanted, excluded; /* each a list of hosts, or a file */
    int64_t group, first_node;
    int64_t order; /* an enum host_order */
    bool has_physical_cpus, no_local, no_oversubscribe, shows_map, shows_allocation;

    /* What place_options_settle makes of them. */
    enum mapper mapper;
    uint32_t turn;                 /* the ranks of a plane or a group */
    uint32_t min_nodes, max_nodes; /* 0 if not given */
    bool packs;                    /* a block fills its host, instead of taking an even share */
};

struct option_group place_options_group(struct place_options *values);
/* After the binding's, whose --map-by also speaks of hosts. */
int place_options_settle(struct place_options *options, const struct bind_options *binding,
                         struct error *error);

/* Whether they forbid hosts, or choose some. */
bool place_options_bar_hosts(const struct place_options *options);
bool place_options_narrow_hosts(const struct place_options *options);
/* Whether they give each rank's host, for all programs at once. */
bool place_options_spell_out(const struct place_options *options);

#endif
