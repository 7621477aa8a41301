/* Choosing the CPUs of a host's ranks. This is a module, so that hwloc is loaded only where a job
 * needs it. The choice is a pure function of the topology, the ledger and the request. */
#ifndef PANDO_BINDING_BINDER_H
#define PANDO_BINDING_BINDER_H

#include "common/wire/bind_request.h"
#include "common/wire/rank_cpus.h"

enum { MASK_BITS = 4096, MASK_WORDS = MASK_BITS / (8 * sizeof(unsigned long)) };

/* CPUs or NUMA nodes, as the kernel takes them. */
struct mask {
    unsigned long words[MASK_WORDS];
};

struct rank_binding {
    bool is_bound;
    bool has_own_home; /* no other rank of any job has claimed it */
    struct mask cpus, home, nodes;
    int memory_policy; /* of set_mempolicy; 0 leaves it alone */
    bool is_optional;  /* it starts even if the kernel refuses */
};

/* The host's record of claimed CPUs. `claim` is false if another job was first. */
struct ledger {
    bool (*is_claimed)(struct ledger *ledger, unsigned cpu);
    bool (*claim)(struct ledger *ledger, unsigned cpu);
    void (*release_all)(struct ledger *ledger);
};

struct bind_task {
    const struct bind_request *request; /* of its program */
    uint32_t rank;                      /* in the job */
};

/* A job's ranks on one host, in their order. */
struct bind_tasks {
    const struct bind_task *list;
    uint32_t count;
    const struct rank_cpus *rank_file;
    struct error *remark; /* gets the reason if a preset request is not met; may be NULL */
};

struct topology;

struct binder {
    /* `description` is an hwloc XML file or synthetic topology, or NULL for what this process may
     * use. */
    struct topology *(*load)(const char *description, bool with_devices, struct error *error);
    void (*unload)(struct topology *topology);
    /* How many objects there are to map by. */
    int (*count)(struct topology *topology, const struct bind_request *request,
                 struct error *error);

    /* Fills `bindings`, and leaves their homes claimed in the ledger. */
    int (*plan)(struct topology *topology, const struct bind_tasks *tasks, struct ledger *ledger,
                struct rank_binding *bindings, struct error *error);

    /* Such as "[BB/..][../..] cpus 0-1": packages, cores and threads. To be freed. */
    char *(*draw)(struct topology *topology, const struct mask *cpus);
};

extern const struct binder pando_binder;

/* Outside the module. `from_here` is as for install_path. The module is never unloaded. */
const struct binder *binder_open(const char *from_here, struct error *error);

#endif
