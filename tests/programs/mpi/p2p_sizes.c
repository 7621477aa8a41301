/* Messages arrive whole at every size at which their way changes, with gaps on either side, whether
 * the sender waits for them or the two exchange.
 * Ranks: 2 */
#include "contexts.h"

enum { MOST = 300001 };

static int out[2 * MOST], in[2 * MOST];

struct side {
    int count, step;
    MPI_Datatype type;
};

static struct side side_with(int ints, bool has_gaps)
{
    struct side side = {ints, 1, MPI_INT};
    if (!has_gaps)
        return side;
    side = (struct side){1, 2, MPI_DATATYPE_NULL};
    WORKS(MPI_Type_vector(ints, 1, 2, MPI_INT, &side.type));
    WORKS(MPI_Type_commit(&side.type));
    return side;
}

static void move(int ints, struct side from, struct side to, bool exchanges)
{
    int other = !world_rank;
    for (int i = 0; i < ints; i++)
        out[(long)i * from.step] = ints + 2 * i + world_rank;
    memset(in, 0, (size_t)(ints * to.step + 1) * sizeof *in);
    if (exchanges)
        WORKS(MPI_Sendrecv(out, from.count, from.type, other, 0, in, to.count, to.type, other, 0,
                           WORLD, MPI_STATUS_IGNORE));
    for (int sender = 0; sender < 2 && !exchanges; sender++)
        WORKS(sender == world_rank
                  ? MPI_Send(out, from.count, from.type, other, 0, WORLD)
                  : MPI_Recv(in, to.count, to.type, other, 0, WORLD, MPI_STATUS_IGNORE));
    for (int i = 0; i <= ints * to.step; i++)
        CHECK(in[i] == (i % to.step || i == ints * to.step ? 0 : ints + 2 * (i / to.step) + other));
}

/* More are under way than a receiver has halves on offer. */
static void stream(void)
{
    enum { WINDOW = 12, INTS = 20001 };
    MPI_Request requests[WINDOW];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < WINDOW * INTS; i++)
            out[i] = i + round;
        for (int i = 0; i < WINDOW; i++)
            WORKS(world_rank
                      ? MPI_Irecv(in + (long)i * INTS, INTS, MPI_INT, 0, 0, WORLD, &requests[i])
                      : MPI_Isend(out + (long)i * INTS, INTS, MPI_INT, 1, 0, WORLD, &requests[i]));
        for (int i = 0; i < WINDOW; i++)
            WORKS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        CHECK(!world_rank || memcmp(in, out, sizeof *in * WINDOW * INTS) == 0);
    }
}

/* The block for itself is large enough to go past the cache, and is not aligned. */
static void swap_large_blocks(void)
{
    enum { BLOCK = (2 << 20) + 77 };
    unsigned char *from = malloc(2 * BLOCK + 3), *to = calloc(2 * BLOCK + 2, 1);
    for (int i = 0; i < 2 * BLOCK; i++)
        from[3 + i] = (unsigned char)(1 + i % BLOCK % 251 + i / BLOCK + 2 * world_rank);
    WORKS(MPI_Alltoall(from + 3, BLOCK, MPI_BYTE, to + 1, BLOCK, MPI_BYTE, WORLD));
    for (int i = 0; i < 2 * BLOCK; i++)
        CHECK(to[1 + i] == 1 + i % BLOCK % 251 + world_rank + 2 * (i / BLOCK));
    CHECK(!to[0] && !to[2 * BLOCK + 1]);
    free(from);
    free(to);
}

int main(void)
{
    static const int sizes[] = {1, 255, 256, 4096, 4097, 8192, 8193, 16384, 16385, 65537, MOST - 1};
    begin(MPI_THREAD_SINGLE);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (int variant = 0; variant < 8; variant++) {
            struct side from = side_with(sizes[i], variant & 1),
                        to = side_with(sizes[i], variant & 2);
            move(sizes[i], from, to, variant & 4);
            if (variant & 1)
                WORKS(MPI_Type_free(&from.type));
            if (variant & 2)
                WORKS(MPI_Type_free(&to.type));
        }
    }
    stream();
    swap_large_blocks();
    return end();
}
