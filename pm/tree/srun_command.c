#include "pm/tree/srun_command.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/host_range.h"
#include "common/memory.h"

/* One daemon a host, with all the job's CPUs there, beside other steps, and without Slurm's own
 * PMI. The loss of a host is the tree's to judge. */
static const char *const options[] = {"--ntasks-per-node=1",  "--overlap",    "--cpu-bind=none",
                                      "--mpi=none",           "--export=ALL", "--input=all",
                                      "--kill-on-bad-exit=0", "--no-kill",    "--wait=0",
                                      "--job-name=pando"};

/* Any of these would cut a daemon down to one task's share of its host, pin it there, contradict
 * the options above, or take srun's complaints elsewhere. */
static const char *const of_tasks[] = {"SRUN_CPUS_PER_TASK",
                                       "SLURM_CPUS_PER_TASK",
                                       "SLURM_CPUS_PER_GPU",
                                       "SLURM_TRES_PER_TASK",
                                       "SLURM_TRES_BIND",
                                       "SLURM_GPUS",
                                       "SLURM_GPUS_PER_NODE",
                                       "SLURM_GPUS_PER_SOCKET",
                                       "SLURM_GPUS_PER_TASK",
                                       "SLURM_GPU_BIND",
                                       "SLURM_NTASKS_PER_GPU",
                                       "SLURM_NTASKS_PER_TRES",
                                       "SLURM_NTASKS_PER_CORE",
                                       "SLURM_NTASKS_PER_NODE",
                                       "SLURM_NTASKS_PER_SOCKET",
                                       "SLURM_THREADS_PER_CORE",
                                       "SLURM_HINT",
                                       "SLURM_MEM_PER_CPU",
                                       "SLURM_MEM_PER_GPU",
                                       "SLURM_MEM_PER_NODE",
                                       "SLURM_MEM_BIND",
                                       "SLURM_EXACT",
                                       "SLURM_EXCLUSIVE",
                                       "SLURM_OVERCOMMIT",
                                       "SLURM_DISTRIBUTION",
                                       "SLURM_HOSTFILE",
                                       "SLURM_ARBITRARY_NODELIST",
                                       "SLURM_BCAST",
                                       "SLURM_LABELIO",
                                       "SLURM_STDOUTMODE",
                                       "SLURM_STDERRMODE",
                                       "SRUN_OUTPUT",
                                       "SRUN_ERROR",
                                       "SLURM_SRUN_REDUCE_TASK_EXIT_MSG",
                                       "SLURM_EXTERNAL_LAUNCHER"};

/* Linux takes 128 KiB in one argument, but Slurm stores each step's command line too. */
enum { LONGEST_LIST = 4096, MOST_OWN_WORDS = COUNT_OF(options) + 8 };

/* The file has no name of its own, so a kill leaves none behind. */
static char *write_list(struct srun_hosts *hosts, struct error *error)
{
    char *text;
    size_t size;
    FILE *out = mem_stream_open(&text, &size);
    for (uint32_t i = 0; i < hosts->count; i++)
        fprintf(out, "%s\n", hosts->names[i]);
    mem_stream_close(out);
    hosts->file = memfd_create("pando-hosts", MFD_CLOEXEC);
    bool is_written = hosts->file >= 0 && write(hosts->file, text, size) == (ssize_t)size;
    if (!is_written)
        (void)error_errno(error, "cannot write the list of hosts for srun");
    free(text);
    return is_written ? mem_format("/proc/%d/fd/%d", getpid(), hosts->file) : NULL;
}

/* Before 23.11, a step that names no GPUs gets the job's request, applied to its own count of
 * tasks and hosts. A count for each socket is the one request that Slurm does not apply to a step:
 * it grants all that the job has on each host instead. */
static bool must_ask_for_gpus(const struct slurm_job *job, uint32_t component)
{
    return slurm_job_gpus(job, component) || slurm_job_gpus_per_task(job, component) ||
           slurm_job_tasks_per_gpu(job, component);
}

char **srun_command(const struct tree_settings *settings, const struct slurm_job *job,
                    struct srun_hosts *hosts, struct error *error)
{
    char *list = host_range_compress(hosts->names, hosts->count, true);
    if (strlen(list) > LONGEST_LIST) {
        free(list);
        if (!(list = write_list(hosts, error)))
            return NULL;
    }
    char **argv = mem_array(strlen(settings->login_options) + MOST_OWN_WORDS, sizeof *argv);
    char **next = argv;
    *next++ = mem_string(settings->remote_shell);
    for (const char *at = settings->login_options; *(at += strspn(at, " ")); at += strcspn(at, " "))
        *next++ = mem_copy(at, strcspn(at, " "));
    if (job->components > 1)
        *next++ = mem_format("--het-group=%u", hosts->component);
    *next++ = mem_format("--nodes=%u", hosts->count);
    *next++ = mem_format("--ntasks=%u", hosts->count);
    *next++ = mem_format("--nodelist=%s", list);
    if (must_ask_for_gpus(job, hosts->component))
        *next++ = mem_string("--gpus-per-socket=1");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        *next++ = mem_string(options[i]);
    *next = mem_string(settings->daemon_path);
    free(list);
    return argv;
}

/* srun reads each also with a component's suffix, in a new and an old spelling. */
static bool is_of_tasks(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(of_tasks); i++) {
        const char *rest = text_starts(entry, of_tasks[i]) ? entry + strlen(of_tasks[i]) : "";
        if (*rest == '=' || text_starts(rest, "_HET_GROUP_") || text_starts(rest, "_PACK_GROUP_"))
            return true;
    }
    return false;
}

const char **srun_environment(const struct slurm_job *job)
{
    size_t count = 0;
    /* On a host with no GPUs, or another maker's, Slurm would leave this host's lists in place. */
    bool has_gpus = false;
    for (; job->environment[count]; count++)
        has_gpus |= text_starts(job->environment[count], "SLURM_GPUS_ON_NODE=");
    const char **entries = mem_array(count + 2, sizeof *entries), **next = entries;
    for (const char *const *entry = job->environment; *entry; entry++)
        if (!is_of_tasks(*entry) && !text_starts(*entry, "SLURM_GPUS_ON_NODE=") &&
            !(has_gpus && slurm_lists_gpus(*entry)))
            *next++ = *entry;
    /* From 23.11 on, this gives the step all that the job has. Older versions would refuse the
     * option, and ignore the variable. */
    *next = "SLURM_EXTERNAL_LAUNCHER=1";
    return entries;
}
