#include "pm/mail/router.h"

#include <stdlib.h>

#include "common/containers.h"

/* A job of this daemon's whose end the name service has yet to confirm. */
struct withdrawal {
    uint64_t job;
    struct withdrawal *prev, *next;
};

struct router {
    struct tree *tree;
    uint32_t daemon;
    const struct router_ops *ops;
    void *context;
    struct name_service *names;
    struct withdrawal *withdrawals;
};

static void send_withdrawal(struct router *router, uint64_t job)
{
    router_send(router, &(struct mail){MAIL_FORGET, .from = {router->daemon, job, MAIL_BOX_JOB}});
}

void router_withdraw_names(struct router *router, uint64_t job)
{
    /* At the root, nothing can be lost. */
    if (!router->names) {
        struct withdrawal *withdrawal = mem_new(struct withdrawal);
        withdrawal->job = job;
        DL_APPEND(router->withdrawals, withdrawal);
    }
    send_withdrawal(router, job);
}

void router_uplink_lost(struct router *router)
{
    for (const struct withdrawal *each = router->withdrawals; each; each = each->next)
        send_withdrawal(router, each->job);
}

static void drop_withdrawal(struct router *router, struct withdrawal *withdrawal)
{
    CHAIN_REMOVE(router->withdrawals, withdrawal);
    free(withdrawal);
}

/* A request that a stall has held up can publish a name after its job has withdrawn them all. */
static void take_name_service_reply(struct router *router, const struct mail *reply)
{
    struct withdrawal *withdrawal;
    if (reply->to.box == MAIL_BOX_JOB) {
        DL_SEARCH_SCALAR(router->withdrawals, withdrawal, job, reply->to.job);
        if (withdrawal)
            drop_withdrawal(router, withdrawal);
    } else if (!router->ops->deliver(router->context, reply) && !router->names) {
        router_withdraw_names(router, reply->to.job);
    }
}

/* Mail never goes back the way it came, which it would for a daemon that is lost. */
static bool forward(struct router *router, const struct peer *from, const struct mail *mail)
{
    if (mail->to.daemon != router->daemon) {
        struct peer *peer = router->ops->find_way(router->context, from, mail);
        if (!peer)
            peer = tree_onward(router->tree, from, mail->to.daemon, &(uint32_t){0});
        if (!peer || peer->is_dormant)
            return false;
        struct msg msg = mail_encode(mail);
        peer_post(peer, &msg);
        return true;
    }
    if (!mail->to.job && router->names && !mail_is_answer(mail)) {
        name_service_receive(router->names, mail);
        return true;
    }
    if (!mail->from.job && mail->kind == MAIL_REPLY) {
        take_name_service_reply(router, mail);
        return true;
    }
    return router->ops->deliver(router->context, mail);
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
                             const struct router_ops *ops, void *context)
{
    struct router *router = mem_new(struct router);
    *router = (struct router){tree, daemon, ops, context};
    if (daemon == 0)
        router->names = name_service_create(loop, on_answer, router);
    return router;
}

void router_destroy(struct router *router)
{
    if (!router)
        return;
    name_service_destroy(router->names);
    while (router->withdrawals)
        drop_withdrawal(router, router->withdrawals);
    free(router);
}

struct name_service *router_names(const struct router *router)
{
    return router->names;
}
