/* The launcher's standard output and error. Where they are one file they share a queue, so that
 * lines stay whole and in order. A slow reader never blocks the event loop. */
#ifndef PANDO_LAUNCHER_TERMINAL_PRINTER_H
#define PANDO_LAUNCHER_TERMINAL_PRINTER_H

#include "common/basics.h"
#include "common/loop.h"
#include "launcher/terminal/pattern.h"

struct printer_ops {
    /* Output has been written, and with it this much of the `cost` given for it. */
    void (*progressed)(void *context, size_t cost);
    /* `cause` is an errno. From now on the descriptor's output is dropped. */
    void (*broke)(void *context, int descriptor, int cause);
};

struct printer;

/* The loop must be able to watch any file. `label` is a pattern, or NULL. */
struct printer *printer_create(struct event_base *loop, const char *label,
                               const struct printer_ops *ops, void *context);
void printer_destroy(struct printer *printer);

void printer_add(struct printer *printer, const struct speaker *speaker, struct bytes text,
                 size_t cost);
/* One of Pando's own messages, on a line of its own. */
void printer_say(struct printer *printer, const char *message);

/* Whole lines for standard error, as they are. */
void printer_show(struct printer *printer, const char *lines);
/* Writes what can be written without waiting. */
void printer_flush(struct printer *printer);
bool printer_is_idle(const struct printer *printer);

#endif
