/* Output that waits for a pipe, a terminal or a file to take it. A slow reader never blocks the
 * event loop. */
#ifndef PANDO_LAUNCHER_TERMINAL_OUTLET_H
#define PANDO_LAUNCHER_TERMINAL_OUTLET_H

#include "common/basics.h"
#include "common/loop.h"
#include "launcher/terminal/pattern.h"

struct outlet_ops {
    /* Output has been written, and with it this much of the `cost` given for it. */
    void (*progressed)(void *context, size_t cost);
    /* Output is lost. The error's code is EPIPE if a standard stream's reader has left. */
    void (*broke)(void *context, const struct error *error);
};

/* Whom an outlet tells. The loop must be able to watch any file. */
struct outlet_owner {
    struct event_base *loop;
    const struct outlet_ops *ops;
    void *context;
};

struct outlet;

/* The owner must outlive these. The first is for standard output or error. */
struct outlet *outlet_create_standard(const struct outlet_owner *owner, int descriptor);
/* For a pipe or a device, which stays open. If a named pipe has no reader yet, output waits. */
struct outlet *outlet_open(const struct outlet_owner *owner, const char *path);
void outlet_destroy(struct outlet *outlet);

/* `label` is a pattern, or NULL. */
void outlet_add(struct outlet *outlet, const struct speaker *speaker, const char *label,
                struct bytes text, size_t cost);
/* They begin on a line of their own. */
void outlet_add_lines(struct outlet *outlet, const char *lines);

/* Writes what can be written without waiting. */
void outlet_flush(struct outlet *outlet);
bool outlet_is_idle(const struct outlet *outlet);
/* The path of a named pipe that nobody has opened for reading yet, or NULL. */
const char *outlet_unread_pipe(const struct outlet *outlet);

#endif
