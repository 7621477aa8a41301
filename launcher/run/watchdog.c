#include "launcher/run/watchdog.h"

#include <stdlib.h>

#include "launcher/status/report.h"

enum { MOST_STALL_REPORTS = 3 };

/* A survey's id tells its purpose. */
enum purpose { FOR_STALL, FOR_TIME_LIMIT, FOR_ENDING, PURPOSE_COUNT };

struct watchdog {
    struct watchdog_plan plan;
    uint64_t started_ns, surveys;
    uint64_t first_asked_ns; /* of the surveys that are under way */
    uint32_t unanswered;
    uint64_t stalled_job; /* the one that is being watched, or 0 */
    uint32_t stalled_barrier, stall_reports, awaited_ranks, awaited_reports;
    bool is_ending;
    struct event *look_again, *reports_overdue, *end_overdue;
};

static void survey(struct watchdog *watchdog, uint64_t job, enum purpose purpose)
{
    bool with_stacks = purpose == FOR_TIME_LIMIT && watchdog->plan.with_stacks;
    struct msg msg = msg_begin(MSG_SURVEY, job);
    survey_request_put(
        &msg, &(struct survey_request){watchdog->surveys++ * PURPOSE_COUNT + purpose, with_stacks});
    if (!watchdog->unanswered++)
        watchdog->first_asked_ns = clock_ns();
    link_send(watchdog->plan.link, msg_bytes(&msg));
    msg_release(&msg);
}

static uint32_t survey_all(struct watchdog *watchdog, enum purpose purpose)
{
    uint32_t count = 0;
    for (const struct family_job *job = watchdog->plan.family->jobs; job; job = job->next, count++)
        survey(watchdog, job->spec.id, purpose);
    return count;
}

static void on_look_again(evutil_socket_t fd, short what, void *context)
{
    struct watchdog *watchdog = context;
    survey(watchdog, watchdog->stalled_job, FOR_STALL);
}

static void on_reports_overdue(evutil_socket_t fd, short what, void *context)
{
    struct watchdog *watchdog = context;
    watchdog->plan.reported(watchdog->plan.context);
}

static void on_end_overdue(evutil_socket_t fd, short what, void *watchdog)
{
    survey_all(watchdog, FOR_ENDING);
}

static unsigned seconds_so_far(const struct watchdog *watchdog)
{
    return (unsigned)((clock_ns() - watchdog->started_ns) / 1000000000);
}

static int print(struct watchdog *watchdog, const struct family_job *job, struct findings *findings,
                 struct error *error)
{
    uint64_t survey_ms = (clock_ns() - watchdog->first_asked_ns) / 1000000;
    json_t *description =
        report_describe(&job->spec, seconds_so_far(watchdog), findings, survey_ms, error);
    if (!description)
        return -1;
    char *text;
    size_t size;
    FILE *stream = mem_stream_open(&text, &size);
    report_print(description, stream);
    mem_stream_close(stream);
    printer_show(watchdog->plan.printer, text);
    free(text);
    json_decref(description);
    return 0;
}

static uint32_t count_ranks(const struct findings *findings, enum activity first,
                            enum activity last)
{
    uint32_t count = 0;
    for (const struct finding *finding = findings->first; finding; finding = finding_next(finding))
        count += finding->condition.activity >= first && finding->condition.activity <= last
                     ? finding->ranks
                     : 0;
    return count;
}

/* A rank holds up the start only if another waits for it. One that is in MPI does so only if that
 * wait is in a barrier of the start. */
static uint32_t count_awaited(const struct findings *findings, uint32_t barrier)
{
    uint32_t count = count_ranks(findings, ACTIVITY_NO_DAEMON, ACTIVITY_STARTING);
    bool is_in_barrier = false;
    for (const struct finding *finding = findings->first; finding; finding = finding_next(finding))
        is_in_barrier |= barrier && finding->condition.barrier == barrier;
    if (count_ranks(findings, ACTIVITY_IN_INIT, ACTIVITY_IN_BARRIER))
        count += count_ranks(findings, ACTIVITY_OUTSIDE, ACTIVITY_OUTSIDE);
    return count + (is_in_barrier ? count_ranks(findings, ACTIVITY_RUNNING, ACTIVITY_RUNNING) : 0);
}

