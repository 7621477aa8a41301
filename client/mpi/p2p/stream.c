/* What partitioned sends and receives have in common. */
#include "client/mpi/p2p/stream.h"

void *partitioned_create(const struct request_kind *kind, size_t size, size_t size_each,
                         struct comm *comm, int partitions, struct data first, int peer, int tag,
                         struct error *error)
{
    struct data data;
    size_t count;
    if (__builtin_mul_overflow(first.count, (size_t)partitions, &count)) {
        error_format_code(error, ERR_COUNT, "%d partitions of %zu are more than can be counted",
                          partitions, first.count);
        return NULL;
    }
    if (data_make(&data, (void *)first.base, count, first.type, error) < 0)
        return NULL;
    struct partitioned *end = request_create(
        comm->world, kind, size + (size_t)partitions * size_each, &comm->object, true, error);
    if (!end)
        return NULL;
    object_hold(data.type);
    end->data = data;
    end->partitions = partitions;
    end->partition_size = data_size(first);
    end->peer = peer;
    end->tag = tag;
    return end;
}

int partitioned_check(const struct partitioned *end, int partition, struct error *error)
{
    if (partition >= 0 && partition < end->partitions)
        return 0;
    return error_raise(error, ERR_ARG, "there is no partition %d among %d", partition,
                       end->partitions);
}

int partitioned_send(const struct partitioned *end, struct transfer *send, int tag,
                     struct error *error)
{
    const struct comm *comm = (struct comm *)end->request.owner;
    send->envelope = (struct envelope){comm->context + CONTEXT_PARTITIONED, comm->rank, tag};
    return channel_send(comm->world->channel, send, group_at(comm->remote, end->peer), false,
                        error);
}

int partitioned_receive(const struct partitioned *end, struct transfer *receive, int tag,
                        struct error *error)
{
    const struct comm *comm = (struct comm *)end->request.owner;
    receive->envelope = (struct envelope){comm->context + CONTEXT_PARTITIONED, end->peer, tag};
    return channel_receive(comm->world->channel, receive, error);
}

static void on_greeted(struct transfer *transfer)
{
    request_complete(&CONTAINER_OF(transfer, struct greeting, transfer)->request);
}

struct greeting *partitioned_greet(const struct partitioned *end, const struct terms *terms,
                                   struct error *error)
{
    static const struct request_kind kind = {0};
    struct greeting *greeting =
        request_create(end->request.world, &kind, sizeof *greeting, NULL, false, error);
    if (!greeting)
        return NULL;
    if (terms)
        greeting->terms = *terms;
    greeting->transfer = (struct transfer){
        .buffer = &greeting->terms, .size = sizeof greeting->terms, .finished = on_greeted};
    if ((terms ? partitioned_send(end, &greeting->transfer, end->tag, error)
               : partitioned_receive(end, &greeting->transfer, end->tag, error)) == 0)
        return greeting;
    request_discard(&greeting->request);
    return NULL;
}
