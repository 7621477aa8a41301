#include "launcher/hosts/allocation.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"
#include "launcher/text_file.h"

#define BLANKS " \t\r\n"

/* An empty one counts as not set. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The first of these names that is set, or NULL. */
static const char *first_set(const char *const *names)
{
    while (*names && !variable(*names))
        names++;
    return *names;
}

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

static int read_slurm(struct host_list *list, const char *source, struct error *error)
{
    size_t count;
    char **names = host_range_list(variable(source), &count, error);
    if (!names)
        return error_prefix(error, "%s", source);
    /* Within a step on fewer hosts, the first is the step's. */
    bool is_of_step =
        variable("SLURM_STEP_ID") && hosts_counted_in(variable("SLURM_TASKS_PER_NODE")) < count;
    const char *counts = first_set(
        (const char *[]){"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE", NULL} + is_of_step);
    char *copy = mem_string(counts ? variable(counts) : ""), *rest = copy;
    int64_t slots = 1, repeats = counts ? 0 : INT32_MAX;
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++, repeats--)
        result = !repeats && next_count(&rest, &slots, &repeats, error) < 0
                     ? error_prefix(error, "%s", counts)
                     : host_list_add(list, &(struct host_entry){names[i], .slots = (uint32_t)slots},
                                     error);
    free(copy);
    mem_free_strings(names);
    return result;
}

static int read_node_file(struct host_list *list, const char *source, struct error *error)
{
    return host_file_read(list, variable(source), error) < 0 ? error_prefix(error, "%s", source)
                                                             : 0;
}

/* LSB_MCPU_HOSTS has pairs of a host and its slots, and LSB_HOSTS a host for each slot. */
static int read_lsf(struct host_list *list, const char *source, struct error *error)
{
    if (text_is(source, "LSB_DJOB_HOSTFILE"))
        return read_node_file(list, source, error);
    char *copy = mem_string(variable(source)), *rest = copy;
    int result = 0;
    for (const char *name; result == 0 && (name = strtok_r(rest, BLANKS, &rest));) {
        const char *count = text_is(source, "LSB_HOSTS") ? "1" : strtok_r(rest, BLANKS, &rest);
        char *line = mem_format("%s slots=%s", name, count ? count : "");
        result = host_line_parse(list, line, error);
        free(line);
    }
    free(copy);
    return result < 0 ? error_prefix(error, "%s", source) : 0;
}

/* A host and its slots, and then a queue and processors, which may look like anything. */
static int read_grid_engine_line(void *list, char *line, struct error *error)
{
    char *end = line;
    for (int word = 0; word < 2; word++) {
        end += strspn(end, BLANKS);
        end += strcspn(end, BLANKS);
    }
    *end = '\0';
    return host_line_parse(list, line, error);
}

static int read_grid_engine(struct host_list *list, const char *source, struct error *error)
{
    return text_file_read(variable(source), source, read_grid_engine_line, list, error);
}

static const struct system {
    const char *title, *tag, *ids[3];
    const char *sources[4]; /* of the hosts, the best first */
    int (*read)(struct host_list *list, const char *source, struct error *error);
} systems[] = {
    [BATCH_SLURM] = {"Slurm",
                     "slurm",
                     {"SLURM_JOB_ID", "SLURM_JOBID"},
                     {"SLURM_JOB_NODELIST", "SLURM_NODELIST"},
                     read_slurm},
    [BATCH_PBS] = {"PBS", "pbs", {"PBS_JOBID"}, {"PBS_NODEFILE"}, read_node_file},
    [BATCH_LSF] = {"LSF",
                   "lsf",
                   {"LSB_JOBID"},
                   {"LSB_MCPU_HOSTS", "LSB_DJOB_HOSTFILE", "LSB_HOSTS"},
                   read_lsf},
    [BATCH_GRID_ENGINE] = {"Grid Engine", "sge", {"JOB_ID"}, {"PE_HOSTFILE"}, read_grid_engine},
};

struct allocation allocation_find(void)
{
    for (enum batch_system i = BATCH_SLURM; i < COUNT_OF(systems); i++) {
        if (!first_set(systems[i].sources))
            continue;
        struct allocation found = {i, systems[i].title};
        const char *id = first_set(systems[i].ids) ? variable(first_set(systems[i].ids)) : "";
        /* The tasks of an array share an id under LSF and Grid Engine. */
        const char *task = first_set((const char *[]){"LSB_JOBINDEX", "SGE_TASK_ID", NULL});
        snprintf(found.tag, sizeof found.tag, "%s-%.*s%s%s", systems[i].tag, (int)strcspn(id, "."),
                 id, task ? "-" : "", task ? variable(task) : "");
        for (char *at = found.tag; *at; at++)
            *at = (char)(isalnum((unsigned char)*at) ? *at : '-');
        return found;
    }
    return (struct allocation){BATCH_NONE};
}

int allocation_read(const struct allocation *allocation, struct host_list *list,
                    struct error *error)
{
    const struct system *system = &systems[allocation->system];
    if (system->read(list, first_set(system->sources), error) < 0)
        return -1;
    return list->count ? 0 : error_set(error, "%s names no host", first_set(system->sources));
}

const char *allocation_own_node(void)
{
    return allocation_find().system == BATCH_SLURM ? variable("SLURMD_NODENAME") : NULL;
}

uint32_t allocation_task(void)
{
    const char *text = allocation_own_node() ? variable("SLURM_TASK_PID") : NULL;
    int64_t pid;
    struct error unused;
    return text && number_parse(text, 1, INT32_MAX, &pid, &unused) == 0 ? (uint32_t)pid : 0;
}
