/* With a count of 0, the buffer and the datatype do not matter.
 * Ranks: 1 3 */
#include "contexts.h"

static void check_with(void *buffer, MPI_Datatype type)
{
    int zeros[MOST_RANKS] = {0}, number = 0, position = 0;
    MPI_Datatype types[MOST_RANKS];
    MPI_Request requests[2];
    for (int i = 0; i < world_size; i++)
        types[i] = type;
    WORKS(MPI_Irecv(buffer, 0, type, world_rank, 0, WORLD, &requests[0]));
    WORKS(MPI_Send_init(buffer, 0, type, world_rank, 0, WORLD, &requests[1]));
    WORKS(MPI_Start(&requests[1]));
    WORKS(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    WORKS(MPI_Request_free(&requests[1]));
    WORKS(MPI_Sendrecv_replace(buffer, 0, type, world_rank, 0, world_rank, 0, WORLD,
                               MPI_STATUS_IGNORE));
    WORKS(MPI_Bcast(buffer, 0, type, 0, WORLD));
    WORKS(MPI_Gather(buffer, 0, type, buffer, 0, type, 0, WORLD));
    WORKS(MPI_Scatterv(buffer, zeros, zeros, type, buffer, 0, type, 0, WORLD));
    if (ON_PANDO) /* MPICH refuses it. */
        WORKS(MPI_Alltoallw(&number, zeros, zeros, types, &number, zeros, zeros, types, WORLD));
    WORKS(MPI_Allreduce(buffer, buffer, 0, type, MPI_SUM, WORLD));
    WORKS(MPI_Pack(buffer, 0, type, &number, sizeof number, &position, WORLD));
    WORKS(MPI_Unpack(&number, sizeof number, &position, buffer, 0, type, WORLD));
    CHECK(position == 0 && number == 0);
}

static void check_refused_with_data(MPI_Datatype type)
{
    int zeros[MOST_RANKS] = {0}, counts[MOST_RANKS] = {1}, number = 0;
    FAILS(MPI_ERR_TYPE, MPI_Send(&number, 1, type, MPI_PROC_NULL, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Allgatherv(MPI_IN_PLACE, 0, type, &number, counts, zeros, type, WORLD));
}

int main(void)
{
    MPI_Datatype type, freed;
    begin(MPI_THREAD_SINGLE);
    WORKS(MPI_Type_contiguous(2, MPI_INT, &type));
    WORKS(MPI_Type_free(&(MPI_Datatype){freed = type}));
    check_with(NULL, MPI_INT);
    if (ON_PANDO) { /* The standard asks for a valid datatype. MPICH refuses these, or crashes. */
        check_with(NULL, MPI_DATATYPE_NULL);
        check_with(MPI_IN_PLACE, freed);
    }
    check_refused_with_data(MPI_DATATYPE_NULL);
    if (ON_PANDO) /* MPICH crashes on a datatype that has been freed. */
        check_refused_with_data(freed);
    if (ON_PANDO) /* MPICH takes it. */
        FAILS(MPI_ERR_BUFFER, MPI_Send(MPI_IN_PLACE, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    end();
    return 0;
}
