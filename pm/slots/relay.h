/* Carries the notes of common/wire/slots.h between a daemon and the root. One that cannot go on is
 * dropped, since its sender repeats it. None is delivered before the call that sends it returns. */
#ifndef PANDO_PM_SLOTS_RELAY_H
#define PANDO_PM_SLOTS_RELAY_H

#include "common/wire/slots.h"
#include "pm/tree/tree.h"

typedef void slot_deliver_fn(void *context, const struct slot_note *note);

struct slot_relay;

struct slot_relay *slot_relay_create(struct event_base *loop, struct tree *tree, uint32_t own_id,
                                     slot_deliver_fn *deliver, void *context);
void slot_relay_destroy(struct slot_relay *relay);

void slot_relay_send(struct slot_relay *relay, const struct slot_note *note);
/* For a MSG_SLOTS from another daemon. */
int slot_relay_receive(struct slot_relay *relay, struct msg_reader *msg, struct error *error);

static inline bool slot_note_is_for_root(const struct slot_note *note)
{
    return note->step < SLOTS_QUEUED;
}

#endif
