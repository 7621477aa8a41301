#include "pm/slots/claims.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/containers.h"
#include "common/loop.h"
#include "pm/job/job_table.h"

/* An answer can be dropped while the tree heals further up. */
enum { ASK_AGAIN_MS = 10000 };

struct claim {
    uint64_t job;
    uint32_t number;
    struct peer *launcher; /* until the job has come */
    struct msg request;    /* until then too */
    struct msg shares;     /* once it has them */
    uint64_t asked_ns;
    unsigned losses; /* of the uplink, since it asked */
    int signal;      /* that has withdrawn it after its grant */
    bool has_lapsed; /* the uplink was lost after its grant, which the root may have given away */
    UT_hash_handle hh;
};

struct audit {
    uint64_t job;
    UT_hash_handle hh;
};

struct claims {
    struct slot_relay *relay;
    uint32_t own_id, epoch;
    struct claim *table;
    struct audit *audits;
    bool has_claimed, will_ask_again;
    struct event *ask_again;
};

static struct claim *find(const struct claims *claims, uint64_t job)
{
    struct claim *claim;
    HASH_FIND(hh, claims->table, &job, sizeof job, claim);
    return claim;
}

static struct claim *add(struct claims *claims, uint64_t job, uint32_t number)
{
    struct claim *claim = mem_new(struct claim);
    *claim = (struct claim){job, number, .asked_ns = clock_ns()};
    HASH_ADD(hh, claims->table, job, sizeof job, claim);
    claims->has_claimed = true;
    return claim;
}

static void forget_launcher(struct claim *claim)
{
    if (claim->launcher)
        peer_drop(claim->launcher);
    claim->launcher = NULL;
    msg_release(&claim->request);
}

static void drop(struct claims *claims, struct claim *claim)
{
    TABLE_REMOVE(claims->table, claim);
    forget_launcher(claim);
    msg_release(&claim->shares);
    free(claim);
}

static void tell_root(struct claims *claims, enum slot_step step, uint64_t job)
{
    slot_relay_send(claims->relay,
                    &(struct slot_note){step, claims->own_id, claims->epoch, .job = job});
}

static bool is_asking(const struct claim *claim)
{
    return !claim->shares.size;
}

static void send_claim(struct claims *claims, const struct claim *claim)
{
    slot_relay_send(claims->relay, &(struct slot_note){is_asking(claim) ? SLOTS_ASK : SLOTS_HOLD,
                                                       claims->own_id, claims->epoch, claim->number,
                                                       msg_bytes(is_asking(claim) ? &claim->request
                                                                                  : &claim->shares),
                                                       claim->job});
}

static void ask_again_later(struct claims *claims)
{
    if (claims->own_id && !claims->will_ask_again)
        loop_after(claims->ask_again, ASK_AGAIN_MS);
    claims->will_ask_again = true;
}

static void withdraw(struct claims *claims, struct claim *claim)
{
    tell_root(claims, SLOTS_RELEASE, claim->job);
    drop(claims, claim);
}

static void refuse(struct claims *claims, struct claim *claim, struct failure failure)
{
    struct msg msg = slot_note_encode(&(struct slot_note){SLOTS_REFUSE, .job = claim->job});
    failure_put(&msg, &failure);
    peer_post(claim->launcher, &msg);
    withdraw(claims, claim);
}

static struct phrase describe_withdrawal(int signal)
{
    return phrase_format("the job was withdrawn by 'pando kill' with %s",
                         error_signal_name(signal).text);
}

static struct slot_request request_of(const struct claim *claim)
{
    struct msg_reader fields = msg_open_fields(msg_bytes(&claim->request));
    return slot_request_get(&fields);
}

/* Each launcher takes a descriptor, and those that wait must leave some for the ranks. */
static uint64_t most_claims(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) < 0 ? UINT64_MAX : limit.rlim_cur / 2;
}

int claims_ask(struct claims *claims, struct peer *launcher, const char *refusal,
               struct msg_reader *msg, struct error *error)
{
    struct slot_note note = slot_note_get(msg);
    struct msg_reader body = msg_open_fields(note.body);
    bool waits = slot_request_get(&body).waits;
    if (msg_end(msg, error) < 0 || msg_end(&body, error) < 0 || note.step != SLOTS_ASK ||
        find(claims, msg->job))
        return msg_refuse(msg, error);
    struct claim *claim = add(claims, msg->job, note.number);
    claim->launcher = peer_hold(launcher);
    msg_put_fields(&claim->request, note.body);
    if (refusal) {
        refuse(claims, claim, (struct failure){EXIT_FAILURE, refusal});
        return 0;
    }
    if (waits && HASH_COUNT(claims->table) > most_claims()) {
        struct phrase why =
            phrase_format("only %" PRIu64 " jobs can wait on this host; start fewer "
                          "at once, or boot with a higher ulimit -Hn",
                          most_claims());
        refuse(claims, claim, (struct failure){EXIT_FAILURE, why.text});
        return 0;
    }
    send_claim(claims, claim);
    ask_again_later(claims);
    return 0;
}

void claims_launcher_lost(struct claims *claims, const struct peer *launcher)
{
    struct claim *claim = claims->table;
    while (claim && claim->launcher != launcher)
        claim = claim->hh.next;
    if (claim)
        withdraw(claims, claim);
}

void claims_hear(struct claims *claims, const struct slot_note *note)
{
    struct claim *claim = find(claims, note->job);
    if (!claim || !is_asking(claim) || (note->step == SLOTS_GRANT && note->epoch != claims->epoch))
        return;
    claim->number = note->number;
    struct msg msg = slot_note_encode(note);
    peer_post(claim->launcher, &msg);
    struct msg_reader body = msg_open_fields(note->body);
    if (note->step == SLOTS_REFUSE || (note->step == SLOTS_GRANT && request_of(claim).is_trial)) {
        withdraw(claims, claim);
    } else if (note->step == SLOTS_GRANT) {
        struct slot_grant grant = slot_grant_get(&body);
        slot_shares_put(&claim->shares, &grant.shares);
    }
}

