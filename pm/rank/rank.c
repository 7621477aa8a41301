#include "pm/rank/rank.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "pm/process/inspect.h"
#include "pm/rank/feed.h"
#include "pm/rank/gpu_choice.h"
#include "pm/rank/pty.h"

enum {
    LINGER_TICK_MS = 20,
    LINGER_TICKS = 50,
    /* Time in which a filter such as tee waits for us does not count, until it has written this. */
    LINGER_BYTES = 64 << 20,
};

enum { INPUT, OUTPUT, ERRORS, PMI, CHANNEL_COUNT };

struct rank {
    struct event_base *loop;
    const struct rank_ops *ops;
    void *context;
    const char **environment, **gpu_environment; /* until it is spawned */
    struct child *child;                         /* until it exits */

    struct feed *feed;
    struct stream *streams[2];
    struct pmi_engine *engine;
    struct pmi_socket *pmi;
    ino_t pmi_inode;
    bool is_called; /* `pmi` is not the inherited socket */
    ino_t call_inode;
    struct event *inherited; /* watches that meanwhile, unless it has been closed */

    pid_t group; /* from its exit until that is killed */
    struct event *linger;
    uint64_t bytes_at_exit;
    unsigned ticks;
    bool has_grace;
};

static uint64_t bytes_read(const struct rank *rank)
{
    return stream_bytes_read(rank->streams[0]) + stream_bytes_read(rank->streams[1]);
}

/* The id of an empty group may go to a stranger, so it is forgotten at once. */
static bool is_finished(struct rank *rank)
{
    if (rank->group && killpg(rank->group, 0) < 0)
        rank->group = 0;
    return !rank->child && !rank->group && stream_is_at_end(rank->streams[0]) &&
           stream_is_at_end(rank->streams[1]);
}

static void finish_if_done(void *context)
{
    struct rank *rank = context;
    if (is_finished(rank))
        rank->ops->finished(rank->context);
}

static void on_linger_tick(evutil_socket_t fd, short what, void *context)
{
    struct rank *rank = context;
    bool was_held = stream_was_held(rank->streams[0]);
    was_held |= stream_was_held(rank->streams[1]);
    bool has_excuse =
        rank->has_grace || (was_held && bytes_read(rank) - rank->bytes_at_exit < LINGER_BYTES);
    rank->ticks += !(rank->group && has_excuse);
    if (rank->ticks < LINGER_TICKS) {
        loop_after(rank->linger, LINGER_TICK_MS);
    } else {
        if (rank->group)
            rank->ops->left_processes(rank->context);
        rank_signal(rank, SIGKILL);
        stream_cut_off(rank->streams[0]);
        stream_cut_off(rank->streams[1]);
    }
    finish_if_done(rank);
}

static void on_spawned(void *context)
{
    struct rank *rank = context;
    free(rank->gpu_environment);
    free(rank->environment);
    rank->environment = rank->gpu_environment = NULL;
    rank->ops->spawned(rank->context);
}

/* Whether a program that still runs has joined and not finalized. */
static bool is_taken(struct rank *rank)
{
    pmi_socket_drain(rank->pmi);
    if (!pmi_engine_is_unfinished(rank->engine) || pmi_socket_is_at_end(rank->pmi))
        return false;
    pid_t user = pmi_socket_sender(rank->pmi);
    struct process_facts facts = process_inspect(user);
    return !user || (facts.state && facts.state != 'Z');
}

static void serve(struct rank *rank, int fd, bool is_called)
{
    rank->is_called = is_called;
    rank->call_inode = 0;
    rank->pmi =
        pmi_socket_create(rank->loop, fd, rank->engine, rank->ops->pmi_fault, rank->context);
}

/* Returns the descriptor, or -1. */
static int stop_watching_inherited(struct rank *rank)
{
    int fd = rank->inherited ? event_get_fd(rank->inherited) : -1;
    loop_free(&rank->inherited);
    return fd;
}

static void return_to_inherited(evutil_socket_t unused, short what, void *context)
{
    struct rank *rank = context;
    int fd = stop_watching_inherited(rank);
    if (fd >= 0 && recv(fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) > 0 && !is_taken(rank)) {
        pmi_socket_destroy(rank->pmi);
        serve(rank, fd, false);
    } else {
        fd_close(&fd);
    }
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct rank *rank = context;
    rank->child = NULL;
    rank->group = pid;
    return_to_inherited(-1, 0, rank);
    pmi_socket_drain(rank->pmi);
    pmi_socket_destroy(rank->pmi);
    rank->pmi = NULL;
    rank->ops->exited(rank->context, fault, status);
    if (!is_finished(rank)) {
        rank->bytes_at_exit = bytes_read(rank);
        rank->linger = loop_timer(rank->loop, on_linger_tick, rank);
        loop_after(rank->linger, LINGER_TICK_MS);
    }
    finish_if_done(rank);
}

