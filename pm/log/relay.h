/* The way of events that no link can carry: those of a daemon that cannot reach its parent, or has
 * crashed. They go to standard error, one a line, and so through the login to its starter. */
#ifndef PANDO_PM_LOG_RELAY_H
#define PANDO_PM_LOG_RELAY_H

#include "common/wire/orders.h"
#include "pm/log/log.h"

void relay_send(const struct log_event *event);

/* Takes a line of a login's standard error. If it ends in such an event, that is logged and cut
 * off. A job's own tree also passes a crash on to its user. */
void relay_receive(struct log *log, const struct orders *own, char *line);

/* For the keeper. Unless the daemon has closed its log, sends its last events toward its user. */
void relay_report_crash(const struct log *log, const struct orders *own, int wait_status);
/* Removes what an earlier daemon of this booted tree has left of its crash. */
void relay_forget_crash(const struct orders *own);

#endif
