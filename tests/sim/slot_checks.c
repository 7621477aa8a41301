/* The oracle for slots. The way to a launcher blurs the order of grants, so it also overhears the
 * notes that the root gets and sends. */
#include <signal.h>
#include <stdlib.h>

#include "common/wire/job_messages.h"
#include "pm/booted/slots.h"
#include "tests/sim/story.h"

/* How long a job may hope for a host that is down. */
#define HOPE (10 * SECOND)
/* A grant that takes longer has been waited for. */
#define AT_ONCE (200 * MS)

/* Nobody can count the ranks of a daemon that is out of reach, and the user has asked for another.
 * check_replacement has seen to it that there was a reason. */
void check_slot_use(const struct job_history *job, struct slot_use use)
{
    uint32_t slots = history.scenario.slots[use.host];
    EXPECT(use.own <= slots, "with job %u, waiting jobs use %u of the %u slots of h%u", job->index,
           use.own, slots, use.host);
    history.tallies[RANKS_BESIDE_OLD] += use.own + use.others > slots;
}

/* The id under which the host surely was in the tree as the job asked, up or not; or MOST_IDS. */
static uint32_t known_id(const struct job_history *job, uint32_t host)
{
    for (uint32_t id = MOST_IDS; id--;) {
        const struct daemon_history *daemon = &history.daemons[id];
        bool is_known = id < history.scenario.host_count ||
                        (daemon->promised_at && daemon->promised_at < job->request.asked_at);
        if (is_known && daemon->host == host)
            return id;
    }
    return MOST_IDS;
}

/* Those that have belonged to the tree ever since the job asked. */
static host_set listed(const struct job_history *job, uint64_t until)
{
    host_set hosts = 0;
    FOR_EACH_HOST (host, UINT32_MAX)
        hosts |= known_id(job, host) < MOST_IDS ? HOST(host) : 0;
    FOR_EACH_COMMAND (command)
        if (command->subject_id && command->began_at <= until &&
            command->subject_id >= known_id(job, command->subject))
            hosts &= ~HOST(command->subject);
    return hosts;
}

/* Those of them that have been up throughout. */
static host_set steady(const struct job_history *job, uint64_t until)
{
    host_set hosts = listed(job, until) & ~check_may_be_down(job->request.asked_at, until);
    FOR_EACH_HOST (host, hosts)
        hosts &= check_may_leave(known_id(job, host), until) ? ~HOST(host) : UINT32_MAX;
    return hosts;
}

static bool fits(const struct job_history *job, host_set hosts)
{
    uint32_t room = 0;
    FOR_EACH_HOST (host, job->plan.loose_ranks ? hosts : hosts & job->hosts)
        room += MIN(history.scenario.slots[host] / job->plan.width,
                    job->plan.loose_ranks ? UINT32_MAX : job->plan.ranks_each);
    return room >= job->size;
}

static bool is_true_verdict(const struct job_history *job, const char *text)
{
    const struct request_history *request = &job->request;
    uint64_t at = request->answered_at;
    if (text_starts(text, "it needs hosts that are down"))
        return at >= request->asked_at + HOPE && !fits(job, steady(job, at));
    if (text_starts(text, "it needs "))
        return !fits(job, listed(job, at));
    if (!strstr(text, " takes no more jobs"))
        return false;
    /* A job that names a host means its daemon, and not a later one. */
    uint32_t host = host_named(text);
    return job->hosts & HOST(host) &&
           (!(listed(job, at) & HOST(host)) ||
            (history.scenario.grows && check_may_leave(job->ids[host], at)));
}

