/* Sees the end of a process that is not the daemon's child. */
#ifndef PANDO_PM_PROCESS_WATCH_H
#define PANDO_PM_PROCESS_WATCH_H

#include "common/loop.h"
#include "pm/process/inspect.h"

struct process_watch;

/* `ended` comes once, from the loop, also if the process has gone already. */
struct process_watch *process_watch_create(struct event_base *loop, pid_t pid,
                                           void (*ended)(void *context), void *context);
void process_watch_destroy(struct process_watch *watch);

/* How long after the end `ended` may be called. */
unsigned process_watch_lateness_ms(const struct process_watch *watch);
pid_t process_watch_pid(const struct process_watch *watch);
/* As they were when the watch began, or zeroed if it had gone. */
const struct process_facts *process_watch_facts(const struct process_watch *watch);
/* Asks the kernel now. */
bool process_watch_has_ended(const struct process_watch *watch);

#endif
