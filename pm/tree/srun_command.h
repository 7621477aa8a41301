/* The srun that starts one daemon on each of some hosts, with all that the job has there. */
#ifndef PANDO_PM_TREE_SRUN_COMMAND_H
#define PANDO_PM_TREE_SRUN_COMMAND_H

#include "common/slurm_job.h"
#include "common/wire/orders.h"

struct srun_hosts {
    const char **names;
    uint32_t count, component;
    int file; /* -1, or a list too long for an argument, to be kept open while srun runs */
};

/* For mem_free_strings. */
char **srun_command(const struct tree_settings *settings, const struct slurm_job *job,
                    struct srun_hosts *hosts, struct error *error);

/* The job's, whose strings it shares, less what srun would apply to a daemon as if that were one
 * of the job's tasks. */
const char **srun_environment(const struct slurm_job *job);

#endif
