#include "pm/rank/rank.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "pm/rank/feed.h"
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
    const char **environment; /* until it is spawned */
    struct child *child;      /* until it exits */

    struct feed *feed;
    struct stream *streams[2];
    struct pmi_engine *engine;
    struct pmi_socket *pmi;
    ino_t pmi_inode;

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
    free(rank->environment);
    rank->environment = NULL;
    rank->ops->spawned(rank->context);
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct rank *rank = context;
    rank->child = NULL;
    rank->group = pid;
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
    rank->pmi =
        pmi_socket_create(plan->loop, ours[PMI], plan->engine, rank->ops->pmi_fault, rank->context);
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
    struct spawn_plan spawn = {&launch->program, rank->environment, {-1, -1, -1, -1},
                               &launch->setting, plan->binding,     pid_text};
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
    return rank->pmi_inode;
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

void rank_reconnect(struct rank *rank, int fd)
{
    pmi_socket_drain(rank->pmi);
    pmi_socket_destroy(rank->pmi);
    rank->pmi =
        pmi_socket_create(rank->loop, fd, rank->engine, rank->ops->pmi_fault, rank->context);
}

void rank_reply(struct rank *rank, struct bytes line, int passed_fd)
{
    if (rank->pmi)
        pmi_socket_reply(rank->pmi, line, passed_fd);
}
