#include "pm/rank/slurm_cpus.h"

#include <sched.h>

#include "common/slurm_job.h"
#include "pm/rank/lone_rank.h"

struct slurm_cpus slurm_cpus_find(const char *const *environment, const char *host)
{
    struct slurm_job job = slurm_job_find(environment);
    if (!job.components)
        return (struct slurm_cpus){0};
    uint32_t component = slurm_job_component_of(&job, host);
    struct slurm_cpus wanted = {slurm_job_count(&job, component, "SRUN_CPUS_PER_TASK"),
                                slurm_job_count(&job, component, "SLURM_THREADS_PER_CORE")};
    if (!wanted.per_task)
        wanted.per_task = slurm_job_count(&job, component, "SLURM_CPUS_PER_TASK");
    const char *hint = slurm_job_variable(&job, component, "SLURM_HINT");
    if (!wanted.per_core && hint && strstr(hint, "nomultithread"))
        wanted.per_core = 1;
    return wanted;
}

static bool has(const struct mask *mask, unsigned cpu)
{
    return CPU_ISSET_S(cpu, sizeof *mask, (const cpu_set_t *)mask);
}

static uint32_t count(const struct mask *mask)
{
    return (uint32_t)CPU_COUNT_S(sizeof *mask, (const cpu_set_t *)mask);
}

/* Takes a CPU's core out of `rest`, and keeps so many of its threads. */
static bool keep_core(const char *cpus, unsigned cpu, uint32_t threads, struct mask *rest,
                      struct mask *kept)
{
    struct mask core = {{0}};
    if (!lone_rank_move_core(cpus, cpu, rest, &core))
        return false;
    threads = threads ? MIN(threads, count(&core)) : count(&core);
    for (unsigned thread = 0; threads; thread++) {
        if (has(&core, thread)) {
            CPU_SET_S(thread, sizeof *kept, (cpu_set_t *)kept);
            threads--;
        }
    }
    return true;
}

void slurm_cpus_trim(const char *cpus, struct slurm_cpus wanted, struct rank_binding *binding)
{
    uint32_t enough = wanted.per_task ? wanted.per_task : MASK_BITS;
    if (!binding->is_bound || (!wanted.per_core && count(&binding->cpus) <= enough))
        return;
    /* Where the kernel does not list a core's threads, the rank keeps all. */
    struct mask rest = binding->cpus, kept = {{0}};
    for (unsigned cpu = 0; cpu < MASK_BITS; cpu++)
        if (has(&binding->home, cpu) && has(&rest, cpu) &&
            !keep_core(cpus, cpu, wanted.per_core, &rest, &kept))
            return;
    for (unsigned cpu = 0; cpu < MASK_BITS; cpu++)
        if (has(&rest, cpu) && count(&kept) < enough &&
            !keep_core(cpus, cpu, wanted.per_core, &rest, &kept))
            return;
    binding->cpus = kept;
}
