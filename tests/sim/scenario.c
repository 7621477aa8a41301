#include "tests/sim/scenario.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/wire/slots.h"
#include "pm/tree/shape.h"

#define ONE_OF(...) \
    ((const uint32_t[]){__VA_ARGS__})[random_below(COUNT_OF(((const uint32_t[]){__VA_ARGS__})))]

/* While a tree heals, an ancestor has only three seconds to answer. */
enum { MOST_DELAY_IN_HEALING_MS = 2400 };
/* About the events that a job's life takes for each of its ranks, and that a daemon's start takes.
 */
enum { STEPS_PER_RANK = 50, STEPS_PER_START = 30 };

const char *fault_name(enum fault_kind kind)
{
    static const char *const names[FAULT_KIND_COUNT] = {
        "crash",   "power-off",   "long stall", "halt of a host", "halt",       "reset",
        "silence", "short stall", "delay",      "drain",          "ping",       "addition",
        "launch",  "signal",      "cancel",     "pando kill",     "caller gone"};
    return names[kind];
}

uint32_t host_named(const char *name)
{
    return (uint32_t)strtoul(name + 1, NULL, 10);
}

uint32_t random_host(host_set hosts)
{
    for (uint32_t skipped = random_below((uint32_t)__builtin_popcount(hosts)); skipped; skipped--)
        hosts &= hosts - 1;
    return (uint32_t)__builtin_ctz(hosts);
}

host_set scenario_ancestors(const struct scenario *scenario, uint32_t host)
{
    uint32_t awake = scenario->host_count - scenario->dormant_count;
    struct daemon_run below = {1, awake - 1};
    host_set ancestors = host ? HOST(0) : 0;
    for (uint32_t i = 0; host && host < awake;) {
        struct daemon_run subtree = shape_subtree(below, scenario->fanout, i++);
        /* The next host of a run stands in for one that does not start. */
        while (scenario->is_booted && subtree.count > 1 && subtree.first != host &&
               scenario->flaws[subtree.first] == FLAW_DOWN)
            subtree = (struct daemon_run){subtree.first + 1, subtree.count - 1};
        if (subtree.first == host)
            break;
        if (host < subtree.first + subtree.count) {
            ancestors |= HOST(subtree.first);
            below = (struct daemon_run){subtree.first + 1, subtree.count - 1};
            i = 0;
        }
    }
    return ancestors;
}

static void draw_tree(struct scenario *scenario)
{
    scenario->is_booted = !random_one_in(4);
    scenario->has_queue = scenario->is_booted && random_one_in(2);
    scenario->is_slow = scenario->has_queue && random_one_in(3);
    scenario->grows = scenario->is_booted && random_one_in(3);
    scenario->disturbs_boot = scenario->is_booted && random_one_in(6);
    uint32_t all = random_between(2, scenario->has_queue && random_one_in(2) ? 6 : MOST_HOSTS);
    scenario->spare_count = scenario->grows ? random_below(all - 1) : 0;
    scenario->host_count = all - scenario->spare_count;
    for (uint32_t host = 0; host < all; host++)
        scenario->slots[host] = random_between(!!host, MOST_SLOTS);
    scenario->fanout = ONE_OF(1, 2, 2, 2, 3, 4, 16);
    scenario->jitter = ONE_OF(0, 200, 200, 5000);
    if (!scenario->is_booted && random_one_in(4))
        scenario->dormant_count = random_below(scenario->host_count / 2);
    for (uint32_t flaws = ONE_OF(0, 0, 0, 1, 2); flaws; flaws--) {
        /* A link over a login is never replaced, so a tree that is to heal has none. */
        enum host_flaw flaw =
            random_between(FLAW_DOWN, scenario->is_booted ? FLAW_ROOT_ONLY : FLAW_FIREWALLED);
        scenario->flaws[random_between(1, all - 1)] = flaw;
    }
}

