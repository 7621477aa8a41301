#include "pm/daemon.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include "common/containers.h"
#include "pm/job/job.h"
#include "pm/process/descriptors.h"

/* Beyond the jobs' grace period, for the children to halt. */
enum { HALT_PATIENCE_MS = 2000 };

struct job_entry {
    uint64_t id;
    struct job *job;
    UT_hash_handle hh;
};

struct daemon {
    struct job_site site;
    struct job_entry *jobs;
    int signal_fd;
    struct event *signalled, *keeper_died;
    bool halting, has_joined, failed;
    struct error *error;
};

static void exit_if_done(void *context)
{
    struct daemon *daemon = context;
    if (daemon->halting && !daemon->jobs && tree_is_quiet(daemon->site.tree))
        event_base_loopbreak(daemon->site.loop);
}

static void halt(struct daemon *daemon, int signal)
{
    uint32_t grace_ms = 0;
    struct job_entry *entry, *next;
    HASH_ITER (hh, daemon->jobs, entry, next) {
        job_abandon(entry->job, signal);
        grace_ms = MAX(grace_ms, job_grace_ms(entry->job));
    }
    if (!daemon->halting)
        tree_halt(daemon->site.tree, grace_ms + HALT_PATIENCE_MS);
    daemon->halting = true;
    exit_if_done(daemon);
}

static struct job_entry *find_job(const struct daemon *daemon, uint64_t id)
{
    struct job_entry *entry;
    HASH_FIND(hh, daemon->jobs, &id, sizeof id, entry);
    return entry;
}

static void on_job_ended(void *context, struct job *job)
{
    struct daemon *daemon = context;
    struct job_entry *entry = find_job(daemon, job_id(job));
    TABLE_REMOVE(daemon->jobs, entry);
    job_destroy(job);
    free(entry);
    exit_if_done(daemon);
}

static int on_received(void *context, struct peer *peer, struct msg_reader *msg,
                       struct error *error)
{
    struct daemon *daemon = context;
    struct job_entry *entry = find_job(daemon, msg->job);
    daemon->has_joined = true;
    /* Messages for a job that has just ended are in the nature of things. */
    if (msg->type != MSG_JOB)
        return entry ? job_receive(entry->job, peer, msg, error) : 0;
    if (entry)
        return msg_refuse(msg, error);
    struct job *job = job_create(&daemon->site, peer, msg, error);
    if (!job)
        return -1;
    entry = mem_new(struct job_entry);
    *entry = (struct job_entry){.id = msg->job, .job = job};
    HASH_ADD(hh, daemon->jobs, id, sizeof entry->id, entry);
    return 0;
}

static void on_lost(void *context, struct peer *peer)
{
    struct daemon *daemon = context;
    struct job_entry *entry, *next;
    HASH_ITER (hh, daemon->jobs, entry, next) {
        job_peer_lost(entry->job, peer);
    }
    if (peer->kind == PEER_CHILD)
        return;
    daemon->failed = !daemon->has_joined && peer->kind == PEER_PARENT;
    error_format(daemon->error, "%s", peer->loss);
    halt(daemon, SIGTERM);
}

static void on_signalled(evutil_socket_t fd, short what, void *daemon)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) == sizeof info)
        halt(daemon, SIGTERM);
}

static void on_keeper_died(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    loop_pause(daemon->keeper_died);
    halt(daemon, SIGKILL);
}

static int watch_for_the_end(struct daemon *daemon, int lifeline, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    daemon->signal_fd = signalfd(-1, &endings, SFD_CLOEXEC | SFD_NONBLOCK);
    if (daemon->signal_fd < 0)
        return error_errno(error, "cannot watch signals");
    struct event_base *loop = daemon->site.loop;
    daemon->signalled = loop_watch(loop, daemon->signal_fd, EV_READ, on_signalled, daemon);
    daemon->keeper_died = loop_watch(loop, lifeline, EV_READ, on_keeper_died, daemon);
    loop_resume(daemon->signalled);
    loop_resume(daemon->keeper_died);
    return 0;
}

static int serve(struct daemon *daemon, int lifeline, struct error *error)
{
    static const struct tree_ops tree_ops = {on_received, on_lost, exit_if_done};
    struct job_site *site = &daemon->site;
    if (descriptors_reserve(site->orders, 0, error) < 0)
        return error_prefix(error, "cannot run a daemon with a fan-out of %u",
                            site->orders->settings.fanout);
    if (!(site->loop = loop_create(false, error)) ||
        !(site->spawner = spawner_create(site->loop, error)) ||
        watch_for_the_end(daemon, lifeline, error) < 0 ||
        !(site->tree =
              tree_create(site->loop, site->spawner, site->orders, &tree_ops, daemon, error)))
        return -1;
    if (event_base_dispatch(site->loop) < 0)
        mem_exhausted();
    return daemon->failed ? -1 : 0;
}

int daemon_run(const struct orders *orders, int lifeline, struct error *error)
{
    struct daemon daemon = {
        .site = {.orders = orders, .job_ended = on_job_ended, .context = &daemon},
        .signal_fd = -1,
        .error = error};
    int result = serve(&daemon, lifeline, error);
    tree_destroy(daemon.site.tree);
    spawner_destroy(daemon.site.spawner);
    loop_free(&daemon.signalled);
    loop_free(&daemon.keeper_died);
    fd_close(&daemon.signal_fd);
    if (daemon.site.loop)
        event_base_free(daemon.site.loop);
    return result;
}
