#include "client/mpi/subset/collective/round.h"

#include <stdlib.h>

struct data blocks_at(const struct blocks *blocks, int index)
{
    struct data data = blocks->first;
    if (blocks->are_one)
        return data;
    if (blocks->starts)
        return (struct data){data.base + blocks->starts[index],
                             blocks->starts[index + 1] - blocks->starts[index], &datatype_byte};
    long offset = blocks->offsets        ? blocks->offsets[index]
                  : blocks->long_offsets ? blocks->long_offsets[index]
                                         : index * (long)data.count;
    return (struct data){data.base +
                             (uintptr_t)offset * (uintptr_t)(blocks->types ? 1 : data.type->extent),
                         blocks->counts ? (size_t)blocks->counts[index] : data.count,
                         blocks->types ? blocks->types[index] : data.type};
}

struct place place_in_tree(const struct comm *comm, int root)
{
    struct place place = {comm_wrap(comm, comm->rank - root), 1};
    while (place.span < comm->size && !(place.offset & place.span))
        place.span *= 2;
    place.members = MIN(place.span, comm->size - place.offset);
    return place;
}

void round_begin(struct round *round, const struct comm *comm, struct error *error)
{
    round->comm = comm;
    round->error = error;
    round->failed = false;
    round->count = 0;
}

/* The source is the sender's rank in the job, which a group that is being formed does not change.
 */
static struct envelope envelope_of(const struct comm *comm, int source)
{
    return (struct envelope){comm->context + 1, group_at(comm->group, source),
                             comm->collective_tag};
}

static struct transfer *add_step(struct round *round, struct data data, int from)
{
    if (round->failed || (round->count == ROUND_STEPS && !round_wait(round)))
        return NULL;
    struct step *step = &round->steps[round->count];
    round->failed = data_stage(&step->staged, data, from < 0 ? STAGE_TO_READ : STAGE_TO_WRITE,
                               round->error) < 0;
    if (round->failed)
        return NULL;
    step->from = from;
    step->transfer =
        (struct transfer){envelope_of(round->comm, from < 0 ? round->comm->rank : from),
                          .buffer = step->staged.bytes, .size = data_size(data)};
    round->count++;
    return &step->transfer;
}

void round_send(struct round *round, int to, struct data data)
{
    struct transfer *send = add_step(round, data, -1);
    round->failed =
        !send || comm_send(round->comm, send, comm_wrap(round->comm, to), false, round->error) < 0;
}

void round_receive(struct round *round, int from, struct data data)
{
    struct transfer *receive = add_step(round, data, comm_wrap(round->comm, from));
    round->failed =
        !receive || channel_receive(round->comm->world->channel, receive, round->error) < 0;
}

void round_exchange(struct round *round, int to, struct bytes out, int from, struct bytes in)
{
    round_send(round, to, data_of_bytes(out.data, out.size));
    round_receive(round, from, data_of_bytes(in.data, in.size));
    round_wait(round);
}

size_t round_probe(struct round *round, int from)
{
    struct channel *channel = round->comm->world->channel;
    struct envelope wanted = envelope_of(round->comm, comm_wrap(round->comm, from));
    size_t size = 0;
    while (!round->failed && !channel_probe(channel, &wanted, &size))
        round->failed = channel_progress(channel, true, round->error) < 0;
    return size;
}

bool round_check_size(struct round *round, int other, size_t others, size_t own)
{
    if (!round->failed && others != own)
        round->failed =
            error_set(round->error, "rank %d has %zu bytes in this collective, and rank %d has %zu",
                      other, others, round->comm->rank, own);
    return !round->failed;
}

bool round_wait(struct round *round)
{
    for (struct step *step = round->steps; step < round->steps + round->count && !round->failed;
         step++) {
        const struct transfer *transfer = &step->transfer;
        round->failed = transfer_wait(round->comm->world->channel, transfer, round->error) < 0;
        bool has_come = step->from >= 0 &&
                        round_check_size(round, step->from, transfer->message_size, transfer->size);
        data_unstage(&step->staged, has_come ? transfer->size : 0);
    }
    round->count = 0;
    return !round->failed;
}

int round_end(struct round *round)
{
    return round_wait(round) ? 0 : -1;
}

void *round_allocate(struct round *round, void *memory, size_t size)
{
    void *grown = round->failed ? NULL : realloc(memory, size + 1);
    if (!grown && !round->failed)
        round->failed = error_set(round->error, "cannot allocate %zu bytes", size);
    if (!grown)
        free(memory);
    return grown;
}

void round_copy(struct round *round, struct data to, struct data from)
{
    if (round_check_size(round, round->comm->rank, data_size(from), data_size(to)))
        round->failed = data_copy(to, from, round->error) < 0;
}