/* Most fit, and few of those at once. */
static void draw_need(const struct scenario *scenario, struct job_plan *job)
{
    uint32_t room = 0, all = scenario->host_count + scenario->spare_count;
    job->waits = scenario->is_slow || !random_one_in(4);
    job->width = ONE_OF(1, 1, 1, 2);
    job->dawdle_ms = scenario->is_slow ? ONE_OF(0, 0, 13000, 25000) : ONE_OF(0, 0, 0, 1, 1, 2000);
    job->start_ms = ONE_OF(job->start_ms, 0, 1, 5);
    job->compute_ms =
        scenario->is_slow ? ONE_OF(2000, 30000, 30000) : ONE_OF(job->compute_ms, 2000);
    if (random_one_in(3)) {
        job->ranks_each = ONE_OF(1, 1, 1, job->ranks_each);
        job->width = ONE_OF(1, 1, job->width);
        job->hosts &= scenario->slots[0] || job->hosts == HOST(0) ? UINT32_MAX : ~HOST(0);
        return;
    }
    FOR_EACH_HOST (host, HOST(random_one_in(4) ? all : scenario->host_count) - 1)
        room += scenario->slots[host] / job->width;
    uint32_t some = random_between(1, room + 1);
    job->loose_ranks = MAX(ONE_OF(1, room / 2, room, some, some), 1);
    job->loose_ranks = scenario->is_slow ? MAX(job->loose_ranks / 2, 1) : job->loose_ranks;
    job->is_spread = random_one_in(4);
}

/* Initializers have no order, so each draw is a statement. */
static struct job_plan draw_job(const struct scenario *scenario)
{
    uint32_t all = scenario->host_count + scenario->spare_count;
    struct job_plan job = {.hosts = HOST(all - scenario->dormant_count) - 1, .width = 1};
    if (scenario->is_booted) {
        uint32_t some = random_below(scenario->host_count);
        job.caller = random_one_in(3) ? 0 : random_below(scenario->host_count);
        host_set any = random_below(UINT32_MAX);
        job.hosts &= ONE_OF(UINT32_MAX, any, 7U << some, 0) | HOST(some);
        job.start_ms = ONE_OF(0, 0, 0, 1, 3000, HOST_TIMEOUT_MS, HOST_TIMEOUT_MS + 2000);
    } else if (job.hosts > 1 && random_one_in(2)) {
        job.hosts &= ~HOST(0);
    }
    job.ranks_each = random_between(1, MOST_RANKS_EACH);
    job.compute_ms = ONE_OF(0, 0, 1, 2000, 15000);
    job.kvs_threshold = ONE_OF(0, 1 << 20);
    job.uses_names = random_one_in(2);
    job.ignores_term = random_one_in(4);
    job.lines = random_below(4);
    job.line_size = 32;
    if (random_one_in(100)) { /* more than the credit of an edge */
        job.lines = 10;
        job.line_size = 16 << 10;
    }
    if (random_one_in(6)) {
        job.failing_step = random_between(STEP_PUT, STEP_FINALIZE);
        job.failing_rank = random_below(MOST_RANKS);
        job.failing_status = (int)ONE_OF(W_EXITCODE(7, 0), SIGSEGV, 0);
    }
    if (scenario->has_queue)
        draw_need(scenario, &job);
    if (scenario->disturbs_boot)
        job.start_ms += random_below(80);
    return job;
}

/* Each has its own mix of faults. */
enum theme {
    THEME_ANY,
    THEME_HARMLESS,
    THEME_STALLS,
    THEME_DRAINS,
    THEME_HARMLESS_DRAINS,
    THEME_HALTS,
    THEME_WITHDRAWALS
};

static bool theme_drains(enum theme theme)
{
    return theme == THEME_DRAINS || theme == THEME_HARMLESS_DRAINS;
}

static enum fault_kind draw_kind(enum theme theme)
{
    switch (theme) {
    case THEME_ANY:
        return random_one_in(4) ? draw_kind(THEME_HARMLESS)
                                : ONE_OF(FAULT_CRASH, FAULT_POWER_OFF, FAULT_LONG_STALL,
                                         FAULT_RESET, FAULT_SILENCE);
    case THEME_STALLS:
        return random_one_in(5) ? draw_kind(THEME_HARMLESS) : FAULT_LONG_STALL;
    case THEME_DRAINS:
        return random_one_in(8) ? FAULT_RETIRE
                                : draw_kind(ONE_OF(THEME_ANY, THEME_HARMLESS_DRAINS));
    case THEME_HARMLESS_DRAINS:
        return ONE_OF(FAULT_DRAIN, FAULT_DRAIN, FAULT_LAUNCH, FAULT_LAUNCH, FAULT_PING, FAULT_DELAY,
                      FAULT_SHORT_STALL, FAULT_DELAY);
    case THEME_HALTS:
        return random_one_in(2) ? draw_kind(ONE_OF(THEME_ANY, THEME_STALLS))
                                : ONE_OF(FAULT_HALT, FAULT_HALT, FAULT_RETIRE, FAULT_LAUNCH);
    case THEME_WITHDRAWALS:
        return random_one_in(3) ? draw_kind(ONE_OF(THEME_ANY, THEME_HARMLESS_DRAINS))
                                : ONE_OF(FAULT_KILL_COMMAND, FAULT_CALLER_GONE);
    default:
        return ONE_OF(FAULT_SHORT_STALL, FAULT_DELAY, FAULT_DRAIN, FAULT_PING, FAULT_LAUNCH,
                      FAULT_SIGNAL, FAULT_CANCEL, FAULT_KILL_COMMAND, FAULT_CALLER_GONE);
    }
}

