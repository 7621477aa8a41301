/* Where a rank of the bundled MPI notes the call that it waits in, for `pando status`.
 *
 * The slot opens the rank's share of the host's segment (`pando_segment`). The daemon reads it only
 * for a survey, and needs no help from the rank, which may be stopped. */
#ifndef PANDO_COMMON_CALL_SLOT_H
#define PANDO_COMMON_CALL_SLOT_H

#include <stdatomic.h>

#include "common/wait_note.h"

/* No mere flag, because older libraries keep a counter in this place. */
#define CALL_SLOT_WAITING UINT64_C(0x9a7d0ca115107e57)

enum { CALL_SLOT_NAME_SIZE = 48 };

struct call_slot {
    _Atomic uint64_t mark;
    const char *source; /* of the name, in the rank's memory */
    char name[CALL_SLOT_NAME_SIZE];
    struct wait_note note;
};

/* The name is a constant, so a loop of like calls copies it once. */
static inline void call_slot_enter(struct call_slot *slot, const char *name)
{
    if (slot->source != name) {
        size_t size = name ? strnlen(name, sizeof slot->name - 1) : 0;
        memcpy(slot->name, name ? name : "", size);
        slot->name[size] = '\0';
        slot->source = name;
    }
    atomic_store_explicit(&slot->mark, CALL_SLOT_WAITING, memory_order_release);
}

static inline void call_slot_leave(struct call_slot *slot)
{
    atomic_store_explicit(&slot->mark, 0, memory_order_relaxed);
}

#endif
