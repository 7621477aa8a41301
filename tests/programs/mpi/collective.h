/* What the tests of collectives share: a call in each of its six forms, the communicators to try,
 * and buffers that know what they should hold. */
#ifndef PANDO_TESTS_MPI_COLLECTIVE_H
#define PANDO_TESTS_MPI_COLLECTIVE_H

#include <mpi.h>
#include <stdbool.h>

#include "../check.h"
#include "guard.h"

enum { MOST_BLOCKS = 64, RUNS = 2, FORMS = 6 };
enum { BLOCKING, NONBLOCKING, PERSISTENT };

/* One choice of arguments, which is the same on all ranks. Each is run twice, with other data. */
struct trial {
    MPI_Comm comm;
    int rank, size, peers;
    bool is_inter, is_second; /* the latter of the groups of an intercommunicator */
    int form, run;
    bool is_large, in_place;
    int count;
    int root; /* as this rank passes it */
    MPI_Request request;
};

static inline void complete(struct trial *trial)
{
    if (trial->form == PERSISTENT)
        MPI_Start(&trial->request);
    if (trial->form != BLOCKING)
        MPI_Wait(&trial->request, MPI_STATUS_IGNORE);
    if (trial->form == PERSISTENT && trial->run == RUNS - 1)
        MPI_Request_free(&trial->request);
}

#define BARE(...) __VA_ARGS__
#define IN_FORM(t, blocking, nonblocking, persistent, ...)                              \
    ((t)->form == BLOCKING      ? blocking(__VA_ARGS__)                                 \
     : (t)->form == NONBLOCKING ? nonblocking(__VA_ARGS__, &(t)->request)               \
     : (t)->run == 0            ? persistent(__VA_ARGS__, MPI_INFO_NULL, &(t)->request) \
                                : MPI_SUCCESS)
