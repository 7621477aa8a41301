/* In an allocation of Slurm, a rank's variables describe it as srun's would describe a task, and
 * the job as a step. They never describe the daemons' step or the caller's host. */
#ifndef PANDO_PM_RANK_SLURM_VARIABLES_H
#define PANDO_PM_RANK_SLURM_VARIABLES_H

#include "common/wire/job_spec.h"

#define SLURM_PID_ENTRY "SLURM_TASK_PID="

/* Where a daemon stands in a job. */
struct slurm_place {
    const char *host;
    uint32_t node, rank_count;
    const uint32_t *ranks;
    bool has_caller; /* on this host */
    bool is_in_step; /* srun has started the daemon */
};

struct slurm_variables;

/* NULL outside an allocation. Those that the program sets for itself are left out. */
struct slurm_variables *slurm_variables_create(const struct job_spec *spec,
                                               const struct job_app *app,
                                               const struct slurm_place *place);
void slurm_variables_destroy(struct slurm_variables *variables);

/* Whether this entry of the caller's has to go. */
bool slurm_variables_replace(const struct slurm_variables *variables, const char *entry);

/* Those that all local ranks share, NULL-terminated. */
char *const *slurm_variables_of_host(const struct slurm_variables *variables);
/* The rest, for mem_free_strings. The last is SLURM_PID_ENTRY, with blanks for its value. */
char **slurm_variables_of_rank(const struct slurm_variables *variables, uint32_t rank,
                               uint32_t local_index);

#endif
