#include "pm/process/spawner.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/basics.h"
#include "common/containers.h"

enum { MAX_THREADS = 4, THREAD_STACK_SIZE = 256 << 10 };

struct child {
    struct spawn_plan plan;
    const struct child_ops *ops;
    void *context;

    /* Written by a spawner thread. */
    _Atomic pid_t cloned_pid;
    struct spawn_fault fault;
    struct child *queue_prev, *queue_next;

    pid_t pid;
    _Atomic int early_signal;
    bool spawned, reaped;
    int status;
    struct child *prev, *next;
    UT_hash_handle hh;
};

struct spawner {
    struct child *spawning; /* a list; their pids may not be known yet */
    struct child *running;  /* by pid */
    int attempts_fd, signal_fd;
    struct event *attempts_ended, *children_exited;
    uint64_t marks_made;

    pthread_t threads[MAX_THREADS];
    unsigned thread_count, thread_limit, spawning_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work;
    struct child *queued, *attempted;
    bool stopping;
};

void spawn_plan_close(struct spawn_plan *plan)
{
    for (size_t i = 0; i < COUNT_OF(plan->fds); i++)
        fd_close(&plan->fds[i]);
}

static void *run_thread(void *context)
{
    struct spawner *spawner = context;
    pthread_mutex_lock(&spawner->lock);
    while (!spawner->stopping) {
        struct child *child = spawner->queued;
        if (!child) {
            pthread_cond_wait(&spawner->work, &spawner->lock);
            continue;
        }
        DL_DELETE2(spawner->queued, child, queue_prev, queue_next);
        pthread_mutex_unlock(&spawner->lock);
        child->fault = child->early_signal == SIGKILL
                           ? (struct spawn_fault){SPAWN_CLONE, ECANCELED}
                           : clone_and_execute(&child->plan, &child->cloned_pid);
        spawn_plan_close(&child->plan);
        pthread_mutex_lock(&spawner->lock);
        if (!spawner->attempted && eventfd_write(spawner->attempts_fd, 1) < 0)
            abort(); /* only a counter at 2^64 refuses */
        DL_APPEND2(spawner->attempted, child, queue_prev, queue_next);
    }
    pthread_mutex_unlock(&spawner->lock);
    return NULL;
}

static void end_child(struct child *child)
{
    if (child->ops->ended)
        child->ops->ended(child->context, child->pid, child->fault, child->status);
    free(child);
}

static void note_attempt(struct spawner *spawner, struct child *child)
{
    DL_DELETE(spawner->spawning, child);
    spawner->spawning_count--;
    child->spawned = true;
    child->pid = child->cloned_pid;
    if (child->early_signal)
        child_signal(child, child->early_signal);
    if (child->ops->spawned)
        child->ops->spawned(child->context);
    if (child->reaped || child->fault.step == SPAWN_CLONE)
        end_child(child);
    else
        HASH_ADD_INT(spawner->running, pid, child);
}

static void on_attempts_ended(evutil_socket_t fd, short what, void *context)
{
    struct spawner *spawner = context;
    eventfd_t count;
    if (eventfd_read(fd, &count) < 0)
        return;
    pthread_mutex_lock(&spawner->lock);
    struct child *attempted = spawner->attempted, *child, *next;
    spawner->attempted = NULL;
    pthread_mutex_unlock(&spawner->lock);
    for (child = attempted; child; child = next) {
        next = child->queue_next;
        note_attempt(spawner, child);
    }
}

static void note_exit(struct spawner *spawner, pid_t pid, int status)
{
    struct child *child;
    HASH_FIND_INT(spawner->running, &pid, child);
    if (child) {
        TABLE_REMOVE(spawner->running, child);
        child->status = status;
        end_child(child);
        return;
    }
    /* It outran its spawner thread, or it is an orphan that came to us. */
    DL_FOREACH (spawner->spawning, child) {
        if (child->cloned_pid == pid) {
            child->reaped = true;
            child->status = status;
        }
    }
}

static void on_children_exited(evutil_socket_t fd, short what, void *spawner)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) < 0)
        return;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        note_exit(spawner, pid, status);
}

static unsigned usable_threads(void)
{
    cpu_set_t cpus;
    /* The call fails only on a machine with more CPUs than the set holds. */
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return MAX_THREADS;
    return (unsigned)MAX(2, MIN(CPU_COUNT(&cpus), MAX_THREADS));
}

