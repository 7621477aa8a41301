#include "launcher/hosts/allocation.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"
#include "launcher/hosts/slurm_hosts.h"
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
                     {"SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURM_JOB_NODELIST_HET_GROUP_0"},
                     slurm_hosts_read},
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
