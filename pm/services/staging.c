/* Rounds come one after another. The user's files are the first, and a kit that hosts ask for has
 * one round, in which every deployed host that lacks it takes it. */
#include "pm/services/staging.h"

#include <stdlib.h>

#include "common/number.h"
#include "pm/services/notices.h"
#include "pm/services/stage_workers.h"
#include "pm/stage/flow.h"

enum { TICK_MS = 200, QUIET_TICKS = 4 };
/* The ranks, and the PMIx server. */
enum { MOST_WAITERS = 2 };

struct round {
    struct msg message; /* holds the plan's texts */
    struct plan plan;
    struct flow *flow;
};

struct staging_state {
    struct round round;
    bool is_planning, has_files;
    uint32_t asked, planned, served; /* kits */
    struct {
        uint32_t kits;
        staging_fn *ready;
        void *context;
    } waiters[MOST_WAITERS];
    struct local_apps *apps;
    struct event *tick;
    unsigned ticks;
};

/* Ranks keep using those of an earlier round. */
struct local_apps {
    struct local_apps *older;
    char *encoded;
    struct job_app list[];
};

static struct staging_state *state_of(const struct job *job)
{
    return job_state(job, &staging_service);
}

bool staging_awaits_files(const struct job *job)
{
    return *job_spec(job)->staging.origin && !state_of(job)->has_files;
}

bool staging_is_flowing(const struct job *job)
{
    const struct staging_state *state = state_of(job);
    return state->is_planning || (state->round.flow && flow_progress(state->round.flow).total);
}

static bool is_under_way(const struct job *job)
{
    return state_of(job)->round.flow || state_of(job)->is_planning;
}

const struct job_app *staging_app(const struct job *job, uint32_t app)
{
    return state_of(job)->apps ? &state_of(job)->apps->list[app] : &job_spec(job)->apps[app];
}

static void send_on(void *job, int edge, struct bytes message)
{
    route_send(job_route(job), edge == FLOW_UP ? EDGE_UP : edge, message);
}

static int take_own(struct job *job, struct msg_reader *msg, struct error *error);

static void ask_source(void *job, struct bytes request)
{
    stage_workers_ask(job, WORKER_SOURCE, request, take_own);
}

static void ask_sink(void *job, struct bytes request)
{
    stage_workers_ask(job, WORKER_SINK, request, take_own);
}

static void on_tick(evutil_socket_t fd, short what, void *job);

static void ask_for_plan(struct job *job, uint32_t kits)
{
    struct msg msg = msg_begin(MSG_STAGE_ASK, job_spec(job)->id);
    msg_put_number(&msg, kits);
    if (!state_of(job)->tick)
        state_of(job)->tick = loop_timer(job_site(job)->loop, on_tick, job);
    loop_after(state_of(job)->tick, TICK_MS);
    state_of(job)->is_planning = true;
    state_of(job)->planned |= kits;
    ask_source(job, msg_bytes(&msg));
    msg_release(&msg);
}

static void plan_next_round(struct job *job)
{
    const struct staging_state *state = state_of(job);
    if (job_is_root(job) && !is_under_way(job) && state->asked & ~state->planned)
        ask_for_plan(job, state->asked & ~state->planned);
}

static void ask_for_kits(struct job *job, uint32_t kits)
{
    kits &= ~state_of(job)->asked;
    state_of(job)->asked |= kits;
    if (kits && !job_is_root(job))
        route_post_number(job_route(job), EDGE_UP, MSG_STAGE_ASK, kits);
    plan_next_round(job);
}

/* What a job needs of the MPI's kit is told anew for each. */
static uint32_t kits_lacking(const struct job *job, uint32_t kits)
{
    const struct deployment *deployment = job_site(job)->deployment;
    return deployment ? kits & ~state_of(job)->served & (~deployment->kits | KIT_MPI) : 0;
}

bool staging_require(struct job *job, uint32_t kits, staging_fn *ready, void *context)
{
    struct staging_state *state = state_of(job);
    if (!staging_awaits_files(job) && !kits_lacking(job, kits))
        return true;
    size_t slot = state->waiters[0].ready && state->waiters[0].ready != ready;
    state->waiters[slot].kits = kits;
    state->waiters[slot].ready = ready;
    state->waiters[slot].context = context;
    ask_for_kits(job, kits_lacking(job, kits));
    return false;
}

