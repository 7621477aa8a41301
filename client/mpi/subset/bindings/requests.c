/* Request handles: indices into a table that only grows, whose requests are used again. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

#define FIRST_HANDLE 0xac000000U
enum { MOST_REQUESTS = 1 << 26 };

static void reclaim_abandoned(struct requests *requests)
{
    for (struct request **link = &requests->abandoned, *request; (request = *link);) {
        if (!request->passage.transfer.done) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        request_destroy(request);
    }
}

/* Doubles the table, so that the search for abandoned requests is rare. */
static void add_requests(struct call *call, struct requests *requests)
{
    int count = requests->count ? 2 * requests->count : 16;
    struct request **all = count <= MOST_REQUESTS ? reallocarray(requests->all, (size_t)count,
                                                                 sizeof(struct request *))
                                                  : NULL;
    if (all)
        requests->all = all;
    for (; all && requests->count < count; requests->count++) {
        struct request *request = all[requests->count] = malloc(sizeof *request);
        if (!request)
            break;
        *request =
            (struct request){.handle = (MPI_Request)(FIRST_HANDLE + (unsigned)requests->count),
                             .next = requests->free};
        requests->free = request;
    }
    if (!requests->free)
        call_die(call, &(struct error){"out of memory for requests"});
}

struct request *request_create(struct call *call, const struct message *message)
{
    struct requests *requests = &library.requests;
    if (!requests->free)
        reclaim_abandoned(requests);
    if (!requests->free)
        add_requests(call, requests);
    struct request *request = requests->free;
    requests->free = request->next;
    request->message = *message;
    request->communicator = object_hold(&call->communicator->object);
    request->is_abandoned = false;
    datatype_hold(message->data.type);
    return request;
}

void request_destroy(struct request *request)
{
    object_drop(&request->communicator->object);
    datatype_drop(request->message.data.type);
    request->communicator = NULL;
    request->next = library.requests.free;
    library.requests.free = request;
}

/* The program may learn from a later message that the data has come. */
static void settle_abandoned(struct transfer *transfer)
{
    struct request *request = CONTAINER_OF(transfer, struct request, passage.transfer);
    passage_settle(&request->passage, request->message.mode == RECEIVE);
}

void request_abandon(struct request *request)
{
    struct transfer *transfer = &request->passage.transfer;
    if (request->is_active && transfer->done)
        settle_abandoned(transfer);
    if (!request->is_active || transfer->done) {
        request_destroy(request);
        return;
    }
    transfer->finished = settle_abandoned;
    request->is_abandoned = true;
    request->next = library.requests.abandoned;
    library.requests.abandoned = request;
}

bool check_request(struct call *call, MPI_Request handle, struct request **request)
{
    unsigned index = (unsigned)handle - FIRST_HANDLE;
    *request = index < (unsigned)library.requests.count ? library.requests.all[index] : NULL;
    return handle == MPI_REQUEST_NULL ||
           (*request && (*request)->communicator && !(*request)->is_abandoned) ||
           call_refuse(call, MPI_ERR_REQUEST, "%#x is no active request", handle);
}

void requests_release(void)
{
    for (int i = 0; i < library.requests.count; i++) {
        struct request *request = library.requests.all[i];
        if (request->communicator && request->is_active)
            passage_settle(&request->passage, request->message.mode == RECEIVE);
        if (request->communicator)
            request_destroy(request);
        free(request);
    }
    free(library.requests.all);
    library.requests = (struct requests){0};
}
