/* Blocking collectives on communicators that are busy enough to use shared memory. They give the
 * bits that nonblocking ones give, wherever the ranks are.
 * Ranks: 2 6
 * Threads: yes */
#include <pthread.h>
#include <sys/resource.h>

#include "contexts.h"

/* The largest goes along a chain of four hosts. */
enum { WARM_UP = 64, MOST_BOARDS = 32, LARGEST = 200001, THREADS = 3 };

static const int counts[] = {0, 1, 6, 7, 257, 1500, 4100, 8191, 15361, 40001, LARGEST};
enum { COUNTS = sizeof counts / sizeof *counts };

static void warm_up(MPI_Comm comm, int calls)
{
    while (calls--)
        WORKS(MPI_Barrier(comm));
}

static int boards(void)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "pando-window") != NULL;
    CHECK(fclose(maps) == 0);
    return count;
}

/* Their sum depends on the order of the terms, and so does which zero is the largest. */
static void fill(double *terms, int count, int rank, MPI_Op op)
{
    unsigned seed = (unsigned)(rank * 7919 + count);
    for (int i = 0; i < count; i++) {
        seed = seed * 1103515245 + 12345;
        terms[i] = op == MPI_MAX ? (seed >> 16 & 1 ? 0.0 : -0.0)
                                 : (1 << (seed >> 8) % 30) / (1.0 + (seed >> 16) % 1000);
    }
}

static void compare_forms(MPI_Comm comm, int count, MPI_Op op, int root)
{
    size_t size = (size_t)count * sizeof(double);
    double *terms = malloc(size + 1), *wanted = malloc(size + 1), *got = malloc(size + 1);
    int rank = rank_in(comm);
    MPI_Request request;
    CHECK(terms && wanted && got);
    fill(terms, count, rank, op);
    WORKS(root < 0 ? MPI_Iallreduce(terms, wanted, count, MPI_DOUBLE, op, comm, &request)
                   : MPI_Ireduce(terms, wanted, count, MPI_DOUBLE, op, root, comm, &request));
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int in_place = 0; in_place < 2; in_place++) {
        bool has_result = root < 0 || rank == root;
        void *input = in_place && has_result ? MPI_IN_PLACE : terms;
        memcpy(got, terms, size);
        WORKS(root < 0 ? MPI_Allreduce(input, got, count, MPI_DOUBLE, op, comm)
                       : MPI_Reduce(input, got, count, MPI_DOUBLE, op, root, comm));
        CHECK(!ON_PANDO || memcmp((char *)got, (char *)(has_result ? wanted : terms), size) == 0);
    }
    free(terms);
    free(wanted);
    free(got);
}

/* The bytes of a broadcast come back as their sum. */
static void go_down_and_up(MPI_Comm comm, int size, int root)
{
    unsigned char *bytes = calloc((size_t)size + 1, 1), *sums = calloc((size_t)size + 1, 1);
    int rank = rank_in(comm), ranks = size_of(comm);
    CHECK(bytes && sums);
    for (int i = 0; rank == root && i < size; i++)
        bytes[i] = (unsigned char)(i % 251 + root);
    WORKS(MPI_Bcast(bytes, size, MPI_BYTE, root, comm));
    for (int i = 0; i < size; i++)
        CHECK(bytes[i] == (unsigned char)(i % 251 + root));
    WORKS(MPI_Reduce(bytes, sums, size, MPI_UNSIGNED_CHAR, MPI_SUM, root, comm));
    for (int i = 0; rank == root && i < size; i++)
        CHECK(sums[i] == (unsigned char)(bytes[i] * ranks));
    WORKS(MPI_Allreduce(MPI_IN_PLACE, bytes, size, MPI_UNSIGNED_CHAR, MPI_SUM, comm));
    for (int i = 0; i < size; i++)
        CHECK(bytes[i] == (unsigned char)((i % 251 + root) * ranks));
    CHECK(!bytes[size] && !sums[size]);
    free(bytes);
    free(sums);
}

