/* Ranks are dealt out to domains: the objects of --map-by, or the whole host. Each gets a home of
 * free units (cores, or hardware threads) in its domain. By default a domain's free units are cut
 * into one run for each of its ranks; a rank's home is the start of its run, and its mask is all of
 * it. */
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

struct plan {
    const struct topology *topology;
    const struct bind_request *request;
    struct ledger *ledger;
    const struct bind_task *tasks;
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
    uint32_t turn = MAX(plan->request->ranks_per_object, plan->request->ranks_per_turn);
    return rank / MAX(turn, 1) % plan->domains.count;
}

static void bind_rank(const struct plan *plan, uint32_t rank, hwloc_const_bitmap_t cpus)
{
    plan->bindings[rank].is_bound = true;
    plan->bindings[rank].cpus = set_to_mask(cpus);
}

/* The units that a rank wants. Hardware threads are rounded up where ranks get whole cores. */
static uint64_t width_of(const struct plan *plan, uint32_t rank)
{
    uint64_t cpus = plan->tasks[rank].request->cpus_per_rank;
    uint64_t threads =
        plan->request->counts_hwthreads ? (uint64_t)hwloc_bitmap_weight(plan->units.list[0]) : 1;
    return (cpus + threads - 1) / threads;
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
        unsigned place = set_is_free(plan->ledger, unit) ? stock.free++ : stock.count;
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

/* The rank wants `each` of the `total` units that are wanted of this stock, after `before`. */
static enum outcome settle_rank(const struct plan *plan, const struct stock *stock, uint32_t rank,
                                uint64_t before, uint64_t total, uint64_t each)
{
    bool spreads = plan->request->bind_to == BIND_DEFAULT;
    uint64_t first = spreads ? stock->free * before / total : before;
    hwloc_bitmap_t home = join_units(stock, first, first + each);
    hwloc_bitmap_t cpus =
        join_units(stock, first, spreads ? stock->free * (before + each) / total : first + each);
    widen_to_targets(plan, home, cpus);
    bind_rank(plan, rank, cpus);
    plan->bindings[rank].home = set_to_mask(home);
    plan->bindings[rank].has_own_home = first + each <= stock->free;
    hwloc_bitmap_t wanted =
        join_units(stock, MIN(first, stock->free), MIN(first + each, stock->free));
    bool claimed = set_claim(plan->ledger, wanted);
    hwloc_bitmap_free(wanted);
    hwloc_bitmap_free(home);
    hwloc_bitmap_free(cpus);
    return claimed ? SETTLED : RACE_LOST;
}

static int check_room(const struct plan *plan, const struct stock *stock, uint64_t ranks,
                      uint64_t total, struct error *error)
{
    const struct bind_request *request = plan->request;
    if (total <= stock->count || request->may_overload ||
        (!binds_to_home(plan) && !request->needs_those_cpus))
        return 0;
    return error_set(error,
                     "%llu ranks need %llu %s, and there are %u%s; --oversubscribe lets them share",
                     (unsigned long long)ranks, (unsigned long long)total,
                     usable_by_thread(request) ? "hardware threads" : "cores", stock->count,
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
    uint64_t count = 0, total = 0, before = 0, most = UINT64_MAX;
    for (unsigned earlier = 0; earlier < domain; earlier++)
        if (hwloc_bitmap_isequal(plan->domains.list[earlier], plan->domains.list[domain]))
            return 0;
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        count += is_in_domain(plan, rank, domain);
    if (!count)
        return 0;
    struct stock stock = take_stock(plan, plan->domains.list[domain]);
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        total += is_in_domain(plan, rank, domain) ? width_of(plan, rank) : 0;
    if (total > stock.count && !plan->request->needs_those_cpus &&
        plan->request->bind_to != BIND_DEFAULT) {
        most = MAX(1, stock.count / count);
        total = 0;
        for (uint32_t rank = 0; rank < plan->ranks; rank++)
            total += is_in_domain(plan, rank, domain) ? MIN(width_of(plan, rank), most) : 0;
    }
    int result = check_room(plan, &stock, count, total, error);
    if (plan->request->bind_to == BIND_DEFAULT && total > stock.free)
        *outcome = TOO_FEW_FREE;
    for (uint32_t rank = 0; rank < plan->ranks && result == 0 && *outcome == SETTLED; rank++) {
        if (!is_in_domain(plan, rank, domain))
            continue;
        uint64_t each = MIN(width_of(plan, rank), most);
        *outcome = settle_rank(plan, &stock, rank, before, MAX(total, 1), each);
        before += each;
    }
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

/* Units near the first domain come first, and then the whole host is one domain. */
static void fill_outwards(struct plan *plan)
{
    hwloc_bitmap_t *units = plan->units.list;
    for (unsigned i = 0, near = 0; i < plan->units.count; i++) {
        hwloc_bitmap_t unit = units[i];
        if (!hwloc_bitmap_intersects(unit, plan->domains.list[0]))
            continue;
        memmove(units + near + 1, units + near, (i - near) * sizeof(hwloc_bitmap_t));
        units[near++] = unit;
    }
    sets_release(&plan->domains);
    sets_add(&plan->domains, set_copy(plan->usable));
}

/* To map by the units themselves is to fill them in order, which can pass over claimed ones. */
static enum bind_object object_to_map_by(const struct plan *plan)
{
    const struct bind_request *request = plan->request;
    if (!request->map_by)
        return request->bind_to > BIND_CORE ? request->bind_to : BIND_DEFAULT;
    bool takes_a_thread_of_each = request->map_by == BIND_CORE &&
                                  request->bind_to == BIND_HWTHREAD && request->cpus_per_rank == 1;
    return request->map_by > BIND_CORE || request->ranks_per_object || request->map_count > 1 ||
                   takes_a_thread_of_each
               ? request->map_by
               : BIND_DEFAULT;
}

static int survey(struct plan *plan, struct error *error)
{
    const struct topology *topology = plan->topology;
    const struct bind_request *request = plan->request;
    if (usable_find(topology, request, plan->usable, error) < 0 ||
        topology_list(topology, usable_by_thread(request) ? BIND_HWTHREAD : BIND_CORE, plan->usable,
                      &plan->units, error) < 0 ||
        topology_list_for(topology, request, object_to_map_by(plan), plan->usable, &plan->domains,
                          error) < 0 ||
        (request->bind_to > BIND_CORE &&
         topology_list_for(topology, request, request->bind_to, plan->usable, &plan->targets,
                           error) < 0))
        return -1;
    sets_join(&plan->targets, request->bind_count);
    sets_join(&plan->domains, request->map_by ? request->map_count : request->bind_count);
    if (request->fills_outwards)
        fill_outwards(plan);
    uint64_t room = (uint64_t)request->ranks_per_object * plan->domains.count;
    if (room && plan->ranks > room && !request->may_overload)
        return error_set(error, "ppr:%u gives room for %llu ranks, not %u",
                         request->ranks_per_object, (unsigned long long)room, plan->ranks);
    return 0;
}

int policy_plan(const struct group *group, struct error *error)
{
    struct plan plan = {group->topology, group->request, group->ledger, group->tasks,
                        group->bindings, group->ranks,   set_copy(NULL)};
    int result = survey(&plan, error) < 0 ? -1 : settle_all(&plan, error);
    sets_release(&plan.units);
    sets_release(&plan.domains);
    sets_release(&plan.targets);
    hwloc_bitmap_free(plan.usable);
    return result;
}
