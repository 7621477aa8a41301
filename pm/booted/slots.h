/* The root's count of the slots that jobs have, and its queue of those that wait: first come, first
 * served. common/wire/slots.h has the protocol. */
#ifndef PANDO_PM_BOOTED_SLOTS_H
#define PANDO_PM_BOOTED_SLOTS_H

#include "pm/booted/roster.h"
#include "pm/slots/relay.h"

struct slots;

struct slots *slots_create(struct event_base *loop, struct roster *roster,
                           struct slot_relay *relay);
void slots_destroy(struct slots *slots);

/* The boot has succeeded. Requests wait for that. */
void slots_open(struct slots *slots);
void slots_receive(struct slots *slots, const struct slot_note *note);
void slots_roster_changed(struct slots *slots);

/* Whether a job has slots on that host, or has been promised some. */
bool slots_in_use(const struct slots *slots, uint32_t id);

#endif