/* A large start may be slow and yet sound, so only one that has stopped gaining is reported. */
static int judge_stall(struct watchdog *watchdog, const struct family_job *job,
                       struct findings *findings, struct error *error)
{
    uint32_t awaited = watchdog->is_ending ? 0 : count_awaited(findings, watchdog->stalled_barrier);
    bool has_stalled = awaited && awaited == watchdog->awaited_ranks;
    watchdog->awaited_ranks = has_stalled ? 0 : awaited;
    if (watchdog->awaited_ranks)
        loop_after(watchdog->look_again, SURVEY_STALL_MS);
    else
        watchdog->stalled_job = 0;
    if (!has_stalled || watchdog->stall_reports++ >= MOST_STALL_REPORTS)
        return 0;
    error_format(error, "after %u s, the start still awaits %u of %u ranks",
                 seconds_so_far(watchdog), awaited, job->spec.placement.size);
    printer_say(watchdog->plan.printer, error->text);
    return print(watchdog, job, findings, error);
}

static int judge(struct watchdog *watchdog, enum purpose purpose, const struct family_job *job,
                 struct findings *findings, struct error *error)
{
    if (purpose == FOR_STALL)
        return judge_stall(watchdog, job, findings, error);
    if (purpose == FOR_TIME_LIMIT && --watchdog->awaited_reports == 0)
        loop_after(watchdog->reports_overdue, 0);
    if (purpose == FOR_ENDING && !count_ranks(findings, ACTIVITY_STARTING, ACTIVITY_FINALIZED))
        return 0;
    if (purpose == FOR_ENDING)
        printer_say(watchdog->plan.printer, "some ranks outlast SIGKILL, as in a hung file system "
                                            "or under a debugger; Ctrl-C stops waiting for them");
    return print(watchdog, job, findings, error);
}

int watchdog_receive(struct watchdog *watchdog, const struct family_job *job,
                     struct msg_reader *msg, struct error *error)
{
    if (msg->type == MSG_STALLED) {
        watchdog->stalled_barrier = msg_get_u32(msg);
        if (!family_find(watchdog->plan.family, watchdog->stalled_job))
            survey(watchdog, watchdog->stalled_job = job->spec.id, FOR_STALL);
        return 0;
    }
    struct findings findings = {0};
    watchdog->unanswered -= watchdog->unanswered > 0;
    enum purpose purpose = (enum purpose)(msg_get_number(msg, UINT64_MAX) % PURPOSE_COUNT);
    int result = findings_get(&findings, msg, job->spec.placement.size, error) < 0
                     ? -1
                     : judge(watchdog, purpose, job, &findings, error);
    findings_release(&findings);
    return result;
}

void watchdog_report_all(struct watchdog *watchdog)
{
    watchdog->is_ending = true;
    watchdog->awaited_reports = survey_all(watchdog, FOR_TIME_LIMIT);
    loop_after(watchdog->reports_overdue, survey_patience_ms(watchdog->plan.with_stacks));
}

void watchdog_note_ending(struct watchdog *watchdog, uint64_t grace_ms)
{
    watchdog->is_ending = true;
    loop_after(watchdog->end_overdue, grace_ms + SURVEY_STALL_MS);
}

struct watchdog *watchdog_create(const struct watchdog_plan *plan)
{
    struct watchdog *watchdog = mem_new(struct watchdog);
    *watchdog = (struct watchdog){
        *plan, clock_ns(), .look_again = loop_timer(plan->loop, on_look_again, watchdog),
        .reports_overdue = loop_timer(plan->loop, on_reports_overdue, watchdog),
        .end_overdue = loop_timer(plan->loop, on_end_overdue, watchdog)};
    return watchdog;
}

void watchdog_destroy(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    loop_free(&watchdog->look_again);
    loop_free(&watchdog->reports_overdue);
    loop_free(&watchdog->end_overdue);
    free(watchdog);
}