static void locate_with_gaps(MPI_Comm comm)
{
    enum { PAIRS = 3000 };
    struct {
        double value;
        int rank;
    } pairs[PAIRS];
    int rank = rank_in(comm), size = size_of(comm);
    for (int i = 0; i < PAIRS; i++) {
        pairs[i].value = i % size == rank ? i + 1 : 0;
        pairs[i].rank = rank;
    }
    WORKS(MPI_Allreduce(MPI_IN_PLACE, pairs, PAIRS, MPI_DOUBLE_INT, MPI_MAXLOC, comm));
    for (int i = 0; i < PAIRS; i++)
        CHECK(pairs[i].value == i + 1 && pairs[i].rank == i % size);
}

/* A writer gets as far ahead of its readers as the board lets it. */
static void run_ahead(MPI_Comm comm, int count)
{
    int rank = rank_in(comm), size = size_of(comm), numbers[600], sums[600];
    for (int call = 0; call < 70; call++) {
        for (int i = 0; i < count; i++)
            numbers[i] = rank == size - 1 ? call + i : -1;
        WORKS(MPI_Bcast(numbers, count, MPI_INT, size - 1, comm));
        CHECK(numbers[0] == call && numbers[count - 1] == call + count - 1);
    }
    for (int call = 0; call < 70; call++) {
        for (int i = 0; i < count; i++)
            numbers[i] = call + i;
        WORKS(MPI_Reduce(numbers, sums, count, MPI_INT, MPI_SUM, 0, comm));
        CHECK(rank || (sums[0] == size * call && sums[count - 1] == size * (call + count - 1)));
    }
}

/* Rank 1 cannot join the barrier until rank 0, which waits in it, has taken the message. */
static void receive_while_waiting(MPI_Comm comm)
{
    int rank = rank_in(comm), number = rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        WORKS(MPI_Irecv(&number, 1, MPI_INT, 1, 0, comm, &request));
    WORKS(MPI_Barrier(comm));
    if (rank == 1)
        WORKS(MPI_Ssend(&number, 1, MPI_INT, 0, 0, comm));
    WORKS(MPI_Barrier(comm));
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(rank || number == 1);
}

static void try_order(int key, bool has_chain)
{
    MPI_Comm comm;
    WORKS(MPI_Comm_split(WORLD, 0, key, &comm));
    compare_forms(comm, 100, MPI_SUM, -1);
    warm_up(comm, WARM_UP);
    for (int i = 0; i < COUNTS - !has_chain; i++) {
        compare_forms(comm, counts[i], i % 3 == 2 ? MPI_MAX : MPI_SUM, -1);
        compare_forms(comm, counts[i], i % 3 == 1 ? MPI_MAX : MPI_SUM, i % world_size);
        go_down_and_up(comm, 8 * counts[i] + i % 2, (i + 1) % world_size);
    }
    /* These are the sizes of the library's own signals. */
    for (int root = 0; root < world_size; root++)
        go_down_and_up(comm, root % 2 ? 59 : 61, root);
    locate_with_gaps(comm);
    run_ahead(comm, has_chain ? 600 : 1);
    receive_while_waiting(comm);
    free_comm(comm);
}

static MPI_Comm busy_copy_of(MPI_Comm comm, int calls)
{
    MPI_Comm copy;
    WORKS(MPI_Comm_dup(comm, &copy));
    warm_up(copy, calls);
    return copy;
}

static void map_late_and_little(MPI_Comm host)
{
    MPI_Comm copies[MOST_BOARDS + 2];
    int before = boards();
    copies[0] = busy_copy_of(host, WARM_UP - 1);
    CHECK(boards() == before);
    warm_up(copies[0], 1);
    CHECK(boards() == before + 1);
    for (int i = 1; i < MOST_BOARDS + 2; i++)
        copies[i] = busy_copy_of(host, WARM_UP);
    CHECK(boards() > MOST_BOARDS / 2 && boards() <= MOST_BOARDS);
    for (int i = 0; i < MOST_BOARDS + 2; i++)
        free_comm(copies[i]);
    CHECK(boards() == before);
}

