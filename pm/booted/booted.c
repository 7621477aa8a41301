#include "pm/booted/booted.h"

#include <malloc.h>
#include <stdlib.h>

#include "pm/booted/answers.h"
#include "pm/booted/console_watch.h"
#include "pm/booted/drain.h"
#include "pm/booted/root.h"
#include "pm/process/keeper.h"
#include "pm/slots/claims.h"

enum { SWEEP_DELAY_MS = 500 };

struct booted {
    const struct job_site *site;
    struct job_table *jobs;
    booted_leave_fn *leave;
    void *context;
    struct console_watch *console;
    struct queries *queries;
    struct slot_relay *relay;
    struct claims *claims;
    struct event *sweep;
    struct leaving *leaving;
    struct drain *drain; /* NULL unless it has been told to */

    /* At the root. */
    struct root *root;
    struct peer *owner;
};

static void pass_state_on(struct booted *booted, const struct host_record *record)
{
    struct msg msg = msg_begin(MSG_HOST_STATE, 0);
    struct host_record news = *record;
    const char *taker = tree_first_taker(booted->site->tree);
    news.taker = taker ? taker : news.taker;
    host_record_put(&msg, &news);
    if (booted->root)
        root_note_host(booted->root, &news);
    /* Hosts that go with a halt are no failures of the boot. */
    if (booted->root && booted_is_leaving(booted))
        msg_release(&msg);
    else
        peer_post(booted->root ? booted->owner : tree_parent(booted->site->tree), &msg);
}

static void report_child(struct booted *booted, const struct peer *child)
{
    enum host_state state = child->farewell == FAREWELL_RETIRES ? HOST_RETIRED
                            : child->loss                       ? HOST_DOWN
                                                                : HOST_UP;
    if (!child->is_unannounced)
        pass_state_on(booted, &(struct host_record){child->first, booted->site->orders->id, state,
                                                    child->loss, child->serial});
}

void booted_note_linked(struct booted *booted, const struct peer *child)
{
    report_child(booted, child);
}

void booted_note_lost(struct booted *booted, struct peer *peer)
{
    queries_peer_lost(booted->queries, peer);
    if (peer->kind == PEER_CHILD)
        report_child(booted, peer);
    else if (peer->kind == PEER_CONSOLE)
        claims_launcher_lost(booted->claims, peer);
}

void booted_report_again(struct booted *booted)
{
    if (booted->console)
        console_watch_begin(booted->console);
    for (const struct peer *peer = tree_peers(booted->site->tree); peer; peer = peer->next)
        if (peer->kind == PEER_CHILD && (peer->link || peer->loss))
            report_child(booted, peer);
}

static void on_leaving_begun(void *context, const struct farewell *farewell)
{
    struct booted *booted = context;
    booted_close_console(booted);
    if (farewell->kind == FAREWELL_RETIRES)
        pass_state_on(booted, &(struct host_record){booted->site->orders->id, 0, HOST_RETIRED,
                                                    farewell->why});
}

static void on_leaving_ended(void *context)
{
    struct booted *booted = context;
    booted->leave(booted->context);
}

void booted_hear_of_halt(struct booted *booted)
{
    leaving_begin(booted->leaving, FAREWELL_HALTS, FAREWELL_OF_HALT);
}

void booted_dismiss(struct booted *booted)
{
    leaving_begin(booted->leaving, FAREWELL_RETIRES,
                  phrase_format("this daemon on %s is no longer part of the tree",
                                booted->site->orders->hosts[0].name)
                      .text);
}

static void begin_drain(struct booted *booted, struct msg *records)
{
    if (!booted->drain)
        booted->drain = drain_create(booted->site, booted->jobs, booted->queries, booted->leaving);
    halt_record_put(records, &(struct halt_record){booted->site->orders->id, HALT_OBEYED});
}

static int receive_drain_note(struct booted *booted, struct peer *from, struct msg_reader *msg,
                              struct error *error)
{
    struct drain_note note = drain_note_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (booted->root)
        return root_answer_drain(booted->root, note) ? 0 : msg_refuse(msg, error);
    if (note.daemon != booted->site->orders->id)
        drain_note_send(booted->site->tree, from, &note);
    else if (booted->drain)
        drain_take_answer(booted->drain, &note);
    return 0;
}

/* Why a launcher may start no job here, or NULL. */
static const char *admit_launcher(struct booted *booted, struct peer *launcher)
{
    if (booted_is_leaving(booted))
        return leaving_farewell(booted->leaving).why;
    if (!launcher->has_job && booted->drain && !drain_admits_launchers(booted->drain))
        return "this host is draining, and about to leave its tree; run the job from another";
    launcher->has_job = true;
    return NULL;
}

static const char *refuse(void *context, struct peer *from, const struct query *query)
{
    struct booted *booted = context;
    struct farewell farewell = leaving_farewell(booted->leaving);
    if (query->kind == QUERY_ADMIT && from->kind == PEER_CONSOLE)
        return admit_launcher(booted, from);
    return farewell.kind == FAREWELL_HALTS && query->kind != QUERY_HALT ? farewell.why : NULL;
}

static bool answer(void *context, const struct query *query, struct msg *records)
{
    struct booted *booted = context;
    struct root *root = booted->root;
    if (root && (query->kind == QUERY_ROSTER || query->kind == QUERY_ADMIT))
        return root_write_roster(root, query, records);
    if (root && query->kind == QUERY_FORGET)
        root_forget_host(root, query->subject, records);
    if (root && query->kind == QUERY_ADD)
        return !booted_is_leaving(booted) && root_add(root, query, records);
    if (!root && query->kind == QUERY_DRAIN && query->subject == booted->site->orders->id)
        begin_drain(booted, records);
    leaving_answer(booted->leaving, query, records);
    return answers_write(booted->site, booted->jobs, query, records);
}

