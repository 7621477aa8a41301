/* Slots come back on the holder's word only if the job has ended well and no host has come or gone
 * since it got them. Otherwise ranks may be left somewhere, so the root audits the claim: each of
 * its hosts says when the job has gone from there. The same happens when the holder is lost. */
#include "pm/booted/slots.h"

#include <stdlib.h>

#include "common/containers.h"
#include "common/loop.h"
#include "common/wire/job_messages.h"
#include "pm/booted/slot_count.h"

enum { HEALING_CHECK_MS = 20, REVIEW_MS = 1000 };
/* How long a waiting job may hope that a host which it needs comes back. */
#define UNFIT_NS UINT64_C(10000000000)

enum claim_state { CLAIM_QUEUED, CLAIM_HELD, CLAIM_ORPHANED };

struct claim {
    uint64_t job;
    enum claim_state state;
    uint32_t holder, epoch, number;
    struct msg asked; /* holds the texts of the request */
    struct slot_request request;
    bool is_checked; /* that it could fit */
    uint64_t unfit_since_ns;
    struct holding holding;
    uint32_t vacated;        /* of its shares, which have no ranks from then on */
    uint64_t roster_changes; /* when it got those */
    struct claim *prev, *next;
    UT_hash_handle hh;
};

struct slots {
    struct roster *roster;
    struct slot_relay *relay;
    struct slot_count count;
    struct claim *table;
    struct claim *arrivals;        /* requests that have not been looked at */
    struct claim *queue;           /* the others, by number */
    uint32_t *epochs, epoch_count; /* by holder */
    uint64_t roster_changes;
    struct event *step, *review;
    bool is_open, will_review;
};

static void review_later(struct slots *slots)
{
    if (!slots->will_review)
        loop_after(slots->review, REVIEW_MS);
    slots->will_review = true;
}

static struct claim *find(const struct slots *slots, uint64_t job)
{
    struct claim *claim;
    HASH_FIND(hh, slots->table, &job, sizeof job, claim);
    return claim;
}

static void tell_holder(struct slots *slots, const struct claim *claim, enum slot_step step,
                        struct msg body)
{
    slot_relay_send(slots->relay, &(struct slot_note){step, claim->holder, claim->epoch,
                                                      claim->number, msg_bytes(&body), claim->job});
    msg_release(&body);
}

static void vacate(struct slots *slots, struct claim *claim, struct slot_share *share)
{
    if (!share->ranks)
        return;
    slot_count_give_back(&slots->count, *share, claim->holding.width);
    share->ranks = 0;
    claim->vacated++;
    if (slots->queue)
        loop_soon(slots->step);
}

static void leave_queue(struct slots *slots, struct claim *claim)
{
    if (claim->state != CLAIM_QUEUED)
        return;
    struct claim **list = claim->is_checked ? &slots->queue : &slots->arrivals;
    CHAIN_REMOVE(*list, claim);
    claim->state = CLAIM_HELD;
    if (slots->queue)
        loop_soon(slots->step);
}

/* In place of what it had. */
static void hold(struct slots *slots, struct claim *claim, struct holding holding)
{
    leave_queue(slots, claim);
    slot_count_take(&slots->count, &holding);
    for (uint32_t i = 0; i < claim->holding.count; i++)
        vacate(slots, claim, &claim->holding.list[i]);
    free(claim->holding.list);
    holding_sort(&holding);
    claim->holding = holding;
    claim->vacated = 0;
    claim->state = CLAIM_HELD;
}

static void drop(struct slots *slots, struct claim *claim)
{
    hold(slots, claim, (struct holding){0});
    TABLE_REMOVE(slots->table, claim);
    msg_release(&claim->asked);
    free(claim);
}

static void refuse(struct slots *slots, struct claim *claim, const char *why)
{
    struct msg body = {0};
    failure_put(&body, &(struct failure){EXIT_FAILURE, phrase_format(SLOTS_NEVER_FITS, why).text});
    tell_holder(slots, claim, SLOTS_REFUSE, body);
    drop(slots, claim);
}

/* Where hosts take turns, the launcher needs to know them all. */
static void send_grant(struct slots *slots, const struct claim *claim)
{
    const struct slot_need *need = &claim->request.need;
    bool *is_chosen = mem_array(roster_count(slots->roster), sizeof *is_chosen);
    struct msg list = {0}, body = {0};
    is_chosen[claim->holder] = true;
    for (uint32_t i = 0; i < claim->holding.count; i++) {
        slot_share_put(&list, &claim->holding.list[i]);
        is_chosen[claim->holding.list[i].daemon] = true;
    }
    slot_grant_put(&body, &(struct slot_grant){{claim->holding.width, msg_bytes(&list)},
                                               claim->holding.is_as_listed});
    bool wants_all = need->per_host || need->is_spread || claim->request.is_trial ||
                     claim->request.wants_all_hosts;
    roster_write_hosts(slots->roster, claim->number, wants_all ? NULL : is_chosen, &body);
    tell_holder(slots, claim, SLOTS_GRANT, body);
    msg_release(&list);
    free(is_chosen);
}

