#include "tests/sim/checks.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/wire/job_messages.h"
#include "tests/sim/hosts.h"

/* Where nothing does harm, whatever a launcher sends has had its effect by then. */
#define PROMPTLY ((MOST_DELAY_MS + GRACE_MS + 3000) * MS)
/* Longer than a daemon waits before it repeats a note on slots. */
#define QUIET (1500 * MS)

static host_set ancestors(uint32_t host)
{
    host_set hosts = scenario_ancestors(&history.scenario, host);
    for (uint32_t id = 0; scenario_reshapes(&history.scenario) && id < MOST_IDS; id++)
        hosts |= history.daemons[id].host == host ? history.daemons[id].ancestors : 0;
    return hosts;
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

/* A parent that wakes may take a link from a daemon that has given up meanwhile. */
static bool has_left_unseen(const struct daemon_history *daemon)
{
    return !daemon->running && daemon->left_at < daemon->promised_at;
}

/* A link over a login is not replaced, and those below it give up with it. */
static bool may_hang_on_login(const struct daemon_history *daemon)
{
    for (const struct daemon_history *other = history.daemons + 1; other <= daemon; other++)
        if (other->has_tried_login && (other == daemon || daemon->ancestors & HOST(other->host)))
            return true;
    return false;
}

bool check_may_leave(uint32_t id, uint64_t by)
{
    const struct daemon_history *daemon = &history.daemons[id];
    FOR_EACH_COMMAND (command)
        if (id && command->subject_id == id && command->began_at <= by)
            return true;
    FOR_EACH_HARM (harm)
        if (harm->kind == FAULT_RETIRE && harm->host == daemon->host && harm->from <= by &&
            harm->replaced == id && id)
            return true;
    return has_root_died(by) || daemon->is_killed ||
           (id && (!daemon->promised_at || daemon->promised_at > by)) ||
           (id && history.harm_count && (may_hang_on_login(daemon) || has_left_unseen(daemon)));
}

host_set check_may_be_down(uint64_t from, uint64_t until)
{
    host_set hosts = 0;
    FOR_EACH_HARM (harm)
        FOR_EACH_HOST (host, harm->from <= until && harm->until >= from ? UINT32_MAX : 0)
            hosts |= (ancestors(host) | HOST(host)) & HOST(harm->host) ? HOST(host) : 0;
    return hosts;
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
    bool up_to_root = harm != history.harms || scenario_reshapes(&history.scenario) ||
                      down_from_start() || job->plan.uses_names || !job->submitted_at ||
                      job->submitted_at > harm->from || check_told_to_leave(QUERY_DRAIN, by);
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
    /* A job can be launched from a daemon that the tree then does not keep. */
    bool is_from_guest = job->origin && !history.daemons[job->origin].promised_at;
    return (has_root_died(by) && hosts) || is_from_guest ? UINT32_MAX : hosts;
}

bool check_is_harmed(const struct job_history *job, uint64_t by)
{
    return suspects(job, by);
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
    return history.scenario.is_booted && suspects(job, job->failed_at) &&
           (strstr(text, "cannot reach one of the job's hosts") ||
            text_starts(text, "the tree was healing"));
}

/* A drain may be blamed only by a job that some harm has held up. */
bool check_is_true_farewell(const struct job_history *job, const char *text, uint64_t by)
{
    if (strstr(text, " is no longer part of the tree"))
        return names_host(text, "this daemon on h", suspects(job, by));
    if (text_is(text, FAREWELL_OF_HALT))
        return check_told_to_leave(QUERY_HALT, by);
    if (strstr(text, " was taken out of the tree"))
        return names_host(text, "h", check_told_to_leave(QUERY_RETIRE, by));
    return strstr(text, " was drained") && suspects(job, by) &&
           names_host(text, "h", check_told_to_leave(QUERY_DRAIN, by));
}

static enum tally check_failure(const struct job_history *job)
{
    const char *text = job->failure.text;
    host_set hosts = suspects(job, job->failed_at);
    if (blames_rank(job))
        return JOBS_LOST_RANK;
    if (job->killed_at && job->status == STATUS_SIGNAL_BASE + SIGTERM && strstr(text, "pando kill"))
        return JOBS_ENDED;
    EXPECT(job->status == EXIT_FAILURE &&
               (names_host(text, "lost h", hosts) ||
                names_host(text, "cannot start a daemon on h", hosts) || blames_healing(job) ||
                check_is_true_farewell(job, text, job->failed_at)),
           "job %u fails with a cause that no fault explains: %s", job->index, text);
    return JOBS_LOST_HOST;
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
    EXPECT(!job->is_kill_sure || history.harm_count ||
               job->ended_at <
                   MAX(job->killed_at, job->request.answered_at + job->plan.dawdle_ms * MS) +
                       PROMPTLY,
           "job %u outlives 'pando kill'", job->index);
    EXPECT(job->end != END_DAEMON_LOST || !(job->number || job->request.is_granted),
           "job %u loses its daemon", job->index);
}

enum tally check_job(const struct job_history *job)
{
    if (!job->had_console) {
        EXPECT(!job->plan.is_audit, "h%u has no console", job->plan.caller);
        return JOBS_NOT_STARTED;
    }
    if (job->request.asked_at)
        check_request(job);
    bool is_harmed = suspects(job, job->ended_at);
    if (!is_harmed)
        check_unharmed(job);
    if (job->plan.is_audit && !job->plan.loose_ranks)
        EXPECT(job->offered == hosts_alive(), "the roster has hosts %#x up, but %#x are",
               job->offered, hosts_alive());
    EXPECT(!job->plan.is_audit || (job->end == END_DONE && !job->has_failed),
           "job %u fails on a tree that has healed", job->index);
    if (job->plan.greets_root && history.harm_count == 1 && !job->plan.loose_ranks &&
        !scenario_reshapes(&history.scenario) && job->number &&
        !check_told_to_leave(QUERY_DRAIN, job->ended_at))
        EXPECT(job->offered == ((HOST(history.scenario.host_count) - 1) & ~dead()),
               "a root that has just woken offers only hosts %#x", job->offered);

    if (job->has_failed)
        return check_failure(job);
    if (job->end == END_NOT_STARTED) {
        EXPECT(job->offered || job->request.answered_at || is_harmed ||
                   check_may_leave(job->origin, job->ended_at),
               "job %u is not admitted", job->index);
        return JOBS_NOT_STARTED;
    }
    if (job->end == END_DAEMON_LOST) {
        EXPECT(check_may_leave(job->origin, job->ended_at), "job %u loses its daemon", job->index);
        return JOBS_LOST_HOST;
    }
    if (job->end == END_CALLER_GONE || job->cancelled_at)
        return JOBS_ENDED;
    check_success(job);
    return JOBS_SUCCEEDED;
}

static bool is_open(const struct end *end)
{
    return end->descriptor_count && !end->is_shut_down;
}

void check_calm_tree(void)
{
    host_set alive = hosts_alive();
    int links = 2 * hosts_count_links_over_logins(), daemons = 0;
    for (const struct end *end = network_ends(); end; end = end->next)
        links += end->is_dialed ? is_open(end) + is_open(end->peer) : 0;
    EXPECT(!hosts_job_count(), "%u parts of jobs are left", hosts_job_count());
    if (dead() & HOST(0)) {
        EXPECT(!alive, "hosts %#x outlive the root", alive);
        return;
    }
    if (!alive && check_told_to_leave(QUERY_HALT, world.now))
        return;
    for (uint32_t id = 0; id < MOST_IDS; id++) {
        const struct daemon_history *daemon = &history.daemons[id];
        EXPECT(daemon->running || check_may_leave(id, world.now), "daemon %u on h%u has exited", id,
               daemon->host);
        daemons += (int)daemon->running;
    }
    EXPECT(daemons == __builtin_popcount(alive), "hosts %#x have %d daemons", alive, daemons);
    EXPECT(alive == hosts_with_console(), "hosts %#x have no console",
           alive & ~hosts_with_console());
    EXPECT(world.now > history.slot_note_at + QUIET, "daemons still talk of slots");
    EXPECT(links == 2 * (__builtin_popcount(alive) - 1), "hosts %#x hold %d ends of links", alive,
           links);
}

void check_nothing_runs(void)
{
    EXPECT(!hosts_alive(), "the daemons of hosts %#x are left", hosts_alive());
    EXPECT(!hosts_job_count(), "%u parts of jobs are left", hosts_job_count());
}
