#include "pm/daemon.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include "pm/booted/booted.h"
#include "pm/booted/log_queries.h"
#include "pm/booted/own_growth.h"
#include "pm/booted/status_socket.h"
#include "pm/job/control.h"
#include "pm/process/descriptors.h"
#include "pm/process/watch.h"
#include "pm/services/table.h"
#include "pm/slots/claims.h"
#include "pm/tree/dialer.h"

/* Beyond the jobs' grace period, for the children to halt. */
enum { HALT_PATIENCE_MS = 2000 };
/* And for those of a job's own tree to remove its staged files, which may be many. */
enum { CLEAN_UP_PATIENCE_MS = 30000 };

struct daemon {
    struct job_site site;
    struct job_table jobs;
    struct log_queries log_queries;
    struct host_topology topology;
    struct deployment deployment;
    struct booted *booted;               /* NULL in a job's private tree */
    struct status_socket *status_socket; /* at the root of such a tree */
    struct own_growth growth;            /* of such a tree */
    struct peer *owner;                  /* at the root: the launcher that started it */
    int signal_fd;
    struct event *signalled, *keeper_died;
    struct process_watch *anchor;
    bool halting, is_draining, has_joined, has_staged, failed;
    struct error *error;
};

static void exit_if_done(void *context)
{
    struct daemon *daemon = context;
    if (daemon->halting && !daemon->jobs.entries && tree_is_quiet(daemon->site.tree))
        event_base_loopbreak(daemon->site.loop);
}

static void note_staging(struct daemon *daemon, const struct job *job)
{
    const struct staging *staging = &job_spec(job)->staging;
    daemon->has_staged |= !daemon->booted && *staging->origin && !*staging->destination;
}

static void halt(struct daemon *daemon, int signal)
{
    uint32_t grace_ms = 0;
    if (daemon->booted)
        booted_close_console(daemon->booted);
    for (struct job_entry *entry = daemon->jobs.entries; entry; entry = job_entry_next(entry)) {
        grace_ms = MAX(grace_ms, job_spec(entry->job)->grace_ms);
        note_staging(daemon, entry->job);
    }
    if (!daemon->halting) {
        log_add(daemon->site.log, LOG_STEP, LOG_OF_DAEMON, "the daemon halts");
        tree_halt(daemon->site.tree,
                  grace_ms + (daemon->has_staged ? CLEAN_UP_PATIENCE_MS : HALT_PATIENCE_MS));
    }
    daemon->halting = true;
    for (struct job_entry *entry = daemon->jobs.entries; entry; entry = job_entry_next(entry))
        job_abandon(entry->job, signal);
    exit_if_done(daemon);
}

static void on_told_to_leave(void *daemon)
{
    halt(daemon, SIGTERM);
}

static void on_job_ended(void *context, struct job *job)
{
    struct daemon *daemon = context;
    note_staging(daemon, job);
    job_table_remove(&daemon->jobs, job);
    if (daemon->booted)
        booted_note_job_ended(daemon->booted);
    if (daemon->is_draining && !daemon->jobs.entries)
        halt(daemon, SIGTERM);
    exit_if_done(daemon);
}

static int on_received(void *context, struct peer *peer, struct msg_reader *msg,
                       struct error *error)
{
    struct daemon *daemon = context;
    daemon->has_joined = true;
    if (log_queries_handle(peer, msg->type))
        return log_queries_receive(&daemon->log_queries, peer, msg, error);
    if (daemon->booted && booted_handles(daemon->booted, peer, msg->type))
        return booted_receive(daemon->booted, peer, msg, error);
    if (daemon->status_socket && peer->kind == PEER_CONSOLE && peer != daemon->owner)
        return status_socket_receive(daemon->status_socket, peer, msg, error);
    if (!daemon->booted && own_growth_handles(msg->type))
        return own_growth_receive(&daemon->growth, peer, msg, error);
    if (msg->type == MSG_MAIL)
        return router_receive(daemon->site.router, peer, msg, error);
    if (msg->type == MSG_JOB && daemon->booted && claims_turn_away(daemon->site.claims, msg->job))
        return 0;
    return job_table_receive(&daemon->jobs, &daemon->site, peer, msg, error);
}