static bool try_to_grant(struct slots *slots, struct claim *claim)
{
    struct holding holding;
    if (!slot_count_choose(&slots->count, &claim->request, &holding))
        return false;
    hold(slots, claim, holding);
    claim->roster_changes = slots->roster_changes;
    send_grant(slots, claim);
    if (claim->request.is_trial)
        drop(slots, claim);
    return true;
}

static void enqueue(struct slots *slots, struct claim *claim)
{
    CHAIN_REMOVE(slots->arrivals, claim);
    claim->is_checked = true;
    struct claim *before = slots->queue ? slots->queue->prev : NULL;
    while (before && before->number > claim->number)
        before = before == slots->queue ? NULL : before->prev;
    DL_APPEND_ELEM(slots->queue, before, claim);
}

/* Refuses a job that could never fit, and returns false then. One that needs a host which is down
 * may hope for a while. */
static bool check(struct slots *slots, struct claim *claim)
{
    const struct claim *parent = find(slots, claim->request.parent);
    const struct holding *kept = parent ? &parent->holding : NULL;
    struct error error;
    if (slot_count_check(&slots->count, &claim->request, kept, false, &error) == 0) {
        claim->unfit_since_ns = 0;
        return true;
    }
    claim->unfit_since_ns = claim->unfit_since_ns ? claim->unfit_since_ns : clock_ns();
    struct error hopeless;
    if (slot_count_check(&slots->count, &claim->request, kept, true, &hopeless) < 0) {
        refuse(slots, claim, hopeless.text);
    } else if (claim->request.is_trial || clock_ns() - claim->unfit_since_ns >= UNFIT_NS) {
        refuse(slots, claim, "it needs hosts that are down; see 'pando nodes'");
    } else {
        review_later(slots);
        return true;
    }
    return false;
}

/* A job keeps its place and holds up nobody while its holder is cut off, or a host that it needs is
 * down. */
static void on_step(evutil_socket_t fd, short what, void *context)
{
    struct slots *slots = context;
    if (!slots->is_open)
        return;
    if (roster_is_healing(slots->roster)) {
        loop_after(slots->step, HEALING_CHECK_MS);
        return;
    }
    struct claim *claim, *next;
    DL_FOREACH_SAFE (slots->arrivals, claim, next) {
        if (!roster_is_up(slots->roster, claim->holder) ||
            (claim->request.waits && !check(slots, claim)))
            continue;
        if (claim->request.waits && !claim->request.is_trial)
            enqueue(slots, claim);
        else
            try_to_grant(slots, claim);
    }
    DL_FOREACH_SAFE (slots->queue, claim, next) {
        if (roster_is_up(slots->roster, claim->holder) && !try_to_grant(slots, claim) &&
            !claim->unfit_since_ns)
            break;
    }
}

/* The claim is gone if nothing is left of it. */
static void audit(struct slots *slots, struct claim *claim)
{
    for (uint32_t i = 0; i < claim->holding.count; i++) {
        struct slot_share *share = &claim->holding.list[i];
        if (roster_is_retired(slots->roster, share->daemon))
            vacate(slots, claim, share);
        if (!share->ranks || !roster_is_up(slots->roster, share->daemon))
            continue;
        slot_relay_send(slots->relay,
                        &(struct slot_note){SLOTS_AUDIT, share->daemon, .job = claim->job});
        review_later(slots);
    }
    if (claim->vacated == claim->holding.count)
        drop(slots, claim);
}

static void orphan(struct slots *slots, struct claim *claim)
{
    leave_queue(slots, claim);
    claim->state = CLAIM_ORPHANED;
    audit(slots, claim);
}

static void on_review(evutil_socket_t fd, short what, void *context)
{
    struct slots *slots = context;
    slots->will_review = false;
    struct claim *claim, *next;
    HASH_ITER (hh, slots->table, claim, next) {
        bool has_holder = roster_is_up(slots->roster, claim->holder);
        if (claim->state == CLAIM_QUEUED && roster_is_retired(slots->roster, claim->holder))
            drop(slots, claim);
        else if (claim->state == CLAIM_QUEUED && claim->is_checked && has_holder)
            check(slots, claim);
        else if (claim->state == CLAIM_ORPHANED || (claim->state == CLAIM_HELD && !has_holder))
            audit(slots, claim);
    }
    loop_soon(slots->step);
}

void slots_open(struct slots *slots)
{
    slots->is_open = true;
    loop_soon(slots->step);
}

void slots_roster_changed(struct slots *slots)
{
    slots->roster_changes++;
    if (!slots->table)
        return;
    loop_soon(slots->step);
    review_later(slots);
}

static struct claim *add(struct slots *slots, const struct slot_note *note)
{
    struct claim *claim = mem_new(struct claim);
    *claim = (struct claim){note->job,   CLAIM_HELD,   note->daemon,
                            note->epoch, note->number, .roster_changes = slots->roster_changes};
    HASH_ADD(hh, slots->table, job, sizeof claim->job, claim);
    return claim;
}

