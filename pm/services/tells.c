/* Words from one rank to another, by mail: `pando_tell`. When a rank's program ends, those that
 * have told it something hear of that, as it may never have read their words. */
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

static void send_word(const struct member *from, uint32_t rank, struct rank_word word)
{
    struct msg body = {0};
    rank_word_put(&body, &word);
    send_to_rank(from, rank, (struct mail){MAIL_TELL, .body = msg_bytes(&body)});
    msg_release(&body);
}

static void report_end(const struct member *from, uint32_t rank, uint32_t generation)
{
    send_word(from, rank, (struct rank_word){generation, true, bytes_of("")});
}

static void on_tell(void *member, uint32_t rank, const char *text)
{
    send_word(member, rank,
              (struct rank_word){pmi_service_program(member).generation, false, bytes_of(text)});
}

static void remember(struct tellers *tellers, uint32_t rank)
{
    for (uint32_t i = 0; i < tellers->count; i++)
        if (tellers->ranks[i] == rank)
            return;
    tellers->ranks = mem_grow(tellers->ranks, tellers->count, sizeof rank);
    tellers->ranks[tellers->count++] = rank;
}

static void take_word(const struct member *member, uint32_t from, struct rank_word word)
{
    uint32_t generation = pmi_service_program(member).generation;
    if (word.generation < generation && !word.has_ended)
        report_end(member, from, word.generation);
    if (word.generation != generation)
        return;
    if (!word.has_ended)
        remember(member_state(member, &tells_service), from);
    pmi_engine_told(pmi_service_engine(member), from, word.has_ended ? NULL : &word.text);
}

static bool take_mail(struct job *job, const struct mail *mail)
{
    struct member *member = pmi_service_addressee(job, mail);
    if (!member || !mail->from.job || mail->from.box >= MAIL_BOX_JOB)
        return false;
    if (mail->kind != MAIL_TELL) {
        pmi_engine_told(pmi_service_engine(member), (uint32_t)mail->from.box, NULL);
        return true;
    }
    struct error unused;
    struct msg_reader body = msg_open_fields(mail->body);
    struct rank_word word = rank_word_get(&body);
    if (msg_end(&body, &unused) < 0)
        return false;
    take_word(member, (uint32_t)mail->from.box, word);
    return true;
}

/* After a failure, this would only make other ranks fail too, and race with the cause. */
static void on_rank_changed(struct member *member, enum rank_event event)
{
    struct tellers *tellers = member_state(member, &tells_service);
    if ((event != RANK_EXITED && event != RANK_ENDED_PROGRAM) || job_is_ending(member->job))
        return;
    uint32_t generation = pmi_service_program(member).generation - (event == RANK_ENDED_PROGRAM);
    for (uint32_t i = 0; i < tellers->count; i++)
        report_end(member, tellers->ranks[i], generation);
    tellers->count = 0;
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
    .take_mail = take_mail,
    .release = release,
};