static void on_child_linked(void *context, struct peer *child)
{
    struct daemon *daemon = context;
    if (daemon->booted)
        booted_note_linked(daemon->booted, child);
    else
        own_growth_report(&daemon->growth, child);
}

static void on_lost(void *context, struct peer *peer)
{
    struct daemon *daemon = context;
    for (struct job_entry *entry = daemon->jobs.entries; entry; entry = job_entry_next(entry))
        job_peer_lost(entry->job, peer);
    log_queries_peer_lost(&daemon->log_queries, peer);
    if (daemon->booted)
        booted_note_lost(daemon->booted, peer);
    else
        own_growth_report(&daemon->growth, peer);
    if (peer == daemon->owner && !(daemon->booted && booted_is_kept(daemon->booted)))
        halt(daemon, SIGTERM);
}

static void on_uplink_lost(void *context, const char *why)
{
    struct daemon *daemon = context;
    for (struct job_entry *entry = daemon->jobs.entries; entry; entry = job_entry_next(entry))
        job_uplink_lost(entry->job, why);
    router_uplink_lost(daemon->site.router);
    if (!daemon->booted)
        return;
    booted_report_again(daemon->booted);
    claims_uplink_lost(daemon->site.claims, why);
}

static void on_uplink_moved(void *context)
{
    struct daemon *daemon = context;
    claims_send_again(daemon->site.claims);
}

static void on_halt_heard(void *context)
{
    struct daemon *daemon = context;
    if (daemon->booted)
        booted_hear_of_halt(daemon->booted);
}

static void on_cut_off(void *context, const char *why)
{
    struct daemon *daemon = context;
    /* A parent that has reported on a halt goes at once, while we may still owe our own report. */
    if (daemon->booted && booted_is_leaving(daemon->booted))
        return;
    daemon->failed = !daemon->has_joined || daemon->owner;
    error_format(daemon->error, "%s", why);
    if (daemon->booted)
        tree_say_farewell(daemon->site.tree, &(struct farewell){FAREWELL_GIVES_UP, why});
    halt(daemon, SIGTERM);
}

static void on_dismissed(void *context)
{
    struct daemon *daemon = context;
    daemon->has_joined = true;
    if (daemon->booted)
        booted_dismiss(daemon->booted);
    else
        halt(daemon, SIGTERM);
}

/* A batch system signals the daemons along with the ranks, whose last words are still to be
 * carried. */
static void on_signalled(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    log_add(daemon->site.log, LOG_STEP, LOG_OF_SIGNAL, "the daemon gets %s",
            error_signal_name((int)info.ssi_signo).text);
    daemon->is_draining = *daemon->site.orders->settings.allocation && daemon->jobs.entries;
    if (!daemon->is_draining)
        halt(daemon, SIGTERM);
    for (struct job_entry *entry = daemon->jobs.entries; entry && daemon->is_draining;
         entry = job_entry_next(entry))
        job_end_for_batch_system(entry->job, (int)info.ssi_signo);
}

static void on_keeper_died(evutil_socket_t fd, short what, void *context)
{
    struct daemon *daemon = context;
    loop_pause(daemon->keeper_died);
    log_add(daemon->site.log, LOG_STEP, LOG_OF_LOSS, "the daemon's keeper has died");
    halt(daemon, SIGKILL);
}

static void on_anchor_ended(void *context)
{
    struct daemon *daemon = context;
    log_add(daemon->site.log, LOG_STEP, LOG_OF_LOSS, "the batch script has ended");
    halt(daemon, SIGTERM);
}

