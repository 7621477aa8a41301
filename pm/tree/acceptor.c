#include "pm/tree/acceptor.h"

#include <event2/listener.h>
#include <stdlib.h>

#include "common/memory.h"

enum { RETRY_MS = 100 };

struct acceptor {
    struct evconnlistener *listener;
    struct event *retry;
    acceptor_fn *accepted;
    void *context;
};

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *from,
                        int size, void *context)
{
    struct acceptor *acceptor = context;
    acceptor->accepted(acceptor->context, fd);
}

static void on_failure(struct evconnlistener *listener, void *context)
{
    struct acceptor *acceptor = context;
    if (evconnlistener_disable(listener) < 0)
        mem_exhausted();
    loop_after(acceptor->retry, RETRY_MS);
}

static void on_retry(evutil_socket_t fd, short what, void *context)
{
    struct acceptor *acceptor = context;
    if (evconnlistener_enable(acceptor->listener) < 0)
        mem_exhausted();
}

struct acceptor *acceptor_create(struct event_base *loop, int socket, acceptor_fn *accepted,
                                 void *context)
{
    struct acceptor *acceptor = mem_new(struct acceptor);
    *acceptor = (struct acceptor){
        evconnlistener_new(loop, on_accepted, acceptor, LEV_OPT_CLOSE_ON_EXEC, 0, socket),
        loop_timer(loop, on_retry, acceptor), accepted, context};
    evconnlistener_set_error_cb(acceptor->listener, on_failure);
    return acceptor;
}

void acceptor_destroy(struct acceptor *acceptor)
{
    if (!acceptor)
        return;
    evconnlistener_free(acceptor->listener);
    loop_free(&acceptor->retry);
    free(acceptor);
}
