/* Answers requests to spawn. A job that knows only some hosts of its booted tree first asks for the
 * rest, and the requests wait for that while the session goes on. */
#include "common/wire/mail.h"
#include "launcher/run/session_parts.h"
#include "launcher/run/spawn.h"

/* `fault` is NULL, or why the hosts are not known. While the family ends, the asker is about to be
 * killed and needs no answer. */
static int answer(struct session *session, struct msg_reader *msg, const char *fault,
                  struct error *error)
{
    struct mail request;
    if (mail_decode(&request, msg, error) < 0)
        return -1;
    const struct family_job *parent = family_find(session->plan->family, request.from.job);
    if (!parent || session->ending)
        return 0;
    const struct family_job *child =
        fault ? NULL : spawn_job(session->plan->family, parent, request.body, error);
    struct mail outcome = mail_answer(&request, child ? MAIL_REPLY : MAIL_REFUSAL,
                                      child ? msg_bytes(&child->message) : bytes_of(""));
    if (child)
        link_send(session->link, outcome.body);
    else
        printer_say(session->printer, fault ? fault : error->text);
    struct msg reply = mail_encode(&outcome);
    link_send(session->link, msg_bytes(&reply));
    msg_release(&reply);
    return 0;
}

int spawn_requests_receive(struct session *session, struct msg_reader *msg, struct error *error)
{
    if (!session->plan->family->choice->lacks_hosts)
        return answer(session, msg, NULL, error);
    if (!session->held_spawns.size) {
        /* An id that no job and no other query has. */
        struct msg query = msg_begin(MSG_QUERY, ~session->first_job);
        query_put(&query, &(struct query){QUERY_ROSTER});
        link_send(session->link, msg_bytes(&query));
        msg_release(&query);
    }
    msg_put_bytes(&session->held_spawns, msg->whole);
    return 0;
}

int spawn_requests_resume(struct session *session, struct msg_reader *report, struct error *error)
{
    struct family *family = session->plan->family;
    struct error fault;
    bool has_hosts = tree_choice_add_hosts(family->choice, family->layout, report, &fault) == 0;
    if (!has_hosts)
        error_format_prefix(&fault, "cannot spawn");
    struct msg_reader held = msg_open_fields(msg_bytes(&session->held_spawns)), request;
    while (msg_has_more(&held))
        if (msg_open(&request, msg_get_bytes(&held), error) < 0 ||
            answer(session, &request, has_hosts ? NULL : fault.text, error) < 0)
            return -1;
    msg_release(&session->held_spawns);
    return 0;
}