/* `small` and `large` are the arguments of the two sizes of count, in brackets. */
#define CALL_EITHER(t, name, iname, small, large)                                                 \
    do {                                                                                          \
        CHECK(MPI_SUCCESS ==                                                                      \
              ((t)->is_large                                                                      \
                   ? IN_FORM(t, MPI_##name##_c, MPI_##iname##_c, MPI_##name##_init_c, BARE large) \
                   : IN_FORM(t, MPI_##name, MPI_##iname, MPI_##name##_init, BARE small)));        \
        complete(t);                                                                              \
    } while (0)
#define CALL(t, name, iname, ...) CALL_EITHER(t, name, iname, (__VA_ARGS__), (__VA_ARGS__))

static inline int draw(unsigned *seed, int limit)
{
    *seed = *seed * 1103515245 + 12345;
    return (int)(*seed >> 8) % limit;
}

/* The counts are on both sides of each choice of algorithm. */
static inline struct trial trial_of(MPI_Comm comm, bool is_second, int number, unsigned *seed)
{
    static const int counts[] = {1, 2500, 0, 3, 70, 21000, 2};
    struct trial trial = {.comm = comm, .is_second = is_second};
    int is_inter;
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &trial.rank);
    MPI_Comm_size(comm, &trial.size);
    trial.peers = trial.size;
    if (is_inter)
        MPI_Comm_remote_size(comm, &trial.peers);
    CHECK(trial.peers <= MOST_BLOCKS && trial.size <= MOST_BLOCKS);
    trial.is_inter = is_inter;
    trial.form = number % 3;
    trial.is_large = number / 3 % 2;
    trial.count = counts[number % 7];
    trial.in_place = draw(seed, 2) && !is_inter;
    bool is_rooted_here = draw(seed, 2) == is_second;
    trial.root = draw(seed, 1000) % (is_rooted_here ? trial.size : trial.peers);
    if (is_inter && is_rooted_here)
        trial.root = trial.root == trial.rank ? MPI_ROOT : MPI_PROC_NULL;
    return trial;
}

static inline bool is_root(const struct trial *trial)
{
    return trial->root == (trial->is_inter ? MPI_ROOT : trial->rank);
}

static inline bool is_member(const struct trial *trial)
{
    return trial->root != MPI_ROOT && trial->root != MPI_PROC_NULL;
}

/* After so many blocking calls, a communicator uses shared memory. */
static inline void warm_up(MPI_Comm comm)
{
    for (int i = 0; i < 64; i++)
        MPI_Barrier(comm);
}

static inline void try_when_busy(MPI_Comm comm, void (*try)(struct trial *trial, unsigned *seed),
                                 unsigned *seed)
{
    warm_up(comm);
    for (int number = 0; number < 5; number++) {
        struct trial trial = trial_of(comm, false, number, seed);
        trial.form = BLOCKING;
        try(&trial, seed);
    }
}

/* Runs trials on all ranks in reverse order, and between two groups of unequal size. An argument of
 * the program is how many on each. */
static inline void try_communicators(int argc, char **argv,
                                     void (*try)(struct trial *trial, unsigned *seed))
{
    int rank, size, trials = argc > 1 ? (int)strtol(argv[1], NULL, 10) : FORMS + 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int first = (size + 2) / 3;
    bool is_second = rank >= first;
    unsigned seed = (unsigned)size;
    for (int is_inter = 0; is_inter <= (size > 1); is_inter++) {
        MPI_Comm part, comm;
        MPI_Comm_split(MPI_COMM_WORLD, is_inter && is_second, is_inter ? rank : -rank, &part);
        if (is_inter)
            MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, is_second ? 0 : first, 0, &comm);
        for (int number = 0; number < trials; number++) {
            struct trial trial =
                trial_of(is_inter ? comm : part, is_inter && is_second, number, &seed);
            try(&trial, &seed);
        }
        if (is_inter)
            MPI_Comm_free(&comm);
        else
            try_when_busy(part, try, &seed);
        MPI_Comm_free(&part);
    }
}

static inline int finish(void)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Finalize();
    if (!rank)
        printf("ok %d\n", size);
    return 0;
}

/* Blocks of unsigned numbers. With a stride of 2 there is a gap after each number. */
struct buffer {
    unsigned *cells, *expected;
    size_t size;
    int stride;
    MPI_Datatype type, types[MOST_BLOCKS];
    int counts[MOST_BLOCKS], offsets[MOST_BLOCKS], bytes[MOST_BLOCKS];
    MPI_Count large_counts[MOST_BLOCKS];
    MPI_Aint large_offsets[MOST_BLOCKS], large_bytes[MOST_BLOCKS];
};

/* With `counts`, the blocks are apart and in reverse order. */
static inline void buffer_open(struct buffer *buffer, int blocks, int count, const int *counts,
                               int stride)
{
    *buffer = (struct buffer){.stride = stride, .type = MPI_UNSIGNED};
    if (stride > 1) {
        MPI_Type_create_resized(MPI_UNSIGNED, 0, stride * (MPI_Aint)sizeof(unsigned),
                                &buffer->type);
        MPI_Type_commit(&buffer->type);
    }
    int end = 0;
    for (int n = 0; n < blocks; n++) {
        int i = counts ? blocks - 1 - n : n;
        buffer->types[i] = buffer->type;
        buffer->large_counts[i] = buffer->counts[i] = counts ? counts[i] : count;
        buffer->large_offsets[i] = buffer->offsets[i] = end;
        buffer->large_bytes[i] = buffer->bytes[i] = end * stride * (int)sizeof(unsigned);
        end += buffer->counts[i] + (counts != NULL);
    }
    buffer->size = ((size_t)end * (size_t)stride + 1) * sizeof(unsigned);
    buffer->cells = calloc(1, buffer->size);
    buffer->expected = calloc(1, buffer->size);
    CHECK(buffer->cells && buffer->expected);
}

static inline size_t cell_of(const struct buffer *buffer, int block, int index)
{
    return (size_t)(buffer->offsets[block] + index) * (size_t)buffer->stride;
}

static inline unsigned stamp(const struct trial *trial, bool is_second, int from, int to, int index)
{
    unsigned origin = (unsigned)(((trial->run * 2 + is_second) * 100 + from) * 100 + to);
    return (origin + 1) * 2654435761U + (unsigned)index * 40503U;
}

/* Fills a block with what this rank has for `to`. */
static inline void buffer_fill(struct buffer *buffer, int block, const struct trial *trial, int to)
{
    for (int i = 0; i < buffer->counts[block]; i++)
        buffer->cells[cell_of(buffer, block, i)] = buffer->expected[cell_of(buffer, block, i)] =
            stamp(trial, trial->is_second, trial->rank, to, i);
}

static inline void buffer_expect(struct buffer *buffer, int block, const struct trial *trial,
                                 int from, int to)
{
    for (int i = 0; i < buffer->counts[block]; i++)
        buffer->expected[cell_of(buffer, block, i)] =
            stamp(trial, trial->is_second != trial->is_inter, from, to, i);
}

static inline bool buffer_is_right(const struct buffer *buffer)
{
    return memcmp(buffer->cells, buffer->expected, buffer->size) == 0;
}

static inline void buffer_close(struct buffer *buffer)
{
    if (buffer->stride > 1)
        MPI_Type_free(&buffer->type);
    free(buffer->cells);
    free(buffer->expected);
}

/* The arguments that describe a buffer's blocks. */
#define COUNTED(b) (b).counts, (b).offsets, (b).type
#define COUNTED_C(b) (b).large_counts, (b).large_offsets, (b).type
#define TYPED(b) (b).counts, (b).bytes, (b).types
#define TYPED_C(b) (b).large_counts, (b).large_bytes, (b).types

#endif
