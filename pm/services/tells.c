/* Words from one rank to another, by mail: `pando_tell`. When a rank exits, those that have told it
 * something get a refusal, as it may never have read their words. */
#include <stdlib.h>

#include "common/memory.h"
#include "pm/services/pmi.h"

extern const struct job_service tells_service;

struct tellers {
    uint32_t *ranks, count;
};

static void send_to_rank(const struct member *from, uint32_t rank, struct mail mail)
{
    const struct job_spec *spec = job_spec(from->job);
    mail.to = (struct mail_address){job_spec_daemon_of(spec, rank), spec->id, rank};
    job_send_mail(from->job, from->rank, mail);
}

static void on_tell(void *member, uint32_t rank, const char *word)
{
    send_to_rank(member, rank, (struct mail){MAIL_TELL, .body = bytes_of(word)});
}

static void remember(struct tellers *tellers, uint32_t rank)
{
    for (uint32_t i = 0; i < tellers->count; i++)
        if (tellers->ranks[i] == rank)
            return;
    tellers->ranks = mem_grow(tellers->ranks, tellers->count, sizeof rank);
    tellers->ranks[tellers->count++] = rank;
}

static bool take_word(struct job *job, const struct mail *mail)
{
    struct member *member = pmi_service_addressee(job, mail);
    if (!member || !mail->from.job || mail->from.box >= MAIL_BOX_JOB)
        return false;
    if (mail->kind == MAIL_TELL)
        remember(member_state(member, &tells_service), (uint32_t)mail->from.box);
    pmi_engine_told(pmi_service_engine(member), (uint32_t)mail->from.box,
                    mail->kind == MAIL_TELL ? &mail->body : NULL);
    return true;
}

/* After a failure, refusals would only make other ranks fail too, and race with the cause. */
static void on_rank_changed(struct member *member, enum rank_event event)
{
    const struct tellers *tellers = member_state(member, &tells_service);
    if (event == RANK_EXITED && !job_is_ending(member->job))
        for (uint32_t i = 0; i < tellers->count; i++)
            send_to_rank(member, tellers->ranks[i], (struct mail){MAIL_REFUSAL});
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->tell = on_tell;
    return 0;
}

static void release(struct job *job)
{
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        struct tellers *tellers = member_state(&job_share(job)->members[i], &tells_service);
        free(tellers->ranks);
    }
}

const struct job_service tells_service = {
    .rank_state_size = sizeof(struct tellers),
    .start = start,
    .rank_changed = on_rank_changed,
    .take_mail = take_word,
    .release = release,
};
