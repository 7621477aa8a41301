#include "common/loop.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "common/memory.h"

static void *allocate(size_t size)
{
    return mem_resize(NULL, size);
}

struct event_base *loop_create(bool any_file, struct error *error)
{
    event_set_mem_functions(allocate, mem_resize, free);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    if (any_file)
        event_config_require_features(config, EV_FEATURE_FDS);
    struct event_base *loop = event_base_new_with_config(config);
    if (!loop)
        error_format_errno(error, "cannot make an event loop");
    event_config_free(config);
    return loop;
}

struct event *loop_watch(struct event_base *loop, int fd, short what, event_callback_fn ready,
                         void *context)
{
    return event_new(loop, fd, (short)(what | EV_PERSIST), ready, context);
}

void loop_resume(struct event *watch)
{
    if (event_add(watch, NULL) < 0)
        mem_exhausted();
}

void loop_pause(struct event *event)
{
    if (event_del(event) < 0)
        mem_exhausted();
}

struct event *loop_timer(struct event_base *loop, event_callback_fn due, void *context)
{
    return evtimer_new(loop, due, context);
}

void loop_after(struct event *timer, uint64_t ms)
{
    struct timeval delay = {(time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000)};
    if (event_add(timer, &delay) < 0)
        mem_exhausted();
}

void loop_soon(struct event *event)
{
    event_active(event, EV_TIMEOUT, 0);
}

void loop_free(struct event **event)
{
    if (*event)
        event_free(*event);
    *event = NULL;
}

bool loop_would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

int loop_make_nonblocking(int fd, struct error *error)
{
    int on = 1;
    if (ioctl(fd, FIONBIO, &on) < 0)
        return error_errno(error, "cannot make descriptor %d non-blocking", fd);
    return 0;
}
