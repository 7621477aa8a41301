/* A host's ranks are planned in groups, one for each way of binding among them. Those that name
 * their CPUs choose first, and those that take the default share what is left. */
#include <stdlib.h>

#include "binding/internal.h"
#include "common/memory.h"

void plan_pin(const struct group *group, uint32_t rank, hwloc_const_bitmap_t cpus)
{
    struct rank_binding *binding = &group->bindings[rank];
    binding->is_bound = true;
    binding->home = binding->cpus = set_to_mask(cpus);
    binding->has_own_home = set_claim(group->ledger, cpus);
}

/* A group's view of the ledger, in which release_all spares the claims of earlier groups. */
struct group_ledger {
    struct ledger ledger, *host;
    hwloc_bitmap_t earlier, own;
};

static bool is_claimed(struct ledger *ledger, unsigned cpu)
{
    struct ledger *host = ((struct group_ledger *)ledger)->host;
    return host->is_claimed(host, cpu);
}

static bool claim(struct ledger *ledger, unsigned cpu)
{
    struct group_ledger *view = (struct group_ledger *)ledger;
    if (!view->host->claim(view->host, cpu))
        return false;
    set_must(hwloc_bitmap_set(view->own, cpu));
    return true;
}

/* Claims are advisory, so one that another job takes in between only makes the two share. */
static void release_own(struct ledger *ledger)
{
    struct group_ledger *view = (struct group_ledger *)ledger;
    if (hwloc_bitmap_iszero(view->own))
        return;
    hwloc_bitmap_zero(view->own);
    view->host->release_all(view->host);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(view->earlier, cpu)) >= 0;)
        (void)view->host->claim(view->host, (unsigned)cpu);
}

enum priority { IN_RANK_FILE, IN_MAP, EXPLICIT, BY_DEFAULT, PRIORITY_COUNT };

static enum priority priority_of(const struct bind_tasks *tasks, uint32_t index)
{
    const struct bind_request *request = tasks->list[index].request;
    uint32_t line;
    if (request->bind_to != BIND_NONE &&
        *rank_cpus_of(tasks->rank_file, tasks->list[index].rank, &line))
        return IN_RANK_FILE;
    return bind_text_is_given(request->cpu_map) ? IN_MAP
           : request->bind_to > BIND_NONE       ? EXPLICIT
                                                : BY_DEFAULT;
}

static int choose_cpus(const struct group *group, enum priority priority,
                       const struct rank_cpus *file, struct error *error)
{
    if (priority == IN_RANK_FILE)
        return lists_follow_rank_file(group, file, error);
    if (priority == IN_MAP)
        return lists_follow_map(group, error);
    if ((group->request->domains.order ? domains_plan : policy_plan)(group, error) < 0)
        return -1;
    return group->request->rank_by ? ranking_apply(group, error) : 0;
}

/* With if-supported, a host may lack the object, but too many ranks are still an error. */
static bool is_unsupported(const struct group *group)
{
    if (!group->request->is_optional)
        return false;
    struct sets objects = {0};
    struct error unused;
    bool lacks_it = group->request->bind_to > BIND_CORE &&
                    topology_list_for(group->topology, group->request, group->request->bind_to,
                                      group->topology->allowed, &objects, &unused) < 0;
    sets_release(&objects);
    return lacks_it;
}

static int plan_group(const struct group *group, enum priority priority,
                      const struct rank_cpus *file, struct error *error)
{
    for (uint32_t i = 0; i < group->ranks; i++)
        group->bindings[i] = (struct rank_binding){.cpus = set_to_mask(group->topology->allowed)};
    if ((priority != EXPLICIT || !is_unsupported(group)) &&
        choose_cpus(group, priority, file, error) < 0)
        return -1;
    for (uint32_t i = 0; i < group->ranks; i++)
        group->bindings[i].is_optional = group->request->is_optional;
    return group->request->membind ? lists_bind_memory(group, error) : 0;
}

static int plan_by_default(struct group group, struct bind_task *tasks, struct error *error)
{
    struct bind_request plain = {.cpus_per_rank = 1};
    group.request = &plain;
    for (uint32_t i = 0; i < group.ranks; i++)
        tasks[i].request = &plain;
    group.ledger->release_all(group.ledger);
    return plan_group(&group, BY_DEFAULT, NULL, error);
}

struct host {
    const struct topology *topology;
    const struct bind_tasks *tasks;
    struct rank_binding *bindings;
    struct group_ledger view;
    bool *is_planned;
};

static int plan_group_of(struct host *host, uint32_t first, struct error *error)
{
    const struct bind_tasks *all = host->tasks;
    enum priority priority = priority_of(all, first);
    struct bind_task *tasks = mem_array(all->count - first, sizeof *tasks);
    uint32_t *places = mem_array(all->count - first, sizeof *places);
    struct group group = {host->topology, all->list[first].request, &host->view.ledger, tasks};
    for (uint32_t i = first; i < all->count; i++) {
        if (all->list[i].request->group != group.request->group || priority_of(all, i) != priority)
            continue;
        host->is_planned[i] = true;
        places[group.ranks] = i;
        tasks[group.ranks++] = all->list[i];
    }
    group.bindings = mem_array(group.ranks, sizeof *group.bindings);
    int result = plan_group(&group, priority, all->rank_file, error);
    if (result < 0 && group.request->is_preset) {
        if (all->remark)
            error_format(all->remark, "the binding that the environment sets is not obeyed: %s",
                         error->text);
        result = plan_by_default(group, tasks, error);
    }
    for (uint32_t i = 0; i < group.ranks; i++)
        host->bindings[places[i]] = group.bindings[i];
    set_must(hwloc_bitmap_or(host->view.earlier, host->view.earlier, host->view.own));
    hwloc_bitmap_zero(host->view.own);
    free(group.bindings);
    free(places);
    free(tasks);
    return result;
}

int plan_host(struct topology *topology, const struct bind_tasks *tasks, struct ledger *ledger,
              struct rank_binding *bindings, struct error *error)
{
    struct host host = {topology,
                        tasks,
                        bindings,
                        {{is_claimed, claim, release_own}, ledger, set_copy(NULL), set_copy(NULL)},
                        mem_array(tasks->count, sizeof(bool))};
    int result = 0;
    for (enum priority priority = 0; priority < PRIORITY_COUNT; priority++)
        for (uint32_t i = 0; i < tasks->count && result == 0; i++)
            if (!host.is_planned[i] && priority_of(tasks, i) == priority)
                result = plan_group_of(&host, i, error);
    if (result < 0)
        ledger->release_all(ledger);
    hwloc_bitmap_free(host.view.earlier);
    hwloc_bitmap_free(host.view.own);
    free(host.is_planned);
    return result;
}
