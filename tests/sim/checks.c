#include "tests/sim/checks.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/wire/job_messages.h"
#include "tests/sim/hosts.h"

/* Where nothing does harm, whatever a launcher sends has had its effect by then. */
#define PROMPTLY ((MOST_DELAY_MS + GRACE_MS + 3000) * MS)

#define FOR_EACH_HOST(host, set)                            \
    for (uint32_t(host) = 0; (host) < MOST_HOSTS; (host)++) \
        if (HOST(host) & (set))

static host_set ancestors(uint32_t host)
{
    return scenario_ancestors(&history.scenario, host);
}

static host_set hit_by(enum fault_kind kind)
{
    host_set hosts = 0;
    FOR_EACH_HARM (harm)
        hosts |= harm->kind == kind ? HOST(harm->host) : 0;
    return hosts;
}

static host_set down_from_start(void)
{
    host_set hosts = 0;
    FOR_EACH_HOST (host, UINT32_MAX)
        hosts |= history.scenario.flaws[host] == FLAW_DOWN ? HOST(host) : 0;
    return hosts;
}

static host_set dead(void)
{
    return down_from_start() | hit_by(FAULT_CRASH) | hit_by(FAULT_POWER_OFF);
}

static bool hits_link(const struct harm *harm)
{
    return harm->kind >= FAULT_RESET;
}

static bool hits_root(const struct harm *harm)
{
    return harm->host == 0;
}

static bool has_root_died(uint64_t by)
{
    FOR_EACH_HARM (harm)
        if (hits_root(harm) && harm->kind != FAULT_LONG_STALL && harm->from <= by)
            return true;
    return false;
}

static host_set may_have_exited(uint64_t by)
{
    return has_root_died(by) ? UINT32_MAX
                             : dead() | check_told_to_leave(QUERY_RETIRE, by) |
                                   check_told_to_leave(QUERY_DRAIN, by);
}

/* The hosts on the ways between the job's caller and its ranks. Once the tree's shape has changed,
 * or for a job that uses names, the ways may lead up to the root. */
static host_set span(const struct job_history *job, bool up_to_root)
{
    host_set all = 0, common = UINT32_MAX;
    FOR_EACH_HOST (host, (job->submitted_at ? job->hosts : 0) | HOST(job->plan.caller)) {
        all |= ancestors(host) | HOST(host);
        common &= ancestors(host) | HOST(host);
    }
    host_set top = HOST(31 - __builtin_clz(common));
    return up_to_root ? all : (all & ~common) | top;
}

static bool touches(const struct harm *harm, const struct job_history *job, uint64_t by)
{
    bool up_to_root = harm != history.harms || down_from_start() || job->plan.uses_names ||
                      !job->submitted_at || job->submitted_at > harm->from ||
                      check_told_to_leave(QUERY_DRAIN, by);
    host_set hit = HOST(harm->host) | HOST(harm->parent);
    if (harm->from > by || (harm->until < job->called_at && history.scenario.is_booted))
        return false;
    if (hits_root(harm))
        return true;
    /* A login that the root makes for another runs through those between. */
    return hits_link(harm) && !up_to_root ? (span(job, false) & hit) == hit
                                          : span(job, up_to_root) & HOST(harm->host);
}

/* Those that the job may say it has lost. A host that wakes has lost its neighbours. */
static host_set suspects(const struct job_history *job, uint64_t by)
{
    host_set hosts = history.scenario.is_booted ? 0 : down_from_start();
    FOR_EACH_HARM (harm) {
        if (!touches(harm, job, by))
            continue;
        hosts |= HOST(harm->host) | HOST(harm->parent);
        if (harm->kind == FAULT_LONG_STALL)
            hosts |= hosts_neighbours(harm->host);
    }
    return has_root_died(by) && hosts ? UINT32_MAX : hosts;
}

static bool names_host(const char *text, const char *words, host_set hosts)
{
    return text_starts(text, words) && hosts & HOST(strtoul(text + strlen(words), NULL, 10));
}

static bool blames_rank(const struct job_history *job)
{
    uint32_t rank = job->plan.failing_rank % job->size;
    int status = job->plan.failing_status;
    struct phrase words = phrase_format("rank %u on h%u %s", rank, job->ranks[rank].host,
                                        WIFSIGNALED(status) ? "was killed by SIGSEGV"
                                        : status            ? "exited with status 7"
                                                 : "exited without calling MPI_Finalize");
    return job->ranks[rank].has_failed && text_is(job->failure.text, words.text) &&
           job->status == (WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + SIGSEGV
                                               : MAX(WEXITSTATUS(status), EXIT_FAILURE));
}

/* A job that starts while the tree heals may meet a gap whose cause no daemon on its way knows. */
static bool blames_healing(const struct job_history *job)
{
    const char *text = job->failure.text;
    bool started_in_healing = false;
    FOR_EACH_HARM (harm)
        started_in_healing |= touches(harm, job, job->failed_at);
    return history.scenario.is_booted && started_in_healing &&
           (strstr(text, "cannot reach one of the job's hosts") ||
            text_starts(text, "the tree was healing"));
}

