#include "pm/rank/slurm_variables.h"

#include <stdlib.h>

#include "common/host_range.h"
#include "common/memory.h"
#include "common/variables.h"
#include "pm/rank/gpu_binding.h"
#include "pm/rank/task_claims.h"

/* Linux starts no program that has a longer one. */
enum { LONGEST_ENTRY = (128 << 10) - 1 };

/* Slurm sets these for each host, or for the step that the host's ranks are accounted to. */
static const char *const of_the_host[] = {"SLURMD_NODENAME=",
                                          "SLURM_CPUS_ON_NODE=",
                                          "SLURM_GPUS_ON_NODE=",
                                          "SLURM_SHARDS_ON_NODE=",
                                          "SLURM_TOPOLOGY_ADDR",
                                          "SLURM_STEP_ID=",
                                          "SLURM_STEPID=",
                                          "SLURM_STEP_RESV_PORTS=",
                                          "SLURM_LAUNCH_NODE_IPADDR=",
                                          "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=",
                                          NULL};

/* Ours to set. With the last two, Slurm's own PMI library would call an srun that does not know
 * the ranks. */
static const char *const of_the_job[] = {"SLURM_PROCID=",
                                         "SLURM_LOCALID=",
                                         "SLURM_NODEID=",
                                         "SLURM_GTIDS=",
                                         SLURM_PID_ENTRY,
                                         "SLURM_NTASKS=",
                                         "SLURM_NTASKS_PER_NODE=",
                                         "SLURM_NPROCS=",
                                         "SLURM_NNODES=",
                                         "SLURM_TASKS_PER_NODE=",
                                         "SLURM_STEP_NUM_",
                                         "SLURM_STEP_NODELIST=",
                                         "SLURM_STEP_TASKS_PER_NODE=",
                                         "SLURM_JOB_GPUS=",
                                         "SLURM_SRUN_COMM_",
                                         "SLURM_STEP_LAUNCHER_PORT=",
                                         (SLURM_SLOTS_VARIABLE "="),
                                         NULL};

/* A heterogeneous job has these for each component, and plain for none or for its first. */
static const char *const of_the_component[] = {"SLURM_CPUS_PER_TASK", "SLURM_GPUS_PER_TASK",
                                               "SLURM_TRES_PER_TASK", "SLURM_JOB_PARTITION"};
static const char *const of_all_components[] = {
    "SLURM_JOB_NODELIST=", "SLURM_NODELIST=", "SLURM_JOB_NUM_NODES=", NULL};

struct strings {
    char **list;
    size_t count;
};

struct slurm_variables {
    const struct job_app *app;
    struct slurm_job job;
    struct strings shared;
    struct strings gpus; /* the host's lists of them, from which each rank gets its own */
    const char *devices; /* the one by which they are chosen */
    struct gpu_binding binding;
    struct task_claims *tasks;
};

static void append(struct strings *strings, char *entry)
{
    strings->list = mem_grow(strings->list, strings->count, sizeof entry);
    strings->list[strings->count++] = entry;
}

/* Takes over the entry. */
static void add(const struct slurm_variables *variables, struct strings *strings, char *entry)
{
    if (strlen(entry) > LONGEST_ENTRY || variable_namesake(entry, variables->app->variables))
        free(entry);
    else
        append(strings, entry);
}

static void share(struct slurm_variables *variables, char *entry)
{
    add(variables, &variables->shared, entry);
}

static const char *value_of(const char *const *entries, const char *start)
{
    while (*entries && !text_starts(*entries, start))
        entries++;
    return *entries ? *entries + strlen(start) : NULL;
}

/* Where Slurm has given the caller no GPU, a list is the script's, and holds on every host. A UUID
 * never does. */
static void take_gpus_of_script(struct slurm_variables *variables)
{
    const char *const *callers = variables->job.environment;
    if (value_of(callers, "SLURM_JOB_GPUS=") || value_of(callers, "SLURM_STEP_GPUS=") ||
        value_of(callers, "SLURM_GPUS_ON_NODE="))
        return;
    for (const char *const *entry = callers; *entry; entry++)
        if (slurm_lists_gpus(*entry) && !strstr(*entry, "GPU-") && !strstr(*entry, "MIG-"))
            append(&variables->gpus, mem_string(*entry));
}

