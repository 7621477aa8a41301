#include "tests/sim/story.h"

#include "tests/sim/commands.h"
#include "tests/sim/faults.h"
#include "tests/sim/hosts.h"
#include "tests/sim/launchers.h"

enum { POLL_MS = 500, LONGEST_WAIT_FOR_STEPS_MS = 3000 };
/* For launchers to end after the last fault, and for daemons to finish what they were told. */
#define PATIENCE (120 * SECOND)
#define AFTERMATH ((GRACE_MS + MOST_DELAY_MS + 2000) * MS)

enum phase { PHASE_BOOT, PHASE_JOBS, PHASE_CALM, PHASE_AUDIT, PHASE_HALT, PHASE_END };

struct story {
    enum phase phase;
    uint64_t deadline, *outcomes;
    struct event *poll, *pause, *fault;
    uint32_t faults_done, jobs_checked;
};

struct history history;

static void await_fault(struct story *story)
{
    if (story->faults_done < history.scenario.fault_count)
        loop_after(story->pause, history.scenario.faults[story->faults_done].pause_ms);
}

static void on_pause_over(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    world_schedule_after_steps(story->fault, history.scenario.faults[story->faults_done].steps,
                               world.now + LONGEST_WAIT_FOR_STEPS_MS * MS);
}

static void on_fault(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    fault_inject(&history.scenario.faults[story->faults_done++]);
    story->deadline = world.now + PATIENCE;
    await_fault(story);
}

static uint32_t random_host(host_set hosts)
{
    for (uint32_t skipped = random_below((uint32_t)__builtin_popcount(hosts)); skipped; skipped--)
        hosts &= hosts - 1;
    return (uint32_t)__builtin_ctz(hosts);
}

/* Jobs on every host that is left, from the root and from elsewhere. */
static void audit(void)
{
    for (uint32_t i = 0; i < MOST_AUDITS; i++)
        launchers_run(&(struct job_plan){.caller = i ? random_host(hosts_alive()) : 0,
                                         .hosts = UINT32_MAX,
                                         .ranks_each = 1,
                                         .lines = 1,
                                         .line_size = 8,
                                         .uses_names = true,
                                         .is_audit = true});
}

static uint64_t calm_at(void)
{
    uint64_t at = world.now;
    for (uint32_t i = 0; i < history.harm_count; i++)
        at = MAX(at, history.harms[i].until);
    return at + AFTERMATH;
}

/* Begins the next phase. Returns the time before which it is not over. */
static uint64_t advance(struct story *story)
{
    const struct scenario *scenario = &history.scenario;
    while (story->jobs_checked < history.job_count) {
        const struct job_history *job = &history.jobs[story->jobs_checked++];
        enum outcome outcome = check_job(job);
        story->outcomes[outcome] += !job->plan.is_audit;
    }
    switch (++story->phase) {
    case PHASE_JOBS:
        for (uint32_t i = 0; i < scenario->job_count; i++)
            launchers_run(&scenario->jobs[i]);
        await_fault(story);
        return world.now;
    case PHASE_CALM:
        return calm_at();
    case PHASE_AUDIT:
        check_commands();
        if (scenario->is_booted)
            check_calm_tree();
        if (scenario->is_booted && hosts_alive())
            audit();
        return world.now;
    case PHASE_HALT:
        if (scenario->is_booted && hosts_alive())
            commands_give(random_host(hosts_alive()), (struct query){QUERY_HALT});
        return world.now + AFTERMATH;
    default:
        check_commands();
        check_nothing_runs();
        world.is_over = true;
        return world.now;
    }
}

static void fail_for_hang(void)
{
    for (struct job_history *job = history.jobs; job < history.jobs + history.job_count; job++)
        EXPECT(job->end, "job %u hangs", job->index);
    world_fail("a command hangs");
}

static void on_poll(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    uint64_t next = world.now;
    if (launchers_are_idle() && commands_are_idle() &&
        (story->phase != PHASE_JOBS || story->faults_done == history.scenario.fault_count)) {
        next = advance(story);
        story->deadline = next + PATIENCE;
    }
    if (world.now > story->deadline)
        fail_for_hang();
    world_schedule(story->poll, next + POLL_MS * MS);
}

void story_run(uint64_t seed, bool is_traced, uint64_t outcomes[OUTCOME_COUNT])
{
    world_begin(seed, is_traced);
    history = (struct history){scenario_draw()};
    const struct scenario *scenario = &history.scenario;
    TRACE("a %s tree of %u hosts, with a fan-out of %u", scenario->is_booted ? "booted" : "private",
          scenario->host_count, scenario->fanout);
    network_begin(scenario->jitter);
    hosts_begin(scenario);

    struct event_base *loop = &world.outside.loop;
    struct story story = {PHASE_BOOT,
                          PATIENCE,
                          outcomes,
                          loop_timer(loop, on_poll, &story),
                          loop_timer(loop, on_pause_over, &story),
                          loop_timer(loop, on_fault, &story)};
    if (scenario->is_booted)
        launchers_boot();
    loop_soon(story.poll);
    world_run();

    world.current = &world.outside;
    loop_free(&story.poll);
    loop_free(&story.pause);
    loop_free(&story.fault);
    hosts_end();
    network_end();
    world_end();
}
