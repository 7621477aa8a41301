/* A booted daemon's console. While the daemon is cut off, an addition may start a successor, which
 * takes the socket. If that one fails to join, this daemon stays, and has to listen anew. */
#ifndef PANDO_PM_BOOTED_CONSOLE_WATCH_H
#define PANDO_PM_BOOTED_CONSOLE_WATCH_H

#include "pm/booted/console.h"
#include "pm/job/site.h"

struct console_watch;

struct console_watch *console_watch_create(const struct job_site *site,
                                           console_accepted_fn *accepted, void *context,
                                           struct error *error);
void console_watch_destroy(struct console_watch *watch);

/* The daemon has lost its way to the root, and looks after its socket for a while. */
void console_watch_begin(struct console_watch *watch);

#endif
