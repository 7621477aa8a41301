/* The root's knowledge of which hosts are up. Each daemon reports its own children. A host counts
 * as up only if its parent does, so the loss of an inner daemon needs no word about those below it.
 */
#ifndef PANDO_PM_BOOTED_ROSTER_H
#define PANDO_PM_BOOTED_ROSTER_H

#include "common/wire/orders.h"
#include "common/wire/query.h"

struct roster;

struct roster *roster_create(const struct orders *orders);
void roster_destroy(struct roster *roster);

/* Reports on one host come by different ways, and a stall can delay one. So a report counts only if
 * it is on the host's latest link. Returns whether it did. */
bool roster_update(struct roster *roster, const struct host_record *report);
/* If the host is still starting, it is down until any report on it comes. */
void roster_give_up(struct roster *roster, uint32_t id);

uint32_t roster_count(const struct roster *roster);
/* The id at this place of the host list, for each place below roster_count. */
uint32_t roster_listed_at(const struct roster *roster, uint32_t place);
const struct orders_host *roster_host(const struct roster *roster, uint32_t id);

bool roster_is_up(const struct roster *roster, uint32_t id);
bool roster_takes_jobs(const struct roster *roster, uint32_t id);
/* Now, or once it is back or its addition has ended. Of a host's ids, at most one does. */
bool roster_may_take_jobs(const struct roster *roster, uint32_t id);
/* It has left for good. */
bool roster_is_retired(const struct roster *roster, uint32_t id);

/* From now on the host takes no jobs. Returns whether that is news. */
bool roster_drain(struct roster *roster, uint32_t id, const char *obstacle);
bool roster_has_children(const struct roster *roster, uint32_t id);
/* Whether a job that has just been admitted may count on that host, which is draining. */
bool roster_has_offered(const struct roster *roster, uint32_t id);

/* The root has been stalled until then. Hosts that are lost soon after are taken to be on their way
 * back. */
void roster_note_waking(struct roster *roster, uint64_t woke_ns);

/* As last reported. */
enum host_state roster_state(const struct roster *roster, uint32_t id);
const char *roster_reason(const struct roster *roster, uint32_t id);

/* Takes in the ids that the orders have gained. These are starting, and any others are vacant. */
void roster_extend(struct roster *roster, uint32_t first, uint32_t end);
/* A host that is held takes no jobs, and is listed as starting. */
void roster_hold(struct roster *roster, uint32_t id, bool is_held);
/* Starting or held. */
bool roster_is_pending(const struct roster *roster, uint32_t id);
/* Of a host's ids, one has its place in the host list, and launchers take the others for
 * retired. */
bool roster_has_place(const struct roster *roster, uint32_t id);
void roster_give_place(struct roster *roster, uint32_t id);

/* Whether hosts that have just lost their parent may still turn up elsewhere. */
bool roster_is_healing(const struct roster *roster);

uint32_t roster_number_job(struct roster *roster);

/* A roster_heading, and the hosts that are chosen by id, or for NULL all. */
void roster_write_hosts(const struct roster *roster, uint32_t job_number, const bool *is_chosen,
                        struct msg *report);
/* The report of QUERY_ROSTER or QUERY_ADMIT. */
void roster_write(struct roster *roster, const struct query *query, struct msg *report);

#endif