static bool is_true_refusal(const struct job_history *job)
{
    const char *text = job->request.refusal.text;
    uint64_t at = job->request.answered_at;
    struct phrase never = phrase_format(SLOTS_NEVER_FITS, "");
    if (text_starts(text, never.text))
        return job->plan.waits && is_true_verdict(job, text + strlen(never.text));
    if (text_starts(text, phrase_format(CUT_OFF_FROM_ROOT, "").text))
        return !job->plan.waits && check_is_harmed(job, at);
    if (text_starts(text, "this host is draining") || strstr(text, " was drained"))
        return check_told_to_leave(QUERY_DRAIN, at) & HOST(job->plan.caller);
    return check_is_true_farewell(job, text, at);
}

void check_request(const struct job_history *job)
{
    const struct request_history *request = &job->request;
    bool is_killed = job->killed_at && request->status == STATUS_SIGNAL_BASE + SIGTERM &&
                     strstr(request->refusal.text, "pando kill"),
         is_refused = request->answered_at && !request->is_granted && !is_killed;
    EXPECT(!is_refused || (request->status == EXIT_FAILURE && is_true_refusal(job)),
           "job %u is refused for no true reason: %s", job->index, request->refusal.text);
    EXPECT(!request->is_granted || job->hosts || !fits(job, steady(job, request->answered_at)),
           "job %u is granted no host", job->index);
    if (job->plan.is_audit)
        return;
    history.tallies[REQUESTS_GRANTED] += request->is_granted;
    history.tallies[REQUESTS_QUEUED] += request->is_granted && job->plan.waits &&
                                        request->answered_at > request->asked_at + AT_ONCE;
    history.tallies[REQUESTS_REFUSED] += is_refused;
    history.tallies[REQUESTS_WITHDRAWN] +=
        is_killed || (!request->answered_at && job->end == END_CALLER_GONE);
}

/* A job that names its hosts has its place from its admission. */
static void check_order(const struct job_history *granted)
{
    uint64_t came_in = granted->plan.loose_ranks ? granted->request.arrived_in : granted->called_in;
    FOR_EACH_JOB(job)
    {
        const struct request_history *request = &job->request;
        if (job->plan.waits && request->arrived_in && request->arrived_in < came_in &&
            !request->answered_in && !job->end && !job->killed_at)
            EXPECT(check_is_harmed(job, world.now) || !fits(job, steady(job, world.now)),
                   "job %u passes job %u", granted->index, job->index);
    }
}

static struct job_history *job_of(const struct slot_note *note)
{
    FOR_EACH_JOB(job)
    if (job->id == note->job && job->request.asked_at)
        return job;
    return NULL;
}

__typeof__(slots_receive) __real_slots_receive;
WRAPPED(void, slots_receive, (struct slots * slots, const struct slot_note *note))
{
    struct job_history *job = job_of(note);
    if (job && note->step == SLOTS_ASK && !job->request.arrived_in)
        job->request.arrived_in = world.steps;
    __real_slots_receive(slots, note);
}

static void trace_note(const struct slot_note *note)
{
    static const char *const steps[SLOTS_STEP_COUNT] = {"ASK",     "HOLD",    "RELEASE", "ABANDON",
                                                        "RENEWED", "VACATED", "QUEUED",  "GRANT",
                                                        "REFUSE",  "AUDIT"};
    int index = -1;
    FOR_EACH_JOB(job)
    index = job->id && job->id == note->job ? (int)job->index : index;
    TRACE("sends %s of job %d, for daemon %u", steps[note->step], index, note->daemon);
}

__typeof__(slot_relay_send) __real_slot_relay_send;
WRAPPED(void, slot_relay_send, (struct slot_relay * relay, const struct slot_note *note))
{
    struct job_history *job = job_of(note);
    trace_note(note);
    history.slot_note_at = world.now;
    if (job)
        story_cue(note->step, job);
    if (job && note->step == SLOTS_QUEUED)
        job->request.number = note->number;
    if (job && (note->step == SLOTS_GRANT || note->step == SLOTS_REFUSE) &&
        !job->request.answered_in) {
        job->request.answered_in = world.steps;
        if (note->step == SLOTS_GRANT && job->plan.waits)
            check_order(job);
    }
    __real_slot_relay_send(relay, note);
}