static void describe_host(struct slurm_variables *variables, const struct slurm_place *place)
{
    const char *const *own = place->has_caller && !place->is_in_step ? variables->job.environment
                                                                     : (const char *const *)environ;
    for (const char *const *entry = own; *entry; entry++) {
        if (slurm_lists_gpus(*entry))
            append(&variables->gpus, mem_string(*entry));
        else if (variable_is_listed(*entry, of_the_host))
            share(variables, mem_string(*entry));
        if (slurm_lists_gpus(*entry) && !text_starts(*entry, "SLURM_") && !variables->devices)
            variables->devices = strchrnul(*entry, '=') + 1;
    }
    if (!variables->gpus.count && !place->is_in_step)
        take_gpus_of_script(variables);
    /* Not on the host of salloc, which may be outside the allocation. */
    if (!value_of(own, "SLURMD_NODENAME=") && !place->has_caller)
        share(variables, mem_format("SLURMD_NODENAME=%s", place->host));

    /* A step has the first. A batch script has the second, which its steps merely inherit. */
    const char *of_step = value_of(own, "SLURM_STEP_GPUS=");
    const char *ids = of_step || place->is_in_step ? of_step : value_of(own, "SLURM_JOB_GPUS=");
    if (ids)
        share(variables, mem_format("SLURM_JOB_GPUS=%s", ids));
    if (ids && !of_step)
        append(&variables->gpus, mem_format("SLURM_STEP_GPUS=%s", ids));
    if (!variables->devices)
        variables->devices = ids;

    char *ranks;
    FILE *out = mem_stream_open(&ranks, &(size_t){0});
    for (uint32_t i = 0; i < place->rank_count; i++)
        fprintf(out, "%s%u", i ? "," : "SLURM_GTIDS=", place->ranks[i]);
    mem_stream_close(out);
    share(variables, ranks);
    share(variables, mem_format("SLURM_NODEID=%u", place->node));
}

/* Such as `5,1(x3)`. */
static char *format_counts(const struct placement *placement, uint32_t *most)
{
    uint32_t *counts = mem_array(placement->node_count, sizeof *counts);
    placement_count(placement, counts);
    char *text;
    FILE *out = mem_stream_open(&text, &(size_t){0});
    for (uint32_t first = 0, end = 0; first < placement->node_count; first = end) {
        while (end < placement->node_count && counts[end] == counts[first])
            end++;
        fprintf(out, "%s%u", first ? "," : "", counts[first]);
        *most = MAX(*most, counts[first]);
        if (end - first > 1)
            fprintf(out, "(x%u)", end - first);
    }
    mem_stream_close(out);
    free(counts);
    return text;
}

static char *format_hosts(const struct slurm_job *job, const struct job_spec *spec)
{
    /* Slurm's own list of the same hosts has ranges in several places of a name, and so may fit. */
    if (strlen(spec->hosts) > LONGEST_ENTRY - sizeof "SLURM_STEP_NODELIST" &&
        job->components == 1 &&
        slurm_job_count(job, 0, "SLURM_JOB_NUM_NODES") == spec->placement.node_count)
        return mem_string(slurm_job_hosts(job, 0));
    size_t count;
    struct error unused;
    char **names = strstr(spec->hosts, "].") ? host_range_list(spec->hosts, &count, &unused) : NULL;
    char *hosts = names ? host_range_compress((const char *const *)names, count, true)
                        : mem_string(spec->hosts);
    mem_free_strings(names);
    return hosts;
}

