#include "pm/booted/slot_count.h"

#include <stdlib.h>

static void add_share(struct holding *holding, struct slot_share share)
{
    holding->list = mem_grow(holding->list, holding->count, sizeof share);
    holding->list[holding->count++] = share;
}

struct holding holding_read(const struct roster *roster, struct slot_shares shares)
{
    struct holding holding = {shares.width};
    for (struct msg_reader fields = msg_open_fields(shares.list); msg_has_more(&fields);) {
        struct slot_share share = slot_share_get(&fields);
        if (share.ranks && share.daemon < roster_count(roster))
            add_share(&holding, share);
    }
    return holding;
}

static int compare_shares(const void *left, const void *right)
{
    const struct slot_share *a = left, *b = right;
    return (a->daemon > b->daemon) - (a->daemon < b->daemon);
}

void holding_sort(struct holding *holding)
{
    if (holding->count)
        qsort(holding->list, holding->count, sizeof *holding->list, compare_shares);
}

struct slot_share *holding_find(const struct holding *holding, uint32_t id)
{
    return holding && holding->count
               ? bsearch(&(struct slot_share){id}, holding->list, holding->count,
                         sizeof *holding->list, compare_shares)
               : NULL;
}

uint64_t slot_count_on(const struct slot_count *count, uint32_t id)
{
    return id < count->size ? count->used[id] : 0;
}

void slot_count_take(struct slot_count *count, const struct holding *holding)
{
    uint32_t size = roster_count(count->roster);
    if (count->size < size) {
        count->used = mem_resize(count->used, size * sizeof *count->used);
        memset(count->used + count->size, 0, (size - count->size) * sizeof *count->used);
        count->size = size;
    }
    for (uint32_t i = 0; i < holding->count; i++)
        count->used[holding->list[i].daemon] += (uint64_t)holding->list[i].ranks * holding->width;
}

void slot_count_give_back(struct slot_count *count, struct slot_share share, uint32_t width)
{
    count->used[share.daemon] -= (uint64_t)share.ranks * width;
}

/* The hosts that take jobs. */
struct offer {
    struct slot_hosts hosts;
    uint32_t *ids;
};

static bool is_offered(const struct slot_count *count, uint32_t id, bool hopes)
{
    return (hopes ? roster_may_take_jobs : roster_takes_jobs)(count->roster, id);
}

static struct slot_host describe(const struct slot_count *count, uint32_t id,
                                 const struct holding *parent)
{
    const struct orders_host *host = roster_host(count->roster, id);
    const struct slot_share *kept = holding_find(parent, id);
    return (struct slot_host){host->slots, host->max_slots, slot_count_on(count, id),
                              .kept = kept ? (uint64_t)kept->ranks * parent->width : 0};
}

static bool *list_barred(struct bytes ids, uint32_t size)
{
    bool *is_barred = ids.size ? mem_array(size, sizeof *is_barred) : NULL;
    for (struct msg_reader fields = msg_open_fields(ids); is_barred && msg_has_more(&fields);) {
        uint64_t id = msg_get_number(&fields, UINT32_MAX);
        if (id < size)
            is_barred[id] = true;
    }
    return is_barred;
}

static struct offer make_offer(const struct slot_count *count, struct bytes barred,
                               const struct holding *parent, bool hopes)
{
    uint32_t size = roster_count(count->roster);
    struct offer offer = {{mem_array(size, sizeof *offer.hosts.list)},
                          mem_array(size, sizeof *offer.ids)};
    bool *is_barred = list_barred(barred, size);
    for (uint32_t place = 0; place < size; place++) {
        uint32_t id = roster_listed_at(count->roster, place);
        if (!roster_host(count->roster, id)->slots || !is_offered(count, id, hopes) ||
            (is_barred && is_barred[id]))
            continue;
        offer.ids[offer.hosts.count] = id;
        offer.hosts.list[offer.hosts.count++] = describe(count, id, parent);
    }
    free(is_barred);
    return offer;
}

static void release_offer(struct offer *offer)
{
    free(offer->hosts.list);
    free(offer->ids);
}

static struct holding named_in(const struct slot_count *count, const struct slot_request *request)
{
    return holding_read(count->roster, (struct slot_shares){request->need.width, request->shares});
}

static bool are_free(const struct slot_count *count, const struct holding *named)
{
    for (const struct slot_share *share = named->list; share < named->list + named->count; share++)
        if (!roster_takes_jobs(count->roster, share->daemon) ||
            slot_count_on(count, share->daemon) + (uint64_t)share->ranks * named->width >
                roster_host(count->roster, share->daemon)->slots)
            return false;
    return true;
}

int slot_count_check(const struct slot_count *count, const struct slot_request *request,
                     const struct holding *parent, bool hopes, struct error *error)
{
    struct holding named = named_in(count, request);
    struct offer offer = make_offer(count, request->barred, parent, hopes);
    int result = named.count ? 0 : slot_check_need(&request->need, offer.hosts, "the tree", error);
    for (uint32_t i = 0; i < named.count && result == 0; i++) {
        uint32_t id = named.list[i].daemon;
        const char *name = roster_host(count->roster, id)->name;
        struct slot_host host = describe(count, id, parent);
        result =
            is_offered(count, id, hopes)
                ? slot_check_host(name, &host, (uint64_t)named.list[i].ranks * named.width, error)
                : error_set(error, "%s takes no more jobs", name);
    }
    release_offer(&offer);
    free(named.list);
    return result;
}

/* A trial of a job that would wait shows what it would get if it started now. */
static bool choose_among(struct slot_hosts hosts, const struct slot_request *request,
                         bool *is_as_listed)
{
    if (request->waits && !request->is_trial)
        return slot_choose_free(&request->need, hosts);
    *is_as_listed =
        (!request->waits && slot_hosts_are_idle(hosts)) || !slot_choose_any(&request->need, hosts);
    if (*is_as_listed)
        slot_choose_as_listed(&request->need, hosts);
    return true;
}

bool slot_count_choose(const struct slot_count *count, const struct slot_request *request,
                       struct holding *holding)
{
    bool fits;
    *holding = named_in(count, request);
    if (holding->count) {
        fits = request->is_trial || are_free(count, holding);
    } else {
        struct offer offer = make_offer(count, request->barred, NULL, false);
        fits = choose_among(offer.hosts, request, &holding->is_as_listed);
        for (uint32_t i = 0; fits && i < offer.hosts.count; i++)
            if (offer.hosts.list[i].ranks)
                add_share(holding, (struct slot_share){offer.ids[i], offer.hosts.list[i].ranks});
        release_offer(&offer);
    }
    if (!fits) {
        free(holding->list);
        *holding = (struct holding){0};
    }
    return fits;
}