/* Where that cannot be watched, as from inside a container, the batch system's own clean-up must
 * do. */
static void watch_anchor(struct daemon *daemon, uint32_t pid)
{
    if (pid)
        daemon->anchor =
            process_watch_create(daemon->site.loop, (pid_t)pid, on_anchor_ended, daemon);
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
    watch_anchor(daemon, daemon->site.orders->anchor);
    return 0;
}

static int link_to_owner(struct daemon *daemon, struct error *error)
{
    struct link_fds fds = {-1, -1};
    if (dialer_copy_streams(&fds, error) < 0) {
        link_fds_close(&fds);
        return -1;
    }
    daemon->owner = peer_hold(tree_add_console(daemon->site.tree, fds));
    return 0;
}

static int serve(struct daemon *daemon, struct orders *orders, int lifeline, struct error *error)
{
    static const struct tree_ops tree_ops = {on_received,     on_child_linked, on_lost,
                                             on_uplink_lost,  on_cut_off,      exit_if_done,
                                             on_uplink_moved, on_halt_heard,   on_dismissed};
    static const struct router_ops router_ops = {job_table_deliver, job_table_find_way};
    struct job_site *site = &daemon->site;
    if (descriptors_reserve(site->orders, 0, error) < 0)
        return error_prefix(error, "cannot run a daemon with a fan-out of %u",
                            site->orders->settings.fanout);
    if (!(site->loop = loop_create(false, error)) ||
        !(site->spawner = spawner_create(site->loop, error)) ||
        watch_for_the_end(daemon, lifeline, error) < 0)
        return -1;
    site->tree = tree_create(site->loop, site->spawner, orders, site->log, &tree_ops, daemon);
    site->router =
        router_create(site->loop, site->tree, site->orders->id, &router_ops, &daemon->jobs);
    if (site->orders->id == 0 && link_to_owner(daemon, error) < 0)
        return -1;
    if (orders_are_booted(site->orders) &&
        !(daemon->booted =
              booted_create(site, &daemon->jobs, daemon->owner, on_told_to_leave, daemon, error)))
        return -1;
    site->claims = daemon->booted ? booted_claims(daemon->booted) : NULL;
    if (daemon->owner && !daemon->booted &&
        !(daemon->status_socket = status_socket_create(site, &daemon->jobs, error)))
        return -1;
    if (event_base_dispatch(site->loop) < 0)
        mem_exhausted();
    return daemon->failed ? -1 : 0;
}

int daemon_run(struct orders *orders, struct log *log, int lifeline, struct error *error)
{
    struct daemon daemon = {.site = {.orders = orders,
                                     .log = log,
                                     .topology = &daemon.topology,
                                     .deployment = orders->is_deployed ? &daemon.deployment : NULL,
                                     .services = job_services,
                                     .job_ended = on_job_ended,
                                     .context = &daemon},
                            .log_queries = {&daemon.site, &daemon.jobs},
                            .growth = {&daemon.site},
                            .signal_fd = -1,
                            .error = error};
    log_add(log, LOG_STEP, LOG_OF_DAEMON, "daemon %u of Pando " PACKAGE_VERSION " is process %d",
            orders->id, (int)getpid());
    int result = serve(&daemon, orders, lifeline, error);
    log_queries_release(&daemon.log_queries);
    booted_destroy(daemon.booted);
    status_socket_destroy(daemon.status_socket);
    own_growth_release(&daemon.growth);
    router_destroy(daemon.site.router);
    tree_destroy(daemon.site.tree);
    if (daemon.owner)
        peer_drop(daemon.owner);
    spawner_destroy(daemon.site.spawner);
    host_topology_release(&daemon.topology);
    loop_free(&daemon.signalled);
    loop_free(&daemon.keeper_died);
    process_watch_destroy(daemon.anchor);
    fd_close(&daemon.signal_fd);
    if (daemon.site.loop)
        event_base_free(daemon.site.loop);
    return result;
}