static void describe_job(struct slurm_variables *variables, const struct job_spec *spec)
{
    const struct placement *placement = &spec->placement;
    uint32_t most = 0;
    char *counts = format_counts(placement, &most), *hosts = format_hosts(&variables->job, spec);
    share(variables, mem_format("SLURM_NTASKS=%u", placement->size));
    share(variables, mem_format("SLURM_NPROCS=%u", placement->size));
    share(variables, mem_format("SLURM_STEP_NUM_TASKS=%u", placement->size));
    share(variables, mem_format("SLURM_NNODES=%u", placement->node_count));
    share(variables, mem_format("SLURM_STEP_NUM_NODES=%u", placement->node_count));
    share(variables, mem_format("SLURM_TASKS_PER_NODE=%s", counts));
    share(variables, mem_format("SLURM_STEP_TASKS_PER_NODE=%s", counts));
    share(variables, mem_format("SLURM_STEP_NODELIST=%s", hosts));
    const char *id = slurm_job_variable(&variables->job, 0, "SLURM_JOB_ID"),
               *slots = slurm_job_slots(&variables->job, 0);
    if (id && slots)
        share(variables, mem_format(SLURM_SLOTS_VARIABLE "=%s:%s", id, slots));
    /* Or an srun in a rank would count its tasks by the job's request. */
    if (value_of(variables->job.environment, "SLURM_NTASKS_PER_NODE="))
        share(variables, mem_format("SLURM_NTASKS_PER_NODE=%u", most));
    if (variables->job.components > 1) {
        share(variables, mem_format("SLURM_JOB_NODELIST=%s", hosts));
        share(variables, mem_format("SLURM_NODELIST=%s", hosts));
        share(variables, mem_format("SLURM_JOB_NUM_NODES=%u", placement->node_count));
    }
    free(counts);
    free(hosts);
}

struct slurm_variables *slurm_variables_create(const struct job_spec *spec,
                                               const struct job_app *app,
                                               const struct slurm_place *place)
{
    struct slurm_job job = slurm_job_find(spec->environment);
    if (!job.components)
        return NULL;
    uint32_t component = slurm_job_component_of(&job, place->host);
    struct slurm_variables *variables = mem_new(struct slurm_variables);
    *variables = (struct slurm_variables){app, job, .binding = gpu_binding_find(&job, component)};
    const struct gpu_request *gpus = &job_app_binding(spec, app)->gpus;
    if (gpus->is_all || gpu_request_chooses(gpus)) /* an option wins over the allocation */
        variables->binding.rule = GPUS_ALL;
    variables->tasks = task_claims_create(slurm_job_variable(&job, 0, "SLURM_JOB_ID"), place->host);
    describe_host(variables, place);
    describe_job(variables, spec);
    for (size_t i = 0; job.components > 1 && i < COUNT_OF(of_the_component); i++) {
        const char *value = slurm_job_variable(&job, component, of_the_component[i]);
        if (value)
            share(variables, mem_format("%s=%s", of_the_component[i], value));
    }
    append(&variables->shared, NULL);
    append(&variables->gpus, NULL);
    return variables;
}

void slurm_variables_destroy(struct slurm_variables *variables)
{
    if (!variables)
        return;
    task_claims_destroy(variables->tasks);
    mem_free_strings(variables->shared.list);
    mem_free_strings(variables->gpus.list);
    free(variables);
}

bool slurm_variables_replace(const struct slurm_variables *variables, const char *entry)
{
    if (slurm_lists_gpus(entry) || variable_is_listed(entry, of_the_host) ||
        variable_is_listed(entry, of_the_job))
        return true;
    for (size_t i = 0; variables->job.components > 1 && i < COUNT_OF(of_the_component); i++)
        if (text_starts(entry, of_the_component[i]) && entry[strlen(of_the_component[i])] == '=')
            return true;
    return variables->job.components > 1 && variable_is_listed(entry, of_all_components);
}

char *const *slurm_variables_of_host(const struct slurm_variables *variables)
{
    return variables->shared.list;
}

char **slurm_variables_of_rank(const struct slurm_variables *variables, uint32_t rank,
                               uint32_t local_index)
{
    struct strings own = {0};
    bool is_bound = variables->binding.rule != GPUS_ALL && variables->devices;
    bool takes_turns =
        variables->binding.rule == GPUS_PER_TASK || variables->binding.rule == GPUS_SINGLE;
    uint32_t task =
        is_bound && takes_turns ? task_claims_take(variables->tasks, local_index) : local_index;
    uint64_t chosen =
        is_bound ? gpu_binding_choose(&variables->binding, variables->devices, task) : 0;
    for (char **entry = variables->gpus.list; *entry; entry++)
        add(variables, &own, is_bound ? gpu_binding_narrow(*entry, chosen) : mem_string(*entry));
    add(variables, &own, mem_format("SLURM_PROCID=%u", rank));
    add(variables, &own, mem_format("SLURM_LOCALID=%u", local_index));
    append(&own, mem_format(SLURM_PID_ENTRY "%10s", ""));
    append(&own, NULL);
    return own.list;
}
