/* The question goes down the route, and merged findings come up. A daemon speaks for a branch that
 * is not there, sends no receipt in time or is lost, so a survey always ends. */
#include "pm/services/survey.h"

#include <signal.h>
#include <stdlib.h>

#include "pm/process/backtrace.h"
#include "pm/process/inspect.h"
#include "pm/services/activity.h"
#include "pm/services/ranks.h"
#include "pm/services/segment.h"
#include "pm/services/stall.h"
#include "pm/services/waits.h"

enum { TRACES_AT_ONCE = 4 };

struct trace {
    struct survey *survey;
    struct backtrace *backtrace; /* NULL while the slot is free */
    struct condition condition;
    const struct member *member;
    pid_t pid;
};

enum answer { ANSWERED, ASKED, CONFIRMED };

struct survey {
    struct job *job;
    struct survey_request request;
    bool is_for_upstream, is_overdue, is_taken;
    struct findings findings;
    int32_t last_peers[WAIT_ITEMS];
    enum answer *branches;
    uint32_t awaited_branches, next_member, tracing;
    struct trace traces[TRACES_AT_ONCE];
    struct event *receipts_due, *stacks_due;
    struct survey *prev, *next;
};

struct surveys {
    struct survey *list;
};

static struct surveys *state_of(const struct job *job)
{
    return job_state(job, &survey_service);
}

static void add_rank(struct survey *survey, struct condition condition, uint32_t rank,
                     const char *note)
{
    condition.note = note;
    findings_add(&survey->findings, &condition, (struct rank_run){rank, rank + 1});
}

struct absentees {
    struct survey *survey;
    struct condition condition;
    bool *nodes;
};

static void mark_node(struct absentees *absentees, uint32_t daemon, bool is_absent)
{
    uint32_t node;
    if (daemon_runs_find(&job_spec(absentees->survey->job)->nodes, daemon, &node))
        absentees->nodes[node] = is_absent;
}

static void add_absent_run(void *context, uint32_t first, uint32_t end)
{
    struct absentees *absentees = context;
    findings_add(&absentees->survey->findings, &absentees->condition,
                 (struct rank_run){first, end});
}

/* The activity is that of the child's own ranks. Those behind it are unknown, unless all exited. */
static void speak_for(struct survey *survey, const struct branch *branch, enum activity activity)
{
    const struct placement *placement = &job_spec(survey->job)->placement;
    const struct peer *peer = branch->peer;
    bool has_ranks =
        peer->kind == PEER_CHILD && daemon_runs_find(&branch->share, peer->first, &(uint32_t){0});
    struct absentees absentees = {
        survey, {activity, .note = ""}, mem_array(placement->node_count, sizeof(bool))};
    if (has_ranks) {
        mark_node(&absentees, peer->first, true);
        placement_visit(placement, absentees.nodes, add_absent_run, &absentees);
    }
    for (const struct daemon_run *run = branch->share.list;
         run < branch->share.list + branch->share.count; run++)
        for (uint32_t id = run->first; id < run->first + run->count; id++)
            mark_node(&absentees, id, !has_ranks || id != peer->first);
    if (activity != ACTIVITY_EXITED)
        absentees.condition =
            (struct condition){ACTIVITY_BEHIND, .note = has_ranks ? "" : peer->name};
    placement_visit(placement, absentees.nodes, add_absent_run, &absentees);
    free(absentees.nodes);
}

static void destroy(struct survey *survey)
{
    struct surveys *surveys = state_of(survey->job);
    CHAIN_REMOVE(surveys->list, survey);
    findings_release(&survey->findings);
    loop_free(&survey->receipts_due);
    loop_free(&survey->stacks_due);
    free(survey->branches);
    free(survey);
}

static bool is_ready(const struct survey *survey)
{
    return !survey->awaited_branches && (survey->is_overdue || !survey->tracing);
}

static void conclude_if_ready(struct survey *survey)
{
    if (is_ready(survey) && survey->is_for_upstream && !survey->is_taken) {
        struct msg msg = msg_begin(MSG_FINDINGS, job_spec(survey->job)->id);
        msg_put_number(&msg, survey->request.id);
        findings_put(&msg, &survey->findings);
        route_post(job_route(survey->job), EDGE_UP, &msg);
        survey->is_taken = true;
    }
    if (survey->is_taken && !survey->tracing)
        destroy(survey);
}

static void look_at_members(struct survey *survey);
static void look_at(struct survey *survey, const struct member *member, pid_t pid);

