/* What all ranks of one of a job's programs on one host are started with: program, directory,
 * limits and environment. */
#ifndef PANDO_PM_RANK_LAUNCH_H
#define PANDO_PM_RANK_LAUNCH_H

#include "common/wire/job_spec.h"
#include "pm/process/clone.h"
#include "pm/process/mark.h"
#include "pm/rank/environment.h"

struct launch {
    struct program program;
    struct spawn_setting setting;
    struct environment environment;
    int preload_folder, audit_folder; /* -1 unless the loader cannot be given their paths */
};

/* The spec must outlive it. */
struct launch *launch_create(const struct environment_source *source, struct mark mark,
                             struct error *error);
void launch_destroy(struct launch *launch);

#endif
