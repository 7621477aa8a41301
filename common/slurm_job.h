/* What Slurm's variables say of a job. A heterogeneous job has components, each with variables of
 * its own, such as SLURM_NTASKS_HET_GROUP_1. Any other job has just component 0. */
#ifndef PANDO_COMMON_SLURM_JOB_H
#define PANDO_COMMON_SLURM_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct slurm_job {
    const char *const *environment;
    uint32_t components; /* 0 outside an allocation */
};

struct slurm_job slurm_job_find(const char *const *environment);

/* NULL if it is not set, or empty. */
const char *slurm_job_variable(const struct slurm_job *job, uint32_t component, const char *name);
/* The same as a count, and 0 if it is none. */
uint32_t slurm_job_count(const struct slurm_job *job, uint32_t component, const char *name);

/* Pando sets this for ranks, whose SLURM_TASKS_PER_NODE is their own job's: the allocation's id, a
 * colon, and the allocation's counts. */
#define SLURM_SLOTS_VARIABLE "PANDO_SLURM_SLOTS"
/* Those counts, or else SLURM_TASKS_PER_NODE. */
const char *slurm_job_slots(const struct slurm_job *job, uint32_t component);

/* As host ranges. */
const char *slurm_job_hosts(const struct slurm_job *job, uint32_t component);
/* The first component that has this host, or else 0. */
uint32_t slurm_job_component_of(const struct slurm_job *job, const char *host);

/* What the job has asked for, or 0. */
uint32_t slurm_job_gpus(const struct slurm_job *job, uint32_t component);
uint32_t slurm_job_gpus_per_task(const struct slurm_job *job, uint32_t component);
uint32_t slurm_job_tasks_per_gpu(const struct slurm_job *job, uint32_t component);

/* Whether NAME=VALUE is one of those in which Slurm lists the GPUs of a host or a task. */
bool slurm_lists_gpus(const char *entry);

#endif
