#include "pm/stage/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "common/wire/link.h"

struct worker {
    const struct worker_ops *ops;
    void *context;
    struct program program;
    struct child *child; /* NULL once it has ended */
    struct link *link;   /* NULL once it is dismissed */
    struct event *patience;
};

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct worker *worker = context;
    return worker->ops->received(worker->context, msg, error);
}

static void on_closed(void *context, const char *why)
{
    struct worker *worker = context;
    worker->ops->failed(worker->context, why);
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct worker *worker = context;
    worker->child = NULL;
    loop_pause(worker->patience);
    worker->ops->ended(worker->context, fault.step == SPAWN_DONE && WIFSIGNALED(status));
}

static void on_patience_over(evutil_socket_t fd, short what, void *context)
{
    struct worker *worker = context;
    child_signal(worker->child, SIGKILL);
}

static int spawn(struct worker *worker, struct spawner *spawner, int socket, int slots,
                 struct error *error)
{
    static const struct child_ops ops = {.ended = on_ended};
    struct spawn_plan plan = {&worker->program,
                              (const char *const *)environ,
                              {socket, fcntl(socket, F_DUPFD_CLOEXEC, 3),
                               open("/dev/null", O_WRONLY | O_CLOEXEC),
                               fcntl(slots, F_DUPFD_CLOEXEC, 3)}};
    if (plan.fds[1] < 0 || plan.fds[2] < 0 || plan.fds[3] < 0) {
        error_format_errno(error, "cannot make a worker's streams");
        spawn_plan_close(&plan);
        return -1;
    }
    return (worker->child = spawner_start(spawner, &plan, &ops, worker, error)) ? 0 : -1;
}

struct worker *worker_start(struct event_base *loop, struct spawner *spawner,
                            const char *const *argv, int slots, const struct worker_ops *ops,
                            void *context, struct error *error)
{
    static const struct link_ops link_ops = {on_received, on_closed};
    static const char *const path[] = {"/proc/self/exe", NULL};
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0) {
        error_format_errno(error, "cannot make a socket");
        return NULL;
    }
    struct worker *worker = mem_new(struct worker);
    *worker = (struct worker){
        ops, context, program_make(path, ""),
        .link = link_create(loop, (struct link_fds){pair[0], pair[0]}, NULL, &link_ops, worker),
        .patience = loop_timer(loop, on_patience_over, worker)};
    worker->program.argv = argv;
    if (loop_make_nonblocking(pair[0], error) < 0)
        fd_close(&pair[1]);
    else if (spawn(worker, spawner, pair[1], slots, error) == 0)
        return worker;
    worker_destroy(worker);
    return NULL;
}

void worker_send(struct worker *worker, struct bytes request)
{
    if (worker->link)
        link_send(worker->link, request);
}

void worker_dismiss(struct worker *worker, uint32_t patience_ms)
{
    if (!worker || !worker->link)
        return;
    link_destroy(worker->link);
    worker->link = NULL;
    if (worker->child)
        loop_after(worker->patience, patience_ms);
}

bool worker_has_ended(const struct worker *worker)
{
    return !worker || !worker->child;
}

void worker_destroy(struct worker *worker)
{
    if (!worker)
        return;
    link_destroy(worker->link);
    loop_free(&worker->patience);
    program_release(&worker->program);
    free(worker);
}
