#include "pm/resident/resident.h"

#include <stdlib.h>

#include "pm/job/control.h"
#include "pm/process/keeper.h"
#include "pm/resident/checkup.h"
#include "pm/resident/console.h"
#include "pm/resident/queries.h"
#include "pm/resident/roster.h"
#include "pm/services/ranks.h"
#include "pm/services/survey.h"

enum { SWEEP_DELAY_MS = 500 };

struct resident {
    const struct job_site *site;
    struct job_table *jobs;
    resident_leave_fn *leave;
    void *context;
    struct console *console;
    struct queries *queries;
    struct event *sweep;
    bool is_leaving;

    /* At the root. */
    struct roster *roster;
    struct peer *founder;
    bool is_kept;
};

static void pass_state_on(struct resident *resident, const struct host_record *record)
{
    struct msg msg = msg_begin(MSG_HOST_STATE, 0);
    host_record_put(&msg, record);
    if (resident->roster)
        roster_update(resident->roster, record);
    if (resident->roster && record->state != HOST_UP)
        name_service_forget_daemon(router_names(resident->site->router), record->id);
    peer_post(resident->roster ? resident->founder : tree_parent(resident->site->tree), &msg);
}

static void report_state(struct resident *resident, uint32_t id, enum host_state state,
                         const char *reason)
{
    uint32_t parent = state == HOST_RETIRED ? 0 : resident->site->orders->id;
    pass_state_on(resident, &(struct host_record){id, parent, state, reason, ""});
}

void resident_note_linked(struct resident *resident, const struct peer *child)
{
    report_state(resident, child->first, HOST_UP, "");
}

void resident_note_lost(struct resident *resident, struct peer *peer)
{
    queries_peer_lost(resident->queries, peer);
    if (peer->kind == PEER_CHILD)
        report_state(resident, peer->first, HOST_DOWN, peer->loss);
}

/* Its first report may have been lost with a daemon on the way. */
void resident_note_unreachable(struct resident *resident, uint32_t id)
{
    report_state(resident, id, HOST_DOWN, "a job could not reach it");
}

static void write_status(const struct resident *resident, struct msg *records)
{
    double load = 0;
    struct status_record status = {.id = resident->site->orders->id,
                                   .pid = (uint32_t)getpid(),
                                   .cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
                                   .load_percent =
                                       getloadavg(&load, 1) == 1 ? (uint32_t)(100 * load) : 0};
    for (struct job_entry *entry = resident->jobs->entries; entry; entry = job_entry_next(entry)) {
        status.jobs += ranks_running(entry->job) > 0;
        status.ranks += ranks_running(entry->job);
    }
    status_record_put(records, &status);
}

static bool tells_us_to_leave(const struct resident *resident, const struct query *query)
{
    uint32_t id = resident->site->orders->id;
    return query->kind == QUERY_HALT || (query->kind == QUERY_RETIRE && id && query->subject == id);
}

static void prepare_to_leave(struct resident *resident, const struct query *query)
{
    const struct orders *orders = resident->site->orders;
    char *why = query->kind == QUERY_HALT
                    ? mem_string("the tree was halted")
                    : mem_format("%s was taken out of the tree", orders->hosts[0].name);
    resident->is_leaving = true;
    resident_close_console(resident);
    tree_stop_mending(resident->site->tree);
    for (struct job_entry *entry = resident->jobs->entries; entry; entry = job_entry_next(entry))
        job_foretell_end(entry->job, why);
    if (query->kind == QUERY_RETIRE)
        report_state(resident, orders->id, HOST_RETIRED, why);
    free(why);
}

