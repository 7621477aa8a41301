/* The stack of a process's main thread, through eu-stack or else gdb. */
#ifndef PANDO_PM_PROCESS_BACKTRACE_H
#define PANDO_PM_PROCESS_BACKTRACE_H

#include "pm/process/spawner.h"

/* The functions, a line each and the innermost first, or why there are none. It comes once, and
 * the backtrace is then gone. */
typedef void backtrace_taken_fn(void *context, const char *stack);

struct backtrace;

struct backtrace *backtrace_start(struct spawner *spawner, pid_t pid, backtrace_taken_fn *taken,
                                  void *context, struct error *error);
/* After SIGTERM, the tool lets go of the process properly. */
void backtrace_signal(struct backtrace *backtrace, int signal);

#endif
