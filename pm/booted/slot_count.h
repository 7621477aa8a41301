/* How many slots of each host are in use, and what a request would get of the rest. */
#ifndef PANDO_PM_BOOTED_SLOT_COUNT_H
#define PANDO_PM_BOOTED_SLOT_COUNT_H

#include "common/wire/slots.h"
#include "pm/booted/roster.h"

/* Start from one that is zero but for its roster. `used` is the owner's to free. */
struct slot_count {
    const struct roster *roster;
    uint64_t *used; /* by daemon id */
    uint32_t size;
};

/* A job's slots, by rising id once it has them. `list` is the owner's to free. */
struct holding {
    uint32_t width, count;
    struct slot_share *list;
    bool is_as_listed;
};

/* Leaves out hosts that the tree does not have. */
struct holding holding_read(const struct roster *roster, struct slot_shares shares);

void holding_sort(struct holding *holding);
/* In one that is sorted. NULL if it has none there. */
struct slot_share *holding_find(const struct holding *holding, uint32_t id);

uint64_t slot_count_on(const struct slot_count *count, uint32_t id);
void slot_count_take(struct slot_count *count, const struct holding *holding);
void slot_count_give_back(struct slot_count *count, struct slot_share share, uint32_t width);

/* Fails if the request would not be met even if nobody had slots but its `parent`, which may be
 * NULL. If it `hopes`, hosts that are down or being added count too. */
int slot_count_check(const struct slot_count *count, const struct slot_request *request,
                     const struct holding *parent, bool hopes, struct error *error);
/* False if the job has to wait. It takes nothing. */
bool slot_count_choose(const struct slot_count *count, const struct slot_request *request,
                       struct holding *holding);

#endif