static void report_progress(struct job *job)
{
    struct stage_progress progress = flow_progress(state_of(job)->round.flow);
    struct msg msg = msg_begin(MSG_STAGE_PROGRESS, job_spec(job)->id);
    stage_progress_put(&msg, &progress);
    route_post(job_route(job), EDGE_UP, &msg);
}

static void on_tick(evutil_socket_t fd, short what, void *job)
{
    struct staging_state *state = state_of(job);
    if (++state->ticks > QUIET_TICKS && state->round.flow && flow_progress(state->round.flow).total)
        report_progress(job);
    if (is_under_way(job))
        loop_after(state->tick, TICK_MS);
}

static void drop_round(struct round *round)
{
    flow_destroy(round->flow);
    free(round->plan.items);
    free(round->plan.folders);
    msg_release(&round->message);
    *round = (struct round){0};
}

static void end_round(struct job *job)
{
    struct staging_state *state = state_of(job);
    struct flow_counts counts = flow_counts(state->round.flow);
    job_log(job, LOG_STEP, LOG_OF_JOB, "has staged %s: %s received, %s from the cache, %s sent on",
            state->round.plan.kits ? "parts of Pando" : "its files",
            number_format_size(counts.received).text, number_format_size(counts.cached).text,
            number_format_size(counts.sent).text);
    if (state->ticks > QUIET_TICKS)
        report_progress(job);
    state->ticks = 0;
    drop_round(&state->round);
    stage_workers_rest(job);
    plan_next_round(job);
    job_review(job);
}

static void note_served(struct job *job)
{
    struct staging_state *state = state_of(job);
    const struct plan *plan = &state->round.plan;
    struct deployment *deployment = job_share(job)->count ? job_site(job)->deployment : NULL;
    state->has_files |= !plan->kits;
    state->served |= plan->kits;
    for (uint32_t i = 0; deployment && i < plan->item_count; i++)
        deployment->kits |= plan->items[i].kit;
}

static int advance(struct job *job)
{
    struct staging_state *state = state_of(job);
    if (flow_has_served_host(state->round.flow))
        note_served(job);
    if (flow_is_over(state->round.flow))
        end_round(job);
    for (size_t i = 0; i < MOST_WAITERS; i++) {
        staging_fn *ready = state->waiters[i].ready;
        if (ready && !staging_awaits_files(job) && !kits_lacking(job, state->waiters[i].kits)) {
            state->waiters[i].ready = NULL;
            ready(state->waiters[i].context);
        }
    }
    return 0;
}

static int begin_round(struct job *job, const struct msg_reader *msg, struct error *error)
{
    static const struct flow_ops ops = {send_on, ask_source, ask_sink};
    struct round *round = &state_of(job)->round;
    struct msg_reader copy = *msg;
    msg_put_fields(&round->message, msg->whole);
    copy.whole = msg_bytes(&round->message);
    round->plan = plan_get(&copy);
    if (msg_end(&copy, error) < 0) {
        drop_round(round);
        return -1;
    }
    struct flow_config config = {job_spec(job)->id, job_is_root(job),
                                 route_branch_count(job_route(job)), &round->plan,
                                 stage_workers_slots(job)};
    state_of(job)->is_planning = false;
    if (!config.slots) {
        drop_round(round);
        return 0;
    }
    round->flow = flow_create(&config, &ops, job);
    for (uint32_t i = 0; i < config.branches; i++)
        route_send(job_route(job), (int)i, msg->whole);
    if (job_share(job)->count && (!round->plan.kits || job_site(job)->deployment)) {
        ask_sink(job, msg->whole);
        return 0;
    }
    char *none = mem_array(round->plan.item_count, 1);
    int result =
        flow_set_own_needs(round->flow, (struct bytes){none, round->plan.item_count}, error);
    free(none);
    return result < 0 ? -1 : advance(job);
}

