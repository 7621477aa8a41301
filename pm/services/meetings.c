/* Meetings that take ranks of several jobs. Each job's root tells all the others once its own ranks
 * have arrived, so each can tell by itself when the meeting is over. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/services/wireup.h"

extern const struct job_service meetings_service;

/* A job whose ranks are all at a meeting. That may be this one, which then awaits so many others.
 */
struct party {
    uint64_t meeting;
    struct mail_address address;
    uint32_t others;
    struct party *prev, *next;
};

struct meetings {
    struct party *parties;
};

static struct meetings *state_of(const struct job *job)
{
    return job_state(job, &meetings_service);
}

static struct party *add_party(struct job *job, uint64_t meeting, struct mail_address address)
{
    struct party *party = mem_new(struct party);
    *party = (struct party){meeting, address};
    struct meetings *meetings = state_of(job);
    DL_APPEND(meetings->parties, party);
    return party;
}

/* A quick job may be at the next meeting of that name already, so only its oldest word counts. */
static bool is_present(const struct job *job, const struct party *party, uint64_t meeting)
{
    const struct party *first = state_of(job)->parties;
    while (first && (first->meeting != party->meeting || first->address.job != party->address.job))
        first = first->next;
    return party->meeting == meeting && party == first;
}

static bool dismiss_if_all_present(struct job *job, uint64_t meeting)
{
    struct meetings *meetings = state_of(job);
    uint32_t present = 0, needed = 0;
    struct party *party;
    DL_FOREACH (meetings->parties, party) {
        present += is_present(job, party, meeting);
        needed = party->meeting == meeting && party->others ? party->others + 1 : needed;
    }
    if (!needed || present < needed)
        return false;
    /* Backward, so that a later word does not become the oldest. */
    for (struct party *earlier = meetings->parties->prev; present;) {
        party = earlier;
        earlier = party->prev;
        if (is_present(job, party, meeting)) {
            CHAIN_REMOVE(meetings->parties, party);
            free(party);
            present--;
        }
    }
    return true;
}

static bool meet(void *context, const struct kvs_meeting *meeting)
{
    struct job *job = context;
    struct party *own =
        add_party(job, meeting->name, (struct mail_address){.job = job_spec(job)->id});
    struct msg name = {0};
    msg_put_number(&name, meeting->name);
    for (struct msg_reader jobs = msg_open_fields(meeting->other_jobs); msg_has_more(&jobs);) {
        struct kvs_other_job other = kvs_other_job_get(&jobs);
        struct mail_address to = {other.root, other.id, MAIL_BOX_JOB};
        job_send_mail(job, MAIL_BOX_JOB, (struct mail){MAIL_MEET, to, .body = msg_bytes(&name)});
        own->others++;
    }
    msg_release(&name);
    return dismiss_if_all_present(job, meeting->name);
}

static bool take_mail(struct job *job, const struct mail *mail)
{
    struct msg_reader body = msg_open_fields(mail->body);
    if (mail->to.box != MAIL_BOX_JOB)
        return false;
    if (mail->kind == MAIL_MEET) {
        uint64_t meeting = msg_get_number(&body, UINT64_MAX);
        add_party(job, meeting, mail->from);
        if (dismiss_if_all_present(job, meeting))
            kvs_end_meeting(wireup_store(job), meeting);
    } else if (mail->kind == MAIL_REFUSAL) {
        job_fail(job, EXIT_FAILURE,
                 "ranks wait to connect to or disconnect from another job, which has ended");
    }
    return mail->kind == MAIL_MEET || mail->kind == MAIL_REFUSAL;
}

static int start(struct job *job, struct error *error)
{
    wireup_store_ops(job)->may_end_meeting = meet;
    return 0;
}

static void turn_others_away(struct job *job)
{
    struct meetings *meetings = state_of(job);
    while (meetings->parties) {
        struct party *party = meetings->parties;
        DL_DELETE(meetings->parties, party);
        if (!party->others)
            job_send_mail(job, MAIL_BOX_JOB, (struct mail){MAIL_REFUSAL, party->address});
        free(party);
    }
}

const struct job_service meetings_service = {
    .state_size = sizeof(struct meetings),
    .start = start,
    .take_mail = take_mail,
    .abandon = turn_others_away,
    .release = turn_others_away,
};
