#include "pm/booted/roster.h"

#include <stdlib.h>

#include "common/host_range.h"
#include "common/memory.h"

#define HEALING_NS UINT64_C(8000000000)
/* From a launcher's roster to its job's claim on the slots. */
#define OFFER_NS UINT64_C(2000000000)

struct entry {
    enum host_state state;
    uint32_t parent, serial;
    char *reason;
    uint64_t expected_until_ns; /* while it is down */
    bool is_draining;
    bool is_given_up; /* it is down for lack of any report */
    uint64_t offered_until_ns;
};

struct roster {
    const struct orders *orders;
    struct entry *entries;
    uint32_t *listed; /* the ids in the order of the boot's host list */
    bool *is_held;
    uint32_t count;
    uint32_t jobs_admitted;
    uint64_t healing_until_ns, woke_ns, admitted_ns;
};

struct roster *roster_create(const struct orders *orders)
{
    struct roster *roster = mem_new(struct roster);
    *roster = (struct roster){orders, mem_array(orders->host_count, sizeof *roster->entries)};
    roster->entries[0].state = HOST_UP;
    roster->count = orders->host_count;
    roster->is_held = mem_array(roster->count, sizeof *roster->is_held);
    roster->listed = mem_array(orders->host_count, sizeof *roster->listed);
    for (uint32_t id = 0; id < orders->host_count; id++)
        roster->listed[orders->hosts[id].position % orders->host_count] = id;
    return roster;
}

void roster_destroy(struct roster *roster)
{
    if (!roster)
        return;
    for (uint32_t id = 0; id < roster->orders->host_count; id++)
        free(roster->entries[id].reason);
    free(roster->entries);
    free(roster->listed);
    free(roster->is_held);
    free(roster);
}

void roster_extend(struct roster *roster, uint32_t first, uint32_t end)
{
    uint32_t count = roster->orders->host_count;
    roster->entries = mem_resize(roster->entries, count * sizeof *roster->entries);
    roster->listed = mem_resize(roster->listed, count * sizeof *roster->listed);
    roster->is_held = mem_resize(roster->is_held, count * sizeof *roster->is_held);
    for (; roster->count < count; roster->count++) {
        roster->entries[roster->count] = (struct entry){HOST_RETIRED};
        roster->listed[roster->count] = roster->count;
        roster->is_held[roster->count] = false;
    }
    for (uint32_t id = first; id < end; id++)
        roster->entries[id].state = HOST_STARTING;
}

void roster_hold(struct roster *roster, uint32_t id, bool is_held)
{
    roster->is_held[id] = is_held;
}

bool roster_is_pending(const struct roster *roster, uint32_t id)
{
    return roster->is_held[id] || roster->entries[id].state == HOST_STARTING;
}

bool roster_has_place(const struct roster *roster, uint32_t id)
{
    const struct orders_host *host = roster_host(roster, id);
    return *host->name && roster->listed[host->position % roster->count] == id;
}

/* Until now it had the place of its own number. */
void roster_give_place(struct roster *roster, uint32_t id)
{
    uint32_t *place = &roster->listed[roster_host(roster, id)->position];
    if (*place != id) {
        roster->listed[id] = *place;
        *place = id;
    }
}

enum host_state roster_state(const struct roster *roster, uint32_t id)
{
    return roster->entries[id].state;
}

const char *roster_reason(const struct roster *roster, uint32_t id)
{
    return roster->entries[id].reason ? roster->entries[id].reason : "";
}

static bool is_news(const struct entry *entry, const struct host_record *report)
{
    if (entry->state == HOST_RETIRED)
        return false;
    if (entry->state == HOST_STARTING || entry->is_given_up || report->state == HOST_RETIRED)
        return true;
    if (report->serial != entry->serial)
        return report->serial > entry->serial;
    /* Two parents may have started a host in turn, and each link is then its daemon's first. */
    if (report->parent != entry->parent)
        return report->state == HOST_UP;
    return entry->state == HOST_UP && report->state == HOST_DOWN;
}

bool roster_update(struct roster *roster, const struct host_record *report)
{
    if (report->id >= roster->orders->host_count || report->parent >= report->id)
        return false;
    struct entry *entry = &roster->entries[report->id];
    if (!is_news(entry, report))
        return false;
    if (entry->state == HOST_UP && report->state != HOST_UP)
        roster->healing_until_ns = clock_ns() + HEALING_NS;
    if (entry->state == HOST_UP && roster->woke_ns)
        entry->expected_until_ns = roster->woke_ns + HEALING_NS;
    free(entry->reason);
    entry->reason = mem_string(report->reason ? report->reason : "");
    entry->state = report->state;
    entry->parent = report->parent;
    entry->serial = report->serial;
    entry->is_given_up = false;
    return true;
}

void roster_give_up(struct roster *roster, uint32_t id)
{
    if (roster->entries[id].state != HOST_STARTING)
        return;
    struct phrase why = phrase_format(HOST_WITHOUT_STARTER, roster_host(roster, id)->name);
    roster->entries[id].is_given_up =
        roster_update(roster, &(struct host_record){id, 0, HOST_DOWN, why.text});
}

void roster_note_waking(struct roster *roster, uint64_t woke_ns)
{
    roster->woke_ns = woke_ns;
}