static int take_needs(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct staging_state *state = state_of(job);
    struct worker_needs needs = worker_needs_get(msg);
    uint32_t count = job_spec(job)->app_count;
    struct local_apps *apps = mem_array(1, sizeof *apps + count * sizeof *apps->list);
    *apps = (struct local_apps){state->apps, mem_copy(needs.apps.data, needs.apps.size)};
    state->apps = apps;
    struct msg_reader fields = msg_open_fields((struct bytes){apps->encoded, needs.apps.size});
    for (uint32_t i = 0; i < count; i++)
        apps->list[i] = job_app_get(&fields);
    if (msg_end(&fields, error) < 0)
        return -1;
    if (*needs.notice)
        notices_add(job, "stage", phrase_format("%s %s", job_host(job), needs.notice).text);
    return flow_set_own_needs(state->round.flow, needs.items, error);
}

static int take_own(struct job *job, struct msg_reader *msg, struct error *error)
{
    struct flow *flow = state_of(job)->round.flow;
    if (job_is_ending(job))
        return 0;
    if (!flow)
        return msg->type == MSG_STAGE_PLAN ? begin_round(job, msg, error) : msg_refuse(msg, error);
    int result = msg->type == MSG_WORKER_NEEDS ? take_needs(job, msg, error)
                                               : flow_receive_own(flow, msg, error);
    return result < 0 ? -1 : advance(job);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct flow *flow = state_of(job)->round.flow;
    if (job_is_ending(job))
        return 0;
    if (msg->type == MSG_STAGE_ASK) {
        ask_for_kits(job, (uint32_t)msg_get_number(msg, KIT_ALL));
        return msg_end(msg, error);
    }
    if (msg->type == MSG_STAGE_PLAN)
        return flow || job_is_root(job) ? msg_refuse(msg, error) : begin_round(job, msg, error);
    if (!flow)
        return msg_refuse(msg, error);
    return flow_receive(flow, edge == EDGE_UP ? FLOW_UP : edge, msg, error) < 0 ? -1 : advance(job);
}

/* For a booted tree, its launcher has done this. */
static void announce_deployment(struct job *job)
{
    const struct job_site *site = job_site(job);
    if (!site->orders->is_newly_deployed || site->deployment->is_announced ||
        orders_are_booted(site->orders))
        return;
    site->deployment->is_announced = true;
    notices_add(job, DEPLOYMENT_TOPIC, phrase_format(DEPLOYMENT_NOTICE, job_host(job)).text);
}

static int start(struct job *job, struct error *error)
{
    announce_deployment(job);
    if (!job_is_root(job) || !staging_awaits_files(job))
        return 0;
    ask_for_plan(job, 0);
    return 0;
}

/* A job that only copies has no rank to keep it. */
static bool is_busy(const struct job *job)
{
    return !job_is_ending(job) && staging_awaits_files(job);
}

static void cancel(struct job *job, int signal)
{
    loop_free(&state_of(job)->tick);
    job_review(job);
}

static void release(struct job *job)
{
    struct staging_state *state = state_of(job);
    drop_round(&state->round);
    loop_free(&state->tick);
    for (struct local_apps *apps; (apps = state->apps); free(apps)) {
        for (uint32_t i = 0; i < job_spec(job)->app_count; i++)
            job_app_release(&apps->list[i]);
        free(apps->encoded);
        state->apps = apps->older;
    }
}

static const struct job_handler handlers[] = {
    {MSG_STAGE_ASK, FROM_BRANCH, receive},
    {MSG_STAGE_PLAN, FROM_UPSTREAM, receive},
    {MSG_STAGE_NEEDS, FROM_BRANCH, receive},
    {MSG_STAGE_OFFER, FROM_UPSTREAM, receive},
    {MSG_STAGE_WANT, FROM_BRANCH, receive},
    {MSG_STAGE_DATA, FROM_UPSTREAM, receive},
    {MSG_STAGE_CREDIT, FROM_BRANCH, receive},
    {MSG_STAGE_WRITTEN, FROM_BRANCH, receive},
    {0},
};

const struct job_service staging_service = {
    .state_size = sizeof(struct staging_state),
    .handlers = handlers,
    .start = start,
    .cancel = cancel,
    .is_busy = is_busy,
    .release = release,
};
