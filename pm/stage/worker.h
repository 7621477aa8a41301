/* A process that reads or writes a job's files for its daemon, so that no file system can stall
 * that. It answers requests in their order. */
#ifndef PANDO_PM_STAGE_WORKER_H
#define PANDO_PM_STAGE_WORKER_H

#include "common/wire/msg.h"
#include "pm/process/spawner.h"

struct worker;

struct worker_ops {
    /* Failing counts as the worker's fault. */
    int (*received)(void *context, struct msg_reader *msg, struct error *error);
    /* It broke the protocol or has ended, though it was not dismissed. */
    void (*failed)(void *context, const char *why);
    /* Its process is gone. */
    void (*ended)(void *context, bool was_killed);
};

/* `argv` is for the daemon's own program, and must outlive the worker. `slots` is the descriptor of
 * the memory for blocks, and stays the caller's. */
struct worker *worker_start(struct event_base *loop, struct spawner *spawner,
                            const char *const *argv, int slots, const struct worker_ops *ops,
                            void *context, struct error *error);
/* The next three accept NULL. */
/* Nothing more is heard from it. It cleans up and exits, or is killed after `patience_ms`. */
void worker_dismiss(struct worker *worker, uint32_t patience_ms);
bool worker_has_ended(const struct worker *worker);
/* It must have ended. */
void worker_destroy(struct worker *worker);

void worker_send(struct worker *worker, struct bytes request);

#endif
