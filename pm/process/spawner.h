/* The daemon's child processes. A few threads start them, so that a slow file system never stalls
 * the event loop. All calls and callbacks are on the loop's thread, which must block all signals.
 */
#ifndef PANDO_PM_PROCESS_SPAWNER_H
#define PANDO_PM_PROCESS_SPAWNER_H

#include "common/loop.h"
#include "pm/process/clone.h"
#include "pm/process/mark.h"

struct spawner;
struct child;

struct child_ops {
    /* The attempt is over, and the plan is no longer needed. Always comes first. May be NULL. */
    void (*spawned)(void *context);
    /* The child is gone. `status` is waitpid's, unless there is a fault. */
    void (*ended)(void *context, pid_t pid, struct spawn_fault fault, int status);
};

struct spawner *spawner_create(struct event_base *loop, struct error *error);
/* Every child must have ended, or be disowned. */
void spawner_destroy(struct spawner *spawner);

/* One that no other job of this daemon has had. */
struct mark spawner_make_mark(struct spawner *spawner);

/* Takes over the plan's descriptors, whether or not it succeeds. */
struct child *spawner_start(struct spawner *spawner, const struct spawn_plan *plan,
                            const struct child_ops *ops, void *context, struct error *error);

/* For a plan that is not going to be started. */
void spawn_plan_close(struct spawn_plan *plan);

/* 0 until it is spawned. */
pid_t child_pid(const struct child *child);
/* Known from before the child runs, which may be heard from before it counts as spawned. */
pid_t child_cloned_pid(const struct child *child);

/* Signals the child's process group, as soon as there is one. */
void child_signal(struct child *child, int signal);

/* For a child that has been heard from: no callback comes any more. */
void child_disown(struct child *child);

bool spawner_has_child(const struct spawner *spawner, pid_t pid);

void process_group_signal(pid_t group, int signal);

#endif
