/* Bad arguments to collectives, and ranks that disagree about sizes. With the arguments NAME COUNT
 * OTHER, it only calls that collective under the default handler, and rank 1 has the other count.
 * A further argument has the communicator use shared memory by then.
 * Ranks: 2 5 */
#include "collective.h"

#define WORLD MPI_COMM_WORLD
#define FAILS(class, call) CHECK(class_of(call) == (class))

enum { LARGE = 30000, FOR_A_CHAIN = 420000 };

static int rank, size;
static int *out, *in;
static MPI_Comm tried; /* where they disagree */

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* None of these begins, so it does not matter that only one rank makes them. */
static void refuse_bad_arguments(void)
{
    int ones[MOST_BLOCKS], offsets[MOST_BLOCKS];
    MPI_Datatype types[MOST_BLOCKS], uncommitted;
    MPI_Request request;
    for (int i = 0; i < size; i++) {
        ones[i] = 1;
        offsets[i] = i;
        types[i] = MPI_DATATYPE_NULL;
    }
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    FAILS(MPI_ERR_ROOT, MPI_Bcast(out, 1, MPI_INT, size, WORLD));
    FAILS(MPI_ERR_ROOT, MPI_Ibcast(out, 1, MPI_INT, MPI_ROOT, WORLD, &request));
    FAILS(MPI_ERR_ROOT, MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, MPI_PROC_NULL, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Bcast(out, -1, MPI_INT, 0, WORLD));
    if (ON_PANDO) /* MPICH begins it, and waits. */
        FAILS(MPI_ERR_COUNT,
              MPI_Reduce_scatter_block_c(out, in, (MPI_Count)1 << 62, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Allgatherv(out, 1, MPI_INT, in, ones, offsets, uncommitted, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Alltoallw(out, ones, offsets, types, in, ones, offsets, types, WORLD));
    FAILS(MPI_ERR_OP, MPI_Allreduce(out, in, 1, MPI_FLOAT, MPI_BAND, WORLD));
    FAILS(MPI_ERR_OP, MPI_Iscan(out, in, 1, MPI_INT, MPI_REPLACE, WORLD, &request));
    if (ON_PANDO) /* After this, MPICH hangs in the next MPI_Ibarrier. */
        FAILS(MPI_ERR_TOPOLOGY, MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD));

    if (ON_PANDO) { /* MPICH crashes. */
        FAILS(MPI_ERR_BUFFER, MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD));
        FAILS(MPI_ERR_BUFFER, MPI_Gather(MPI_IN_PLACE, 1, MPI_INT, in, 1, MPI_INT, 1, WORLD));
    }
    FAILS(MPI_ERR_BUFFER, MPI_Gather(out, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, 0, WORLD));
    if (ON_PANDO) { /* MPICH begins these. */
        FAILS(MPI_ERR_BUFFER, MPI_Scatter(out, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, 1, WORLD));
        FAILS(MPI_ERR_BUFFER, MPI_Reduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, 1, WORLD));
    }
    FAILS(MPI_ERR_BUFFER, MPI_Reduce(out, NULL, 1, MPI_INT, MPI_SUM, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Gatherv(out, 1, MPI_INT, NULL, ones, offsets, MPI_INT, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Scatter(out, 1, MPI_INT, out, 1, MPI_INT, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allgather(in, 1, MPI_INT, in, 1, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER,
          MPI_Alltoallv(in, ones, offsets, MPI_INT, in, ones, offsets, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_scatter(in, in, ones, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_BUFFER,
          MPI_Exscan_init(in, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request));
    MPI_Type_free(&uncommitted);
}

static void ignore_what_is_not_significant(void)
{
    MPI_Datatype none = MPI_DATATYPE_NULL;
    FAILS(MPI_SUCCESS, rank ? MPI_Gather(out, 1, MPI_INT, MPI_IN_PLACE, -1, none, 0, WORLD)
                            : MPI_Gather(MPI_IN_PLACE, -1, none, in, 1, MPI_INT, 0, WORLD));
    int zeros[MOST_BLOCKS] = {0};
    FAILS(MPI_SUCCESS,
          rank ? MPI_Scatterv(NULL, NULL, NULL, none, in, 0, MPI_INT, 0, WORLD)
               : MPI_Scatterv(out, zeros, zeros, MPI_INT, MPI_IN_PLACE, -1, none, 0, WORLD));
    FAILS(MPI_SUCCESS, MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, NULL, zeros, zeros,
                                     (MPI_Datatype[5]){none, none, none, none, none}, WORLD));
    if (ON_PANDO) /* MPICH wants a buffer at rank 0. */
        FAILS(MPI_SUCCESS, MPI_Exscan(out, rank ? in : NULL, 1, MPI_INT, MPI_SUM, WORLD));
}

static void refuse_on_an_intercommunicator(void)
{
    MPI_Comm part, comm;
    MPI_Comm_split(WORLD, rank > 0, 0, &part);
    MPI_Intercomm_create(part, 0, WORLD, !rank, 0, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_COMM, MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, comm));
    FAILS(MPI_ERR_ROOT, MPI_Bcast(out, 1, MPI_INT, rank ? 1 : size - 1, comm));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, comm));
    if (ON_PANDO) { /* MPICH crashes. */
        FAILS(MPI_ERR_BUFFER, MPI_Allgather(MPI_IN_PLACE, 1, MPI_INT, in, 1, MPI_INT, comm));
        FAILS(MPI_ERR_BUFFER, MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, in, 1, MPI_INT, comm));
    }
    FAILS(MPI_SUCCESS, rank == 0   ? MPI_Reduce(out, NULL, 1, MPI_INT, MPI_SUM, 0, comm)
                       : rank == 1 ? MPI_Reduce(NULL, in, 1, MPI_INT, MPI_SUM, MPI_ROOT, comm)
                                   : MPI_Reduce(NULL, NULL, -1, MPI_DATATYPE_NULL, MPI_OP_NULL,
                                                MPI_PROC_NULL, comm));
    MPI_Comm_free(&comm);
    MPI_Comm_free(&part);
}

