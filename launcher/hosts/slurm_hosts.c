#include "launcher/hosts/slurm_hosts.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/slurm_job.h"

/* Takes the next count off a list such as `5,1(x3)`. */
static int next_count(char **list, int64_t *slots, int64_t *repeats, struct error *error)
{
    char *item = strsep(list, ","), *times = item ? strstr(item, "(x") : NULL;
    *repeats = 1;
    if (!item)
        return error_set(error, "it has fewer counts than there are hosts");
    if (times && item[strlen(item) - 1] == ')') {
        item[strlen(item) - 1] = '\0';
        *times = '\0';
        if (number_parse(times + 2, 1, INT32_MAX, repeats, error) < 0)
            return -1;
    }
    return number_parse(item, 1, HOST_MAX_SLOTS, slots, error);
}

static size_t hosts_counted_in(const char *counts)
{
    char *copy = mem_string(counts ? counts : ""), *rest = copy;
    struct error unused;
    size_t hosts = 0;
    for (int64_t slots, repeats; next_count(&rest, &slots, &repeats, &unused) == 0;)
        hosts += (size_t)repeats;
    free(copy);
    return hosts;
}

/* The variable that has the slots. Within a step on fewer hosts, the tasks are the step's. */
static const char *source_of_slots(const struct slurm_job *job, uint32_t component, size_t hosts)
{
    const char *tasks = slurm_job_slots(job, component);
    bool is_in_step = getenv("SLURM_STEP_ID") || getenv("SLURM_STEP_NUM_NODES");
    return !tasks || (is_in_step && hosts_counted_in(tasks) < hosts) ? "SLURM_JOB_CPUS_PER_NODE"
                                                                     : "SLURM_TASKS_PER_NODE";
}

static int add_hosts(struct host_list *list, const struct slurm_job *job, uint32_t component,
                     char *const *names, size_t count, struct error *error)
{
    const char *source = source_of_slots(job, component, count);
    const char *counts = text_is(source, "SLURM_TASKS_PER_NODE")
                             ? slurm_job_slots(job, component)
                             : slurm_job_variable(job, component, source);
    char *copy = mem_string(counts ? counts : ""), *rest = copy;
    int64_t slots = 1, repeats = counts ? 0 : INT32_MAX;
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++, repeats--)
        result = !repeats && next_count(&rest, &slots, &repeats, error) < 0
                     ? error_prefix(error, "%s", source)
                     : host_list_add(list, &(struct host_entry){names[i], .slots = (uint32_t)slots},
                                     error);
    free(copy);
    return result;
}

static int read_component(struct host_list *list, const struct slurm_job *job, uint32_t component,
                          const char *source, struct error *error)
{
    const char *hosts = slurm_job_hosts(job, component);
    if (!hosts)
        return error_set(error, "%s is not set", source);
    size_t count;
    char **names = host_range_list(hosts, &count, error);
    if (!names)
        return error_prefix(error, "%s", source);
    int result = add_hosts(list, job, component, names, count, error);
    mem_free_strings(names);
    return result;
}

int slurm_hosts_read(struct host_list *list, const char *source, struct error *error)
{
    struct slurm_job job = slurm_job_find((const char *const *)environ);
    if (!job.components)
        return error_set(error, "%s is set, but SLURM_HET_SIZE does not count the components",
                         source);
    if (job.components == 1)
        return read_component(list, &job, 0, source, error);
    for (uint32_t component = 0; component < job.components; component++)
        if (read_component(list, &job, component, "SLURM_JOB_NODELIST", error) < 0)
            return error_prefix(error, "component %u of the job", component);
    return 0;
}
