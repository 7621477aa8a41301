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
/* It takes the set. */
void sets_add(struct sets *sets, hwloc_bitmap_t set);
/* Makes one set of each `count` in a row. */
void sets_join(struct sets *sets, unsigned count);
/* From such as 0-3,8. */
int set_parse(struct bytes text, hwloc_bitmap_t set, struct error *error);
bool set_is_free(struct ledger *ledger, hwloc_const_bitmap_t set);
bool set_claim(struct ledger *ledger, hwloc_const_bitmap_t set);
hwloc_bitmap_t set_of_mask(const struct mask *mask);
void sets_release(struct sets *sets);

/* topology.c */
struct topology *topology_load(const char *description, bool with_devices, struct error *error);
void topology_unload(struct topology *topology);
/* The objects of a kind, cut down to `within`, and without those that have nothing there. */
int topology_list(const struct topology *topology, enum bind_object object,
                  hwloc_const_bitmap_t within, struct sets *sets, struct error *error);
/* The same, also for the devices that a request names. */
int topology_list_for(const struct topology *topology, const struct bind_request *request,
                      enum bind_object object, hwloc_const_bitmap_t within, struct sets *sets,
                      struct error *error);
int topology_count(struct topology *topology, const struct bind_request *request,
                   struct error *error);
/* A list such as 0-3,8, all of which must be allowed. */
int topology_parse_cpus(const struct topology *topology, struct bytes text, hwloc_bitmap_t set,
                        struct error *error);
int topology_keep_kind(const struct topology *topology, enum cpu_kind kind, hwloc_bitmap_t set,
                       struct error *error);
char *topology_draw(struct topology *topology, const struct mask *cpus);

/* devices.c */
bool device_is_of_kind(hwloc_obj_t pci_device, enum bind_object object);
int devices_list(const struct topology *topology, const char *name, hwloc_const_bitmap_t within,
                 struct sets *sets, struct error *error);

/* usable.c */
/* The allowed CPUs, less those that the request leaves out. */
int usable_find(const struct topology *topology, const struct bind_request *request,
                hwloc_bitmap_t usable, struct error *error);
/* Whether ranks get hardware threads, not cores. */
bool usable_by_thread(const struct bind_request *request);

/* Ranks of a host that are planned together. Their requests differ in cpus_per_rank at most. */
struct group {
    const struct topology *topology;
    const struct bind_request *request;
    struct ledger *ledger;
    const struct bind_task *tasks;
    struct rank_binding *bindings;
    uint32_t ranks;
};

/* plan.c */
int plan_host(struct topology *topology, const struct bind_tasks *tasks, struct ledger *ledger,
              struct rank_binding *bindings, struct error *error);
/* Binds a rank to exactly these CPUs, and claims them if it can. */
void plan_pin(const struct group *group, uint32_t rank, hwloc_const_bitmap_t cpus);

/* The planners. Each fills the group's bindings, but for their memory. */
int policy_plan(const struct group *group, struct error *error);
int domains_plan(const struct group *group, struct error *error);
int lists_follow_map(const struct group *group, struct error *error);
int lists_follow_rank_file(const struct group *group, const struct rank_cpus *file,
                           struct error *error);
int lists_bind_memory(const struct group *group, struct error *error);

/* ranking.c. Exchanges the ranks' bindings as rank_by says. */
int ranking_apply(const struct group *group, struct error *error);

/* description.c. Loads an XML file or a synthetic topology. */
int description_load(hwloc_topology_t hwloc, const char *description, struct error *error);

#endif