/* The child of a script that runs short commands may be gone before the tool reaches it. */
static bool followed_a_passing_child(const struct trace *trace)
{
    char state = process_inspect(trace->pid).state;
    return trace->pid != ranks_pid(trace->member) && (!state || state == 'Z');
}

static void on_traced(void *context, const char *stack)
{
    struct trace *trace = context;
    struct survey *survey = trace->survey;
    trace->backtrace = NULL;
    survey->tracing--;
    if (!survey->is_overdue && followed_a_passing_child(trace))
        look_at(survey, trace->member, ranks_pid(trace->member));
    else if (!survey->is_overdue)
        add_rank(survey, trace->condition, trace->member->rank, stack);
    look_at_members(survey);
    job_review(survey->job);
    conclude_if_ready(survey);
}

#define TOO_LATE "(there was no time for its stack)\n"

static void trace_rank(struct survey *survey, struct condition condition,
                       const struct member *member, pid_t pid)
{
    struct trace *trace = survey->traces;
    struct error error = {TOO_LATE};
    while (!survey->is_overdue && trace->backtrace)
        trace++;
    if (!survey->is_overdue) {
        *trace = (struct trace){survey, NULL, condition, member, pid};
        trace->backtrace =
            backtrace_start(job_site(survey->job)->spawner, pid, on_traced, trace, &error);
    }
    if (!survey->is_overdue && trace->backtrace)
        survey->tracing++;
    else
        add_rank(survey, condition, member->rank, error.text);
}

static void look_at(struct survey *survey, const struct member *member, pid_t pid)
{
    struct condition condition = activity_of(member);
    if (pid) {
        condition.state = process_inspect(pid).state;
        memcpy(condition.call, segment_awaited_call(member).text, sizeof condition.call);
    }
    if (pid && survey->request.with_stacks)
        trace_rank(survey, condition, member, pid);
    else
        add_rank(survey, condition, member->rank, "");
}

static void look_at_members(struct survey *survey)
{
    const struct job_share *share = job_share(survey->job);
    while (survey->next_member < share->count &&
           (survey->tracing < TRACES_AT_ONCE || survey->is_overdue)) {
        const struct member *member = &share->members[survey->next_member++];
        pid_t pid = ranks_pid(member);
        pid = pid ? process_at_work(pid) : 0;
        waits_survey(&survey->findings, member, pid, survey->last_peers);
        look_at(survey, member, pid);
    }
}

static void give_up_on(struct survey *survey, uint32_t branch, enum activity activity)
{
    speak_for(survey, route_branch(job_route(survey->job), branch), activity);
    survey->branches[branch] = ANSWERED;
    survey->awaited_branches--;
}

static void on_receipts_due(evutil_socket_t fd, short what, void *context)
{
    struct survey *survey = context;
    for (uint32_t i = 0; i < route_branch_count(job_route(survey->job)); i++)
        if (survey->branches[i] == ASKED)
            give_up_on(survey, i, ACTIVITY_NO_ANSWER);
    conclude_if_ready(survey);
}

static void on_branch_lost(struct job *job, uint32_t branch)
{
    for (struct survey *survey = state_of(job)->list, *next; survey; survey = next) {
        next = survey->next;
        if (survey->branches[branch] != ANSWERED)
            give_up_on(survey, branch, ACTIVITY_LOST);
        conclude_if_ready(survey);
    }
}

static void on_stacks_due(evutil_socket_t fd, short what, void *context)
{
    struct survey *survey = context;
    survey->is_overdue = true;
    for (struct trace *trace = survey->traces; trace < survey->traces + TRACES_AT_ONCE; trace++) {
        if (trace->backtrace) {
            add_rank(survey, trace->condition, trace->member->rank, TOO_LATE);
            backtrace_signal(trace->backtrace, SIGTERM);
        }
    }
    look_at_members(survey);
    conclude_if_ready(survey);
}

static void ask_branches(struct survey *survey)
{
    struct job *job = survey->job;
    struct msg question = msg_begin(MSG_SURVEY, job_spec(job)->id);
    survey_request_put(&question, &survey->request);
    for (uint32_t i = 0; i < route_branch_count(job_route(job)); i++) {
        const struct branch *branch = route_branch(job_route(job), i);
        if (branch->peer->loss || branch->done || !branch->peer->link) {
            speak_for(survey, branch,
                      branch->peer->loss ? ACTIVITY_LOST
                      : branch->done     ? ACTIVITY_EXITED
                                         : ACTIVITY_NO_DAEMON);
        } else {
            route_send(job_route(job), (int)i, msg_bytes(&question));
            survey->branches[i] = ASKED;
            survey->awaited_branches++;
        }
    }
    msg_release(&question);
}

