/* The binding of one job's ranks on this host. */
#ifndef PANDO_PM_RANK_HOST_BINDING_H
#define PANDO_PM_RANK_HOST_BINDING_H

#include "pm/rank/host_ledger.h"

/* A daemon's. It starts zeroed, and is loaded by the first job that needs it. */
struct host_topology {
    const struct binder *binder;
    struct topology *topology;
    bool has_devices;
};

void host_topology_release(struct host_topology *host);

struct host_binding {
    struct host_ledger ledger;
    struct rank_binding *ranks; /* NULL if they are left alone */
    bool is_crowded;            /* some rank has no core of its own */
};

/* Release the binding whether or not this succeeds. A zeroed one may be released too, and again. */
int host_binding_plan(struct host_binding *binding, struct host_topology *host,
                      const struct bind_tasks *tasks, struct error *error);
void host_binding_release(struct host_binding *binding);

#endif
