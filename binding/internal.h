/* What the parts of the binding module share. */
#ifndef PANDO_BINDING_INTERNAL_H
#define PANDO_BINDING_INTERNAL_H

#include <hwloc.h>

#include "binding/binder.h"

struct topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t allowed;
};

/* Sets of CPUs in the order of the topology. */
struct sets {
    hwloc_bitmap_t *list;
    unsigned count;
};

/* sets.c. hwloc fails to change a bitmap only for lack of memory, and so ends the program. */
hwloc_bitmap_t set_copy(hwloc_const_bitmap_t set);
void set_must(int result);
struct mask set_to_mask(hwloc_const_bitmap_t set);
struct excerpt set_text(hwloc_const_bitmap_t set);
void sets_release(struct sets *sets);

/* topology.c */
struct topology *topology_load(const char *description, bool with_devices, struct error *error);
void topology_unload(struct topology *topology);
/* The objects of a kind, cut down to `within`, and without those that have nothing there. */
int topology_list(const struct topology *topology, enum bind_object object,
                  hwloc_const_bitmap_t within, struct sets *sets, struct error *error);
int topology_count(struct topology *topology, enum bind_object object, struct error *error);
/* A list such as 0-3,8, all of which must be allowed. */
int topology_parse_cpus(const struct topology *topology, struct bytes text, hwloc_bitmap_t set,
                        struct error *error);
int topology_keep_kind(const struct topology *topology, enum cpu_kind kind, hwloc_bitmap_t set,
                       struct error *error);
char *topology_draw(struct topology *topology, const struct mask *cpus);

/* policy.c */
int policy_plan(struct topology *topology, const struct bind_request *request,
                struct ledger *ledger, struct rank_binding *bindings, uint32_t ranks,
                struct error *error);

/* description.c. Loads an XML file or a synthetic topology. */
int description_load(hwloc_topology_t hwloc, const char *description, struct error *error);

#endif