static bool is_intact(const struct slots *slots, const struct claim *claim)
{
    for (uint32_t i = 0; i < claim->holding.count; i++)
        if (!roster_takes_jobs(slots->roster, claim->holding.list[i].daemon))
            return false;
    return !claim->vacated;
}

static void receive_request(struct slots *slots, struct claim *claim, const struct slot_note *note)
{
    /* The grant has not come, and the holder will not take it any more. */
    if (claim && claim->state == CLAIM_HELD && is_intact(slots, claim)) {
        send_grant(slots, claim);
        return;
    }
    claim = claim ? claim : add(slots, note);
    if (claim->state != CLAIM_QUEUED) {
        hold(slots, claim, (struct holding){0});
        msg_release(&claim->asked);
        msg_put_fields(&claim->asked, note->body);
        struct msg_reader fields = msg_open_fields(msg_bytes(&claim->asked));
        claim->request = slot_request_get(&fields);
        if (fields.malformed) {
            drop(slots, claim);
            return;
        }
        if (!claim->number && !claim->request.is_trial)
            claim->number = roster_number_job(slots->roster);
        claim->state = CLAIM_QUEUED;
        claim->is_checked = false;
        DL_APPEND(slots->arrivals, claim);
        loop_soon(slots->step);
    }
    if (claim->request.waits && !note->number)
        tell_holder(slots, claim, SLOTS_QUEUED, (struct msg){0});
}

static void receive_vacancy(struct slots *slots, struct claim *claim, uint32_t daemon)
{
    if (claim->state == CLAIM_QUEUED ||
        (claim->state == CLAIM_HELD && roster_is_up(slots->roster, claim->holder)))
        return;
    struct slot_share *share = holding_find(&claim->holding, daemon);
    if (share)
        vacate(slots, claim, share);
    if (claim->vacated == claim->holding.count)
        drop(slots, claim);
}

/* What the holder has not sent again, it has released by a note that was lost. */
static void orphan_the_rest(struct slots *slots, const struct slot_note *note)
{
    struct claim *claim, *next;
    HASH_ITER (hh, slots->table, claim, next) {
        if (claim->holder == note->daemon && claim->epoch < note->epoch)
            orphan(slots, claim);
    }
}

static bool is_outdated(struct slots *slots, const struct slot_note *note)
{
    for (; slots->epoch_count <= note->daemon; slots->epochs[slots->epoch_count++] = 0)
        slots->epochs = mem_grow(slots->epochs, slots->epoch_count, sizeof *slots->epochs);
    slots->epochs[note->daemon] = MAX(slots->epochs[note->daemon], note->epoch);
    return note->step != SLOTS_VACATED && note->epoch < slots->epochs[note->daemon];
}

void slots_receive(struct slots *slots, const struct slot_note *note)
{
    if (note->daemon >= roster_count(slots->roster) || is_outdated(slots, note))
        return;
    /* No change of the roster need follow a note from a daemon that it has lost or replaced. */
    if (!roster_is_up(slots->roster, note->daemon))
        review_later(slots);
    struct claim *claim = find(slots, note->job);
    if (claim && note->step != SLOTS_VACATED)
        claim->epoch = note->epoch;
    struct msg_reader body = msg_open_fields(note->body);
    if (note->step == SLOTS_ASK)
        receive_request(slots, claim, note);
    else if (note->step == SLOTS_HOLD)
        hold(slots, claim ? claim : add(slots, note),
             holding_read(slots->roster, slot_shares_get(&body)));
    else if (note->step == SLOTS_RENEWED)
        orphan_the_rest(slots, note);
    else if (claim && note->step == SLOTS_VACATED)
        receive_vacancy(slots, claim, note->daemon);
    else if (claim && note->step == SLOTS_RELEASE && claim->roster_changes == slots->roster_changes)
        drop(slots, claim);
    else if (claim)
        orphan(slots, claim);
}

bool slots_in_use(const struct slots *slots, uint32_t id)
{
    return slot_count_on(&slots->count, id);
}

struct slots *slots_create(struct event_base *loop, struct roster *roster, struct slot_relay *relay)
{
    struct slots *slots = mem_new(struct slots);
    *slots = (struct slots){roster,
                            relay,
                            {roster},
                            .step = loop_timer(loop, on_step, slots),
                            .review = loop_timer(loop, on_review, slots)};
    return slots;
}

void slots_destroy(struct slots *slots)
{
    if (!slots)
        return;
    while (slots->table) {
        struct claim *claim = slots->table;
        TABLE_REMOVE(slots->table, claim);
        msg_release(&claim->asked);
        free(claim->holding.list);
        free(claim);
    }
    free(slots->count.used);
    free(slots->epochs);
    loop_free(&slots->step);
    loop_free(&slots->review);
    free(slots);
}
