/* The child shares the daemon's memory until its execve, so it makes only system calls, on prepared
 * data. The daemon installs no signal handler that could run there. */
#include "pm/process/clone.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The sanitizer does not know the child's stack. */
#define IN_CHILD __attribute__((no_sanitize("address")))

enum { CHILD_STACK_SIZE = 32 << 10 };

struct birth {
    const struct spawn_plan *plan;
    pid_t daemon;
    struct spawn_fault fault;
};

IN_CHILD static int place_descriptors(const int *fds)
{
    for (int target = 0; target < 3; target++)
        if (dup2(fds[target], target) < 0)
            return -1;
    if (fds[3] == SPAWN_EXTRA_FD)
        return fcntl(SPAWN_EXTRA_FD, F_SETFD, 0);
    return fds[3] < 0 ? 0 : dup2(fds[3], SPAWN_EXTRA_FD);
}

/* Linux heeds it from 6.12. It only saves time, so a refusal is no fault. */
IN_CHILD static void shorten_slice(void)
{
    enum { SHORTEST_NS = 100000 };
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_NS;
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

IN_CHILD static int adopt_setting(const struct spawn_setting *setting, pid_t daemon)
{
    if ((setting->has_session ? setsid() : setpgid(0, 0)) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != daemon)
        return -1;
    for (unsigned i = 0; i < setting->limit_count; i++)
        if (setrlimit(setting->limits[i].resource, &setting->limits[i].value) < 0)
            return -1;
    umask(setting->umask);
    if (setting->has_short_slice)
        shorten_slice();
    /* Lets the daemon's debuggers attach under Yama. Without that, it fails and is not needed. */
    (void)prctl(PR_SET_PTRACER, daemon);
    return 0;
}

IN_CHILD static int adopt_binding(struct rank_binding *binding)
{
    cpu_set_t *cpus = (cpu_set_t *)&binding->cpus;
    if ((binding->is_bound && sched_setaffinity(0, sizeof binding->cpus, cpus) < 0 &&
         !binding->is_optional) ||
        (binding->memory_policy &&
         syscall(SYS_set_mempolicy, binding->memory_policy, binding->nodes.words, MASK_BITS) < 0))
        return -1;
    return syscall(SYS_sched_getaffinity, 0, sizeof binding->cpus, cpus) < 0 ? -1 : 0;
}

IN_CHILD static void write_pid(char *text)
{
    pid_t pid = getpid();
    for (pid_t rest = pid; rest; rest /= 10)
        text++;
    for (*text = '\0'; pid; pid /= 10)
        *--text = (char)('0' + pid % 10);
}

/* Such as a program for another processor. It keeps errno. */
IN_CHILD static bool is_binary(const char *path)
{
    char start[4] = "";
    int cause = errno, fd = open(path, O_RDONLY | O_CLOEXEC);
    bool binary = fd >= 0 && read(fd, start, sizeof start) > 0 && start[0] == ELFMAG0;
    errno = cause;
    return binary;
}

IN_CHILD static bool exists(const struct program *program)
{
    for (char **path = program->paths; *path; path++)
        if (access(*path, F_OK) == 0)
            return true;
    errno = ENOENT;
    return false;
}

/* Returns only on failure, with the errno that execvp would give. */
IN_CHILD static void execute(const struct program *program, char *const *environment)
{
    int cause = ENOENT;
    for (char **path = program->paths; *path; path++) {
        execve(*path, (char *const *)program->argv, environment);
        if (errno == ENOEXEC && !is_binary(*path)) {
            /* Other children may store this too, but they have found the same file. */
            __atomic_store_n(&program->shell_argv[1], *path, __ATOMIC_RELAXED);
            execve(program->shell_argv[0], (char *const *)program->shell_argv, environment);
        }
        if (errno == EACCES)
            cause = errno;
        else if (errno != ENOENT && errno != ENOTDIR)
            return;
    }
    errno = cause;
}

IN_CHILD static enum spawn_step become(const struct spawn_plan *plan, pid_t daemon)
{
    const struct spawn_setting *setting = plan->setting;
    if (place_descriptors(plan->fds) < 0 ||
        (setting ? adopt_setting(setting, daemon) : setsid()) < 0)
        return SPAWN_SET_UP;
    if (plan->binding && adopt_binding(plan->binding) < 0)
        return SPAWN_BIND;
    if (setting && chdir(setting->directory) < 0)
        return SPAWN_CHDIR;
    if (plan->pid_text)
        write_pid(plan->pid_text);
    static const sigset_t none;
    if (sigprocmask(SIG_SETMASK, &none, NULL) < 0)
        return SPAWN_SET_UP;
    execute(plan->program, (char *const *)plan->environment);
    return errno == ENOENT && exists(plan->program) ? SPAWN_INTERPRETER : SPAWN_EXEC;
}

IN_CHILD static int run_child(void *argument)
{
    struct birth *birth = argument;
    birth->fault.step = become(birth->plan, birth->daemon);
    birth->fault.cause = errno;
    return 127;
}

struct spawn_fault clone_and_execute(const struct spawn_plan *plan, _Atomic pid_t *pid)
{
    alignas(16) char stack[CHILD_STACK_SIZE];
    struct birth birth = {.plan = plan, .daemon = getpid()};
    int flags = CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD;
    if (clone(run_child, stack + sizeof stack, flags, &birth, pid) < 0)
        return (struct spawn_fault){SPAWN_CLONE, errno};
    return birth.fault;
}
