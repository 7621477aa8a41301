#include "pm/booted/stall_watch.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

enum { TICKS_PER_TIMEOUT = 4 };

struct stall_watch {
    uint32_t timeout_ms;
    uint64_t awake_ns, woke_ns;
    struct event *tick;
};

/* A process that wakes reads its links before it looks at its timers. */
uint64_t stall_watch_woke_ns(struct stall_watch *watch)
{
    uint64_t now = clock_ns();
    if ((now - watch->awake_ns) / 1000000 > watch->timeout_ms / 2)
        watch->woke_ns = now;
    watch->awake_ns = now;
    return watch->woke_ns;
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct stall_watch *watch = context;
    stall_watch_woke_ns(watch);
    loop_after(watch->tick, watch->timeout_ms / TICKS_PER_TIMEOUT);
}

struct stall_watch *stall_watch_create(struct event_base *loop, uint32_t timeout_ms)
{
    struct stall_watch *watch = mem_new(struct stall_watch);
    *watch = (struct stall_watch){timeout_ms, clock_ns(), .tick = loop_timer(loop, on_tick, watch)};
    loop_after(watch->tick, timeout_ms / TICKS_PER_TIMEOUT);
    return watch;
}

void stall_watch_destroy(struct stall_watch *watch)
{
    if (watch)
        loop_free(&watch->tick);
    free(watch);
}
