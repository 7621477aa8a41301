/* libevent as Pando's programs use it. Its calls fail only when the process or the kernel is out of
 * memory, so these end the program as common/memory.h does, and evbuffer calls cannot fail. */
#ifndef PANDO_COMMON_LOOP_H
#define PANDO_COMMON_LOOP_H

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* With `any_file`, the loop uses poll, which unlike epoll can watch regular files. */
struct event_base *loop_create(bool any_file, struct error *error);

/* A watch stays until loop_pause. It is made paused. */
struct event *loop_watch(struct event_base *loop, int fd, short what, event_callback_fn ready,
                         void *context);
void loop_resume(struct event *watch);
void loop_pause(struct event *event);

struct event *loop_timer(struct event_base *loop, event_callback_fn due, void *context);
/* Replaces any earlier deadline. */
void loop_after(struct event *timer, uint64_t ms);
/* Runs the callback once the current one has returned, however often it is asked for. */
void loop_soon(struct event *event);

/* Accepts NULL, and leaves NULL. */
void loop_free(struct event **event);

/* Whether a failed read or write is merely to be tried again. */
bool loop_would_block(void);

int loop_make_nonblocking(int fd, struct error *error);

#endif
