/* Ranks are dealt out to domains: the objects of --map-by, or the whole host. Each gets a home of
 * free units (cores, or hardware threads) in its domain. By default a domain's free units are cut
 * into one run for each of its ranks; a rank's home is the start of its run, and its mask is all of
 * it. */
#include <linux/mempolicy.h>
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

struct plan {
    const struct topology *topology;
    const struct bind_request *request;
    struct ledger *ledger;
    struct rank_binding *bindings;
    uint32_t ranks;
    hwloc_bitmap_t usable;
    struct sets units, domains, targets; /* the last are the objects of --bind-to, above a core */
};

static bool binds_to_home(const struct plan *plan)
{
    return plan->request->bind_to == BIND_CORE || plan->request->bind_to == BIND_HWTHREAD;
}

static unsigned domain_of(const struct plan *plan, uint32_t rank)
{
    return rank / MAX(plan->request->ranks_per_object, 1) % plan->domains.count;
}

static bool is_free(const struct plan *plan, hwloc_const_bitmap_t set)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (plan->ledger->is_claimed(plan->ledger, (unsigned)cpu))
            return false;
    return true;
}

static bool claim(const struct plan *plan, hwloc_const_bitmap_t set)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
        if (!plan->ledger->claim(plan->ledger, (unsigned)cpu))
            return false;
    return true;
}

static void bind_rank(const struct plan *plan, uint32_t rank, hwloc_const_bitmap_t cpus)
{
    struct rank_binding *binding = &plan->bindings[rank];
    binding->is_bound = true;
    binding->cpus = set_to_mask(cpus);
    if (plan->request->membind == MEMBIND_NONE)
        return;
    bool is_local = plan->request->membind == MEMBIND_LOCAL;
    hwloc_bitmap_t nodes = set_copy(hwloc_topology_get_allowed_nodeset(plan->topology->hwloc));
    if (is_local)
        set_must(hwloc_cpuset_to_nodeset(plan->topology->hwloc, cpus, nodes));
    binding->nodes = set_to_mask(nodes);
    binding->memory_policy = is_local ? MPOL_BIND : MPOL_INTERLEAVE;
    hwloc_bitmap_free(nodes);
}

/* A domain's units, the free ones first. */
struct stock {
    hwloc_bitmap_t *units;
    unsigned count, free;
};

static struct stock take_stock(const struct plan *plan, hwloc_const_bitmap_t domain)
{
    struct stock stock = {mem_array(plan->units.count, sizeof(hwloc_bitmap_t))};
    for (unsigned i = 0; i < plan->units.count; i++) {
        hwloc_bitmap_t unit = plan->units.list[i];
        if (!hwloc_bitmap_intersects(unit, domain))
            continue;
        unsigned place = is_free(plan, unit) ? stock.free++ : stock.count;
        memmove(stock.units + place + 1, stock.units + place,
                (stock.count++ - place) * sizeof(hwloc_bitmap_t));
        stock.units[place] = unit;
    }
    return stock;
}

static hwloc_bitmap_t join_units(const struct stock *stock, uint64_t first, uint64_t end)
{
    hwloc_bitmap_t set = set_copy(NULL);
    for (uint64_t i = first; i < end && stock->count; i++)
        set_must(hwloc_bitmap_or(set, set, stock->units[i % stock->count]));
    return set;
}

static void widen_to_targets(const struct plan *plan, hwloc_const_bitmap_t home,
                             hwloc_bitmap_t cpus)
{
    for (unsigned i = 0; i < plan->targets.count; i++)
        if (hwloc_bitmap_intersects(home, plan->targets.list[i]))
            set_must(hwloc_bitmap_or(cpus, cpus, plan->targets.list[i]));
}

enum outcome { SETTLED, RACE_LOST, TOO_FEW_FREE };

/* `index` of the `count` ranks that this stock is for. */
static enum outcome settle_rank(const struct plan *plan, const struct stock *stock, uint32_t rank,
                                uint64_t index, uint64_t count, uint64_t each)
{
    bool spreads = plan->request->bind_to == BIND_DEFAULT;
    uint64_t first = spreads ? stock->free * index / count : index * each;
    hwloc_bitmap_t home = join_units(stock, first, first + each);
    hwloc_bitmap_t cpus =
        join_units(stock, first, spreads ? stock->free * (index + 1) / count : first + each);
    widen_to_targets(plan, home, cpus);
    bind_rank(plan, rank, cpus);
    plan->bindings[rank].home = set_to_mask(home);
    plan->bindings[rank].has_own_home = first + each <= stock->free;
    hwloc_bitmap_t wanted =
        join_units(stock, MIN(first, stock->free), MIN(first + each, stock->free));
    bool claimed = claim(plan, wanted);
    hwloc_bitmap_free(wanted);
    hwloc_bitmap_free(home);
    hwloc_bitmap_free(cpus);
    return claimed ? SETTLED : RACE_LOST;
}

static int check_room(const struct plan *plan, const struct stock *stock, uint64_t ranks,
                      uint64_t each, struct error *error)
{
    const struct bind_request *request = plan->request;
    if (ranks * each <= stock->count || request->may_overload ||
        (!binds_to_home(plan) && !request->needs_those_cpus))
        return 0;
    return error_set(error,
                     "%llu ranks need %llu %s, and there are %u%s; --oversubscribe lets them share",
                     (unsigned long long)ranks, (unsigned long long)(ranks * each),
                     request->bind_to == BIND_HWTHREAD ? "hardware threads" : "cores", stock->count,
                     plan->domains.count > 1 ? " where they are mapped" : "");
}

