#include "pm/mail/router.h"

#include <stdlib.h>

#include "common/memory.h"

struct router {
    struct tree *tree;
    uint32_t daemon;
    router_deliver_fn *deliver_to_job;
    void *context;
    struct name_service *names;
};

/* Mail never goes back the way it came, which it would for a daemon that is lost. */
static bool forward(struct router *router, const struct peer *from, const struct mail *mail)
{
    if (mail->to.daemon != router->daemon) {
        struct peer *peer = tree_toward(router->tree, mail->to.daemon, &(uint32_t){0});
        if (!peer || peer == from || peer->loss || peer->is_dormant)
            return false;
        struct msg msg = mail_encode(mail);
        peer_post(peer, &msg);
        return true;
    }
    if (!mail->to.job && router->names && !mail_is_answer(mail)) {
        name_service_receive(router->names, mail);
        return true;
    }
    return router->deliver_to_job(router->context, mail);
}

static void route(struct router *router, const struct peer *from, const struct mail *mail)
{
    if (forward(router, from, mail) || mail_is_answer(mail) || mail->kind == MAIL_FORGET)
        return;
    log_add(tree_log(router->tree), LOG_DETAIL, LOG_OF_MAIL,
            "a request from daemon %u to daemon %u cannot be delivered", mail->from.daemon,
            mail->to.daemon);
    struct mail refusal = mail_answer(mail, MAIL_REFUSAL, bytes_of(""));
    forward(router, NULL, &refusal);
}

void router_send(struct router *router, const struct mail *mail)
{
    route(router, NULL, mail);
}

int router_receive(struct router *router, const struct peer *from, struct msg_reader *msg,
                   struct error *error)
{
    struct mail mail;
    if (mail_decode(&mail, msg, error) < 0)
        return -1;
    route(router, from, &mail);
    return 0;
}

static void on_answer(void *router, const struct mail *answer)
{
    router_send(router, answer);
}

struct router *router_create(struct event_base *loop, struct tree *tree, uint32_t daemon,
                             router_deliver_fn *deliver, void *context)
{
    struct router *router = mem_new(struct router);
    *router = (struct router){tree, daemon, deliver, context};
    if (daemon == 0)
        router->names = name_service_create(loop, on_answer, router);
    return router;
}

void router_destroy(struct router *router)
{
    if (router)
        name_service_destroy(router->names);
    free(router);
}

struct name_service *router_names(const struct router *router)
{
    return router->names;
}
