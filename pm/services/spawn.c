/* Requests to spawn, which go by mail to the job's root and from there to the launcher. And the
 * job's description, for the other jobs that come to know of it. */
#include "pm/services/pmi.h"

static void on_spawn(void *context, struct msg *items)
{
    struct member *member = context;
    const struct job_spec *spec = job_spec(member->job);
    struct mail_address launcher = {spec->name.origin, spec->id, MAIL_BOX_LAUNCHER};
    job_send_mail(member->job, member->rank,
                  (struct mail){MAIL_SPAWN, launcher, .body = msg_bytes(items)});
}

static void answer(const struct member *asker, const struct mail *mail)
{
    struct job_spec child = {0};
    struct error unused;
    bool is_born = mail->kind == MAIL_REPLY && job_spec_open(&child, mail->body, &unused) == 0;
    struct job_name_text kvsname = job_name_kvs(&child.name);
    struct bytes value = bytes_of(kvsname.text);
    pmi_engine_answer(pmi_service_engine(asker), is_born ? &value : NULL);
    job_spec_release(&child);
}

static bool take_mail(struct job *job, const struct mail *mail)
{
    const struct member *asker = pmi_service_addressee(job, mail);
    if (mail->to.box == MAIL_BOX_LAUNCHER) {
        struct msg msg = mail_encode(mail);
        route_post(job_route(job), EDGE_UP, &msg);
    } else if (mail->to.box == MAIL_BOX_JOB && mail->kind == MAIL_DESCRIBE) {
        job_send_mail(job, MAIL_BOX_JOB, mail_answer(mail, MAIL_REPLY, job_message(job)));
    } else if (asker && mail->from.box == MAIL_BOX_LAUNCHER) {
        answer(asker, mail);
    } else {
        return false;
    }
    return true;
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->spawn = on_spawn;
    return 0;
}

const struct job_service spawn_service = {.start = start, .take_mail = take_mail};
