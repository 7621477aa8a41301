/* Which hosts a job gets, from the slots that other jobs have. These are pure functions. */
#ifndef PANDO_COMMON_SLOT_CHOICE_H
#define PANDO_COMMON_SLOT_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Of a job that leaves the hosts to Pando. Both `ranks` and `width` are at least 1. */
struct slot_need {
    uint32_t ranks;
    uint32_t width;    /* the slots of one rank */
    uint32_t per_host; /* of -ppn, or 0 */
    bool is_spread;    /* hosts take one rank each in turn */
};

struct slot_host {
    uint32_t slots, max_ranks; /* the latter is 0 for no limit */
    uint64_t used;
    uint32_t ranks; /* the result */
    uint64_t kept;  /* of those used, by the job whose rank has launched this one */
};

struct slot_hosts {
    struct slot_host *list; /* in the order of the user's host list; each has slots */
    uint32_t count;
};

bool slot_hosts_are_idle(struct slot_hosts hosts);

/* Gives the job slots of its own, on as few hosts as it can. Idle hosts are filled in order.
 * False if too few are free. */
bool slot_choose_free(const struct slot_need *need, struct slot_hosts hosts);

/* The same, but what does not fit goes to the least loaded hosts. False only if max_ranks forbid
 * that. */
bool slot_choose_any(const struct slot_need *need, struct slot_hosts hosts);

/* What a job gets that takes no notice of others: the hosts in order, and round again. */
void slot_choose_as_listed(const struct slot_need *need, struct slot_hosts hosts);

/* Fails unless the job would get slots of its own if only those that are kept were in use. `owner`
 * has them, such as "the tree". */
int slot_check_need(const struct slot_need *need, struct slot_hosts hosts, const char *owner,
                    struct error *error);
/* The same for what a job that names its hosts needs of one. */
int slot_check_host(const char *name, const struct slot_host *host, uint64_t needed,
                    struct error *error);

#endif