/* Rank 1 has `other` where the rest have `usual`. */
static int disagree(const char *name, int usual, int other)
{
    int count = rank == 1 ? other : usual, counts[MOST_BLOCKS], offsets[MOST_BLOCKS];
    for (int i = 0; i < size; i++) {
        counts[i] = usual;
        offsets[i] = i * usual;
    }
    MPI_Request request;
    if (!strcmp(name, "allreduce"))
        return MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, tried);
    if (!strcmp(name, "reduce"))
        return MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 2 % size, tried);
    if (!strcmp(name, "bcast"))
        return MPI_Bcast(out, count, MPI_INT, 1, tried);
    if (!strcmp(name, "bcast_to"))
        return MPI_Bcast(out, count, MPI_INT, 2 % size, tried);
    if (!strcmp(name, "reduce_scatter"))
        return MPI_Reduce_scatter_block(out, in, count, MPI_INT, MPI_SUM, tried);
    if (!strcmp(name, "allgather"))
        return MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, tried);
    if (!strcmp(name, "alltoall"))
        return MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, tried);
    if (!strcmp(name, "gatherv"))
        return MPI_Gatherv(out, count, MPI_INT, in, counts, offsets, MPI_INT, 2 % size, tried);
    if (!strcmp(name, "scatterv"))
        return MPI_Scatterv(out, counts, offsets, MPI_INT, in, count, MPI_INT, 2 % size, tried);
    CHECK(!strcmp(name, "ibcast"));
    MPI_Ibcast(out, count, MPI_INT, 1, tried, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void disagree_with_a_root(int usual, int other)
{
    CHECK((disagree("ibcast", usual, other) == MPI_SUCCESS) == (rank == 1));
    CHECK((disagree("bcast", usual, other) == MPI_SUCCESS) == (rank == 1));
    int class = class_of(disagree("bcast_to", usual, other));
    CHECK(rank != 1 || class == (other < usual ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT));
    CHECK(rank == 1 || class == MPI_SUCCESS || class == MPI_ERR_OTHER);
    CHECK(disagree("reduce", usual, other) != MPI_SUCCESS || rank != 2 % size);
}

static void survive_disagreements(int usual, int other)
{
    const char *for_all[] = {"allreduce", "reduce_scatter", "allgather", "alltoall"};
    for (int i = 0; i < 4; i++)
        CHECK(disagree(for_all[i], usual, other) != MPI_SUCCESS);
    disagree_with_a_root(usual, other);
    FAILS(rank != 2 % size ? MPI_SUCCESS
          : other > usual  ? MPI_ERR_TRUNCATE
                           : MPI_ERR_COUNT,
          disagree("gatherv", usual, other));
    FAILS(rank != 1       ? MPI_SUCCESS
          : other < usual ? MPI_ERR_TRUNCATE
                          : MPI_ERR_COUNT,
          disagree("scatterv", usual, other));
    int total = 1;
    FAILS(MPI_SUCCESS, MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, tried));
    CHECK(total == size);
}

/* A new communicator has only messages, and a busy one shared memory too. */
static void survive_all_disagreements(void)
{
    const int counts[] = {0, 1, 3, LARGE - 1000, LARGE};
    warm_up(WORLD);
    for (int i = 0; i < 25; i++) {
        if (i / 5 == i % 5)
            continue;
        MPI_Comm_dup(WORLD, &tried);
        survive_disagreements(counts[i / 5], counts[i % 5]);
        MPI_Comm_free(&tried);
        tried = WORLD;
        survive_disagreements(counts[i / 5], counts[i % 5]);
    }
    const int longer[] = {1, FOR_A_CHAIN, FOR_A_CHAIN - 1};
    for (int i = 0; i < 9; i++)
        if (i / 3 != i % 3)
            disagree_with_a_root(longer[i / 3], longer[i % 3]);
    survive_disagreements(1, 2);
}

/* The barrier cannot be over at rank 0 before that lets rank 1 join it. */
static void refuse_to_give_up_a_request(void)
{
    MPI_Request request;
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &request);
    if (rank == 0) {
        if (ON_PANDO) { /* MPICH gives MPI_ERR_INTERN, and lets it be freed. */
            FAILS(MPI_ERR_REQUEST, MPI_Cancel(&request));
            FAILS(MPI_ERR_REQUEST, MPI_Request_free(&request));
        }
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    }
    FAILS(MPI_SUCCESS, MPI_Wait(&request, MPI_STATUS_IGNORE));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    out = calloc((size_t)size * LARGE + FOR_A_CHAIN, sizeof *out);
    in = calloc((size_t)size * LARGE + FOR_A_CHAIN, sizeof *in);
    CHECK(out && in && size > 1 && size <= MOST_BLOCKS);
    tried = WORLD;
    if (argc > 4)
        warm_up(WORLD);
    if (argc > 3) {
        disagree(argv[1], (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
    } else {
        CHECK(size <= 5);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        if (rank == 0)
            refuse_bad_arguments();
        ignore_what_is_not_significant();
        refuse_on_an_intercommunicator();
        refuse_to_give_up_a_request();
        if (ON_PANDO) /* MPICH misses disagreements, or hangs in them. */
            survive_all_disagreements();
    }
    free(out);
    free(in);
    return finish();
}
