/* The oracle for halts, drains and pings. */
#include "tests/sim/checks.h"
#include "tests/sim/hosts.h"

/* Where nothing is stalled or delayed: for a drain's children to move, and for it to notice that
 * its last job has ended. The latter covers the time that the root gives a job to claim its slots.
 */
#define HANDOVER (1000 * MS)
#define LINGERING (2500 * MS)

host_set check_told_to_leave(enum query_kind kind, uint64_t by)
{
    host_set hosts = 0;
    FOR_EACH_COMMAND (command)
        if (command->kind == kind && command->began_at <= by)
            hosts |= kind == QUERY_HALT    ? UINT32_MAX
                     : command->subject_id ? HOST(command->subject)
                                           : 0;
    return hosts;
}

static bool has_fault(enum fault_kind kind)
{
    for (uint32_t i = 0; i < history.scenario.fault_count; i++)
        if (history.scenario.faults[i].kind == kind)
            return true;
    return false;
}

/* Whether nothing but commands and stalls have harmed the tree, so that no message was lost. */
static bool is_lossless(void)
{
    return !has_fault(FAULT_CRASH) && !has_fault(FAULT_POWER_OFF) && !has_fault(FAULT_RESET) &&
           !has_fault(FAULT_SILENCE);
}

/* By any harm but its own, and that has had no time to heal. */
static bool is_undisturbed(const struct command_history *command)
{
    FOR_EACH_HARM (harm)
        if (harm->command != command && harm->from <= command->ended_at &&
            harm->until >= command->began_at)
            return false;
    return true;
}

static bool is_told_twice(const struct command_history *command)
{
    FOR_EACH_COMMAND (other)
        if (other != command &&
            (other->kind == QUERY_HALT || other->subject_id == command->subject_id))
            return true;
    return false;
}

static void check_drain_ends_soon(const struct command_history *drain)
{
    uint64_t needed_until = drain->ended_at;
    FOR_EACH_JOB(job)
    if (job->called_at < drain->ended_at + HANDOVER || job->plan.caller == drain->subject)
        needed_until = MAX(needed_until, job->ended_at + GRACE_MS * MS);
    FOR_EACH_COMMAND (other)
        needed_until =
            MAX(needed_until,
                other->kind == QUERY_DRAIN || other->kind == QUERY_ADD ? other->ended_at : 0);
    EXPECT(history.daemons[drain->subject_id].left_at < needed_until + LINGERING,
           "h%u stays for jobs that came after its drain", drain->subject);
}

static void check_command(const struct command_history *command)
{
    host_set alive = hosts_alive(),
             leaving = check_told_to_leave(QUERY_DRAIN, command->ended_at) |
                       check_told_to_leave(QUERY_RETIRE, command->ended_at),
             owed = command->members & command->alive_at_end & ~leaving;
    bool is_for_all = command->kind == QUERY_PING || command->kind == QUERY_HALT,
         is_calm = is_undisturbed(command) &&
                   (command->has_report || !check_may_leave(command->origin, command->ended_at));
    if (command->kind == QUERY_ADD)
        check_addition(command, is_calm);
    if (!is_for_all && !command->subject_id)
        return;
    host_set staying = command->kind == QUERY_HALT ? alive
                       : command->subject_id && history.daemons[command->subject_id].running
                           ? UINT32_MAX
                           : 0;
    EXPECT(!(command->obeyed & staying), "hosts %#x stay, though told to leave",
           command->obeyed & staying);
    history.tallies[HOSTS_DRAINED] += command->kind == QUERY_DRAIN && command->obeyed;
    if (command->kind == QUERY_HALT && command->has_report &&
        (command->obeyed & HOST(0) || is_lossless()))
        EXPECT(!alive, "hosts %#x outlive a halt", alive);
    if (!is_calm)
        return;
    EXPECT(command->has_report && !command->blamed, "query %d fails for no reason", command->kind);
    if (is_for_all)
        EXPECT(!(owed & ~command->obeyed), "query %d misses hosts %#x", command->kind,
               owed & ~command->obeyed);
    else
        EXPECT(command->obeyed || is_told_twice(command) ||
                   !(command->alive_at_end & HOST(command->subject)),
               "query %d misses h%u", command->kind, command->subject);
    if (command->kind == QUERY_DRAIN && command->obeyed && !history.harm_count &&
        !has_fault(FAULT_SHORT_STALL) && !has_fault(FAULT_DELAY))
        check_drain_ends_soon(command);
}

void check_commands(void)
{
    for (; history.commands_checked < history.command_count; history.commands_checked++)
        check_command(&history.commands[history.commands_checked]);
}
