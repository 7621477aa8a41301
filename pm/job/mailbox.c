/* A job's mail. Its root also keeps the word of other jobs that are to meet with it: each tells all
 * the others once its own ranks have arrived, so each can tell by itself when the meeting is over.
 */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/internal.h"
#include "pm/mail/office.h"

/* A job whose ranks are all at a meeting. That may be this one, which then awaits so many others.
 */
struct party {
    uint64_t meeting;
    struct mail_address address;
    uint32_t others;
    struct party *prev, *next;
};

void mailbox_send(struct job *job, uint64_t box, struct mail mail)
{
    mail.from = (struct mail_address){job->site->orders->id, job->spec.id, box};
    job->mailbox.has_used_directory |= !mail.to.job;
    office_send(job->site->office, &mail);
}

void mailbox_send_to_rank(const struct member *from, uint32_t rank, struct mail mail)
{
    const struct job_spec *spec = &from->job->spec;
    mail.to = (struct mail_address){job_spec_daemon_of(spec, rank), spec->id, rank};
    mailbox_send(from->job, from->rank, mail);
}

static struct party *add_party(struct job *job, uint64_t meeting, struct mail_address address)
{
    struct party *party = mem_new(struct party);
    *party = (struct party){meeting, address};
    DL_APPEND(job->mailbox.parties, party);
    return party;
}

/* A quick job may be at the next meeting of that name already, so only its oldest word counts. */
static bool is_present(const struct job *job, const struct party *party, uint64_t meeting)
{
    const struct party *first = job->mailbox.parties;
    while (first && (first->meeting != party->meeting || first->address.job != party->address.job))
        first = first->next;
    return party->meeting == meeting && party == first;
}

static bool dismiss_if_all_present(struct job *job, uint64_t meeting)
{
    uint32_t present = 0, needed = 0;
    struct party *party;
    DL_FOREACH (job->mailbox.parties, party) {
        present += is_present(job, party, meeting);
        needed = party->meeting == meeting && party->others ? party->others + 1 : needed;
    }
    if (!needed || present < needed)
        return false;
    /* Backward, so that a later word does not become the oldest. */
    for (struct party *earlier = job->mailbox.parties->prev; present;) {
        party = earlier;
        earlier = party->prev;
        if (is_present(job, party, meeting)) {
            CHAIN_REMOVE(job->mailbox.parties, party);
            free(party);
            present--;
        }
    }
    return true;
}

bool mailbox_meet(struct job *job, const struct kvs_meeting *meeting)
{
    struct party *own = add_party(job, meeting->name, (struct mail_address){.job = job->spec.id});
    struct msg name = {0};
    msg_put_number(&name, meeting->name);
    for (struct msg_reader jobs = msg_open_fields(meeting->other_jobs); msg_has_more(&jobs);) {
        uint32_t daemon = msg_get_u32(&jobs);
        struct mail_address to = {daemon, msg_get_number(&jobs, UINT64_MAX), MAIL_BOX_JOB};
        mailbox_send(job, MAIL_BOX_JOB, (struct mail){MAIL_MEET, to, .body = msg_bytes(&name)});
        own->others++;
    }
    msg_release(&name);
    return dismiss_if_all_present(job, meeting->name);
}

static bool receive_for_job(struct job *job, const struct mail *mail)
{
    struct msg_reader body = msg_open_fields(mail->body);
    if (mail->kind == MAIL_DESCRIBE) {
        mailbox_send(job, MAIL_BOX_JOB, mail_answer(mail, MAIL_REPLY, job->message));
    } else if (mail->kind == MAIL_MEET) {
        uint64_t meeting = msg_get_number(&body, UINT64_MAX);
        add_party(job, meeting, mail->from);
        if (dismiss_if_all_present(job, meeting))
            kvs_end_meeting(job->wireup.kvs, meeting);
    } else if (mail->kind == MAIL_REFUSAL) {
        job_fail(job, EXIT_FAILURE,
                 "ranks wait to connect to or disconnect from another job, which has ended");
    }
    return true;
}

static void remember_teller(struct member *member, uint32_t rank)
{
    for (uint32_t i = 0; i < member->teller_count; i++)
        if (member->tellers[i] == rank)
            return;
    member->tellers = mem_grow(member->tellers, member->teller_count, sizeof *member->tellers);
    member->tellers[member->teller_count++] = rank;
}

void mailbox_note_exit(struct member *member)
{
    for (uint32_t i = 0; i < member->teller_count; i++)
        mailbox_send_to_rank(member, member->tellers[i], (struct mail){MAIL_REFUSAL});
}

static bool receive_for_rank(struct job *job, const struct mail *mail)
{
    struct member *member = members_find(job, (uint32_t)mail->to.box);
    struct job_spec child = {0};
    struct error unused;
    if (!member || !member->engine || member->has_exited)
        return false;
    if (mail->from.job && mail->from.box < MAIL_BOX_JOB) {
        if (mail->kind == MAIL_TELL)
            remember_teller(member, (uint32_t)mail->from.box);
        pmi_engine_told(member->engine, (uint32_t)mail->from.box,
                        mail->kind == MAIL_TELL ? &mail->body : NULL);
        return true;
    }
    struct bytes value = mail->body;
    struct job_name_text kvsname;
    if (mail->from.box == MAIL_BOX_LAUNCHER && job_spec_open(&child, mail->body, &unused) == 0) {
        kvsname = job_name_kvs(&child.name);
        value = bytes_of(kvsname.text);
    }
    pmi_engine_answer(member->engine, mail->kind == MAIL_REPLY ? &value : NULL);
    job_spec_release(&child);
    return true;
}

bool job_receive_mail(struct job *job, const struct mail *mail)
{
    if (job->abandoned)
        return false;
    if (mail->to.box < MAIL_BOX_JOB)
        return receive_for_rank(job, mail);
    if (mail->to.box == MAIL_BOX_JOB)
        return receive_for_job(job, mail);
    if (mail->to.box >= MAIL_BOX_PMIX)
        return pmix_link_deliver(job, mail);
    struct msg msg = mail_encode(mail);
    route_post(job, KVS_UP, &msg);
    return true;
}

void mailbox_close(struct job *job)
{
    while (job->mailbox.parties) {
        struct party *party = job->mailbox.parties;
        DL_DELETE(job->mailbox.parties, party);
        if (!party->others)
            mailbox_send(job, MAIL_BOX_JOB, (struct mail){MAIL_REFUSAL, party->address});
        free(party);
    }
    if (job->mailbox.has_used_directory)
        mailbox_send(job, MAIL_BOX_JOB, (struct mail){MAIL_FORGET});
    job->mailbox.has_used_directory = false;
}
