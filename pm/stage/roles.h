/* What a worker does for its daemon. A source reads files on the launch host, and a sink writes
 * them where ranks run. Each takes a request, and leaves the answer, if it has one, in `reply`. */
#ifndef PANDO_PM_STAGE_ROLES_H
#define PANDO_PM_STAGE_ROLES_H

#include "common/wire/job_spec.h"
#include "pm/stage/messages.h"

struct assignment {
    struct worker_setup setup;
    struct job_spec spec;
    char *slots;
};

struct source;
struct source *source_create(const struct assignment *assignment);
void source_destroy(struct source *source);
int source_handle(struct source *source, struct msg_reader *request, struct msg *reply,
                  struct error *error);

struct sink;
struct sink *sink_create(const struct assignment *assignment);
/* Removes the job's own files. */
void sink_destroy(struct sink *sink);
int sink_handle(struct sink *sink, struct msg_reader *request, struct msg *reply,
                struct error *error);

#endif
