/* One pointer as both buffers of a collective, in the ways that programs rely on.
 * Ranks: 1 3 */
#include "contexts.h"

static int cells[4 * MOST_RANKS], zeros[MOST_RANKS], ones[MOST_RANKS], places[MOST_RANKS];

static void with_no_data(void *buffer)
{
    int counts[MOST_RANKS] = {0};
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < world_size; i++)
        types[i] = MPI_INT;
    WORKS(MPI_Gather(buffer, 0, MPI_INT, buffer, 0, MPI_INT, 0, WORLD));
    WORKS(MPI_Gatherv(buffer, 0, MPI_INT, buffer, counts, zeros, MPI_INT, 0, WORLD));
    WORKS(MPI_Scatter(buffer, 0, MPI_INT, buffer, 0, MPI_INT, 0, WORLD));
    WORKS(MPI_Scatterv(buffer, counts, zeros, MPI_INT, buffer, 0, MPI_INT, 0, WORLD));
    WORKS(MPI_Allgather(buffer, 0, MPI_INT, buffer, 0, MPI_INT, WORLD));
    WORKS(MPI_Allgatherv(buffer, 0, MPI_INT, buffer, counts, zeros, MPI_INT, WORLD));
    WORKS(MPI_Alltoall(buffer, 0, MPI_INT, buffer, 0, MPI_INT, WORLD));
    WORKS(MPI_Alltoallv(buffer, counts, zeros, MPI_INT, buffer, zeros, zeros, MPI_INT, WORLD));
    WORKS(MPI_Alltoallw(buffer, counts, zeros, types, buffer, zeros, zeros, types, WORLD));
}

static void away_from_the_root(void)
{
    int all[MOST_RANKS], own = world_rank, *other = world_rank ? &own : all;
    WORKS(MPI_Gather(&own, 1, MPI_INT, other, 1, MPI_INT, 0, WORLD));
    own = -1;
    WORKS(MPI_Scatter(other, 1, MPI_INT, &own, 1, MPI_INT, 0, WORLD));
    CHECK(own == world_rank);
    own += 10;
    WORKS(MPI_Gatherv(&own, 1, MPI_INT, other, ones, places, MPI_INT, 0, WORLD));
    own = -1;
    WORKS(MPI_Scatterv(other, ones, places, MPI_INT, &own, 1, MPI_INT, 0, WORLD));
    CHECK(own == world_rank + 10);
    WORKS(MPI_Reduce(&own, other, 1, MPI_INT, MPI_MAX, 0, WORLD));
    CHECK(world_rank || all[0] == world_size + 9);
}

static void at_a_root_that_has_no_block(void)
{
    int counts[MOST_RANKS], count = world_rank > 0;
    for (int i = 0; i < world_size; i++)
        counts[i] = i > 0;
    cells[0] = world_rank;
    WORKS(MPI_Gatherv(cells, count, MPI_INT, cells, counts, places, MPI_INT, 0, WORLD));
    cells[0] = -1;
    WORKS(MPI_Scatterv(cells, counts, places, MPI_INT, cells, count, MPI_INT, 0, WORLD));
    CHECK(cells[0] == (world_rank ? world_rank : -1));
}

/* What is sent is in the first half of the array, and what comes goes to the second. */
static void with_blocks_that_are_apart(bool own_block_stays)
{
    int counts[MOST_RANKS], targets[MOST_RANKS];
    for (int i = 0; i < world_size; i++) {
        counts[i] = 1;
        cells[i] = 100 * world_rank + i;
        targets[i] = own_block_stays && i == world_rank ? i : world_size + i;
    }
    WORKS(MPI_Alltoallv(cells, ones, places, MPI_INT, cells, counts, targets, MPI_INT, WORLD));
    for (int i = 0; i < world_size; i++)
        CHECK(cells[targets[i]] == 100 * i + world_rank);
}

static void with_an_own_block_of_another_type(void)
{
    MPI_Datatype pair;
    WORKS(MPI_Type_contiguous(2, MPI_INT, &pair));
    WORKS(MPI_Type_commit(&pair));
    int *own = cells + 2 * (size_t)world_rank;
    own[0] = own[1] = world_rank + 50;
    WORKS(MPI_Gather(own, 2, MPI_INT, cells, 1, pair, 0, WORLD));
    for (int i = 0; !world_rank && i < 2 * world_size; i++)
        CHECK(cells[i] == i / 2 + 50);
    own[0] = own[1] = world_rank + 70;
    WORKS(MPI_Allgather(own, 2, MPI_INT, cells, 1, pair, WORLD));
    for (int i = 0; i < 2 * world_size; i++)
        CHECK(cells[i] == i / 2 + 70);
    WORKS(MPI_Type_free(&pair));
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < world_size; i++) {
        ones[i] = 1;
        places[i] = i;
    }
    with_no_data(NULL);
    with_no_data(cells);
    away_from_the_root();
    at_a_root_that_has_no_block();
    with_blocks_that_are_apart(false);
    with_blocks_that_are_apart(true);
    with_an_own_block_of_another_type();
    return end();
}