static void on_ask_again(evutil_socket_t fd, short what, void *context)
{
    struct claims *claims = context;
    claims->will_ask_again = false;
    const struct claim *claim = claims->table;
    while (claim && !is_asking(claim))
        claim = claim->hh.next;
    if (!claim)
        return;
    claims_send_again(claims);
    ask_again_later(claims);
}

void claims_send_again(struct claims *claims)
{
    if (!claims->has_claimed)
        return;
    claims->epoch++;
    /* What is held comes first, or the root might give it away. */
    for (int asking = 0; asking < 2; asking++)
        for (const struct claim *claim = claims->table; claim; claim = claim->hh.next)
            if (is_asking(claim) == asking && !claim->signal && !claim->has_lapsed)
                send_claim(claims, claim);
    tell_root(claims, SLOTS_RENEWED, 0);
}

void claims_uplink_lost(struct claims *claims, const char *why)
{
    struct phrase text = phrase_format(CUT_OFF_FROM_ROOT, why);
    struct claim *claim, *next;
    HASH_ITER (hh, claims->table, claim, next) {
        if (claim->launcher && request_of(claim).waits)
            claim->has_lapsed = !is_asking(claim);
        else if (is_asking(claim) && claim->losses++)
            refuse(claims, claim, (struct failure){EXIT_FAILURE, text.text});
    }
    claims_send_again(claims);
}

bool claims_turn_away(struct claims *claims, uint64_t job)
{
    struct claim *claim = find(claims, job);
    if (!claim || !(claim->signal || claim->has_lapsed))
        return false;
    struct failure failure = {EXIT_FAILURE, "the tree was healing as the job got its slots, which "
                                            "may now be another's; run it again"};
    struct phrase why = describe_withdrawal(claim->signal);
    if (claim->signal)
        failure = (struct failure){STATUS_SIGNAL_BASE + claim->signal, why.text};
    job_table_turn_away(claim->launcher, job, failure);
    drop(claims, claim);
    return true;
}

void claims_hold(struct claims *claims, uint64_t job, uint32_t number,
                 const struct slot_shares *shares)
{
    struct claim *claim = find(claims, job);
    if (!claim)
        claim = add(claims, job, number);
    forget_launcher(claim);
    if (is_asking(claim)) {
        slot_shares_put(&claim->shares, shares);
        send_claim(claims, claim);
    }
}

void claims_release(struct claims *claims, uint64_t job, bool is_done)
{
    struct claim *claim = find(claims, job);
    if (!claim)
        return;
    tell_root(claims, is_done ? SLOTS_RELEASE : SLOTS_ABANDON, job);
    drop(claims, claim);
}

static struct audit *find_audit(const struct claims *claims, uint64_t job)
{
    struct audit *audit;
    HASH_FIND(hh, claims->audits, &job, sizeof job, audit);
    return audit;
}

void claims_audit(struct claims *claims, uint64_t job, bool is_here)
{
    if (!is_here) {
        tell_root(claims, SLOTS_VACATED, job);
    } else if (!find_audit(claims, job)) {
        struct audit *audit = mem_new(struct audit);
        audit->job = job;
        HASH_ADD(hh, claims->audits, job, sizeof job, audit);
    }
}

void claims_note_job_gone(struct claims *claims, uint64_t job)
{
    struct audit *audit = find_audit(claims, job);
    if (!audit)
        return;
    TABLE_REMOVE(claims->audits, audit);
    free(audit);
    tell_root(claims, SLOTS_VACATED, job);
}

static bool is_yet_to_start(const struct claim *claim)
{
    return claim->launcher && claim->number && !claim->signal;
}

void claims_describe(const struct claims *claims, struct msg *records)
{
    for (const struct claim *claim = claims->table; claim; claim = claim->hh.next) {
        if (!is_yet_to_start(claim))
            continue;
        struct slot_request request = request_of(claim);
        struct job_record record = slot_request_describe(&request);
        record.number = claim->number;
        record.daemon = claims->own_id;
        record.age_s = (uint32_t)((clock_ns() - claim->asked_ns) / 1000000000);
        record.stage = is_asking(claim) ? JOB_QUEUED : JOB_GRANTED;
        job_record_put(records, &record);
    }
}

bool claims_signal(struct claims *claims, uint32_t number, int signal)
{
    struct claim *claim = claims->table;
    while (claim && !(is_yet_to_start(claim) && claim->number == number))
        claim = claim->hh.next;
    if (!claim || !signal_ends_job(signal))
        return claim;
    if (is_asking(claim)) {
        struct phrase why = describe_withdrawal(signal);
        refuse(claims, claim, (struct failure){STATUS_SIGNAL_BASE + signal, why.text});
    } else {
        claim->signal = signal;
        tell_root(claims, SLOTS_RELEASE, claim->job);
    }
    return true;
}

struct claims *claims_create(struct event_base *loop, struct slot_relay *relay, uint32_t own_id)
{
    struct claims *claims = mem_new(struct claims);
    *claims = (struct claims){relay, own_id, .ask_again = loop_timer(loop, on_ask_again, claims)};
    return claims;
}

void claims_destroy(struct claims *claims)
{
    if (!claims)
        return;
    while (claims->table)
        drop(claims, claims->table);
    while (claims->audits) {
        struct audit *audit = claims->audits;
        TABLE_REMOVE(claims->audits, audit);
        free(audit);
    }
    loop_free(&claims->ask_again);
    free(claims);
}
