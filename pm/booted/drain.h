/* A daemon that leaves its tree without harm to any job. It goes through the phases of drain.c, and
 * asks the root before each step. */
#ifndef PANDO_PM_BOOTED_DRAIN_H
#define PANDO_PM_BOOTED_DRAIN_H

#include "pm/booted/leaving.h"

struct drain;

/* It begins at once, and ends in leaving_begin. */
struct drain *drain_create(const struct job_site *site, const struct job_table *jobs,
                           const struct queries *queries, struct leaving *leaving);
void drain_destroy(struct drain *drain);

void drain_take_answer(struct drain *drain, const struct drain_note *answer);

/* Whether another job may be launched from this host. That is so while the host has to stay anyway,
 * as a job's ranks may launch others. After that, a stream of jobs would keep it for ever. */
bool drain_admits_launchers(const struct drain *drain);

/* Sends a question to the root, or an answer to its daemon. `from` is where it came from, or NULL.
 */
void drain_note_send(const struct tree *tree, const struct peer *from,
                     const struct drain_note *note);

#endif
