#include "pm/mail/office.h"

/* Mail never goes back the way it came, which it would for a daemon that is lost. */
static bool deliver(struct office *office, const struct peer *from, const struct mail *mail)
{
    if (mail->to.daemon != office->site->orders->id) {
        struct peer *peer = tree_toward(office->site->tree, mail->to.daemon, &(uint32_t){0});
        if (!peer || peer == from || peer->loss || peer->is_dormant)
            return false;
        struct msg msg = mail_encode(mail);
        peer_post(peer, &msg);
        return true;
    }
    if (!mail->to.job && office->directory && !mail_is_answer(mail)) {
        directory_receive(office->directory, mail);
        return true;
    }
    struct job *job = job_table_find(office->jobs, mail->to.job);
    return job && job_receive_mail(job, mail);
}

static void route(struct office *office, const struct peer *from, const struct mail *mail)
{
    if (deliver(office, from, mail) || mail_is_answer(mail) || mail->kind == MAIL_FORGET)
        return;
    struct mail refusal = mail_answer(mail, MAIL_REFUSAL, bytes_of(""));
    deliver(office, NULL, &refusal);
}

void office_send(struct office *office, const struct mail *mail)
{
    route(office, NULL, mail);
}

int office_receive(struct office *office, const struct peer *from, struct msg_reader *msg,
                   struct error *error)
{
    struct mail mail;
    if (mail_decode(&mail, msg, error) < 0)
        return -1;
    route(office, from, &mail);
    return 0;
}

static void on_answer(void *office, const struct mail *answer)
{
    office_send(office, answer);
}

void office_open(struct office *office, const struct job_site *site, const struct job_table *jobs)
{
    *office = (struct office){site, jobs};
    if (site->orders->id == 0)
        office->directory = directory_create(site->loop, on_answer, office);
}

void office_close(struct office *office)
{
    directory_destroy(office->directory);
}