static struct fault draw_fault(const struct scenario *scenario, enum theme theme, bool must_drain)
{
    const struct job_plan *job = &scenario->jobs[random_below(scenario->job_count)];
    uint32_t ranks = job->loose_ranks ? job->loose_ranks
                                      : (uint32_t)__builtin_popcount(job->hosts) * job->ranks_each;
    bool drains = theme_drains(theme);
    bool may_harm = theme != THEME_HARMLESS && theme != THEME_HARMLESS_DRAINS;
    struct fault fault = {drains && must_drain ? FAULT_DRAIN : draw_kind(theme)};
    if (fault.kind >= FAULT_SIGNAL)
        fault.target = (uint32_t)(job - scenario->jobs);
    else if (fault.kind == FAULT_DRAIN || fault.kind == FAULT_RETIRE ||
             !random_one_in(fault.kind == FAULT_LONG_STALL ? 4 : 20))
        fault.target = scenario->has_queue && job->caller && random_one_in(3)
                           ? job->caller
                           : random_between(1, scenario->host_count - 1);
    if (fault.kind == FAULT_LONG_STALL)
        fault.duration_ms =
            random_between(HOST_TIMEOUT_MS - 2000, (random_one_in(8) ? 8 : 3) * HOST_TIMEOUT_MS);
    else if (fault.kind == FAULT_SHORT_STALL || fault.kind == FAULT_DELAY)
        fault.duration_ms = random_between(
            1, (may_harm || drains || scenario->grows ? MOST_DELAY_IN_HEALING_MS : MOST_DELAY_MS) /
                   scenario->fault_count);
    /* Two of these are when the fault before is noticed. */
    fault.pause_ms = ONE_OF(0, 0, 0, 0, 1999, HOST_TIMEOUT_MS - 1, HOST_TIMEOUT_MS + 1999);
    /* A drain takes a step each tenth of a second. */
    if (drains && !random_one_in(4))
        fault.pause_ms = ONE_OF(0, 0, 0, 90, 190);
    fault.steps =
        random_below(random_one_in(drains ? 2 : 3) ? STEPS_PER_RANK : (ranks + 1) * STEPS_PER_RANK);
    return fault;
}

/* Faults that meet are the hard ones, so each is moved to the parent of the one before. */
static void gather_faults(struct scenario *scenario)
{
    host_set above = 0;
    for (struct fault *fault = scenario->faults; fault < scenario->faults + scenario->fault_count;
         fault++) {
        if (fault->kind >= FAULT_SIGNAL)
            continue;
        if (above > HOST(0) || (above && fault->kind == FAULT_LONG_STALL))
            fault->target = 31 - (uint32_t)__builtin_clz(above);
        above = scenario_ancestors(scenario, fault->target);
    }
}

/* A handover is over in a few events, unless what befalls the hosts that take part draws it out. */
static void surround_inner_host(struct scenario *scenario)
{
    uint32_t child = random_between(1, scenario->host_count - 1);
    uint32_t inner = 31 - (uint32_t)__builtin_clz(scenario_ancestors(scenario, child));
    if (!inner)
        return;
    uint32_t parent = 31 - (uint32_t)__builtin_clz(scenario_ancestors(scenario, inner));
    for (struct fault *fault = scenario->faults; fault < scenario->faults + scenario->fault_count;
         fault++) {
        if (fault->kind >= FAULT_SIGNAL)
            continue;
        bool spares_root = fault->kind == FAULT_DRAIN || fault->kind == FAULT_RETIRE;
        fault->target = ONE_OF(inner, inner, child, parent || !spares_root ? parent : inner);
        fault->steps %= STEPS_PER_RANK;
    }
}

/* A request passes through its steps in a few events, at times that no pause would meet. */
static void aim_at_requests(struct scenario *scenario)
{
    for (struct fault *fault = scenario->faults; fault < scenario->faults + scenario->fault_count;
         fault++) {
        if (random_one_in(3))
            continue;
        fault->cues = ONE_OF(1U << SLOTS_ASK, 1U << SLOTS_GRANT, 1U << SLOTS_GRANT,
                             1U << SLOTS_RELEASE | 1U << SLOTS_ABANDON, UINT32_MAX);
        fault->pause_ms = 0;
        fault->steps = random_below(STEPS_PER_START);
    }
}

