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

static int plan(struct host_binding *binding, struct host_topology *host,
                const struct bind_request *request, uint32_t ranks, const struct mask *allowed,
                struct error *error)
{
    struct ledger *ledger = &binding->ledger.ledger;
    if (ranks == 1 && !request->report && !bind_request_is_explicit(request) &&
        lone_rank_bind(SYSFS_CPUS, allowed, request->cpus_per_rank, ledger, binding->ranks))
        return 0;
    if (load(host, request->map_by >= BIND_GPU, error) < 0)
        return -1;
    return host->binder->plan(host->topology, request, ledger, binding->ranks, ranks, error);
}

int host_binding_plan(struct host_binding *binding, struct host_topology *host,
                      const struct bind_request *request, uint32_t ranks, struct error *error)
{
    *binding = (struct host_binding){host_ledger_make()};
    struct mask allowed;
    if (sched_getaffinity(0, sizeof allowed, (cpu_set_t *)&allowed) < 0)
        return error_errno(error, "cannot read which CPUs are allowed");
    int cpus = CPU_COUNT_S(sizeof allowed, (cpu_set_t *)&allowed);
    binding->is_crowded = ranks > (uint32_t)cpus;
    bool stays_loose =
        request->bind_to == BIND_NONE || (uint64_t)ranks * request->cpus_per_rank > (uint64_t)cpus;
    if (stays_loose && !request->report && !bind_request_is_explicit(request))
        return 0;
    binding->ranks = mem_array(ranks, sizeof *binding->ranks);
    if (plan(binding, host, request, ranks, &allowed, error) < 0)
        return -1;
    for (uint32_t i = 0; i < ranks && request->bind_to != BIND_NONE; i++)
        binding->is_crowded |= !binding->ranks[i].has_own_home;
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
