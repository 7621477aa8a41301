#include "pm/services/names.h"

#include <stdlib.h>

#include "pm/services/pmi.h"

struct names {
    bool are_used;
    uint32_t unanswered;
};

void names_send(struct job *job, uint64_t box, struct mail mail)
{
    struct names *names = job_state(job, &names_service);
    names->are_used = true;
    names->unanswered++;
    job_send_mail(job, box, mail);
}

static void on_name(void *context, enum mail_kind action, const char *service, const char *port)
{
    struct member *member = context;
    struct msg body =
        name_request_encode(&(struct name_request){bytes_of(service), bytes_of(port)});
    names_send(member->job, member->rank, (struct mail){action, .body = msg_bytes(&body)});
    msg_release(&body);
}

static bool take_answer(struct job *job, const struct mail *mail)
{
    struct names *names = job_state(job, &names_service);
    if (mail->from.job)
        return false;
    names->unanswered--;
    struct member *asker = pmi_service_addressee(job, mail);
    if (asker)
        pmi_engine_answer(pmi_service_engine(asker), mail->kind == MAIL_REPLY ? &mail->body : NULL);
    return mail->to.box < MAIL_BOX_PMIX;
}

/* To ask again might publish twice, or take a second value that is for one reader. */
static void on_uplink_lost(struct job *job, const char *why)
{
    const struct names *names = job_state(job, &names_service);
    if (names->unanswered)
        job_fail(job, EXIT_FAILURE, "%s; a rank on %s was waiting for the name service beyond it",
                 why, job_host(job));
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->name = on_name;
    return 0;
}

static void withdraw(struct job *job)
{
    struct names *names = job_state(job, &names_service);
    if (names->are_used)
        router_withdraw_names(job_site(job)->router, job_spec(job)->id);
    names->are_used = false;
}

const struct job_service names_service = {
    .state_size = sizeof(struct names),
    .start = start,
    .take_mail = take_answer,
    .uplink_lost = on_uplink_lost,
    .abandon = withdraw,
    .release = withdraw, /* a rank may publish in its grace period */
};
