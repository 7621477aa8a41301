#include "tests/sim/story.h"

#include "tests/sim/boot.h"
#include "tests/sim/commands.h"
#include "tests/sim/faults.h"
#include "tests/sim/hosts.h"
#include "tests/sim/launchers.h"

enum { POLL_MS = 500, LONGEST_WAIT_FOR_STEPS_MS = 3000, LONGEST_WAIT_FOR_CUE_MS = 16000 };
/* For launchers to end after the last fault, and for daemons to finish what they were told. */
#define PATIENCE (1000 * SECOND)
#define AFTERMATH ((GRACE_MS + MOST_DELAY_MS + 2000) * MS)

/* For an addition whose command has not seen its end. */
#define ADDITION (HOST_TIMEOUT_MS * MS * 4)

enum phase { PHASE_BOOT, PHASE_JOBS, PHASE_CALM, PHASE_LIST, PHASE_AUDIT, PHASE_HALT, PHASE_END };

struct story {
    enum phase phase;
    uint64_t deadline;
    struct event *poll, *pause, *fault;
    uint32_t faults_done, jobs_checked;
};

struct history history;
static struct story *awaits_cue;

static uint64_t calm_at(void)
{
    uint64_t at = world.now;
    FOR_EACH_HARM (harm)
        at = MAX(at, harm->until);
    FOR_EACH_COMMAND (command)
        at += command->kind == QUERY_ADD && !command->has_report ? ADDITION : 0;
    return at + AFTERMATH;
}

static void await_fault(struct story *story)
{
    if (story->faults_done < history.scenario.fault_count)
        loop_after(story->pause, history.scenario.faults[story->faults_done].pause_ms);
}

static void count_steps(const struct story *story)
{
    world_schedule_after_steps(story->fault, history.scenario.faults[story->faults_done].steps,
                               world.now + LONGEST_WAIT_FOR_STEPS_MS * MS);
}

static void on_pause_over(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    if (!history.scenario.faults[story->faults_done].cues) {
        count_steps(story);
        return;
    }
    awaits_cue = story;
    loop_after(story->fault, LONGEST_WAIT_FOR_CUE_MS);
}

void story_cue(enum slot_step step, const struct job_history *job)
{
    struct fault *fault = awaits_cue ? &history.scenario.faults[awaits_cue->faults_done] : NULL;
    if (!fault || !(fault->cues & 1U << step))
        return;
    if (fault->kind >= FAULT_SIGNAL)
        fault->target = job->index;
    else if (job->plan.caller && !random_one_in(3))
        fault->target = job->plan.caller;
    count_steps(awaits_cue);
    awaits_cue = NULL;
}

static void on_fault(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    awaits_cue = NULL;
    fault_inject(&history.scenario.faults[story->faults_done++]);
    story->deadline = calm_at() + PATIENCE;
    await_fault(story);
}

/* Jobs on every host that is left, from the root and from elsewhere. The last waits for all slots.
 */
static void audit(void)
{
    uint32_t slots = 0;
    FOR_EACH_HOST (host, hosts_alive())
        slots += history.scenario.slots[host];
    for (uint32_t i = 0; i < MOST_AUDITS; i++) {
        bool waits = i == MOST_AUDITS - 1 && slots;
        launchers_run(&(struct job_plan){.caller = i ? random_host(hosts_alive()) : 0,
                                         .hosts = UINT32_MAX,
                                         .ranks_each = 1,
                                         .loose_ranks = waits ? slots : 0,
                                         .width = 1,
                                         .waits = waits,
                                         .lines = 1,
                                         .line_size = 8,
                                         .uses_names = !waits,
                                         .is_audit = true});
    }
}

/* Begins the next phase. Returns the time before which it is not over. */
static uint64_t advance(struct story *story)
{
    const struct scenario *scenario = &history.scenario;
    while (story->jobs_checked < history.job_count) {
        const struct job_history *job = &history.jobs[story->jobs_checked++];
        enum tally outcome = check_job(job);
        history.tallies[outcome] += !job->plan.is_audit;
    }
    switch (++story->phase) {
    case PHASE_JOBS:
        for (uint32_t i = 0; i < scenario->job_count; i++)
            launchers_run(&scenario->jobs[i]);
        await_fault(story);
        return world.now;
    case PHASE_CALM:
        return calm_at();
    case PHASE_LIST:
        check_commands();
        if (scenario->is_booted)
            check_calm_tree();
        if (scenario->is_booted && hosts_alive())
            commands_give(random_host(hosts_alive()), QUERY_JOBS, 0);
        return world.now;
    case PHASE_AUDIT:
        if (scenario->is_booted && hosts_alive())
            audit();
        return world.now;
    case PHASE_HALT:
        if (scenario->is_booted && hosts_alive())
            commands_give(random_host(hosts_alive()), QUERY_HALT, 0);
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
    EXPECT(!boot_is_running(), "the boot hangs");
    FOR_EACH_JOB(job)
    EXPECT(job->end, "job %u hangs", job->index);
    world_fail("a command hangs");
}

static void on_poll(evutil_socket_t fd, short what, void *context)
{
    struct story *story = context;
    uint64_t next = world.now;
    if (launchers_are_idle() && commands_are_idle() &&
        (!boot_is_running() || (story->phase == PHASE_BOOT && history.scenario.disturbs_boot)) &&
        (story->phase != PHASE_JOBS || story->faults_done == history.scenario.fault_count)) {
        next = advance(story);
        story->deadline = next + PATIENCE;
    }
    if (world.now > story->deadline)
        fail_for_hang();
    world_schedule(story->poll, next + POLL_MS * MS);
}

void story_run(uint64_t seed, bool is_traced, uint64_t tallies[TALLY_COUNT])
{
    world_begin(seed, is_traced);
    history = (struct history){scenario_draw()};
    const struct scenario *scenario = &history.scenario;
    TRACE("a %s tree of %u hosts, with a fan-out of %u", scenario->is_booted ? "booted" : "private",
          scenario->host_count, scenario->fanout);
    network_begin(scenario->jitter);
    hosts_begin(scenario);

    struct event_base *loop = &world.outside.loop;
    struct story story = {PHASE_BOOT, PATIENCE, loop_timer(loop, on_poll, &story),
                          loop_timer(loop, on_pause_over, &story),
                          loop_timer(loop, on_fault, &story)};
    if (scenario->is_booted)
        boot_begin();
    loop_soon(story.poll);
    world_run();

    world.current = &world.outside;
    loop_free(&story.poll);
    loop_free(&story.pause);
    loop_free(&story.fault);
    hosts_end();
    network_end();
    world_end();
    for (int i = 0; i < TALLY_COUNT; i++)
        tallies[i] += history.tallies[i];
}