static struct survey *begin(struct job *job, struct survey_request request, bool is_for_upstream)
{
    struct survey *survey = mem_new(struct survey);
    *survey = (struct survey){
        job,
        request,
        is_for_upstream,
        .branches = mem_array(route_branch_count(job_route(job)), sizeof(enum answer)),
        .receipts_due = loop_timer(job_site(job)->loop, on_receipts_due, survey),
        .stacks_due = loop_timer(job_site(job)->loop, on_stacks_due, survey)};
    struct surveys *surveys = state_of(job);
    DL_APPEND(surveys->list, survey);
    loop_after(survey->receipts_due, SURVEY_RECEIPT_MS);
    loop_after(survey->stacks_due, SURVEY_STACKS_MS);
    stall_note_survey(job);
    ask_branches(survey);
    look_at_members(survey);
    return survey;
}

static struct survey *find(const struct job *job, uint64_t id)
{
    struct survey *survey = state_of(job)->list;
    while (survey && survey->request.id != id)
        survey = survey->next;
    return survey;
}

static int receive_question(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct survey_request request = survey_request_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (!job_is_root(job))
        route_post_number(job_route(job), EDGE_UP, MSG_RECEIPT, request.id);
    conclude_if_ready(begin(job, request, true));
    return 0;
}

static int receive_answer(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct survey *survey = find(job, msg_get_number(msg, UINT64_MAX));
    if (!survey || survey->branches[edge] == ANSWERED)
        return 0;
    survey->branches[edge] = msg->type == MSG_RECEIPT ? CONFIRMED : ANSWERED;
    if (msg->type == MSG_RECEIPT)
        return 0;
    survey->awaited_branches--;
    int result = findings_get(&survey->findings, msg, job_spec(job)->placement.size, error);
    conclude_if_ready(survey);
    return result;
}

/* Begins the survey, if the query means this job and this is its root. */
static bool is_ready_for(struct job *job, const struct query *query)
{
    const struct job_spec *spec = job_spec(job);
    struct survey *survey = find(job, query->id);
    bool is_meant = (!query->subject || query->subject == spec->number) &&
                    (!*query->alias || text_is(query->alias, spec->alias));
    if (!survey && is_meant && job_is_root(job) && !job_is_abandoned(job))
        survey = begin(job, (struct survey_request){query->id, query->with_stacks}, false);
    return !survey || is_ready(survey);
}

static void take_records(struct job *job, const struct query *query, struct msg *records)
{
    struct survey *survey = find(job, query->id);
    if (!survey || survey->is_for_upstream)
        return;
    struct msg findings = {0};
    findings_put(&findings, &survey->findings);
    uint32_t age_s = (uint32_t)((clock_ns() - job_arrived_ns(job)) / 1000000000);
    survey_record_put(records,
                      &(struct survey_record){job_message(job), age_s, msg_bytes(&findings)});
    msg_release(&findings);
    survey->is_taken = true;
    conclude_if_ready(survey);
}

bool survey_answer(const struct job_table *jobs, const struct query *query, struct msg *records)
{
    bool all_are_ready = true;
    for (struct job_entry *entry = jobs->entries; entry; entry = job_entry_next(entry))
        all_are_ready &= is_ready_for(entry->job, query);
    for (struct job_entry *entry = jobs->entries; entry && all_are_ready;
         entry = job_entry_next(entry))
        take_records(entry->job, query, records);
    return all_are_ready;
}

static bool stop(struct job *job)
{
    for (struct survey *survey = state_of(job)->list, *next; survey; survey = next) {
        next = survey->next;
        survey->is_overdue = survey->is_taken = true;
        for (struct trace *trace = survey->traces; trace < survey->traces + TRACES_AT_ONCE; trace++)
            if (trace->backtrace)
                backtrace_signal(trace->backtrace, SIGKILL);
        conclude_if_ready(survey);
    }
    return !state_of(job)->list;
}

static const struct job_handler handlers[] = {
    {MSG_SURVEY, FROM_UPSTREAM, receive_question},
    {MSG_RECEIPT, FROM_BRANCH, receive_answer},
    {MSG_FINDINGS, FROM_BRANCH, receive_answer},
    {0},
};

const struct job_service survey_service = {
    .state_size = sizeof(struct surveys),
    .handlers = handlers,
    .branch_lost = on_branch_lost,
    .stop = stop,
};
