/* Partitioned sends. Partitions leave as soon as they are ready, and neighbours that become ready
 * in one call leave together. stream.h has the protocol. */
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/p2p/operation.h"
#include "client/mpi/p2p/stream.h"

/* A run of partitions on its way. */
struct piece {
    struct psend *psend;
    struct place place;
    struct transfer header;
    struct operation body;
    struct piece *next;
};

struct psend {
    struct partitioned end;
    int stream;
    int unready;
    struct piece *sent; /* which `sweep` frees, since the channel may still use them */
    size_t under_way;
    bool is_ready[];
};

static int sweep(struct request *request, struct error *error)
{
    struct psend *psend = (struct psend *)request;
    for (struct piece *piece; (piece = psend->sent); free(piece))
        psend->sent = piece->next;
    return 0;
}

static void complete_if_over(struct psend *psend)
{
    if (!psend->unready && !psend->under_way)
        request_complete(&psend->end.request);
}

static void settle(struct piece *piece)
{
    struct psend *psend = piece->psend;
    if (!piece->header.done || !piece->body.transfer.done)
        return;
    operation_settle(&piece->body);
    LL_PREPEND(psend->sent, piece);
    psend->under_way--;
    complete_if_over(psend);
}

static void on_header_sent(struct transfer *transfer)
{
    settle(CONTAINER_OF(transfer, struct piece, header));
}

static void on_body_sent(struct transfer *transfer)
{
    settle(CONTAINER_OF(transfer, struct piece, body.transfer));
}

static struct piece *make_piece(struct psend *psend, int first, int count, struct error *error)
{
    const struct partitioned *end = &psend->end;
    size_t each = end->data.count / (size_t)end->partitions;
    struct data data = data_slice(end->data, first * (ptrdiff_t)each, (size_t)count * each);
    struct piece *piece = allocate(1, sizeof *piece, error);
    if (!piece || operation_stage(&piece->body, data, STAGE_TO_READ, error) < 0) {
        free(piece);
        return NULL;
    }
    piece->psend = psend;
    piece->place = (struct place){(size_t)first * end->partition_size, data_size(data)};
    piece->header = (struct transfer){
        .buffer = &piece->place, .size = sizeof piece->place, .finished = on_header_sent};
    piece->body.transfer.finished = on_body_sent;
    return piece;
}

static int send_run(struct psend *psend, int first, int count, struct error *error)
{
    const struct partitioned *end = &psend->end;
    for (int i = first; i < first + count; i++)
        if (psend->is_ready[i])
            return error_raise(error, ERR_ARG, "partition %d is ready already", i);
    struct piece *piece = NULL;
    if (end->peer != RANK_NULL && end->partition_size &&
        !(piece = make_piece(psend, first, count, error)))
        return -1;
    memset(psend->is_ready + first, true, (size_t)count);
    psend->unready -= count;
    if (!piece) {
        complete_if_over(psend);
        return 0;
    }
    psend->under_way++;
    if (partitioned_send(end, &piece->header, psend->stream, error) < 0 ||
        partitioned_send(end, &piece->body.transfer, psend->stream, error) < 0)
        return -1;
    return sweep(&psend->end.request, error);
}

static int start(struct request *request, struct error *error)
{
    struct psend *psend = (struct psend *)request;
    psend->unready = psend->end.partitions;
    memset(psend->is_ready, false, (size_t)psend->end.partitions);
    complete_if_over(psend);
    return 0;
}

static void destroy(struct request *request)
{
    sweep(request, NULL);
    object_drop(((struct psend *)request)->end.data.type);
}

static const struct request_kind kind = {
    .start = start, .query = sweep, .destroy = destroy, .must_complete = true};

struct request *psend_init(struct comm *comm, int partitions, struct data first, int dest, int tag,
                           struct error *error)
{
    struct psend *psend = partitioned_create(&kind, sizeof *psend, sizeof *psend->is_ready, comm,
                                             partitions, first, dest, tag, error);
    if (!psend || dest == RANK_NULL)
        return (struct request *)psend;
    psend->stream = CHANNEL_ANY - 1 - (int)(comm->world->partitioned_sends++ % INT32_MAX);
    struct greeting *greeting = partitioned_greet(
        &psend->end, &(struct terms){data_size(psend->end.data), psend->stream}, error);
    object_drop(greeting);
    return greeting ? &psend->end.request : request_discard(&psend->end.request);
}

static struct psend *active_psend(struct request *request, struct error *error)
{
    if (request->kind != &kind)
        error_format_code(error, ERR_REQUEST, "the request is not one of MPI_Psend_init");
    else if (!request->is_active)
        error_format_code(error, ERR_REQUEST, "the request is not active; start it first");
    else
        return (struct psend *)request;
    return NULL;
}

int psend_ready_range(struct request *request, int low, int high, struct error *error)
{
    struct psend *psend = active_psend(request, error);
    if (!psend || partitioned_check(&psend->end, low, error) < 0 ||
        partitioned_check(&psend->end, high, error) < 0)
        return -1;
    if (low > high)
        return error_raise(error, ERR_ARG, "the partitions from %d to %d are in the wrong order",
                           low, high);
    return send_run(psend, low, high - low + 1, error);
}

int psend_ready_list(struct request *request, int count, const int *partitions, struct error *error)
{
    struct psend *psend = active_psend(request, error);
    if (!psend)
        return -1;
    for (int i = 0; i < count; i++)
        if (partitioned_check(&psend->end, partitions[i], error) < 0)
            return -1;
    for (int i = 0, length; i < count; i += length) {
        for (length = 1; i + length < count && partitions[i + length] == partitions[i] + length;)
            length++;
        if (send_run(psend, partitions[i], length, error) < 0)
            return -1;
    }
    return 0;
}
