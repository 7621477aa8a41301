/* The oracle for adding hosts. That they then work is for the checks of the calm tree. */
#include "tests/sim/checks.h"
#include "tests/sim/hosts.h"

static unsigned count(host_set hosts)
{
    return (unsigned)__builtin_popcount(hosts);
}

void check_replacement(uint32_t id)
{
    uint32_t host = history.daemons[id].host;
    EXPECT(check_may_leave(id, world.now) || check_may_be_down(0, world.now) & HOST(host),
           "h%u gets a second daemon, though nothing has befallen its first", host);
}

/* Whether the boot has listed the host, or it has been up under an earlier id. */
static bool was_known(uint32_t host, uint32_t own_id)
{
    for (uint32_t id = 0; id < own_id; id++)
        if (history.daemons[id].host == host &&
            (id < history.scenario.host_count || history.daemons[id].promised_at))
            return true;
    return false;
}

static void check_results(const struct command_history *addition)
{
    const host_set *results = addition->results;
    bool is_undone = results[ADDITION_FAILED] && !addition->addition.keeps_going;
    EXPECT(is_undone || !results[ADDITION_UNDONE], "hosts %#x are taken out again for no reason",
           results[ADDITION_UNDONE]);
    FOR_EACH_HOST (host, results[ADDITION_UNDONE])
        EXPECT(!history.daemons[addition->ids[host]].running, "h%u stays after a failed addition",
               host);
    FOR_EACH_HOST (host, results[ADDITION_STARTED]) {
        const struct daemon_history *daemon = &history.daemons[addition->ids[host]];
        EXPECT(daemon->started_at > addition->began_at && daemon->host == host,
               "h%u is said to have started, but has not", host);
        EXPECT(!(daemon->ancestors & results[ADDITION_UNDONE]),
               "h%u takes jobs below hosts that are then taken out", host);
        history.tallies[was_known(host, addition->ids[host]) ? HOSTS_BACK : HOSTS_NEW]++;
    }
    history.tallies[HOSTS_FAILED] += count(results[ADDITION_FAILED]);
    history.tallies[HOSTS_UNDONE] += count(results[ADDITION_UNDONE]);
}

void check_addition(const struct command_history *addition, bool is_undisturbed)
{
    const char *refusal = addition->refusal.text;
    host_set drained = check_told_to_leave(QUERY_DRAIN, addition->ended_at),
             left = drained | check_told_to_leave(QUERY_RETIRE, addition->ended_at),
             up = addition->results[ADDITION_STARTED] | addition->results[ADDITION_WAS_UP];
    EXPECT(!*refusal || (strstr(refusal, " is draining") &&
                         HOST(host_named(refusal)) & drained & addition->addition.hosts),
           "an addition is refused for no reason: %s", refusal);
    check_results(addition);
    if (!is_undisturbed)
        return;
    EXPECT(addition->has_report || addition->addition.is_killed, "an addition gets no answer");
    EXPECT(!(addition->results[ADDITION_FAILED] & ~addition->down & ~left),
           "hosts %#x fail to join for no reason", addition->results[ADDITION_FAILED]);
    EXPECT(!(up & ~addition->alive_at_end & ~left), "hosts %#x are said to be up, but are not",
           up & ~addition->alive_at_end);
}
