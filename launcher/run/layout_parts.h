/* What the files that make a layout share. */
#ifndef PANDO_LAUNCHER_RUN_LAYOUT_PARTS_H
#define PANDO_LAUNCHER_RUN_LAYOUT_PARTS_H

#include "launcher/run/layout.h"

/* How one program, or all, want their hosts. */
struct pace {
    uint32_t ranks_per_host; /* in place of the hosts' slots, or 0 */
    bool by_node;
};

/* Every host is taken to have as many as this one. */
int layout_count_objects(enum bind_object object, const struct run_options *options,
                         uint32_t *count, struct error *error);
/* From -ppn, or from ppr:N:OBJECT. `ranks` stays as it is if neither is given. */
int layout_count_per_host(const struct run_options *options, int64_t given,
                          const struct bind_options *binding, uint32_t *ranks, struct error *error);
int layout_find_pace(const struct run_options *options, size_t segment, struct pace *pace,
                     struct error *error);
bool layout_paces_differ(const struct run_options *options);

int layout_count_slots(struct layout *layout, const struct run_options *options,
                       struct error *error);
/* The ranks that would fill the list. */
int layout_measure_room(const struct layout *layout, const struct run_options *options,
                        const struct host_list *list, struct pace pace, uint64_t *room,
                        struct error *error);
/* Fails if a host gets more ranks than its max-slots, or if `is_strict` than its slots. */
int layout_check_slots(const struct placement *placement, const struct host_list *list,
                       const struct run_options *options, bool is_strict, struct error *error);

/* Adds a program's ranks to the job's size. Without a count it takes all the `room`, or one rank
 * if it shares that with others. */
int layout_count_ranks(struct layout *layout, const struct run_options *options, size_t index,
                       uint64_t room, bool is_shared, struct error *error);
/* The same for all the programs. */
int layout_count_all(struct layout *layout, const struct run_options *options, uint64_t room,
                     struct error *error);

/* Whether the programs name their hosts each for itself. */
bool layout_has_own_hosts(const struct run_options *options);
/* Then this lists those of one. */
int layout_gather_own(struct layout *layout, const struct run_options *options, size_t segment,
                      struct host_list *list, struct error *error);

/* For a rank file, -rankmap, or a file with a host for each rank: counts and places the ranks. */
int layout_place_as_spelled(struct layout *layout, const struct run_options *options,
                            struct error *error);
/* Gives one rank to each entry of the list, until the placement is full. */
int layout_follow_entries(struct placement *placement, const struct host_list *list,
                          const char *origin, struct error *error);

#endif
