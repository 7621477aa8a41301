/* One job whose programs have different ABIs. It is built once for each, and uses only MPI 3.1.
 *
 *     mpi_mixed CHILD...    each rank in turn is the root of a spawn of all those programs
 *
 * Rank 0 prints each rank's library and then each child's, one a line. */
#include <mpi.h>
#include <stddef.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD

enum { MOST = 8, TEXT = 100, LARGE = 100000 };

static int rank, size, next, previous;

static int class_of(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

static void describe_library(char text[static TEXT])
{
    char whole[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(whole, &length);
    snprintf(text, TEXT, "%.*s", TEXT - 1, whole);
}

static void check_messages(void)
{
    static int sent[LARGE], received[LARGE];
    MPI_Request request;
    MPI_Status status;
    int count;
    for (int length = 1; length <= LARGE; length *= 10) {
        sent[length - 1] = rank + length;
        MPI_Isend(sent, length, MPI_INT, next, 10 + rank, WORLD, &request);
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 10 + previous && count == length);
        MPI_Recv(received, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_SOURCE == previous && received[length - 1] == previous + length);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    CHECK(class_of(MPI_Sendrecv(sent, 2, MPI_INT, next, 0, received, 1, MPI_INT, previous, 0, WORLD,
                                MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_LONG);
    for (int i = 0; i < *count; i++)
        ((long *)inout)[i] += ((long *)in)[i];
}

static void check_collectives(void)
{
    struct {
        double value;
        int rank;
    } best = {rank == 1, rank};
    long sum = rank + 1;
    int all[MOST];
    MPI_Op op;
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    CHECK(best.value == 1 && best.rank == 1);
    MPI_Op_create(add, 0, &op);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, WORLD);
    MPI_Op_free(&op);
    CHECK(sum == size * (size + 1) / 2);
    for (int i = 0; i < size; i++)
        all[i] = rank * MOST + i;
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(all[i] == i * MOST + rank);
}

/* Each rank in turn stays out, by its own MPI_UNDEFINED. */
static void check_communicators(void)
{
    MPI_Comm part;
    int count, ends[2] = {-7, -7};
    for (int absent = 0; absent < size; absent++) {
        MPI_Comm_split(WORLD, rank == absent ? MPI_UNDEFINED : 0, 0, &part);
        CHECK((part == MPI_COMM_NULL) == (rank == absent));
        if (rank != absent)
            CHECK(!MPI_Comm_size(part, &count) && count == size - 1 && !MPI_Comm_free(&part));
    }
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part);
    MPI_Comm_free(&part);
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &part);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, ends, 1, MPI_INT, part);
    CHECK(ends[0] == (rank ? previous : -7) && ends[1] == (next ? next : -7));
    MPI_Comm_free(&part);
}

struct particle {
    char kind;
    double place[2];
};

static MPI_Datatype every_other_particle(void)
{
    MPI_Datatype one, whole;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, offsetof(struct particle, place)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &one);
    MPI_Type_vector(2, 1, 2, one, &whole);
    MPI_Type_free(&one);
    MPI_Type_commit(&whole);
    return whole;
}

static void check_datatypes(void)
{
    MPI_Datatype type = every_other_particle();
    struct particle particles[3] = {{'a', {rank, 1}}, {'b', {rank, 2}}, {'c', {rank, 3}}};
    MPI_Status status;
    int count;
    MPI_Sendrecv_replace(particles, 1, type, next, 0, previous, 0, WORLD, &status);
    MPI_Get_elements(&status, type, &count);
    CHECK(count == 6 && particles[1].place[0] == rank && particles[2].place[0] == previous);
    MPI_Type_free(&type);
}

