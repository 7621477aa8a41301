/* Where a job's output goes: the launcher's standard output and error, and files. Where two of
 * those are one they share a queue, so that lines stay whole and in order. */
#ifndef PANDO_LAUNCHER_TERMINAL_PRINTER_H
#define PANDO_LAUNCHER_TERMINAL_PRINTER_H

#include "launcher/terminal/outlet.h"

struct printer;

/* The loop must be able to watch any file. `label` is a pattern, or NULL. */
struct printer *printer_create(struct event_base *loop, const char *label,
                               const struct outlet_ops *ops, void *context);
void printer_destroy(struct printer *printer);

/* To the file that `file_pattern` names, without a label, or with NULL to the speaker's stream. */
void printer_add(struct printer *printer, const char *file_pattern, const struct speaker *speaker,
                 struct bytes text, size_t cost);
/* One of Pando's own messages, on a line of its own. */
void printer_say(struct printer *printer, const char *message);

/* Whole lines for standard error, as they are. */
void printer_show(struct printer *printer, const char *lines);
/* Writes what can be written without waiting. */
void printer_flush(struct printer *printer);
bool printer_is_idle(const struct printer *printer);
bool printer_awaits_files(const struct printer *printer);

#endif