static void on_reported(void *context, const struct query *query)
{
    struct booted *booted = context;
    leaving_reported(booted->leaving);
}

static void on_missed(void *context, const struct query *query, const struct peer *peer,
                      struct msg *records)
{
    struct booted *booted = context;
    leaving_missed(booted->leaving, query, peer, records);
}

bool booted_handles(const struct booted *booted, const struct peer *from, enum msg_type type)
{
    return (from->kind == PEER_CONSOLE && !from->is_greeted) || type == MSG_HOST_STATE ||
           type == MSG_KEEP || type == MSG_QUERY || type == MSG_REPORT ||
           type == MSG_REPORT_TOO_LARGE || type == MSG_REPORT_GAP || type == MSG_DRAIN ||
           type == MSG_SLOTS || (type == MSG_JOB && booted_is_leaving(booted));
}

int booted_receive(struct booted *booted, struct peer *from, struct msg_reader *msg,
                   struct error *error)
{
    if (from->kind == PEER_CONSOLE && !from->is_greeted)
        return console_greet(booted->site->orders, from, msg, error);
    if (msg->type == MSG_KEEP) {
        if (booted->root)
            root_keep(booted->root);
        return 0;
    }
    if (msg->type == MSG_JOB) {
        job_table_turn_away(from, msg->job,
                            (struct failure){EXIT_FAILURE, leaving_farewell(booted->leaving).why});
        return 0;
    }
    if (msg->type == MSG_DRAIN)
        return receive_drain_note(booted, from, msg, error);
    if (msg->type == MSG_SLOTS)
        return from->kind == PEER_CONSOLE
                   ? claims_ask(booted->claims, from, admit_launcher(booted, from), msg, error)
                   : slot_relay_receive(booted->relay, msg, error);
    if (msg->type != MSG_HOST_STATE)
        return queries_receive(booted->queries, from, msg, error);
    struct host_record record = host_record_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    pass_state_on(booted, &record);
    return 0;
}

/* A process that has lost its job's mark goes when no job is left, and so does the memory of
 * a rush of jobs. */
static void on_sweep(evutil_socket_t fd, short what, void *context)
{
    struct booted *booted = context;
    if (booted->jobs->entries)
        return;
    if (keeper_kill_strays(booted->site->spawner))
        loop_after(booted->sweep, SWEEP_DELAY_MS);
    (void)malloc_trim(0); /* the result says only whether there was any */
}

void booted_note_job_ended(struct booted *booted)
{
    loop_after(booted->sweep, SWEEP_DELAY_MS);
}

static void on_slot_note(void *context, const struct slot_note *note)
{
    struct booted *booted = context;
    if (slot_note_is_for_root(note))
        root_take_slot_note(booted->root, note);
    else if (note->step == SLOTS_AUDIT)
        claims_audit(booted->claims, note->job, job_table_has(booted->jobs, note->job));
    else
        claims_hear(booted->claims, note);
}

static void on_accepted(void *context, int fd)
{
    struct booted *booted = context;
    tree_add_console(booted->site->tree, (struct link_fds){fd, fd});
}

struct booted *booted_create(const struct job_site *site, struct job_table *jobs,
                             struct peer *owner, booted_leave_fn *leave, void *context,
                             struct error *error)
{
    static const struct queries_ops ops = {answer, on_reported, refuse, on_missed};
    static const struct leaving_ops leaving_ops = {on_leaving_begun, on_leaving_ended};
    struct booted *booted = mem_new(struct booted);
    *booted = (struct booted){.site = site,
                              .jobs = jobs,
                              .leave = leave,
                              .context = context,
                              .queries = queries_create(site->loop, site->tree, &ops, booted),
                              .sweep = loop_timer(site->loop, on_sweep, booted),
                              .owner = owner};
    booted->leaving = leaving_create(site, jobs, booted->queries, &leaving_ops, booted);
    booted->relay =
        slot_relay_create(site->loop, site->tree, site->orders->id, on_slot_note, booted);
    booted->claims = claims_create(site->loop, booted->relay, site->orders->id);
    booted->root = owner ? root_create(site, booted->relay) : NULL;
    /* With the local starter, all daemons share one host and its console. */
    if ((!owner && site->orders->settings.starter == STARTER_LOCAL) ||
        !*site->orders->settings.console_base)
        return booted;
    booted->console = console_watch_create(site, on_accepted, booted, error);
    if (booted->console)
        return booted;
    booted_destroy(booted);
    return NULL;
}

void booted_close_console(struct booted *booted)
{
    console_watch_destroy(booted->console);
    booted->console = NULL;
}

void booted_destroy(struct booted *booted)
{
    if (!booted)
        return;
    booted_close_console(booted);
    drain_destroy(booted->drain);
    leaving_destroy(booted->leaving);
    queries_destroy(booted->queries);
    root_destroy(booted->root);
    claims_destroy(booted->claims);
    slot_relay_destroy(booted->relay);
    loop_free(&booted->sweep);
    free(booted);
}

struct claims *booted_claims(const struct booted *booted)
{
    return booted->claims;
}

bool booted_is_kept(const struct booted *booted)
{
    return booted->root && root_is_kept(booted->root);
}

bool booted_is_leaving(const struct booted *booted)
{
    return leaving_farewell(booted->leaving).kind != FAREWELL_NONE;
}
