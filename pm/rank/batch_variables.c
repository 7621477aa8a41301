#include "pm/rank/batch_variables.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/variables.h"

/* Only the batch system sets these. */
static const char *const of_the_task[] = {"PBS_NODENUM=",
                                          "PBS_VNODENUM=",
                                          "PBS_TASKNUM=",
                                          "PBS_MOMPORT=",
                                          "PBS_JOBDIR=",
                                          "LSB_BIND_",
                                          "LSF_PM_TASKID=",
                                          "LS_JOBPID=",
                                          "SGE_BINDING=",
                                          "SGE_HGR_",
                                          "SGE_JOB_SPOOL_DIR=",
                                          "CUDA_VISIBLE_DEVICES_ORIG=",
                                          NULL};

/* A job script may set these too, and then for all hosts that have none of their own. */
static const char *const of_the_devices[] = {"CUDA_VISIBLE_DEVICES=",
                                             "NVIDIA_VISIBLE_DEVICES=",
                                             "ROCR_VISIBLE_DEVICES=",
                                             "HIP_VISIBLE_DEVICES=",
                                             "GPU_DEVICE_ORDINAL=",
                                             "ZE_AFFINITY_MASK=",
                                             NULL};
static const char *const of_the_share[] = {"NCPUS=", "QUEUE=", NULL};
static const char *const of_the_scratch[] = {"TMPDIR=", "TMP=", NULL};

/* The batch system makes its directories side by side. One elsewhere is the script's choice. */
static bool is_chosen_directory(const char *callers, const char *own)
{
    struct stat facts;
    const char *last = strrchr(own, '/');
    size_t length = last ? (size_t)(last + 1 - own) : 0;
    bool is_beside = last && strncmp(callers, own, length) == 0 && !strchr(callers + length, '/');
    return !is_beside && stat(strchr(callers, '=') + 1, &facts) == 0;
}

bool batch_variable_is_foreign(const struct tree_settings *settings, const char *entry)
{
    if (!*settings->allocation || settings->starter == STARTER_SLURM ||
        settings->starter == STARTER_LOCAL)
        return false;
    bool names_devices = variable_is_listed(entry, of_the_devices);
    /* A UUID is of one host, however the daemon was started. */
    if (names_devices && (strstr(entry, "GPU-") || strstr(entry, "MIG-")))
        return true;
    if (!starter_is_batch_tool(settings->starter))
        return false;
    if (variable_is_listed(entry, of_the_task))
        return true;
    bool is_scratch = variable_is_listed(entry, of_the_scratch);
    if (!names_devices && !is_scratch && !variable_is_listed(entry, of_the_share))
        return false;
    const char *own = variable_namesake(entry, (const char *const *)environ);
    return own && !(is_scratch && is_chosen_directory(entry, own));
}

bool batch_variable_is_local(const struct tree_settings *settings, const char *entry,
                             const char *const *callers)
{
    if (!*settings->allocation ||
        !(variable_is_listed(entry, of_the_task) || variable_is_listed(entry, of_the_devices) ||
          variable_is_listed(entry, of_the_share) || variable_is_listed(entry, of_the_scratch)))
        return false;
    const char *theirs = variable_namesake(entry, callers);
    return theirs ? batch_variable_is_foreign(settings, theirs)
                  : starter_is_batch_tool(settings->starter);
}
