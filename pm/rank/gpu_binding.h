/* Which of its host's GPUs Slurm would give a task: the rules of srun's --gpu-bind. */
#ifndef PANDO_PM_RANK_GPU_BINDING_H
#define PANDO_PM_RANK_GPU_BINDING_H

#include "common/slurm_job.h"

struct gpu_binding {
    enum { GPUS_ALL, GPUS_PER_TASK, GPUS_SINGLE, GPUS_MAP, GPUS_MASK } rule;
    uint32_t count;   /* of GPUs for each task, or of tasks for each single GPU */
    const char *list; /* of the map or the masks, in the job's environment */
};

/* The one that the job names, or else the one that its request for GPUs implies. */
struct gpu_binding gpu_binding_find(const struct slurm_job *job, uint32_t component);

/* Bit n stands for the nth item of `devices`, which is a list such as `2,3`. Where a host has more
 * ranks than the rule provides for, it starts again. */
uint64_t gpu_binding_choose(const struct gpu_binding *binding, const char *devices,
                            uint32_t local_index);

/* NAME=LIST with only those items, to be freed. */
char *gpu_binding_narrow(const char *entry, uint64_t chosen);

#endif
