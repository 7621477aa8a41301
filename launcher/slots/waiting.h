/* A job's wait for its slots, which a signal withdraws it from. */
#ifndef PANDO_LAUNCHER_SLOTS_WAITING_H
#define PANDO_LAUNCHER_SLOTS_WAITING_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* When a job is withdrawn or refused, the error's code is the status to exit with. */
struct waiting {
    int signal_fd; /* of signals_open, or -1 for a job that does not wait */
    bool by_ctrl_c, is_announced;
    bool is_suspended; /* by Ctrl-Z: it is to leave the queue, stop, and then ask anew */
};

/* Returns whether `fd`, which may be -1, is ready within `ms`, which is -1 for no limit. */
int waiting_poll(struct waiting *waiting, int fd, int ms, struct error *error);

/* Tells a user who has typed the command, once. The jobs of a sweep say nothing. */
void waiting_announce(struct waiting *waiting, uint32_t number);

#endif