/* Our end is non-blocking, and the rank's is not. */
static int make_pipe(const struct rank_plan *plan, int channel, int ours[], int theirs[],
                     struct error *error)
{
    int ends[2];
    bool is_pty = channel == OUTPUT && plan->window && pty_open(ends, plan->window);
    if (!is_pty && pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    ours[channel] = ends[channel == INPUT];
    theirs[channel] = ends[channel != INPUT];
    return loop_make_nonblocking(ours[channel], error);
}

static int make_socket(struct rank *rank, int ours[], int theirs[], struct error *error)
{
    int pair[2];
    struct stat file;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(error, "cannot make a socket");
    ours[PMI] = pair[0];
    theirs[PMI] = pair[1];
    if (fstat(theirs[PMI], &file) < 0)
        return error_errno(error, "cannot examine a socket");
    rank->pmi_inode = file.st_ino;
    return pmi_socket_prepare(ours[PMI], error);
}

static int make_streams(const struct rank_plan *plan, int ours[], int theirs[], struct error *error)
{
    if (make_pipe(plan, OUTPUT, ours, theirs, error) < 0 ||
        make_pipe(plan, ERRORS, ours, theirs, error) < 0)
        return -1;
    if (plan->merges_streams && dup3(theirs[OUTPUT], theirs[ERRORS], O_CLOEXEC) < 0)
        return error_errno(error, "cannot join standard error to standard output");
    if (plan->takes_input)
        return make_pipe(plan, INPUT, ours, theirs, error);
    theirs[INPUT] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return theirs[INPUT] < 0 ? error_errno(error, "cannot open /dev/null") : 0;
}

static void watch_channels(struct rank *rank, const struct rank_plan *plan, const int ours[])
{
    if (ours[INPUT] >= 0)
        rank->feed = feed_create(plan->loop, ours[INPUT], rank->ops->input_wanted, rank->context);
    for (int channel = OUTPUT; channel <= ERRORS; channel++)
        rank->streams[channel - OUTPUT] =
            stream_create(plan->loop, (struct stream_source){ours[channel], plan->rank, channel},
                          plan->sink, finish_if_done, rank);
    serve(rank, ours[PMI], false);
}

struct rank *rank_start(const struct rank_plan *plan, const struct rank_ops *ops, void *context,
                        struct error *error)
{
    static const struct child_ops child_ops = {on_spawned, on_ended};
    const struct launch *launch = plan->launch;
    struct rank *rank = mem_new(struct rank);
    char *pid_text;
    *rank = (struct rank){.loop = plan->loop,
                          .engine = plan->engine,
                          .ops = ops,
                          .context = context,
                          .environment = environment_of_rank(&launch->environment, plan->rank,
                                                             plan->local_index, &pid_text)};
    int ours[CHANNEL_COUNT] = {-1, -1, -1, -1};
    rank->gpu_environment =
        gpu_choice_environment(plan->gpus, rank->environment, plan->local_index);
    struct spawn_plan spawn = {
        &launch->program, rank->gpu_environment ? rank->gpu_environment : rank->environment,
        {-1, -1, -1, -1}, &launch->setting,
        plan->binding,    pid_text};
    if (make_socket(rank, ours, spawn.fds, error) < 0 ||
        make_streams(plan, ours, spawn.fds, error) < 0)
        spawn_plan_close(&spawn);
    else
        rank->child = spawner_start(plan->spawner, &spawn, &child_ops, rank, error);
    if (!rank->child) {
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            fd_close(&ours[channel]);
        rank_destroy(rank);
        return NULL;
    }
    watch_channels(rank, plan, ours);
    return rank;
}

void rank_destroy(struct rank *rank)
{
    if (!rank)
        return;
    feed_destroy(rank->feed);
    stream_destroy(rank->streams[0]);
    stream_destroy(rank->streams[1]);
    loop_free(&rank->linger);
    free(rank->gpu_environment);
    free(rank->environment);
    free(rank);
}

pid_t rank_pid(const struct rank *rank)
{
    return rank->child ? child_pid(rank->child) : 0;
}

pid_t rank_own_pid(const struct rank *rank)
{
    return rank->child ? child_cloned_pid(rank->child) : 0;
}

struct pmi_socket *rank_pmi_socket(const struct rank *rank)
{
    return rank->pmi;
}

ino_t rank_pmi_inode(const struct rank *rank)
{
    return rank->call_inode ? rank->call_inode : rank->pmi_inode;
}

void rank_signal(struct rank *rank, int signal)
{
    if (rank->child)
        child_signal(rank->child, signal);
    else
        process_group_signal(rank->group, signal);
    if (signal == SIGKILL) {
        rank->group = 0;
        rank->has_grace = false;
    }
}

void rank_grant_grace(struct rank *rank)
{
    rank->has_grace = true;
}

void rank_feed(struct rank *rank, struct bytes input)
{
    if (rank->feed)
        feed_add(rank->feed, input);
}

int rank_reconnect(struct rank *rank, struct rank_call call, struct error *error)
{
    /* MPICH calls again for a session after the last has ended, and finalizes only as it exits. */
    bool calls_again = call.inode && call.pid && call.pid == pmi_socket_sender(rank->pmi);
    if (is_taken(rank) && !calls_again) {
        fd_close(&call.fd);
        return error_set(error, "a program has begun before the last one called MPI_Finalize; "
                                "if that one starts it, start it with `pando run`");
    }
    if (rank->is_called) {
        pmi_socket_destroy(rank->pmi);
    } else {
        rank->inherited = loop_watch(rank->loop, pmi_socket_dismantle(rank->pmi), EV_READ,
                                     return_to_inherited, rank);
        loop_resume(rank->inherited);
    }
    serve(rank, call.fd, true);
    rank->call_inode = call.inode;
    pmi_socket_assume_sender(rank->pmi, call.pid);
    return 0;
}

void rank_reply(struct rank *rank, struct bytes line, int passed_fd)
{
    if (rank->pmi)
        pmi_socket_reply(rank->pmi, line, passed_fd);
}