static bool answer(void *context, const struct query *query, struct msg *records)
{
    struct resident *resident = context;
    if ((query->kind == QUERY_ROSTER || query->kind == QUERY_ADMIT) && resident->roster) {
        if (roster_is_mending(resident->roster))
            return false;
        roster_write(resident->roster, query->kind == QUERY_ADMIT, records);
    } else if (query->kind == QUERY_SURVEY) {
        return survey_answer(resident->jobs, query, records);
    } else if (query->kind == QUERY_CHECK) {
        checkup_write(resident->site, query, records);
    } else if (query->kind == QUERY_PING) {
        msg_put_number(records, resident->site->orders->id);
    } else if (query->kind == QUERY_STATUS) {
        write_status(resident, records);
    } else if (tells_us_to_leave(resident, query)) {
        prepare_to_leave(resident, query);
    }
    for (struct job_entry *entry = resident->jobs->entries; entry; entry = job_entry_next(entry)) {
        if (query->kind == QUERY_JOBS)
            ranks_describe(entry->job, records);
        if (query->kind == QUERY_SIGNAL &&
            job_signal_if_root_of(entry->job, query->subject, query->signal))
            msg_put_number(records, query->subject);
    }
    return true;
}

static void on_reported(void *context, const struct query *query)
{
    struct resident *resident = context;
    if (tells_us_to_leave(resident, query))
        resident->leave(resident->context);
}

bool resident_handles(const struct peer *from, enum msg_type type)
{
    return (from->kind == PEER_CONSOLE && !from->is_greeted) || type == MSG_HOST_STATE ||
           type == MSG_KEEP || type == MSG_QUERY || type == MSG_REPORT;
}

int resident_receive(struct resident *resident, struct peer *from, struct msg_reader *msg,
                     struct error *error)
{
    if (from->kind == PEER_CONSOLE && !from->is_greeted)
        return console_greet(resident->site->orders, from, msg, error);
    if (msg->type == MSG_KEEP) {
        resident->is_kept = true;
        return 0;
    }
    if (msg->type != MSG_HOST_STATE)
        return queries_receive(resident->queries, from, msg, error);
    struct host_record record = host_record_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    pass_state_on(resident, &record);
    return 0;
}

/* A process that left its rank's group cannot be traced to its job, so it goes when no job is left.
 */
static void on_sweep(evutil_socket_t fd, short what, void *context)
{
    struct resident *resident = context;
    if (!resident->jobs->entries && keeper_kill_strays(resident->site->spawner))
        loop_after(resident->sweep, SWEEP_DELAY_MS);
}

void resident_note_job_ended(struct resident *resident)
{
    loop_after(resident->sweep, SWEEP_DELAY_MS);
}

static void on_accepted(void *context, int fd)
{
    struct resident *resident = context;
    tree_add_console(resident->site->tree, (struct link_fds){fd, fd});
}

struct resident *resident_create(const struct job_site *site, struct job_table *jobs,
                                 struct peer *founder, resident_leave_fn *leave, void *context,
                                 struct error *error)
{
    static const struct queries_ops ops = {answer, on_reported};
    struct resident *resident = mem_new(struct resident);
    *resident = (struct resident){.site = site,
                                  .jobs = jobs,
                                  .leave = leave,
                                  .context = context,
                                  .queries = queries_create(site->loop, site->tree, &ops, resident),
                                  .sweep = loop_timer(site->loop, on_sweep, resident),
                                  .roster = founder ? roster_create(site->orders) : NULL,
                                  .founder = founder};
    /* With the local starter, all daemons share one host and its console. */
    if ((!founder && site->orders->settings.starter == STARTER_LOCAL) ||
        !*site->orders->settings.console_base)
        return resident;
    resident->console =
        console_create(site->loop, &site->orders->settings, on_accepted, resident, error);
    if (resident->console)
        return resident;
    resident_destroy(resident);
    return NULL;
}

void resident_close_console(struct resident *resident)
{
    console_destroy(resident->console);
    resident->console = NULL;
}

void resident_destroy(struct resident *resident)
{
    if (!resident)
        return;
    resident_close_console(resident);
    queries_destroy(resident->queries);
    roster_destroy(resident->roster);
    loop_free(&resident->sweep);
    free(resident);
}

bool resident_is_kept(const struct resident *resident)
{
    return resident->is_kept;
}

bool resident_is_leaving(const struct resident *resident)
{
    return resident->is_leaving;
}