struct spawner *spawner_create(struct event_base *loop, struct error *error)
{
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    struct spawner *spawner = mem_new(struct spawner);
    *spawner = (struct spawner){.attempts_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                .signal_fd = signalfd(-1, &exits, SFD_CLOEXEC | SFD_NONBLOCK),
                                .thread_limit = usable_threads(),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .work = PTHREAD_COND_INITIALIZER};
    if (spawner->attempts_fd < 0 || spawner->signal_fd < 0) {
        error_format_errno(error, "cannot watch child processes");
        spawner_destroy(spawner);
        return NULL;
    }
    spawner->attempts_ended =
        loop_watch(loop, spawner->attempts_fd, EV_READ, on_attempts_ended, spawner);
    spawner->children_exited =
        loop_watch(loop, spawner->signal_fd, EV_READ, on_children_exited, spawner);
    loop_resume(spawner->attempts_ended);
    loop_resume(spawner->children_exited);
    return spawner;
}

void spawner_destroy(struct spawner *spawner)
{
    if (!spawner)
        return;
    pthread_mutex_lock(&spawner->lock);
    spawner->stopping = true;
    pthread_cond_broadcast(&spawner->work);
    pthread_mutex_unlock(&spawner->lock);
    for (unsigned i = 0; i < spawner->thread_count; i++)
        pthread_join(spawner->threads[i], NULL);
    while (spawner->running) {
        struct child *disowned = spawner->running;
        TABLE_REMOVE(spawner->running, disowned);
        free(disowned);
    }
    loop_free(&spawner->attempts_ended);
    loop_free(&spawner->children_exited);
    fd_close(&spawner->attempts_fd);
    fd_close(&spawner->signal_fd);
    free(spawner);
}

struct mark spawner_make_mark(struct spawner *spawner)
{
    return mark_make(++spawner->marks_made);
}

/* Threads start when there is work for them, and then stay: a rank's PR_SET_PDEATHSIG is tied to
 * the thread that made it. */
static int add_thread_if_busy(struct spawner *spawner, struct error *error)
{
    if (spawner->spawning_count < spawner->thread_count ||
        spawner->thread_count == spawner->thread_limit)
        return 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    int cause =
        pthread_create(&spawner->threads[spawner->thread_count], &attributes, run_thread, spawner);
    pthread_attr_destroy(&attributes);
    spawner->thread_count += !cause;
    errno = cause;
    return spawner->thread_count ? 0 : error_errno(error, "cannot start a thread");
}

struct child *spawner_start(struct spawner *spawner, const struct spawn_plan *plan,
                            const struct child_ops *ops, void *context, struct error *error)
{
    struct child *child = mem_new(struct child);
    *child = (struct child){.plan = *plan, .ops = ops, .context = context};
    if (add_thread_if_busy(spawner, error) < 0) {
        spawn_plan_close(&child->plan);
        free(child);
        return NULL;
    }
    DL_APPEND(spawner->spawning, child);
    spawner->spawning_count++;
    pthread_mutex_lock(&spawner->lock);
    DL_APPEND2(spawner->queued, child, queue_prev, queue_next);
    pthread_mutex_unlock(&spawner->lock);
    pthread_cond_signal(&spawner->work);
    return child;
}

/* The group may be empty by now, or hold only set-uid programs. Neither has a remedy. */
void process_group_signal(pid_t group, int signal)
{
    if (group > 0)
        (void)killpg(group, signal);
}

void child_signal(struct child *child, int signal)
{
    if (child->spawned) {
        if (!child->reaped)
            process_group_signal(child->pid, signal);
    } else if (signal == SIGCONT) {
        child->early_signal = child->early_signal == SIGSTOP ? 0 : child->early_signal;
    } else if (child->early_signal != SIGKILL) {
        child->early_signal = signal;
    }
    /* It may be stuck before its execve, on a file system that has hung. */
    if (signal == SIGKILL && !child->spawned && !child->reaped && child->cloned_pid)
        (void)kill(child->cloned_pid, SIGKILL);
}

void child_disown(struct child *child)
{
    static const struct child_ops none;
    child->ops = &none;
}

bool spawner_has_child(const struct spawner *spawner, pid_t pid)
{
    const struct child *child;
    HASH_FIND_INT(spawner->running, &pid, child);
    for (const struct child *each = spawner->spawning; each && !child; each = each->next)
        child = each->cloned_pid == pid ? each : NULL;
    return child;
}

pid_t child_pid(const struct child *child)
{
    return child->pid;
}

pid_t child_cloned_pid(const struct child *child)
{
    return child->cloned_pid;
}
