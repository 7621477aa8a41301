/* By a pidfd, or before Linux 5.3 by looking now and then. The time of its start tells the process
 * from a later one with the same pid. */
#include "pm/process/watch.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "common/basics.h"
#include "common/memory.h"
#include "pm/process/syscalls.h"

enum { LOOK_MS = 500 };

struct process_watch {
    pid_t pid;
    struct process_facts facts;
    int pidfd;
    struct event *event;
    void (*ended)(void *context);
    void *context;
};

/* A process whose main thread alone has exited shows as a zombie too. */
bool process_watch_has_ended(const struct process_watch *watch)
{
    struct process_facts now = process_inspect(watch->pid);
    if (!now.state || !watch->facts.state) /* which may be for want of a descriptor */
        return getpgid(watch->pid) < 0;
    return now.started != watch->facts.started || (now.is_exiting && now.threads <= 1);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct process_watch *watch = context;
    if (watch->pidfd < 0 && !process_watch_has_ended(watch)) {
        loop_after(watch->event, LOOK_MS);
        return;
    }
    loop_pause(watch->event);
    watch->ended(watch->context);
}

/* The daemon's budget has no descriptor for this, so it takes one only if there are plenty. */
static int open_pidfd(pid_t pid)
{
    struct rlimit limit;
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd >= 0 && (getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)fd > limit.rlim_cur / 4))
        fd_close(&fd);
    return fd;
}

struct process_watch *process_watch_create(struct event_base *loop, pid_t pid,
                                           void (*ended)(void *context), void *context)
{
    struct process_watch *watch = mem_new(struct process_watch);
    struct process_facts facts = process_inspect(pid);
    *watch = (struct process_watch){pid, facts, open_pidfd(pid), NULL, ended, context};
    if (watch->pidfd >= 0) {
        watch->event = loop_watch(loop, watch->pidfd, EV_READ, on_event, watch);
        loop_resume(watch->event);
    } else {
        watch->event = loop_timer(loop, on_event, watch);
        loop_after(watch->event, LOOK_MS);
    }
    return watch;
}

void process_watch_destroy(struct process_watch *watch)
{
    if (!watch)
        return;
    loop_free(&watch->event);
    fd_close(&watch->pidfd);
    free(watch);
}

unsigned process_watch_lateness_ms(const struct process_watch *watch)
{
    return watch->pidfd < 0 ? LOOK_MS : 0;
}

pid_t process_watch_pid(const struct process_watch *watch)
{
    return watch->pid;
}

const struct process_facts *process_watch_facts(const struct process_watch *watch)
{
    return &watch->facts;
}