/* Devices may have the same CPUs near them, and then their ranks share one stock. */
static bool is_in_domain(const struct plan *plan, uint32_t rank, unsigned domain)
{
    return hwloc_bitmap_isequal(plan->domains.list[domain_of(plan, rank)],
                                plan->domains.list[domain]);
}

static int settle_domain(const struct plan *plan, unsigned domain, enum outcome *outcome,
                         struct error *error)
{
    uint64_t count = 0, index = 0, each = plan->request->cpus_per_rank;
    for (unsigned earlier = 0; earlier < domain; earlier++)
        if (hwloc_bitmap_isequal(plan->domains.list[earlier], plan->domains.list[domain]))
            return 0;
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        count += is_in_domain(plan, rank, domain);
    if (!count)
        return 0;
    struct stock stock = take_stock(plan, plan->domains.list[domain]);
    if (!plan->request->needs_those_cpus && plan->request->bind_to != BIND_DEFAULT)
        each = MAX(1, MIN(each, stock.count / count));
    int result = check_room(plan, &stock, count, each, error);
    if (plan->request->bind_to == BIND_DEFAULT && count * each > stock.free)
        *outcome = TOO_FEW_FREE;
    for (uint32_t rank = 0; rank < plan->ranks && result == 0 && *outcome == SETTLED; rank++)
        if (is_in_domain(plan, rank, domain))
            *outcome = settle_rank(plan, &stock, rank, index++, count, each);
    free(stock.units);
    return result;
}

/* Ranks with no homes are still kept to what the user has named. */
static void leave_loose(const struct plan *plan)
{
    plan->ledger->release_all(plan->ledger);
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        plan->bindings[rank] = (struct rank_binding){.cpus = set_to_mask(plan->usable)};
        if (bind_request_is_explicit(plan->request))
            bind_rank(plan, rank,
                      plan->request->bind_to == BIND_NONE
                          ? plan->usable
                          : plan->domains.list[domain_of(plan, rank)]);
    }
}

/* Each race that is lost means that another job has taken a unit, so the tries are bounded. */
static int settle_all(const struct plan *plan, struct error *error)
{
    enum outcome outcome = plan->request->bind_to == BIND_NONE ? TOO_FEW_FREE : RACE_LOST;
    for (unsigned tries = 0; outcome == RACE_LOST && tries < 4 * plan->units.count + 16; tries++) {
        plan->ledger->release_all(plan->ledger);
        outcome = SETTLED;
        for (unsigned domain = 0; domain < plan->domains.count && outcome == SETTLED; domain++)
            if (settle_domain(plan, domain, &outcome, error) < 0)
                return -1;
    }
    if (outcome == RACE_LOST && plan->request->bind_to != BIND_DEFAULT)
        return error_set(error, "other jobs keep claiming the cores first");
    if (outcome != SETTLED)
        leave_loose(plan);
    return 0;
}

static int follow_map(const struct plan *plan, struct error *error)
{
    const char *entry = plan->request->cpu_map;
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        if (!entry)
            return error_set(error, "the CPU map has %u entries for %u ranks", rank, plan->ranks);
        if (topology_parse_cpus(plan->topology, (struct bytes){entry, strcspn(entry, ":")},
                                plan->usable, error) < 0)
            return -1;
        bind_rank(plan, rank, plan->usable);
        plan->bindings[rank].home = plan->bindings[rank].cpus;
        plan->bindings[rank].has_own_home = claim(plan, plan->usable);
        entry = strchr(entry, ':');
        entry = entry ? entry + 1 : plan->request->may_overload ? plan->request->cpu_map : NULL;
    }
    return 0;
}

static int survey(struct plan *plan, struct error *error)
{
    const struct topology *topology = plan->topology;
    const struct bind_request *request = plan->request;
    bool by_thread = request->bind_to == BIND_HWTHREAD ||
                     (request->map_by == BIND_HWTHREAD && request->bind_to != BIND_CORE);
    bool has_targets = request->bind_to > BIND_CORE;
    enum bind_object map_by = !request->map_by && has_targets ? request->bind_to : request->map_by;
    if (map_by <= BIND_CORE && !request->ranks_per_object)
        map_by = BIND_DEFAULT;
    if ((*request->cpu_list &&
         topology_parse_cpus(topology, bytes_of(request->cpu_list), plan->usable, error) < 0) ||
        topology_keep_kind(topology, request->kind, plan->usable, error) < 0 ||
        topology_list(topology, by_thread ? BIND_HWTHREAD : BIND_CORE, plan->usable, &plan->units,
                      error) < 0 ||
        topology_list(topology, map_by, plan->usable, &plan->domains, error) < 0 ||
        (has_targets &&
         topology_list(topology, request->bind_to, plan->usable, &plan->targets, error) < 0))
        return -1;
    uint64_t room = (uint64_t)request->ranks_per_object * plan->domains.count;
    if (room && plan->ranks > room && !request->may_overload)
        return error_set(error, "ppr:%u gives room for %llu ranks, not %u",
                         request->ranks_per_object, (unsigned long long)room, plan->ranks);
    return 0;
}

int policy_plan(struct topology *topology, const struct bind_request *request,
                struct ledger *ledger, struct rank_binding *bindings, uint32_t ranks,
                struct error *error)
{
    struct plan plan = {topology, request, ledger, bindings, ranks, set_copy(topology->allowed)};
    int result = *request->cpu_map          ? follow_map(&plan, error)
                 : survey(&plan, error) < 0 ? -1
                                            : settle_all(&plan, error);
    if (result < 0)
        ledger->release_all(ledger);
    sets_release(&plan.units);
    sets_release(&plan.domains);
    sets_release(&plan.targets);
    hwloc_bitmap_free(plan.usable);
    return result;
}
