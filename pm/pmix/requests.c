/* Upcalls on their way from the library's thread to the main one, and until they are answered. */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "pm/pmix/server.h"

struct request *request_make(void (*begin)(struct request *), const pmix_proc_t *proc,
                             void *callback_data)
{
    struct request *request = mem_new(struct request);
    request->begin = begin;
    request->callback_data = callback_data;
    if (proc)
        request->proc = *proc;
    return request;
}

pmix_status_t request_submit(struct request *request)
{
    pthread_mutex_lock(&server.lock);
    DL_APPEND(server.fresh, request);
    pthread_mutex_unlock(&server.lock);
    return eventfd_write(server.doorbell, 1) < 0 ? PMIX_ERROR : PMIX_SUCCESS;
}

void requests_begin_fresh(void)
{
    pthread_mutex_lock(&server.lock);
    struct request *fresh = server.fresh, *request, *next;
    server.fresh = NULL;
    pthread_mutex_unlock(&server.lock);
    DL_FOREACH_SAFE (fresh, request, next) {
        request->number = MAIL_BOX_PMIX + ++server.last_number;
        HASH_ADD(hh, server.open, number, sizeof request->number, request);
        request->begin(request);
    }
}

struct request *request_find(uint64_t number)
{
    struct request *request;
    HASH_FIND(hh, server.open, &number, sizeof number, request);
    return request;
}

void request_mail(struct request *request, enum mail_kind kind, struct mail_address to,
                  struct bytes body)
{
    struct msg msg = mail_encode(&(struct mail){kind, to, {.box = request->number}, body});
    link_send(server.link, msg_bytes(&msg));
    msg_release(&msg);
}

void request_end(struct request *request)
{
    TABLE_REMOVE(server.open, request);
    msg_release(&request->body);
    free(request->procs);
    free(request->group);
    free(request);
}

void request_complete(struct request *request, pmix_status_t status)
{
    if (request->callback.plain)
        request->callback.plain(status, request->callback_data);
    request_end(request);
}
