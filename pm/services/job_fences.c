/* Group fences that take ranks of several jobs. Each job's root tells all the others once its own
 * ranks have arrived, so each can tell by itself when the group fence is over. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/services/wireup.h"

extern const struct job_service job_fences_service;

/* A job whose ranks are all in a fence. That may be this one, which then awaits so many others. */
struct party {
    uint64_t fence;
    struct mail_address address;
    uint32_t others;
    struct msg word; /* another job's kvs_group_fence */
    struct party *prev, *next;
};

struct job_fences {
    struct party *parties;
};

static struct job_fences *state_of(const struct job *job)
{
    return job_state(job, &job_fences_service);
}

static struct party *add_party(struct job *job, uint64_t fence, struct mail_address address)
{
    struct party *party = mem_new(struct party);
    *party = (struct party){fence, address};
    struct job_fences *state = state_of(job);
    DL_APPEND(state->parties, party);
    return party;
}

/* A quick job may be in the next fence of that name already, so only its oldest word counts. */
static bool is_present(const struct job *job, const struct party *party, uint64_t fence)
{
    const struct party *first = state_of(job)->parties;
    while (first && (first->fence != party->fence || first->address.job != party->address.job))
        first = first->next;
    return party->fence == fence && party == first;
}

static void discard(struct job *job, struct party *party)
{
    struct job_fences *state = state_of(job);
    CHAIN_REMOVE(state->parties, party);
    msg_release(&party->word);
    free(party);
}

static bool dismiss_if_all_present(struct job *job, uint64_t fence)
{
    struct job_fences *state = state_of(job);
    uint32_t present = 0, needed = 0;
    struct party *party;
    DL_FOREACH (state->parties, party) {
        present += is_present(job, party, fence);
        needed = party->fence == fence && party->others ? party->others + 1 : needed;
    }
    if (!needed || present < needed)
        return false;
    /* Backward, so that a later word does not become the oldest. */
    for (struct party *earlier = state->parties->prev; present;) {
        party = earlier;
        earlier = party->prev;
        if (is_present(job, party, fence)) {
            struct msg_reader word = msg_open_fields(msg_bytes(&party->word));
            if (msg_has_more(&word)) {
                struct kvs_group_fence theirs = kvs_group_fence_get(&word);
                kvs_add_to_group_fence(wireup_store(job), &theirs);
            }
            discard(job, party);
            present--;
        }
    }
    return true;
}

static bool join_fence(void *context, const struct kvs_group_fence *fence)
{
    struct job *job = context;
    struct party *own =
        add_party(job, fence->name, (struct mail_address){.job = job_spec(job)->id});
    /* What a plain fence brings, the others fetch. */
    struct msg word = {0};
    kvs_group_fence_put(
        &word, &(struct kvs_group_fence){fence->name,
                                         .payload = fence->token ? fence->payload : bytes_of(""),
                                         fence->token});
    for (struct msg_reader jobs = msg_open_fields(fence->other_jobs); msg_has_more(&jobs);) {
        struct kvs_other_job other = kvs_other_job_get(&jobs);
        struct mail_address to = {other.root, other.id, MAIL_BOX_JOB};
        job_send_mail(job, MAIL_BOX_JOB,
                      (struct mail){MAIL_GROUP_FENCE, to, .body = msg_bytes(&word)});
        own->others++;
    }
    msg_release(&word);
    return dismiss_if_all_present(job, fence->name);
}

static bool take_mail(struct job *job, const struct mail *mail)
{
    struct msg_reader body = msg_open_fields(mail->body);
    if (mail->to.box != MAIL_BOX_JOB)
        return false;
    if (mail->kind == MAIL_GROUP_FENCE) {
        uint64_t fence = kvs_group_fence_get(&body).name;
        msg_put_fields(&add_party(job, fence, mail->from)->word, mail->body);
        if (dismiss_if_all_present(job, fence))
            kvs_end_group_fence(wireup_store(job), fence);
    } else if (mail->kind == MAIL_REFUSAL) {
        job_fail(job, EXIT_FAILURE,
                 "ranks wait to connect to or disconnect from another job, which has ended");
    }
    return mail->kind == MAIL_GROUP_FENCE || mail->kind == MAIL_REFUSAL;
}

static int start(struct job *job, struct error *error)
{
    wireup_store_ops(job)->may_end_group_fence = join_fence;
    return 0;
}

static void turn_others_away(struct job *job)
{
    struct party *party, *next;
    DL_FOREACH_SAFE (state_of(job)->parties, party, next) {
        if (!party->others)
            job_send_mail(job, MAIL_BOX_JOB, (struct mail){MAIL_REFUSAL, party->address});
        discard(job, party);
    }
}

const struct job_service job_fences_service = {
    .state_size = sizeof(struct job_fences),
    .start = start,
    .take_mail = take_mail,
    .abandon = turn_others_away,
    .release = turn_others_away,
};
