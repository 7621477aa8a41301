/* Broadcast, gather and scatter. In a tree, only the root knows how much each rank has. So a
 * gather's parents take whatever their children send, and a scatter sends each block after its
 * size. */
#include <stdlib.h>

#include "client/mpi/subset/collective/round.h"

int collective_broadcast(const struct comm *comm, struct data data, int root, struct error *error)
{
    struct place place = place_in_tree(comm, root);
    struct staged staged;
    struct round round;
    if (data_stage(&staged, data, place.offset ? STAGE_TO_WRITE : STAGE_TO_READ, error) < 0)
        return -1;
    struct data packed = data_of_bytes(staged.bytes, data_size(data));
    round_begin(&round, comm, error);
    if (place.offset)
        round_receive(&round, comm->rank - place.span, packed);
    round_wait(&round);
    for (int distance = place.span / 2; distance; distance /= 2)
        if (distance < place.members)
            round_send(&round, comm->rank + distance, packed);
    data_unstage(&staged, round_wait(&round) && place.offset ? packed.count : 0);
    return round_end(&round);
}

static size_t total_size(const struct blocks *blocks, int count)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += data_size(blocks_at(blocks, i));
    return size;
}

static void spread_out(struct round *round, const char *bytes, size_t size,
                       const struct blocks *all)
{
    const struct comm *comm = round->comm;
    if (size != total_size(all, comm->size)) {
        round->failed = error_set(round->error,
                                  "the ranks have sent %zu bytes in all, and the root expects %zu",
                                  size, total_size(all, comm->size));
        return;
    }
    for (int i = 0; i < comm->size; i++) {
        struct data block = blocks_at(all, comm_wrap(comm, comm->rank + i));
        data_unpack(block, bytes, data_size(block));
        bytes += data_size(block);
    }
}

static void gather_up_a_tree(struct round *round, struct data own, const struct blocks *all,
                             int root)
{
    int rank = round->comm->rank;
    struct place place = place_in_tree(round->comm, root);
    size_t size = data_size(own);
    char *bytes = round_allocate(round, NULL, size);
    if (bytes)
        data_pack(own, bytes);
    for (int distance = 1; distance < place.members; distance *= 2) {
        size_t more = round_probe(round, rank + distance);
        if (!(bytes = round_allocate(round, bytes, size + more)))
            return;
        round_receive(round, rank + distance, data_of_bytes(bytes + size, more));
        round_wait(round);
        size += more;
    }
    if (place.offset)
        round_send(round, rank - place.span, data_of_bytes(bytes, size));
    if (round_wait(round) && bytes && !place.offset)
        spread_out(round, bytes, size, all);
    free(bytes);
}

int collective_gather(const struct comm *comm, struct data own, const struct blocks *all, int root,
                      struct error *error)
{
    struct round round;
    round_begin(&round, comm, error);
    if (comm_is_sparse(comm)) {
        gather_up_a_tree(&round, own, all, root);
    } else if (comm->rank != root) {
        round_send(&round, root, own);
    } else {
        for (int i = 1; i < comm->size; i++)
            round_receive(&round, root + i, blocks_at(all, comm_wrap(comm, root + i)));
        round_copy(&round, blocks_at(all, root), own);
    }
    return round_end(&round);
}

static char *list_blocks(struct round *round, const struct blocks *all)
{
    const struct comm *comm = round->comm;
    char *list = round_allocate(round, NULL,
                                total_size(all, comm->size) + (size_t)comm->size * sizeof(size_t)),
         *at = list;
    for (int i = 0; list && i < comm->size; i++) {
        struct data block = blocks_at(all, comm_wrap(comm, comm->rank + i));
        size_t size = data_size(block);
        at = mempcpy(at, &size, sizeof size);
        data_pack(block, at);
        at += size;
    }
    return list;
}

static const char *skip_blocks(const char *list, int count)
{
    for (size_t size; count--; list += sizeof size + size)
        memcpy(&size, list, sizeof size);
    return list;
}

static char *receive_list(struct round *round, int parent)
{
    size_t size = round_probe(round, parent);
    char *list = round_allocate(round, NULL, size);
    round_receive(round, parent, data_of_bytes(list, size));
    round_wait(round);
    return list;
}

static void scatter_down_a_tree(struct round *round, const struct blocks *all, struct data own,
                                int root)
{
    int rank = round->comm->rank;
    struct place place = place_in_tree(round->comm, root);
    char *list = place.offset ? receive_list(round, rank - place.span) : list_blocks(round, all);
    if (list && !round->failed) {
        const char *next = skip_blocks(list, 1);
        size_t size = (size_t)(next - list) - sizeof size;
        for (int distance = 1; distance < place.members; distance *= 2) {
            const char *end = skip_blocks(next, MIN(distance, place.members - distance));
            round_send(round, rank + distance, data_of_bytes(next, (size_t)(end - next)));
            next = end;
        }
        /* In place, the root's block stays as it is, and may be read-only. */
        if (!place.offset)
            round_copy(round, own, blocks_at(all, root));
        else if (round_check_size(round, root, size, data_size(own)))
            data_unpack(own, list + sizeof size, size);
    }
    round_wait(round);
    free(list);
}

int collective_scatter(const struct comm *comm, const struct blocks *all, struct data own, int root,
                       struct error *error)
{
    struct round round;
    round_begin(&round, comm, error);
    if (comm_is_sparse(comm)) {
        scatter_down_a_tree(&round, all, own, root);
    } else if (comm->rank != root) {
        round_receive(&round, root, own);
    } else {
        for (int i = 1; i < comm->size; i++)
            round_send(&round, root + i, blocks_at(all, comm_wrap(comm, root + i)));
        round_copy(&round, own, blocks_at(all, root));
    }
    return round_end(&round);
}
