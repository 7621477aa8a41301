#include "tests/sim/faults.h"

#include "tests/sim/checks.h"
#include "tests/sim/commands.h"
#include "tests/sim/hosts.h"
#include "tests/sim/launchers.h"

/* A loss is noticed within six heartbeats. Each fault may then cost an orphan one silent ancestor,
 * and a job's start may wait for the roster. */
enum { REJOIN_MS = 3000, HEALING_MS = HOST_TIMEOUT_MS * 6 / 5 + MOST_FAULTS * REJOIN_MS + 2000 };

/* What is on its way is lost. Each end hears of that in its own time, and the parent perhaps only
 * from the child's return. */
static void reset(struct end *uplink)
{
    struct end *first = random_one_in(2) ? uplink : uplink->peer;
    if (random_one_in(3))
        end_deafen(first->peer);
    end_hold(first->peer, world.now + random_below(2) * MS);
    end_close(first);
}

static void hit_link(struct end *uplink, const struct fault *fault)
{
    if (fault->kind == FAULT_RESET) {
        reset(uplink);
    } else if (fault->kind == FAULT_SILENCE) {
        end_deafen(uplink);
        end_deafen(uplink->peer);
    } else {
        end_hold(random_one_in(2) ? uplink : uplink->peer, world.now + fault->duration_ms * MS);
    }
}

/* Mostly one that has a daemon. */
static uint32_t any_host(void)
{
    return history.scenario.grows && hosts_alive() ? random_host(hosts_alive())
                                                   : random_below(history.scenario.host_count);
}

static void launch(uint32_t start_ms, bool greets_root)
{
    struct job_plan plan = history.scenario.jobs[random_below(history.scenario.job_count)];
    plan.start_ms = start_ms;
    plan.greets_root = greets_root;
    plan.caller = greets_root ? 0 : any_host();
    launchers_run(&plan);
}

static const struct command_history *give_command(const struct fault *fault)
{
    static const enum query_kind queries[] = {[FAULT_RETIRE] = QUERY_RETIRE,
                                              [FAULT_HALT] = QUERY_HALT,
                                              [FAULT_DRAIN] = QUERY_DRAIN,
                                              [FAULT_PING] = QUERY_PING};
    uint32_t host = random_one_in(3) ? 0 : random_one_in(2) ? fault->target : any_host();
    return commands_give(host, queries[fault->kind], fault->target);
}

static void add(const struct addition_plan *plan)
{
    FOR_EACH_HOST (host, plan->repaired)
        hosts_repair(host);
    commands_add(random_one_in(3) ? 0 : any_host(), plan);
}

void fault_note_replacement(uint32_t id)
{
    uint32_t host = history.daemons[id].host;
    if (!history.daemons[id].promised_at && !history.harm_count)
        return;
    check_replacement(id);
    history.harms[history.harm_count++] = (struct harm){
        FAULT_RETIRE, host, host, world.now, world.now + HEALING_MS * MS, .replaced = id};
}

void fault_note_delay(const struct command_history *command)
{
    for (struct harm *harm = history.harms; harm < history.harms + history.harm_count; harm++)
        if (harm->command == command)
            harm->until = world.now + HEALING_MS * MS;
}

static void note_harm(struct harm harm)
{
    history.harms[history.harm_count++] = harm;
    history.tallies[HARMS]++;
    history.tallies[HARMS_IN_BOOT] += history.scenario.is_booted && !history.booted_at;
    bool is_adding = false;
    FOR_EACH_COMMAND (command)
        is_adding |= command->kind == QUERY_ADD && !command->ended_at;
    history.tallies[HARMS_IN_ADDITION] += is_adding;
}

void fault_inject(const struct fault *fault)
{
    enum fault_kind kind = fault->kind;
    uint64_t until = world.now + fault->duration_ms * MS;
    struct harm harm = {kind, fault->target, fault->target, world.now, until + HEALING_MS * MS};
    TRACE("%s of %s%u, for %u ms", fault_name(kind), kind >= FAULT_SIGNAL ? "job " : "h",
          fault->target, fault->duration_ms);
    if (kind >= FAULT_SIGNAL) {
        launchers_disturb(&history.jobs[fault->target], kind);
    } else if (kind == FAULT_CRASH || kind == FAULT_POWER_OFF) {
        hosts_kill(fault->target, kind == FAULT_POWER_OFF);
    } else if (kind == FAULT_LONG_STALL || kind == FAULT_SHORT_STALL) {
        hosts_stall(fault->target, until);
        if (kind == FAULT_LONG_STALL && !fault->target && history.scenario.is_booted)
            launch(fault->duration_ms + random_below(2), true);
    } else if (kind == FAULT_ADD) {
        add(&fault->addition);
    } else if (kind == FAULT_LAUNCH) {
        if (history.scenario.is_booted)
            launch(0, false);
    } else if (kind == FAULT_RETIRE || kind == FAULT_HALT || kind >= FAULT_DRAIN) {
        harm.host = harm.parent = kind == FAULT_HALT ? 0 : harm.host;
        if (history.scenario.is_booted)
            harm.command = give_command(fault);
    } else {
        struct end *uplink = hosts_uplink(fault->target);
        if (!uplink)
            return;
        harm.parent = hosts_owner(uplink->peer);
        hit_link(uplink, fault);
    }
    /* Without a root, the tree gives up one level at a time. */
    if (!harm.host && (kind == FAULT_CRASH || kind == FAULT_POWER_OFF || kind == FAULT_HALT))
        harm.until += history.scenario.host_count * (REJOIN_MS * MS) * MOST_FAULTS;
    if (!harm.host && kind == FAULT_POWER_OFF)
        harm.until += (MOST_FAULTS - 1) * (ROOT_PATIENCE_MS * MS);
    if (fault_is_harmful(kind))
        note_harm(harm);
}