/* A drain may be blamed only by a job that some harm has held up. */
static bool blames_command(const struct job_history *job)
{
    const char *text = job->failure.text;
    uint64_t by = job->failed_at;
    if (text_is(text, FAREWELL_OF_HALT))
        return check_told_to_leave(QUERY_HALT, by);
    if (strstr(text, " was taken out of the tree"))
        return names_host(text, "h", check_told_to_leave(QUERY_RETIRE, by));
    return strstr(text, " was drained") && suspects(job, by) &&
           names_host(text, "h", check_told_to_leave(QUERY_DRAIN, by));
}

static enum outcome check_failure(const struct job_history *job)
{
    const char *text = job->failure.text;
    host_set hosts = suspects(job, job->failed_at);
    if (blames_rank(job))
        return OUTCOME_RANK_FAILED;
    if (job->killed_at && job->status == STATUS_SIGNAL_BASE + SIGTERM && strstr(text, "pando kill"))
        return OUTCOME_USER_ENDED;
    EXPECT(job->status == EXIT_FAILURE && (names_host(text, "lost h", hosts) ||
                                           names_host(text, "cannot start a daemon on h", hosts) ||
                                           blames_healing(job) || blames_command(job)),
           "job %u fails with a cause that no fault explains: %s", job->index, text);
    return OUTCOME_HOST_LOST;
}

static void check_success(const struct job_history *job)
{
    for (uint32_t i = 0; i < job->size; i++) {
        const struct rank_history *rank = &job->ranks[i];
        EXPECT(rank->finished_at, "job %u succeeds, though rank %u has not", job->index, i);
        EXPECT(rank->lines_received == job->plan.lines,
               "job %u succeeds without all output of rank %u", job->index, i);
        bool is_owed = !history.harm_count && rank->finished_at > job->signalled_at + PROMPTLY;
        EXPECT(is_owed ? rank->signals == job->signals : rank->signals <= job->signals,
               "rank %u of job %u has had %u of %u signals", i, job->index, rank->signals,
               job->signals);
    }
}

static void check_unharmed(const struct job_history *job)
{
    uint64_t ending_at = MAX(job->cancelled_at, job->failed_at);
    EXPECT(!*job->refusal.text || ending_at || job->killed_at || job->end == END_CALLER_GONE, "%s",
           job->refusal.text);
    EXPECT(!ending_at || job->ended_at < ending_at + PROMPTLY, "job %u is slow to end", job->index);
    EXPECT(!job->is_kill_sure || history.harm_count || job->ended_at < job->killed_at + PROMPTLY,
           "job %u outlives 'pando kill'", job->index);
    EXPECT(job->end != END_DAEMON_LOST || !job->number, "job %u loses its daemon", job->index);
}

enum outcome check_job(const struct job_history *job)
{
    bool is_harmed = suspects(job, job->ended_at);
    if (!is_harmed)
        check_unharmed(job);
    if (job->plan.is_audit)
        EXPECT(job->offered == hosts_alive(), "the roster has hosts %#x up, but %#x are",
               job->offered, hosts_alive());
    if (job->plan.greets_root && history.harm_count == 1 &&
        !check_told_to_leave(QUERY_DRAIN, job->ended_at))
        EXPECT(job->offered == ((HOST(history.scenario.host_count) - 1) & ~dead()),
               "a root that has just woken offers only hosts %#x", job->offered);

    if (job->has_failed)
        return check_failure(job);
    if (job->end == END_NOT_STARTED) {
        EXPECT(job->offered || is_harmed || HOST(job->plan.caller) & may_have_exited(job->ended_at),
               "job %u is not admitted", job->index);
        return OUTCOME_NOT_STARTED;
    }
    if (job->end == END_DAEMON_LOST) {
        EXPECT(HOST(job->plan.caller) & may_have_exited(job->ended_at), "job %u loses its daemon",
               job->index);
        return OUTCOME_HOST_LOST;
    }
    if (job->end == END_CALLER_GONE || job->cancelled_at)
        return OUTCOME_USER_ENDED;
    check_success(job);
    return OUTCOME_SUCCESS;
}

static bool is_open(const struct end *end)
{
    return end->descriptor_count && !end->is_shut_down;
}

void check_calm_tree(void)
{
    host_set alive = hosts_alive(), spared = (HOST(history.scenario.host_count) - 1) & ~dead();
    int links = 0;
    for (const struct end *end = network_ends(); end; end = end->next)
        links += end->is_dialed ? is_open(end) + is_open(end->peer) : 0;
    EXPECT(!hosts_job_count(), "%u parts of jobs are left", hosts_job_count());
    if (!(spared & HOST(0))) {
        EXPECT(!alive, "hosts %#x outlive the root", alive);
        return;
    }
    if (!alive && check_told_to_leave(QUERY_HALT, world.now))
        return;
    EXPECT(!(spared & ~alive & ~may_have_exited(world.now)), "the daemons of hosts %#x have exited",
           spared & ~alive);
    EXPECT(links == 2 * (__builtin_popcount(alive) - 1), "hosts %#x hold %d ends of links", alive,
           links);
}

void check_nothing_runs(void)
{
    EXPECT(!hosts_alive(), "the daemons of hosts %#x are left", hosts_alive());
    EXPECT(!hosts_job_count(), "%u parts of jobs are left", hosts_job_count());
}