/* One rank cannot take the descriptor of the memory, at first. */
static void do_without_a_board(MPI_Comm host)
{
    struct rlimit usual;
    int before = boards();
    MPI_Comm copy = busy_copy_of(host, WARM_UP - 1);
    CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    if (rank_in(host) == 1)
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, usual.rlim_max}) == 0);
    warm_up(copy, 1);
    CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0);
    CHECK(boards() == before);
    go_down_and_up(copy, 100, 1);
    warm_up(copy, WARM_UP);
    CHECK(boards() == before + 1);
    go_down_and_up(copy, 100, 0);
    free_comm(copy);
}

static void *keep_busy(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    for (int i = 0; i < WARM_UP; i++)
        go_down_and_up(comm, i % 8 ? i : 30000, i % world_size);
    return NULL;
}

static void wait_in_threads(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        WORKS(MPI_Comm_dup(WORLD, &comms[i]));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, keep_busy, &comms[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        free_comm(comms[i]);
    }
}

static MPI_Comm doomed_comm;
static MPI_Datatype doomed_type;

static void free_doomed(void *in, void *inout, int *count, MPI_Datatype *type)
{
    if (doomed_type == MPI_DATATYPE_NULL)
        return;
    WORKS(MPI_Type_free(&doomed_type));
    free_comm(doomed_comm);
    WORKS(MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD));
}

/* Rank 0 frees what its broadcast uses while that waits, as another thread might. Here the
 * operation of a reduction does so, which only the progress of that wait can run. */
static void free_during_a_broadcast(int calls_before, int ints)
{
    MPI_Comm pair;
    MPI_Op op;
    MPI_Request request;
    WORKS(MPI_Comm_split(WORLD, world_rank < 2 ? 0 : MPI_UNDEFINED, 0, &pair));
    if (pair == MPI_COMM_NULL)
        return;
    int one = 1, sum, *numbers = calloc(2 * (size_t)ints, sizeof *numbers);
    doomed_comm = busy_copy_of(pair, calls_before);
    WORKS(MPI_Type_vector(ints, 1, 2, MPI_INT, &doomed_type));
    WORKS(MPI_Type_commit(&doomed_type));
    WORKS(MPI_Op_create(free_doomed, true, &op));
    numbers[2 * ints - 2] = world_rank;
    if (world_rank == 1)
        WORKS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    WORKS(MPI_Ireduce(&one, &sum, 1, MPI_INT, op, 0, pair, &request));
    WORKS(world_rank ? MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)
                     : MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD));
    WORKS(MPI_Bcast(numbers, 1, doomed_type, 1, doomed_comm));
    CHECK(numbers[2 * ints - 2] == 1);
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (world_rank == 1) {
        WORKS(MPI_Type_free(&doomed_type));
        free_comm(doomed_comm);
    }
    WORKS(MPI_Op_free(&op));
    free_comm(pair);
    free(numbers);
}

/* With an argument, it has one thread and leaves out what does not depend on the placement. */
int main(int argc, char **argv)
{
    begin(argc > 1 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE);
    try_order(0, true);
    try_order(world_rank % 2, false);
    if (argc == 1) {
        MPI_Comm host;
        WORKS(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
        if (ON_PANDO && size_of(host) > 1) {
            map_late_and_little(host);
            do_without_a_board(host);
        }
        if (ON_PANDO && world_size > 1) {
            free_during_a_broadcast(WARM_UP - 1, 100);
            free_during_a_broadcast(WARM_UP, 8192);
        }
        free_comm(host);
        WORKS(MPI_Barrier(WORLD)); /* so that nobody calls a rank that has no descriptors */
        wait_in_threads();
    }
    return end();
}
