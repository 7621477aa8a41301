/* common/loop.h on the world's agenda, in place of libevent's loop. */
#include <errno.h>
#include <stdlib.h>

#include "tests/sim/network.h"

struct event_base *loop_create(bool any_file, struct error *error)
{
    return &world.current->loop;
}

struct event *loop_watch(struct event_base *loop, int fd, short what, event_callback_fn ready,
                         void *context)
{
    struct event *event = mem_new(struct event);
    *event = (struct event){loop->process, ready, context, fd, what};
    loop->process->event_count++;
    return event;
}

struct event *loop_timer(struct event_base *loop, event_callback_fn due, void *context)
{
    return loop_watch(loop, -1, 0, due, context);
}

void loop_resume(struct event *watch)
{
    watch->end = descriptor_end(watch->process, watch->fd);
    if (watch->what & EV_READ)
        watch->end->reader = watch;
    if (!watch->place && (watch->what & EV_WRITE || end_is_readable(watch->end)))
        world_schedule(watch, world.now);
}

void loop_pause(struct event *event)
{
    if (event->end && event->end->reader == event)
        event->end->reader = NULL;
    event->end = NULL;
    world_unschedule(event);
}

void loop_after(struct event *timer, uint64_t ms)
{
    world_schedule(timer, world.now + ms * MS);
}

void loop_soon(struct event *event)
{
    if (!event->is_soon)
        world_schedule(event, world.now);
    event->is_soon = true;
}

void loop_free(struct event **event)
{
    if (!*event)
        return;
    loop_pause(*event);
    (*event)->process->event_count--;
    free(*event);
    *event = NULL;
}

bool loop_would_block(void)
{
    return errno == EAGAIN;
}

int loop_make_nonblocking(int fd, struct error *error)
{
    return 0;
}

/* Every daemon's loop runs the whole world, so they return, last first, only when that is over. To
 * the others, a daemon is gone as soon as it breaks its loop. */
WRAPPED(int, event_base_dispatch, (struct event_base * loop))
{
    world_run();
    world.current = loop->process;
    return 0;
}

WRAPPED(int, event_base_loopbreak, (struct event_base * loop))
{
    if (!loop->process->has_left_loop)
        loop_soon(loop->process->leaving);
    loop->process->has_left_loop = true;
    return 0;
}

WRAPPED(void, event_base_free, (struct event_base * loop))
{
}

WRAPPED(int, event_get_fd, (const struct event *event))
{
    return event->fd;
}
