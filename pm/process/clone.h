/* Starting one process without copying the daemon's memory. */
#ifndef PANDO_PM_PROCESS_CLONE_H
#define PANDO_PM_PROCESS_CLONE_H

#include <sys/resource.h>
#include <sys/types.h>

#include "binding/binder.h"
#include "pm/process/program.h"

/* Beyond the numbers that shell scripts redirect, and below any usable descriptor limit. */
enum { SPAWN_EXTRA_FD = 20 };

/* What a rank has of its own, and a login takes from the daemon. */
struct spawn_setting {
    const char *directory;
    mode_t umask;
    bool has_session;     /* and not only a process group */
    bool has_short_slice; /* so that a yield takes effect soon, also across sessions */
    unsigned limit_count;
    struct {
        int resource;
        struct rlimit value;
    } limits[RLIM_NLIMITS];
};

struct spawn_plan {
    const struct program *program;
    const char *const *environment;
    /* Standard input, output and error, then -1 or what becomes SPAWN_EXTRA_FD. All are above 2. */
    int fds[4];
    /* With a setting, the process gets at least its own process group, and dies with the daemon.
     * With none, it gets its own session. */
    const struct spawn_setting *setting;
    /* May be NULL. The child replaces its CPUs with those that the kernel says it has. */
    struct rank_binding *binding;
    /* May be NULL. Ten characters of the environment, which the child replaces with its id. */
    char *pid_text;
};

enum spawn_step {
    SPAWN_DONE,
    SPAWN_CLONE,
    SPAWN_SET_UP,
    SPAWN_BIND,
    SPAWN_CHDIR,
    SPAWN_EXEC,
    SPAWN_INTERPRETER
};

struct spawn_fault {
    enum spawn_step step;
    int cause; /* an errno */
};

/* Blocks until the child has executed its program or has failed, and so belongs in a long-lived
 * thread with all signals blocked. The kernel stores `pid` before the child runs. */
struct spawn_fault clone_and_execute(const struct spawn_plan *plan, _Atomic pid_t *pid);

#endif
