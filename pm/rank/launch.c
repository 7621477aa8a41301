#include "pm/rank/launch.h"

#include <stdlib.h>

#include "common/memory.h"

/* Ranks keep the daemon's locked-memory limit: a login node's is often too low for RDMA. */
static int inherit_limits(struct spawn_setting *setting, const struct job_spec *spec,
                          struct error *error)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        if (getrlimit(resource, &limit) < 0)
            return error_errno(error, "cannot read resource limit %d", resource);
        rlim_t wanted = MIN(spec->soft_limits[resource], limit.rlim_max);
        if (resource == RLIMIT_MEMLOCK || wanted == limit.rlim_cur)
            continue;
        setting->limits[setting->limit_count].resource = resource;
        setting->limits[setting->limit_count++].value = (struct rlimit){wanted, limit.rlim_max};
    }
    return 0;
}

struct launch *launch_create(const struct job_spec *spec, uint32_t local_ranks,
                             bool on_callers_host, struct error *error)
{
    struct spawn_setting setting = {.directory = spec->directory, .umask = spec->umask};
    if (inherit_limits(&setting, spec, error) < 0)
        return NULL;
    struct launch *launch = mem_new(struct launch);
    launch->setting = setting;
    launch->environment = environment_make(spec, local_ranks, on_callers_host);

    /* Other launchers find a program in the working directory too, and scripts rely on that. */
    const char *path = environment_find(spec->environment, "PATH");
    char *search = mem_format("%s:.", path ? path : PROGRAM_DEFAULT_SEARCH);
    launch->program = program_make(spec->argv, search);
    free(search);
    return launch;
}

void launch_destroy(struct launch *launch)
{
    if (!launch)
        return;
    program_release(&launch->program);
    environment_release(&launch->environment);
    free(launch);
}