/* It names spare hosts, those that the faults before it have hit, and now and then any other. */
static struct fault draw_addition(const struct scenario *scenario, const struct fault *place)
{
    host_set all = HOST(scenario->host_count + scenario->spare_count) - 2,
             spare = all & ~(HOST(scenario->host_count) - 1), hit = 0;
    for (const struct fault *fault = scenario->faults; fault < place; fault++)
        hit |= fault->kind < FAULT_PING ? HOST(fault->target) & all : 0;
    struct fault fault = {FAULT_ADD};
    struct addition_plan *plan = &fault.addition;
    host_set some = random_below(UINT32_MAX), one = HOST(random_host(spare ? spare : all));
    plan->hosts = ONE_OF(one, one, spare, spare & some, all, all & some, 0);
    plan->hosts |= random_one_in(4) ? 0 : hit;
    plan->hosts = plan->hosts ? plan->hosts : one;
    plan->repaired = plan->hosts & ONE_OF(UINT32_MAX, hit, hit, 0);
    plan->keeps_going = random_one_in(2);
    plan->is_killed = random_one_in(8);
    fault.target = random_host(plan->hosts);
    fault.pause_ms = hit ? ONE_OF(0, 0, 300, 3000, HOST_TIMEOUT_MS - 1, HOST_TIMEOUT_MS + 2001)
                         : ONE_OF(0, 0, 0, 1999);
    fault.steps = random_below(STEPS_PER_RANK);
    return fault;
}

/* What follows an addition is mostly aimed at its hosts, and falls on its steps. */
static void insert_addition(struct scenario *scenario)
{
    struct fault *end = scenario->faults + scenario->fault_count,
                 *place = scenario->faults + random_below(++scenario->fault_count);
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = draw_addition(scenario, place);
    uint32_t count = (uint32_t)__builtin_popcount(place->addition.hosts);
    for (struct fault *fault = place + 1; fault <= end && !random_one_in(3); fault++) {
        fault->pause_ms = ONE_OF(0, 0, 0, 10, fault->pause_ms);
        fault->steps = random_below((count + 1) * STEPS_PER_START);
        if (fault->kind < FAULT_PING && !random_one_in(4))
            fault->target = random_host(place->addition.hosts);
    }
}

struct scenario scenario_draw(void)
{
    struct scenario scenario = {0};
    draw_tree(&scenario);
    scenario.job_count = scenario.has_queue   ? random_between(2, MOST_JOBS)
                         : scenario.is_booted ? random_between(1, MOST_JOBS / 2)
                                              : 1;
    for (uint32_t i = 0; i < scenario.job_count; i++)
        scenario.jobs[i] = draw_job(&scenario);

    enum theme theme =
        scenario.is_booted
            ? ONE_OF(THEME_ANY, THEME_ANY, THEME_HARMLESS, THEME_STALLS, THEME_STALLS, THEME_DRAINS,
                     THEME_DRAINS, THEME_HARMLESS_DRAINS, THEME_HARMLESS_DRAINS, THEME_HALTS)
            : ONE_OF(THEME_ANY, THEME_ANY, THEME_HARMLESS, THEME_STALLS);
    theme = scenario.has_queue && random_one_in(4) ? THEME_WITHDRAWALS : theme;
    theme =
        (scenario_reshapes(&scenario) || scenario.is_slow) && random_one_in(3) ? THEME_ANY : theme;
    scenario.fault_count = random_between(!random_one_in(4), MOST_FAULTS);
    uint32_t drain = random_below(scenario.fault_count);
    for (uint32_t i = 0; i < scenario.fault_count; i++)
        scenario.faults[i] = draw_fault(&scenario, theme, i == drain);
    if (theme_drains(theme) && !random_one_in(4))
        surround_inner_host(&scenario);
    else if (theme == THEME_STALLS || random_one_in(3))
        gather_faults(&scenario);
    if (scenario.has_queue && (theme == THEME_WITHDRAWALS || random_one_in(2)))
        aim_at_requests(&scenario);
    for (uint32_t i = scenario.grows ? random_between(1, MOST_ADDITIONS) : 0; i; i--)
        insert_addition(&scenario);
    for (uint32_t i = scenario.disturbs_boot ? random_between(1, 3) : 0; i--;) {
        scenario.faults[i].pause_ms = scenario.faults[i].cues = 0;
        scenario.faults[i].steps = random_below(scenario.host_count * STEPS_PER_START / (i + 1));
    }
    return scenario;
}
