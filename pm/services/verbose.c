/* Streams the log to the launcher of a job that has --verbose: the job's own events, and those of
 * the tree on its route. A daemon sends a batch at most every BATCH_MS, and each edge has credit.
 * Meanwhile events wait in the ring, so a flood or a slow reader costs old details and no memory.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/service.h"

enum { BATCH_MS = 20, BATCH_SIZE = 16 << 10 };

extern const struct job_service verbose_service;

struct batch {
    int edge; /* that it came by */
    struct msg msg;
    struct batch *prev, *next;
};

struct verbose {
    struct event *due; /* NULL without --verbose */
    struct log_watcher watcher;
    struct log_cursor cursor;
    uint64_t since_ns; /* for the events of the tree */
    bool has_news, is_due, is_own_queued;
    struct batch *queue;
    uint64_t unacknowledged;
};

static struct verbose *state_of(const struct job *job)
{
    return job_state(job, &verbose_service);
}

static void schedule(struct verbose *verbose)
{
    if (!verbose->has_news || verbose->is_due || verbose->is_own_queued)
        return;
    verbose->is_due = true;
    loop_after(verbose->due, BATCH_MS);
}

static void on_added(void *context)
{
    struct verbose *verbose = context;
    verbose->has_news = true;
    schedule(verbose);
}

/* A crash has its own way to the user. */
static bool is_wanted(const struct job *job, const struct log_event *event)
{
    const struct verbose *verbose = state_of(job);
    if (event->has_crashed)
        return false;
    if (event->job)
        return event->job == job_spec(job)->number && event->spawn == job_spec(job)->name.spawn;
    return event->time_ns >= verbose->since_ns &&
           log_is_eldest(job_site(job)->log, &verbose->watcher);
}

/* Returns whether the message has any events. */
static bool take_news(struct job *job, size_t size, struct msg *msg)
{
    struct verbose *verbose = state_of(job);
    const struct log *log = job_site(job)->log;
    struct log_entry entry;
    *msg = msg_begin(MSG_LOG, job_spec(job)->id);
    size_t empty = msg->size;
    while (msg->size < size &&
           (verbose->has_news = log_read(log, &verbose->cursor, verbose->watcher.level, &entry))) {
        if (verbose->cursor.missed) {
            struct phrase text = phrase_format("%" PRIu64 " events came too fast to be shown",
                                               verbose->cursor.missed);
            log_event_put(msg, &(struct log_event){LOG_STEP, LOG_OF_GAP, .host = job_host(job),
                                                   .time_ns = entry.event.time_ns - 1,
                                                   .text = text.text});
            verbose->cursor.missed = 0;
        }
        if (is_wanted(job, &entry.event))
            log_event_put(msg, &entry.event);
    }
    return msg->size > empty;
}

static void drop(struct verbose *verbose, struct batch *batch)
{
    CHAIN_REMOVE(verbose->queue, batch);
    msg_release(&batch->msg);
    free(batch);
}

static void send_queued(struct job *job)
{
    struct verbose *verbose = state_of(job);
    while (verbose->queue && verbose->unacknowledged < LOG_WINDOW) {
        struct batch *batch = verbose->queue;
        verbose->unacknowledged += batch->msg.size;
        route_send(job_route(job), EDGE_UP, msg_bytes(&batch->msg));
        if (batch->edge == EDGE_HERE)
            verbose->is_own_queued = false;
        else
            route_post_number(job_route(job), batch->edge, MSG_LOG_CREDIT, batch->msg.size);
        drop(verbose, batch);
    }
    schedule(verbose);
    job_review(job);
}

/* Takes over the message. */
static void enqueue(struct job *job, int edge, struct msg msg)
{
    struct batch *batch = mem_new(struct batch);
    *batch = (struct batch){edge, msg};
    DL_APPEND(state_of(job)->queue, batch);
    send_queued(job);
}

static void on_due(evutil_socket_t fd, short what, void *job)
{
    struct verbose *verbose = state_of(job);
    struct msg msg;
    verbose->is_due = false;
    verbose->is_own_queued = take_news(job, BATCH_SIZE, &msg);
    if (verbose->is_own_queued)
        enqueue(job, EDGE_HERE, msg);
    else
        msg_release(&msg);
}

static int receive_batch(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct msg copy = {0};
    msg_put_fields(&copy, msg->whole);
    enqueue(job, edge, copy);
    return 0;
}

static int receive_credit(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct verbose *verbose = state_of(job);
    verbose->unacknowledged -= msg_get_number(msg, verbose->unacknowledged);
    if (msg_end(msg, error) < 0)
        return -1;
    send_queued(job);
    return 0;
}

/* All that has happened in a job's own tree has happened for that job. */
static int start(struct job *job, struct error *error)
{
    struct verbose *verbose = state_of(job);
    const struct job_site *site = job_site(job);
    if (!job_spec(job)->verbosity)
        return 0;
    verbose->due = loop_timer(site->loop, on_due, job);
    verbose->watcher =
        (struct log_watcher){job_spec(job)->verbosity, job_spec(job)->number, on_added, verbose};
    if (!log_watch(site->log, &verbose->watcher) || orders_are_booted(site->orders))
        verbose->since_ns = log_latest(site->log);
    verbose->cursor = log_oldest(site->log);
    on_added(verbose);
    return 0;
}

static bool is_busy(const struct job *job)
{
    return state_of(job)->queue;
}

/* The rest goes beyond the credit, by at most what the rings hold. */
static void report(struct job *job, struct msg *done)
{
    struct verbose *verbose = state_of(job);
    struct msg msg = {0};
    if (verbose->due && take_news(job, SIZE_MAX, &msg)) {
        verbose->unacknowledged += msg.size;
        route_send(job_route(job), EDGE_UP, msg_bytes(&msg));
    }
    msg_release(&msg);
}

static void release(struct job *job)
{
    struct verbose *verbose = state_of(job);
    if (verbose->due)
        log_unwatch(job_site(job)->log, &verbose->watcher);
    loop_free(&verbose->due);
    while (verbose->queue)
        drop(verbose, verbose->queue);
}

static const struct job_handler handlers[] = {
    {MSG_LOG, FROM_BRANCH, receive_batch},
    {MSG_LOG_CREDIT, FROM_UPSTREAM, receive_credit},
    {0},
};

const struct job_service verbose_service = {
    .state_size = sizeof(struct verbose),
    .handlers = handlers,
    .start = start,
    .is_busy = is_busy,
    .report = report,
    .release = release,
};
