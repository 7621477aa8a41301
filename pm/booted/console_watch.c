#include "pm/booted/console_watch.h"

#include <stdlib.h>

#include "common/memory.h"

enum { LOOKS_PER_TIMEOUT = 10, MOST_LOOKS = 20 * LOOKS_PER_TIMEOUT };

struct console_watch {
    const struct job_site *site;
    console_accepted_fn *accepted;
    void *context;
    struct console *console;
    struct event *look;
    unsigned looks_left; /* not a time, since a stall may last for any */
};

static struct console *open_console(const struct console_watch *watch, struct error *error)
{
    return console_create(watch->site->loop, watch->site->orders, watch->accepted, watch->context,
                          error);
}

static void look_later(struct console_watch *watch)
{
    loop_after(watch->look, watch->site->orders->settings.timeout_ms / LOOKS_PER_TIMEOUT);
}

static void on_look(evutil_socket_t fd, short what, void *context)
{
    struct console_watch *watch = context;
    struct error unused;
    struct console *fresh = console_is_lost(watch->console) ? open_console(watch, &unused) : NULL;
    if (fresh) {
        log_add(watch->site->log, LOG_STEP, LOG_OF_DAEMON, "has lost its socket, and listens anew");
        console_destroy(watch->console);
        watch->console = fresh;
    }
    if (--watch->looks_left)
        look_later(watch);
}

void console_watch_begin(struct console_watch *watch)
{
    if (!watch->looks_left)
        look_later(watch);
    watch->looks_left = MOST_LOOKS;
}

struct console_watch *console_watch_create(const struct job_site *site,
                                           console_accepted_fn *accepted, void *context,
                                           struct error *error)
{
    struct console_watch *watch = mem_new(struct console_watch);
    *watch = (struct console_watch){site, accepted, context,
                                    .look = loop_timer(site->loop, on_look, watch)};
    watch->console = open_console(watch, error);
    if (watch->console)
        return watch;
    console_watch_destroy(watch);
    return NULL;
}

void console_watch_destroy(struct console_watch *watch)
{
    if (!watch)
        return;
    console_destroy(watch->console);
    loop_free(&watch->look);
    free(watch);
}
