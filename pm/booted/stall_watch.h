/* Tells the root that it has itself been stalled, for long enough that its children may have
 * dropped it. */
#ifndef PANDO_PM_BOOTED_STALL_WATCH_H
#define PANDO_PM_BOOTED_STALL_WATCH_H

#include "common/loop.h"

struct stall_watch;

struct stall_watch *stall_watch_create(struct event_base *loop, uint32_t timeout_ms);
void stall_watch_destroy(struct stall_watch *watch);

/* When the last such stall ended, or 0. */
uint64_t stall_watch_woke_ns(struct stall_watch *watch);

#endif
