#include "common/slurm_job.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/host_range.h"
#include "common/memory.h"
#include "common/variables.h"

enum { MOST_COMPONENTS = 128 }; /* Slurm's own limit */

static const char *find(const char *const *entries, const char *name, const char *suffix)
{
    size_t length = strlen(name);
    for (; *entries; entries++) {
        if (**entries != *name || strncmp(*entries, name, length) != 0 ||
            !text_starts(*entries + length, suffix))
            continue;
        const char *value = *entries + length + strlen(suffix);
        return *value ? value : NULL;
    }
    return NULL;
}

static uint32_t count_at(const char *text)
{
    return text && isdigit((unsigned char)*text) ? (uint32_t)MIN(strtoul(text, NULL, 10), INT32_MAX)
                                                 : 0;
}

struct slurm_job slurm_job_find(const char *const *environment)
{
    uint32_t size = count_at(find(environment, "SLURM_HET_SIZE", "="));
    struct slurm_job job = {environment, MIN(size, MOST_COMPONENTS)};
    if (job.components > 1 && slurm_job_hosts(&job, 0))
        return job;
    job.components = 1;
    job.components = slurm_job_hosts(&job, 0) != NULL;
    return job;
}

const char *slurm_job_variable(const struct slurm_job *job, uint32_t component, const char *name)
{
    char suffix[sizeof "_HET_GROUP_4294967295="] = "=";
    if (job->components > 1)
        snprintf(suffix, sizeof suffix, "_HET_GROUP_%u=", component);
    return find(job->environment, name, suffix);
}

uint32_t slurm_job_count(const struct slurm_job *job, uint32_t component, const char *name)
{
    return count_at(slurm_job_variable(job, component, name));
}

const char *slurm_job_hosts(const struct slurm_job *job, uint32_t component)
{
    const char *hosts = slurm_job_variable(job, component, "SLURM_JOB_NODELIST");
    return hosts ? hosts : slurm_job_variable(job, component, "SLURM_NODELIST");
}

uint32_t slurm_job_component_of(const struct slurm_job *job, const char *host)
{
    for (uint32_t component = 0; job->components > 1 && component < job->components; component++) {
        const char *hosts = slurm_job_hosts(job, component);
        struct error unused;
        size_t count = 0, at = 0;
        char **names = hosts ? host_range_list(hosts, &count, &unused) : NULL;
        while (names && at < count && !text_is(names[at], host))
            at++;
        bool is_found = names && at < count;
        mem_free_strings(names);
        if (is_found)
            return component;
    }
    return 0;
}

/* Of a list such as `2`, `a100:2,h100:1` or `cpu=4,gres/gpu:a100=2`, adds up the counts that end
 * the items which have this prefix. */
static uint32_t add_up(const char *list, const char *prefix)
{
    uint32_t sum = 0;
    size_t length = strlen(prefix);
    for (const char *item = list, *end; item && *item; item = end + (*end == ',')) {
        const char *count = end = strchrnul(item, ',');
        while (count > item && !strchr(":=", count[-1]))
            count--;
        if (!length || (text_starts(item, prefix) && strchr(":=", item[length])))
            sum += count_at(count);
    }
    return sum;
}

uint32_t slurm_job_gpus(const struct slurm_job *job, uint32_t component)
{
    return add_up(slurm_job_variable(job, component, "SLURM_GPUS"), "");
}

/* From 23.11 on, --gpus-per-task is a case of --tres-per-task. */
uint32_t slurm_job_gpus_per_task(const struct slurm_job *job, uint32_t component)
{
    const char *gpus = slurm_job_variable(job, component, "SLURM_GPUS_PER_TASK");
    const char *all = slurm_job_variable(job, component, "SLURM_TRES_PER_TASK");
    return gpus ? add_up(gpus, "") : add_up(all, "gres/gpu") + add_up(all, "gres:gpu");
}

uint32_t slurm_job_tasks_per_gpu(const struct slurm_job *job, uint32_t component)
{
    uint32_t tasks = slurm_job_count(job, component, "SLURM_NTASKS_PER_GPU");
    return tasks ? tasks : slurm_job_count(job, component, "SLURM_NTASKS_PER_TRES");
}

bool slurm_lists_gpus(const char *entry)
{
    static const char *const names[] = {
        "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "ZE_AFFINITY_MASK=",
        "GPU_DEVICE_ORDINAL=",   "SLURM_STEP_GPUS=",      NULL};
    return variable_is_listed(entry, names);
}

const char *slurm_job_slots(const struct slurm_job *job, uint32_t component)
{
    const char *id = slurm_job_variable(job, 0, "SLURM_JOB_ID");
    const char *kept = slurm_job_variable(job, 0, SLURM_SLOTS_VARIABLE);
    bool is_current =
        job->components == 1 && id && kept && text_starts(kept, id) && kept[strlen(id)] == ':';
    return is_current ? kept + strlen(id) + 1
                      : slurm_job_variable(job, component, "SLURM_TASKS_PER_NODE");
}
