/* Partitioned receives. The request's task reads each run's place from the stream, and receives the
 * run straight into that place unless the data has gaps. stream.h has the protocol. */
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/datatype/cursor.h"
#include "client/mpi/p2p/stream.h"

/* A run that is on its way. */
struct piece {
    struct precv *precv;
    struct transfer transfer;
    size_t offset;
    struct piece *next;
    char packed[]; /* if the data has gaps */
};

struct precv {
    struct partitioned end;
    struct greeting *greeting; /* held; NULL if the peer is RANK_NULL */
    struct transfer header;
    struct place place;
    bool awaits_header;
    size_t announced; /* the bytes of this round whose place is known */
    size_t under_way;
    struct piece *received; /* which `sweep` frees, since the channel may still use them */
    size_t missing[];       /* the bytes that each partition lacks */
};

static void sweep(struct precv *precv)
{
    for (struct piece *piece; (piece = precv->received); free(piece))
        precv->received = piece->next;
}

static void wake(struct precv *precv)
{
    task_wake(precv->end.request.world, &precv->end.request.task);
}

static void on_header(struct transfer *transfer)
{
    wake(CONTAINER_OF(transfer, struct precv, header));
}

static void count_arrival(struct precv *precv, size_t offset, size_t size)
{
    size_t each = precv->end.partition_size;
    for (size_t part; size; offset += part, size -= part) {
        part = MIN(size, each - offset % each);
        precv->missing[offset / each] -= part;
    }
}

static void on_piece(struct transfer *transfer)
{
    struct piece *piece = CONTAINER_OF(transfer, struct piece, transfer);
    struct precv *precv = piece->precv;
    if (!data_is_packed(precv->end.data)) {
        struct cursor cursor;
        cursor_start(&cursor, precv->end.data, piece->offset);
        cursor_unpack(&cursor, piece->packed, transfer->size);
    }
    count_arrival(precv, piece->offset, transfer->size);
    LL_PREPEND(precv->received, piece);
    precv->under_way--;
    wake(precv);
}

/* What lies beyond the end of the data is left out. */
static int receive_piece(struct precv *precv, struct error *error)
{
    struct data data = precv->end.data;
    size_t offset = MIN(precv->place.offset, data_size(data));
    size_t size = MIN(precv->place.size, data_size(data) - offset);
    bool is_packed = data_is_packed(data);
    struct piece *piece = malloc(sizeof *piece + (is_packed ? 0 : size));
    if (!piece)
        return error_set(error, "out of memory for %zu bytes of partitions", size);
    char *buffer = is_packed && size ? data_bytes(data) + offset : piece->packed;
    *piece = (struct piece){precv, {.buffer = buffer, .size = size, .finished = on_piece}, offset};
    precv->announced += precv->place.size;
    precv->under_way++;
    return partitioned_receive(&precv->end, &piece->transfer, (int)precv->greeting->terms.stream,
                               error);
}

static int receive_header(struct precv *precv, struct error *error)
{
    precv->header = (struct transfer){
        .buffer = &precv->place, .size = sizeof precv->place, .finished = on_header};
    return partitioned_receive(&precv->end, &precv->header, (int)precv->greeting->terms.stream,
                               error);
}

static int advance(struct request *request, struct error *error)
{
    struct precv *precv = (struct precv *)request;
    if (!request->is_active || (precv->greeting && !precv->greeting->request.is_done))
        return 0;
    while (precv->greeting && precv->announced < precv->greeting->terms.size) {
        if (!precv->awaits_header && receive_header(precv, error) < 0)
            return -1;
        precv->awaits_header = !precv->header.done;
        sweep(precv);
        if (precv->awaits_header)
            return 0;
        if (receive_piece(precv, error) < 0)
            return -1;
    }
    sweep(precv);
    if (!precv->under_way)
        request_complete(request);
    return 0;
}

static int start(struct request *request, struct error *error)
{
    struct precv *precv = (struct precv *)request;
    precv->announced = 0;
    for (int i = 0; i < precv->end.partitions; i++)
        precv->missing[i] = precv->end.partition_size;
    return advance(request, error);
}

static int query(struct request *request, struct error *error)
{
    const struct precv *precv = (struct precv *)request;
    size_t room = data_size(precv->end.data);
    request->status.source = precv->end.peer;
    request->status.tag = precv->greeting ? precv->end.tag : TAG_ANY;
    request->status.size = MIN(precv->announced, room);
    if (precv->announced <= room)
        return 0;
    return error_raise(
        error, ERR_TRUNCATE,
        "rank %d sent partitions of %zu bytes in all with tag %d, and the receive has room for %zu",
        precv->end.peer, precv->announced, precv->end.tag, room);
}

static void destroy(struct request *request)
{
    struct precv *precv = (struct precv *)request;
    if (precv->greeting)
        request_watch(&precv->greeting->request, NULL);
    object_drop(precv->greeting);
    object_drop(precv->end.data.type);
}

static const struct request_kind kind = {
    .advance = advance, .start = start, .query = query, .destroy = destroy, .must_complete = true};

struct request *precv_init(struct comm *comm, int partitions, struct data first, int source,
                           int tag, struct error *error)
{
    struct precv *precv = partitioned_create(&kind, sizeof *precv, sizeof *precv->missing, comm,
                                             partitions, first, source, tag, error);
    if (!precv || source == RANK_NULL)
        return (struct request *)precv;
    if (!(precv->greeting = partitioned_greet(&precv->end, NULL, error)))
        return request_discard(&precv->end.request);
    request_watch(&precv->greeting->request, &precv->end.request.task);
    return &precv->end.request;
}

static bool has_arrived(const struct precv *precv, int partition)
{
    const struct request *request = &precv->end.request;
    return !request->is_active || request->is_done || !precv->missing[partition];
}

int precv_arrived(struct request *request, int partition, bool *flag, struct error *error)
{
    const struct precv *precv = (struct precv *)request;
    *flag = true;
    if (!request)
        return 0;
    if (request->kind != &kind)
        return error_raise(error, ERR_REQUEST, "the request is not one of MPI_Precv_init");
    if (partitioned_check(&precv->end, partition, error) < 0 ||
        (!has_arrived(precv, partition) && progress_poll(request->world, error) < 0))
        return -1;
    *flag = has_arrived(precv, partition);
    return 0;
}
