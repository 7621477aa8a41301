/* The start of an addition: which of its hosts the tree knows, and new ids for those not up. */
#include <stdlib.h>

#include "pm/booted/additions_internal.h"

static int check_host(const struct additions *additions, const struct orders_host *host,
                      uint32_t former, struct error *error)
{
    const struct tree_settings *settings = &additions->orders->settings;
    if (former == NO_HOST || !roster_is_up(additions->roster, former))
        return starter_is_batch_tool(settings->starter) && (*host->user || host->port)
                   ? error_set(error, "%s cannot log in to %s as a user or at a port",
                               basename(settings->remote_shell), host->name)
                   : 0;
    if (!roster_takes_jobs(additions->roster, former) &&
        !roster_is_pending(additions->roster, former))
        return error_set(error, "%s is draining; add it again once it has left",
                         roster_host(additions->roster, former)->name);
    return 0;
}

static int find_formers(const struct additions *additions, const struct addition_request *request,
                        uint32_t caller, struct item *items, struct error *error)
{
    const struct roster *roster = additions->roster;
    /* Slurm's daemon on the launch host is another than the root of a job's own tree. */
    bool skips_root = !orders_are_booted(additions->orders) &&
                      additions->orders->settings.starter == STARTER_SLURM;
    struct host_index index = host_index_make(roster, skips_root);
    const char **meant_by = mem_array(roster_count(roster), sizeof *meant_by);
    int result = 0;
    for (uint32_t i = 0; i < request->count && result == 0; i++) {
        struct orders_host *host = &request->hosts[i];
        uint32_t *former = &items[i].former;
        host->name = *host->name ? host->name : roster_host(roster, caller)->name;
        result = host_index_find(&index, host->name, former, error) < 0
                     ? -1
                     : check_host(additions, host, *former, error);
        if (result < 0 || *former == NO_HOST)
            continue;
        if (meant_by[*former] && !roster_is_up(roster, *former))
            result = error_set(error, "the tree's %s could be %s or %s; add one at a time",
                               roster_host(roster, *former)->name, meant_by[*former], host->name);
        meant_by[*former] = host->name;
    }
    free(meant_by);
    host_index_release(&index);
    return result;
}

static bool has_item_for(const struct addition *addition, const bool *is_wanted)
{
    for (uint32_t id = addition->first; id < addition->end; id++) {
        uint32_t former = addition_item(addition, id)->former;
        if (is_wanted[id] || (former != NO_HOST && is_wanted[former]))
            return true;
    }
    return false;
}

static bool overlaps_another(const struct additions *additions, const struct item *items,
                             uint32_t count)
{
    bool *is_wanted = mem_array(roster_count(additions->roster), sizeof(bool)), overlaps = false;
    for (uint32_t i = 0; i < count; i++)
        if (items[i].former != NO_HOST)
            is_wanted[items[i].former] = true;
    for (const struct addition *other = additions->list; other && !overlaps; other = other->next)
        overlaps = has_item_for(other, is_wanted);
    free(is_wanted);
    return overlaps;
}

static struct orders_host merge(struct orders_host host, const struct orders_host *former)
{
    host.name = strlen(host.name) > strlen(former->name) ? host.name : former->name;
    host.user = *host.user ? host.user : former->user;
    host.port = host.port ? host.port : former->port;
    host.max_slots = host.slots ? host.max_slots : former->max_slots;
    host.slots = host.slots ? host.slots : former->slots;
    host.position = former->position;
    return host;
}

static struct orders_host describe(const struct additions *additions,
                                   const struct addition *addition, uint32_t id)
{
    if (id >= addition->end)
        return (struct orders_host){.position = id, .is_skipped = true};
    uint32_t index = addition->item_of[id - addition->first];
    struct orders_host host = addition->request.hosts[index];
    host.position = id;
    if (addition->items[index].former != NO_HOST)
        host = merge(host, roster_host(additions->roster, addition->items[index].former));
    host.slots = MAX(host.slots, 1);
    host.addition = additions->begun;
    host.is_skipped = false;
    return host;
}

static int start(struct additions *additions, struct addition *addition, struct error *error)
{
    struct roster *roster = additions->roster;
    struct graft graft = {0};
    addition->item_of = mem_array(addition->request.count, sizeof *addition->item_of);
    for (uint32_t i = 0; i < addition->request.count; i++) {
        struct item *item = &addition->items[i];
        item->id = NO_HOST;
        item->is_member = item->former != NO_HOST && !roster_is_retired(roster, item->former);
        if (item->is_member && !roster_is_up(roster, item->former))
            addition->item_of[graft.count++] = i;
    }
    /* Members take jobs at once, so none may be below a host that a failure takes out again. */
    for (uint32_t i = 0; i < addition->request.count; i++)
        if (!addition->items[i].is_member)
            addition->item_of[graft.count++] = i;
    uint32_t count = graft.count;
    if (!count)
        return 0;
    if (vacancy_take(&additions->vacancy, additions->tree, roster,
                     additions->orders->settings.fanout, &graft, error) < 0)
        return -1;
    additions->begun++;
    addition->first = graft.first;
    addition->end = graft.first + count;
    addition->news_ns = clock_ns();
    graft.hosts = mem_array(graft.count, sizeof *graft.hosts);
    for (uint32_t i = 0; i < graft.count; i++)
        graft.hosts[i] = describe(additions, addition, graft.first + i);
    tree_graft(additions->tree, &graft);
    free(graft.hosts);
    roster_extend(roster, addition->first, addition->end);
    for (uint32_t id = addition->first; id < addition->end; id++) {
        struct item *item = addition_item(addition, id);
        item->id = id;
        roster_hold(roster, item->is_member ? item->former : id,
                    item->is_member || !addition->request.keeps_going);
    }
    return 0;
}

int addition_try_to_start(struct additions *additions, struct addition *addition, uint32_t caller,
                          struct error *error)
{
    if ((addition->has_waited && addition->ended_before == additions->ended) ||
        (orders_are_booted(additions->orders) && roster_is_healing(additions->roster)))
        return 0;
    struct item *items = mem_array(addition->request.count, sizeof *items);
    int result = find_formers(additions, &addition->request, caller, items, error);
    if (result < 0 || overlaps_another(additions, items, addition->request.count)) {
        addition->has_waited = true;
        addition->ended_before = additions->ended;
        free(items);
        return result;
    }
    addition->items = items;
    return start(additions, addition, error);
}
