#include "pm/rank/launch.h"

#include <stdlib.h>

#include "common/install_paths.h"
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

/* A library that is loaded already satisfies a need for its name, whatever DT_RPATH says. */
static int preload_bundled_mpi(struct environment *environment, struct error *error)
{
    char *directory = install_path(MPI_FROM_DAEMON, error);
    if (!directory)
        return -1;
    int result = 0;
    if (strpbrk(directory, " :"))
        result = error_set(
            error, "--mpi bundled cannot preload from %s, which has a blank or a colon", directory);
    /* After the user's own, which may be a profiler that wraps these. */
    char *libraries = mem_format("%s/libmpi.so.12:%s/libmpich.so.12", directory, directory);
    environment_append(environment, "LD_PRELOAD", libraries);
    free(libraries);
    free(directory);
    return result;
}

struct launch *launch_create(const struct environment_source *source, struct error *error)
{
    const struct job_spec *spec = source->spec;
    const struct job_app *app = source->app;
    struct spawn_setting setting = {.directory = app->directory, .umask = spec->umask};
    if (inherit_limits(&setting, spec, error) < 0)
        return NULL;
    struct launch *launch = mem_new(struct launch);
    launch->setting = setting;
    launch->environment = environment_make(source);

    /* Other launchers find a program in the working directory too, and scripts rely on that. */
    const char *path = environment_find(spec->environment, "PATH");
    for (const char **variable = app->variables; *variable; variable++)
        path = text_starts(*variable, "PATH=") ? *variable + strlen("PATH=") : path;
    char *search = mem_format("%s%s%s:.", app->search, *app->search ? ":" : "",
                              path ? path : PROGRAM_DEFAULT_SEARCH);
    launch->program = program_make(app->argv, search);
    free(search);
    if (spec->on_bundled_mpi && preload_bundled_mpi(&launch->environment, error) < 0) {
        launch_destroy(launch);
        return NULL;
    }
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
