/* The signals that the launcher acts on, as a descriptor to read. */
#ifndef PANDO_LAUNCHER_TERMINAL_SIGNALS_H
#define PANDO_LAUNCHER_TERMINAL_SIGNALS_H

#include <stdbool.h>

#include "common/error.h"

/* Also blocks SIGPIPE and SIGTTIN. Under nohup, SIGHUP stays ignored. */
int signals_open(struct error *error);

/* 0 if none is pending. */
int signals_next(int fd, bool *was_typed);

/* A shell stops its script at Ctrl-C only if the program died of it. */
void signals_die_of_interrupt(void);

/* Stops this process as SIGTSTP would have, and returns when it is continued. */
void signals_suspend(void);

#endif
