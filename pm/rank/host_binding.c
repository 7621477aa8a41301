#include "pm/rank/host_binding.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "common/memory.h"
#include "pm/rank/lone_rank.h"

void host_topology_release(struct host_topology *host)
{
    if (host->topology)
        host->binder->unload(host->topology);
    host->topology = NULL;
}

static int load(struct host_topology *host, bool with_devices, struct error *error)
{
    if (with_devices && !host->has_devices)
        host_topology_release(host);
    if (host->topology)
        return 0;
    if (!host->binder && !(host->binder = binder_open("binding.so", error)))
        return -1;
    host->has_devices = with_devices;
    host->topology = host->binder->load(NULL, with_devices, error);
    return host->topology ? 0 : -1;
}

/* What a host's ranks ask for, taken together. */
struct demand {
    uint64_t cpus;
    bool binds, is_explicit, needs_devices, counts_hwthreads;
};

static struct demand demand_of(const struct bind_tasks *tasks)
{
    struct demand demand = {0};
    for (uint32_t i = 0; i < tasks->count; i++) {
        const struct bind_request *request = tasks->list[i].request;
        bool binds = request->bind_to != BIND_NONE;
        demand.cpus += binds ? request->cpus_per_rank : 0;
        demand.binds |= binds;
        demand.is_explicit |= request->report || bind_request_is_explicit(request) ||
                              (binds && tasks->rank_file->table.size);
        demand.needs_devices |= bind_request_needs_devices(request);
        demand.counts_hwthreads |= request->counts_hwthreads;
    }
    return demand;
}

static int plan(struct host_binding *binding, struct host_topology *host,
                const struct bind_tasks *tasks, struct demand demand, const struct mask *allowed,
                struct error *error)
{
    struct ledger *ledger = &binding->ledger.ledger;
    if (tasks->count == 1 && !demand.is_explicit && !demand.counts_hwthreads &&
        lone_rank_bind(SYSFS_CPUS, allowed, (uint32_t)demand.cpus, ledger, binding->ranks))
        return 0;
    if (load(host, demand.needs_devices, error) < 0)
        return -1;
    return host->binder->plan(host->topology, tasks, ledger, binding->ranks, error);
}

int host_binding_plan(struct host_binding *binding, struct host_topology *host,
                      const struct bind_tasks *tasks, struct error *error)
{
    *binding = (struct host_binding){host_ledger_make()};
    struct mask allowed;
    if (sched_getaffinity(0, sizeof allowed, (cpu_set_t *)&allowed) < 0)
        return error_errno(error, "cannot read which CPUs are allowed");
    int cpus = CPU_COUNT_S(sizeof allowed, (cpu_set_t *)&allowed);
    binding->is_crowded = tasks->count > (uint32_t)cpus;
    struct demand demand = demand_of(tasks);
    if (!demand.is_explicit && (!demand.binds || demand.cpus > (uint64_t)cpus))
        return 0;
    binding->ranks = mem_array(tasks->count, sizeof *binding->ranks);
    if (plan(binding, host, tasks, demand, &allowed, error) < 0)
        return -1;
    for (uint32_t i = 0; i < tasks->count; i++)
        binding->is_crowded |=
            tasks->list[i].request->bind_to != BIND_NONE && !binding->ranks[i].has_own_home;
    errno = binding->ledger.cause;
    return errno ? error_errno(error, "cannot use the ledger of cores") : 0;
}

void host_binding_release(struct host_binding *binding)
{
    if (binding->ranks)
        binding->ledger.ledger.release_all(&binding->ledger.ledger);
    free(binding->ranks);
    binding->ranks = NULL;
}