/* Operations, datatypes, lock types and assertions all go to the target. */
static void check_window(void)
{
    int cells[4] = {0, 0, 1, 0}, pair[2] = {rank + 1, rank + 1}, old;
    MPI_Datatype strided;
    MPI_Win win;
    MPI_Type_vector(2, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    for (int target = 0; target < size; target++) {
        MPI_Accumulate(pair, 2, MPI_INT, target, 0, 1, strided, MPI_SUM, win);
        MPI_Accumulate(pair, 1, MPI_INT, target, 1, 1, MPI_INT, MPI_MAX, win);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(cells[0] == size * (size + 1) / 2 && cells[3] == cells[0] && cells[1] == size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Fetch_and_op((int[]){6}, &old, MPI_INT, next, 2, MPI_BXOR, win);
    MPI_Win_unlock(next, win);
    MPI_Win_free(&win);
    CHECK(old == 1 && cells[2] == 7);
    MPI_Type_free(&strided);
}

/* The ranks compare their modes, and share their errors. */
static void check_file(void)
{
    int mine[2] = {rank, size + rank}, all[2 * MOST];
    MPI_Datatype share;
    MPI_File file;
    MPI_Offset place;
    CHECK(class_of(MPI_File_open(WORLD, "absent/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file)) ==
          MPI_ERR_NO_SUCH_FILE);
    CHECK(!MPI_File_open(WORLD, "mixed.data",
                         MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                         &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Type_create_darray(size, rank, 1, (int[]){2 * size}, (int[]){MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG}, &size, MPI_ORDER_C, MPI_INT, &share);
    MPI_Type_commit(&share);
    MPI_File_set_view(file, 0, MPI_INT, share, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, mine, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(file, 0, all, 2 * size, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2 * size; i++)
        CHECK(all[i] == i);
    MPI_File_seek_shared(file, -1, MPI_SEEK_END);
    MPI_File_get_position_shared(file, &place);
    CHECK(place == 2 * size - 1);
    MPI_File_close(&file);
    MPI_Type_free(&share);
}

/* Each rank in turn opens a port for the next, which finds it by its name. */
static void check_ports(void)
{
    for (int server = 0; server < size; server++) {
        char port[MPI_MAX_PORT_NAME], service[32];
        MPI_Comm other = MPI_COMM_NULL;
        int peer;
        snprintf(service, sizeof service, "mixed-%d", server);
        if (rank == server)
            CHECK(!MPI_Open_port(MPI_INFO_NULL, port) &&
                  !MPI_Publish_name(service, MPI_INFO_NULL, port));
        MPI_Barrier(WORLD);
        if (rank == server)
            CHECK(!MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other) &&
                  !MPI_Close_port(port));
        else if (previous == server)
            CHECK(!MPI_Lookup_name(service, MPI_INFO_NULL, port) &&
                  !MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other));
        else
            continue;
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &peer, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        CHECK(peer == (rank == server ? next : previous));
        MPI_Comm_disconnect(&other);
    }
}

static void print_all(const char *who, char texts[][TEXT], int count)
{
    for (int i = 0; rank == 0 && i < count; i++)
        printf("%s: %s\n", who, texts[i]);
}

static void check_spawn(int count, char **commands)
{
    char texts[MOST][TEXT];
    int ones[MOST], codes[MOST];
    MPI_Info infos[MOST], too_many;
    MPI_Comm children;
    for (int i = 0; i < count; i++)
        ones[i] = 1, infos[i] = MPI_INFO_NULL;
    MPI_Info_create(&too_many);
    MPI_Info_set(too_many, "soft", "2");
    for (int root = 0; root < size; root++) {
        CHECK(class_of(MPI_Comm_spawn(commands[0], MPI_ARGV_NULL, 1, too_many, root, WORLD,
                                      &children, codes)) == MPI_ERR_SPAWN);
        CHECK(class_of(codes[0]) == MPI_ERR_SPAWN);
        CHECK(!MPI_Comm_spawn_multiple(count, commands, MPI_ARGVS_NULL, ones, infos, root, WORLD,
                                       &children, codes));
        MPI_Gather(NULL, 0, MPI_CHAR, texts, TEXT, MPI_CHAR, rank ? MPI_PROC_NULL : MPI_ROOT,
                   children);
        MPI_Comm_disconnect(&children);
    }
    MPI_Info_free(&too_many);
    print_all("child", texts, count);
}

int main(int argc, char **argv)
{
    char text[TEXT], texts[MOST][TEXT];
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_get_parent(&parent);
    describe_library(text);
    if (parent != MPI_COMM_NULL) {
        MPI_Gather(text, TEXT, MPI_CHAR, NULL, 0, MPI_CHAR, 0, parent);
        MPI_Comm_disconnect(&parent);
        return MPI_Finalize();
    }
    CHECK(size > 1 && size <= MOST && argc > 1 && argc <= MOST);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Gather(text, TEXT, MPI_CHAR, texts, TEXT, MPI_CHAR, 0, WORLD);
    print_all("rank", texts, size);
    check_messages();
    check_collectives();
    check_communicators();
    check_datatypes();
    check_window();
    check_file();
    check_ports();
    check_spawn(argc - 1, argv + 1);
    return MPI_Finalize();
}