bool roster_drain(struct roster *roster, uint32_t id, const char *obstacle)
{
    struct entry *entry = &roster->entries[id];
    if (entry->state == HOST_UP) {
        free(entry->reason);
        entry->reason = mem_string(obstacle);
    }
    if (entry->is_draining)
        return false;
    entry->is_draining = true;
    entry->offered_until_ns = roster->admitted_ns ? roster->admitted_ns + OFFER_NS : 0;
    return true;
}

bool roster_has_children(const struct roster *roster, uint32_t id)
{
    for (uint32_t other = id + 1; other < roster_count(roster); other++)
        if (roster->entries[other].state == HOST_UP && roster->entries[other].parent == id)
            return true;
    return false;
}

bool roster_has_offered(const struct roster *roster, uint32_t id)
{
    return clock_ns() < roster->entries[id].offered_until_ns;
}

bool roster_is_healing(const struct roster *roster)
{
    uint64_t now = clock_ns();
    if (now >= roster->healing_until_ns)
        return false;
    for (const struct entry *entry = roster->entries;
         entry < roster->entries + roster->orders->host_count; entry++)
        if (entry->state == HOST_UP ? roster->entries[entry->parent].state != HOST_UP
                                    : entry->state == HOST_DOWN && now < entry->expected_until_ns)
            return true;
    return false;
}

bool roster_is_up(const struct roster *roster, uint32_t id)
{
    while (id && roster->entries[id].state == HOST_UP)
        id = roster->entries[id].parent;
    return id == 0;
}

bool roster_takes_jobs(const struct roster *roster, uint32_t id)
{
    return !roster->entries[id].is_draining && !roster->is_held[id] && roster_is_up(roster, id);
}

bool roster_may_take_jobs(const struct roster *roster, uint32_t id)
{
    return !roster->entries[id].is_draining && !roster_is_retired(roster, id) &&
           roster_has_place(roster, id);
}

bool roster_is_retired(const struct roster *roster, uint32_t id)
{
    return roster->entries[id].state == HOST_RETIRED;
}

uint32_t roster_count(const struct roster *roster)
{
    return roster->orders->host_count;
}

uint32_t roster_listed_at(const struct roster *roster, uint32_t place)
{
    return roster->listed[place];
}

const struct orders_host *roster_host(const struct roster *roster, uint32_t id)
{
    return &roster->orders->hosts[id];
}

uint32_t roster_number_job(struct roster *roster)
{
    return ++roster->jobs_admitted;
}

static int compare_digests(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint32_t));
}

static void choose_by_name(const struct orders *orders, struct bytes wanted, bool *is_chosen)
{
    uint32_t *digests = NULL;
    size_t count = 0;
    for (struct msg_reader fields = msg_open_fields(wanted); msg_has_more(&fields);) {
        digests = mem_grow(digests, count, sizeof *digests);
        digests[count++] = msg_get_u32(&fields);
    }
    if (!count)
        return;
    qsort(digests, count, sizeof *digests, compare_digests);
    for (uint32_t id = 0; id < orders->host_count; id++) {
        uint32_t digest = host_name_digest(orders->hosts[id].name);
        is_chosen[id] |= bsearch(&digest, digests, count, sizeof digest, compare_digests) != NULL;
    }
    free(digests);
}

static void put_host(const struct roster *roster, uint32_t id, struct msg *report)
{
    const struct entry *entry = &roster->entries[id];
    const struct orders_host *host = &roster->orders->hosts[id];
    struct host_record record = {.id = id,
                                 .parent = entry->parent,
                                 .state = entry->state,
                                 .reason = entry->reason,
                                 .name = host->name,
                                 .slots = host->slots,
                                 .max_slots = host->max_slots,
                                 .position = host->position};
    if (entry->state == HOST_UP && !roster_is_up(roster, id)) {
        record.state = HOST_DOWN;
        record.reason = "it lost its parent, and has not attached to another";
        record.is_orphaned = true;
    } else if (entry->state == HOST_UP && entry->is_draining) {
        record.state = HOST_DRAINING;
    }
    if (!roster_has_place(roster, id))
        record = (struct host_record){id, .state = HOST_RETIRED, .name = host->name};
    else if (roster->is_held[id] && entry->state != HOST_RETIRED)
        record.state = HOST_STARTING;
    host_record_put(report, &record);
}

void roster_write_hosts(const struct roster *roster, uint32_t job_number, const bool *is_chosen,
                        struct msg *report)
{
    uint32_t count = roster_count(roster), slots = 0;
    for (uint32_t id = 0; id < count; id++)
        slots += roster_takes_jobs(roster, id) ? roster_host(roster, id)->slots : 0;
    roster_heading_put(report, &(struct roster_heading){roster->orders->settings.starter,
                                                        job_number, count, slots});
    for (uint32_t id = 0; id < count; id++)
        if (!is_chosen || is_chosen[id])
            put_host(roster, id, report);
}

void roster_write(struct roster *roster, const struct query *query, struct msg *report)
{
    if (query->kind == QUERY_ADMIT)
        roster->admitted_ns = clock_ns();
    bool *is_chosen = mem_array(roster_count(roster), sizeof *is_chosen);
    is_chosen[query->subject % roster_count(roster)] = true;
    choose_by_name(roster->orders, query->name_digests, is_chosen);
    roster_write_hosts(roster, query->kind == QUERY_ADMIT ? roster_number_job(roster) : 0,
                       query->name_digests.size ? is_chosen : NULL, report);
    free(is_chosen);
}
