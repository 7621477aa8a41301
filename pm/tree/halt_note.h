/* The news of a halt for a root that does not answer. The note waits in the queue of the root's
 * port, so a root that is only stalled finds it when it wakes, though the sender has long gone. */
#ifndef PANDO_PM_TREE_HALT_NOTE_H
#define PANDO_PM_TREE_HALT_NOTE_H

#include "common/loop.h"
#include "common/wire/orders.h"

struct halt_note;

/* Called within a second, whether or not the note has been left. The callee destroys it. */
typedef void halt_note_ended_fn(void *context);

/* The orders must outlive the note. */
struct halt_note *halt_note_leave(struct event_base *loop, const struct orders *orders,
                                  halt_note_ended_fn *ended, void *context);
void halt_note_destroy(struct halt_note *note);

#endif
