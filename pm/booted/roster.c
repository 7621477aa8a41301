#include "pm/booted/roster.h"

#include <stdlib.h>

#include "common/memory.h"

#define HEALING_NS UINT64_C(8000000000)

struct entry {
    enum host_state state;
    uint32_t parent, serial;
    char *reason;
};

struct roster {
    const struct orders *orders;
    struct entry *entries;
    uint32_t jobs_admitted;
    uint64_t healing_until_ns;
};

struct roster *roster_create(const struct orders *orders)
{
    struct roster *roster = mem_new(struct roster);
    *roster = (struct roster){orders, mem_array(orders->host_count, sizeof *roster->entries)};
    roster->entries[0].state = HOST_UP;
    return roster;
}

void roster_destroy(struct roster *roster)
{
    if (!roster)
        return;
    for (uint32_t id = 0; id < roster->orders->host_count; id++)
        free(roster->entries[id].reason);
    free(roster->entries);
    free(roster);
}

static bool is_news(const struct entry *entry, const struct host_record *report)
{
    if (entry->state == HOST_RETIRED)
        return false;
    if (entry->state == HOST_STARTING || report->state == HOST_RETIRED)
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
    free(entry->reason);
    *entry = (struct entry){report->state, report->parent, report->serial,
                            mem_string(report->reason ? report->reason : "")};
    return true;
}

bool roster_is_healing(const struct roster *roster)
{
    if (clock_ns() >= roster->healing_until_ns)
        return false;
    for (const struct entry *entry = roster->entries;
         entry < roster->entries + roster->orders->host_count; entry++)
        if (entry->state == HOST_UP && roster->entries[entry->parent].state != HOST_UP)
            return true;
    return false;
}

bool roster_is_up(const struct roster *roster, uint32_t id)
{
    while (id && roster->entries[id].state == HOST_UP)
        id = roster->entries[id].parent;
    return id == 0;
}

void roster_write(struct roster *roster, bool admits_job, struct msg *report)
{
    const struct orders *orders = roster->orders;
    uint32_t job_number = admits_job ? ++roster->jobs_admitted : 0;
    roster_heading_put(report, &(struct roster_heading){orders->settings.starter, job_number});
    for (uint32_t id = 0; id < orders->host_count; id++) {
        const struct entry *entry = &roster->entries[id];
        const struct orders_host *host = &orders->hosts[id];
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
        }
        host_record_put(report, &record);
    }
}
