#include "pm/rank/launch.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include "common/install_paths.h"
#include "common/memory.h"

/* Ranks keep the daemon's locked-memory limit: a login node's is often too low for RDMA. */
static int inherit_limits(struct spawn_setting *setting, const struct job_spec *spec,
                          struct mark mark, struct error *error)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        if (getrlimit(resource, &limit) < 0)
            return error_errno(error, "cannot read resource limit %d", resource);
        rlim_t wanted = MIN(spec->soft_limits[resource], limit.rlim_max);
        if (resource == MARK_RESOURCE)
            wanted = mark.span ? mark.value : limit.rlim_cur;
        if (resource == RLIMIT_MEMLOCK || wanted == limit.rlim_cur)
            continue;
        setting->limits[setting->limit_count].resource = resource;
        setting->limits[setting->limit_count++].value = (struct rlimit){wanted, limit.rlim_max};
    }
    return 0;
}

/* After the user's own, which may be a profiler that wraps these. The loader splits its lists at
 * colons, and LD_PRELOAD at blanks too, so such a folder is named by a descriptor of ours. */
static int add_library(struct launch *launch, const char *variable, const char *library,
                       struct error *error)
{
    char *path = install_path(library, error);
    if (!path)
        return -1;
    int result = 0;
    bool is_preloaded = text_is(variable, "LD_PRELOAD");
    if (strpbrk(path, is_preloaded ? " :" : ":")) {
        int *folder = is_preloaded ? &launch->preload_folder : &launch->audit_folder;
        char *slash = strrchr(path, '/');
        *slash = '\0';
        if ((*folder = open(path, O_PATH | O_CLOEXEC)) < 0)
            result = error_errno(error, "cannot open %s", path);
        environment_append(&launch->environment, variable,
                           phrase_format("/proc/%d/fd/%d/%s", getpid(), *folder, slash + 1).text);
    } else {
        environment_append(&launch->environment, variable, path);
    }
    free(path);
    return result;
}

static int preload(struct launch *launch, const char *library, struct error *error)
{
    /* Or a program that was built with GCC's sanitizer refuses to follow a preloaded library. */
    environment_append(&launch->environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return add_library(launch, "LD_PRELOAD", library, error);
}

/* client/redirect/shortcut.c says what an older glibc needs. */
static int redirect_to_bundled_mpi(struct launch *launch, struct error *error)
{
    bool is_old = strverscmp(gnu_get_libc_version(), "2.35") < 0;
#ifndef __x86_64__
    if (is_old)
        environment_append(&launch->environment, "LD_BIND_NOW", "1");
#endif
    return add_library(launch, "LD_AUDIT",
                       is_old ? MPI_FROM_DAEMON "/redirect-audit-old.so"
                              : MPI_FROM_DAEMON "/redirect-audit.so",
                       error);
}

static int add_libraries(struct launch *launch, const struct environment_source *source,
                         struct error *error)
{
    if (source->timing_path && preload(launch, "timing.so", error) < 0)
        return error_prefix(error, "--timing");
    if (source->spec->on_bundled_mpi && redirect_to_bundled_mpi(launch, error) < 0)
        return error_prefix(error, "--mpi bundled");
    return 0;
}

struct launch *launch_create(const struct environment_source *source, struct mark mark,
                             struct error *error)
{
    const struct job_spec *spec = source->spec;
    const struct job_app *app = source->app;
    struct spawn_setting setting = {.directory = app->directory,
                                    .umask = spec->umask,
                                    .has_session = source->scheduling.has_sessions,
                                    .has_short_slice = source->scheduling.has_sessions &&
                                                       source->scheduling.idling != IDLE_SPINS};
    if (inherit_limits(&setting, spec, mark, error) < 0)
        return NULL;
    struct launch *launch = mem_new(struct launch);
    launch->setting = setting;
    launch->preload_folder = launch->audit_folder = -1;
    launch->environment = environment_make(source);

    char *search = program_search_of(app->search, job_app_variable(spec, app, "PATH"));
    launch->program = program_make(app->argv, search);
    free(search);
    if (add_libraries(launch, source, error) < 0) {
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
    fd_close(&launch->preload_folder);
    fd_close(&launch->audit_folder);
    free(launch);
}
