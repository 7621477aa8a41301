/* Every form of reading and writing a file, and the calls that manage one.
 * Ranks: 1 3 */
#include "file_common.h"

enum { N = 5 };

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int out[N], in[N], turn;

static void next_turn(void)
{
    turn++;
    for (int i = 0; i < N; i++) {
        out[i] = turn * 1000 + rank * 10 + i;
        in[i] = -1;
    }
}

/* Rewinds both pointers, and checks and clears the status. */
static void after_access(void)
{
    CHECK(count_of(&status, MPI_INT) == N);
    MPI_Status_set_elements(&status, MPI_INT, 0);
    settle(file);
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
}

#define ROUND_TRIP(write, read)              \
    do {                                     \
        next_turn();                         \
        write;                               \
        after_access();                      \
        read;                                \
        after_access();                      \
        CHECK(!memcmp(in, out, sizeof out)); \
    } while (0)

#define WAIT(start) (start, MPI_Wait(&request, &status))

/* `c` is nothing or _c, and the rest is what comes before the buffer. */
#define BLOCKING(where, c, ...)                                                 \
    ROUND_TRIP(MPI_File_write##where##c(__VA_ARGS__, out, N, MPI_INT, &status), \
               MPI_File_read##where##c(__VA_ARGS__, in, N, MPI_INT, &status))
#define NONBLOCKING(where, c, ...)                                                      \
    ROUND_TRIP(WAIT(MPI_File_iwrite##where##c(__VA_ARGS__, out, N, MPI_INT, &request)), \
               WAIT(MPI_File_iread##where##c(__VA_ARGS__, in, N, MPI_INT, &request)))
#define SPLIT(where, c, ...)                                                    \
    ROUND_TRIP((MPI_File_write##where##_begin##c(__VA_ARGS__, out, N, MPI_INT), \
                MPI_File_write##where##_end(file, out, &status)),               \
               (MPI_File_read##where##_begin##c(__VA_ARGS__, in, N, MPI_INT),   \
                MPI_File_read##where##_end(file, in, &status)))
#define BOTH(form, where, ...)  \
    form(where, , __VA_ARGS__); \
    form(where, _c, __VA_ARGS__)

static void test_own_places(void)
{
    view_every(file, MPI_INT, rank, size);
    BOTH(BLOCKING, , file);
    BOTH(BLOCKING, _all, file);
    BOTH(BLOCKING, _at, file, 2);
    BOTH(BLOCKING, _at_all, file, 3);
    BOTH(NONBLOCKING, , file);
    BOTH(NONBLOCKING, _all, file);
    BOTH(NONBLOCKING, _at, file, 4);
    BOTH(NONBLOCKING, _at_all, file, 1);
    BOTH(SPLIT, _all, file);
    BOTH(SPLIT, _at_all, file, 2);
}

/* The ranks take the shared pointer one after another. */
#define IN_TURN(access)                       \
    for (int next = 0; next < size; next++) { \
        if (next == rank)                     \
            (access);                         \
        MPI_Barrier(MPI_COMM_WORLD);          \
    }
#define SHARED(where, c, file)                                                            \
    ROUND_TRIP(IN_TURN(MPI_File_write_shared##c(file, out, N, MPI_INT, &status)),         \
               IN_TURN(MPI_File_read_shared##c(file, in, N, MPI_INT, &status)));          \
    ROUND_TRIP(IN_TURN(WAIT(MPI_File_iwrite_shared##c(file, out, N, MPI_INT, &request))), \
               IN_TURN(WAIT(MPI_File_iread_shared##c(file, in, N, MPI_INT, &request))))

static void test_shared_pointer(void)
{
    view_every(file, MPI_INT, 1, 2);
    BOTH(SHARED, , file);
    BOTH(SPLIT, _ordered, file);
    BOTH(BLOCKING, _ordered, file);
    MPI_File_read_at(file, (MPI_Offset)rank * N, in, N, MPI_INT, &status);
    CHECK(!memcmp(in, out, sizeof out));

    /* When all append at once, no record is lost. */
    enum { RECORDS = 40 };
    MPI_File_set_size(file, 0);
    for (int i = 0; i < RECORDS; i++)
        MPI_File_write_shared(file, &(int){rank * RECORDS + i}, 1, MPI_INT, &status);
    settle(file);
    MPI_Offset position;
    MPI_File_get_position_shared(file, &position);
    CHECK(position == (MPI_Offset)size * RECORDS);
    int *all = calloc((size_t)size * RECORDS, sizeof *all), seen = 0;
    MPI_File_read_at(file, 0, all, size * RECORDS, MPI_INT, &status);
    for (int i = 0; i < size * RECORDS; i++)
        if (all[i] / RECORDS == rank)
            CHECK(all[i] % RECORDS == seen++);
    CHECK(seen == RECORDS);
    free(all);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_seek_shared(file, -3, MPI_SEEK_CUR);
    MPI_File_get_position_shared(file, &position);
    CHECK(position == size * RECORDS - 3);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_seek_shared(file, -1, MPI_SEEK_END);
    MPI_File_get_position_shared(file, &position);
    CHECK(position == size * RECORDS - 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 lets the others go only after it has started several collectives. */
static void test_starting_does_not_wait(void)
{
    view_every(file, MPI_INT, rank, size);
    next_turn();
    MPI_Request requests[N + 1];
    if (rank)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &status);
    for (int i = 0; i < N; i++)
        MPI_File_iwrite_all(file, &out[i], 1, MPI_INT, &requests[i]);
    MPI_File_iread_at_all(file, 0, in, N, MPI_INT, &requests[N]);
    for (int other = 1; !rank && other < size; other++)
        MPI_Send(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD);
    for (int i = N; i >= 0; i--)
        MPI_Wait(&requests[i], &status);
    if (ON_PANDO) /* MPICH does not keep pending accesses in order, and need not. */
        CHECK(!memcmp(in, out, sizeof out));
}

/* Rank 0 does nothing but watch the file grow. */
static void test_watching_the_size(void)
{
    view_every(file, MPI_INT, 0, 1);
    MPI_File_set_size(file, 0);
    if (rank == size - 1)
        MPI_File_write_shared(file, out, 1, MPI_INT, &status);
    for (MPI_Offset bytes = 0; !rank && !bytes;)
        MPI_File_get_size(file, &bytes);
    MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_Offset size_of_file(void)
{
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    return bytes;
}

static void test_sizes_and_positions(void)
{
    MPI_File_set_size(file, 10);
    CHECK(size_of_file() == 10);
    MPI_File_preallocate(file, 100);
    CHECK(size_of_file() == 100);
    MPI_File_preallocate(file, 50);
    CHECK(size_of_file() == 100);

    MPI_Offset position;
    view_every(file, MPI_INT, 2, 3);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_seek(file, -2, MPI_SEEK_CUR);
    MPI_File_get_position(file, &position);
    CHECK(position == 6);
    MPI_File_get_byte_offset(file, position, &position);
    CHECK(position == 80);
    MPI_File_read(file, in, 1, MPI_INT, &status);
    MPI_File_get_position(file, &position);
    CHECK(position == 7);

    MPI_Datatype etype, tile;
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Aint lower, extent;
    MPI_Count large;
    MPI_File_get_view(file, &position, &etype, &tile, datarep);
    MPI_Type_get_extent(tile, &lower, &extent);
    CHECK(position == 8 && etype == MPI_INT && extent == 12 && !strcmp(datarep, "native"));
    MPI_File_get_type_extent(file, tile, &extent);
    CHECK(extent == 12);
    MPI_File_get_type_extent_c(file, MPI_DOUBLE, &large);
    CHECK(large == 8);
    MPI_Type_free(&tile);

    /* Offsets beyond 32 bits, in a file with nothing between. */
    MPI_Barrier(MPI_COMM_WORLD);
    view_every(file, MPI_INT, rank, size);
    BLOCKING(_at_all, , file, (MPI_Offset)1 << 31);
    MPI_File_set_size(file, 0);
}

static void test_properties(void)
{
    int value, flag;
    MPI_File_get_amode(file, &value);
    CHECK(value == SCRATCH_MODE);
    MPI_Group group, world;
    MPI_File_get_group(file, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_compare(group, world, &value);
    CHECK(value == MPI_IDENT);
    MPI_Group_free(&group);
    MPI_Group_free(&world);

    set_hint(file, "cb_buffer_size", "65536");
    MPI_Info info;
    char text[32];
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof text}, text, &flag);
    CHECK(flag && !strcmp(text, "65536"));
    MPI_Info_free(&info);

    for (int atomic = 1; atomic >= 0; atomic--) {
        MPI_File_get_atomicity(file, &flag);
        CHECK(flag != atomic);
        MPI_File_set_atomicity(file, atomic);
    }
}

static void test_modes(void)
{
    char prefixed[80];
    snprintf(prefixed, sizeof prefixed, "ufs:%s", path);
    file = open_file(prefixed, MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, &status);
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL);

    MPI_Offset own, shared;
    file = open_file(path, MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_UNIQUE_OPEN);
    MPI_File_get_position(file, &own);
    MPI_File_get_position_shared(file, &shared);
    CHECK(own == size * 4L && shared == own);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_write_ordered(file, &(int){-rank}, 1, MPI_INT, &status);
    MPI_File_close(&file);

    file = open_file(path, MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL);
    MPI_File_read_ordered(file, in, 1, MPI_INT, &status);
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_ordered(file, in + 1, 1, MPI_INT, &status);
    CHECK(in[0] == rank && in[1] == -rank);
    MPI_File_close(&file);
    if (!rank) {
        MPI_File_delete(prefixed, MPI_INFO_NULL);
        CHECK(access(path, F_OK) < 0);
    }
}

int main(void)
{
    begin_test(MPI_THREAD_SINGLE);
    file = open_file(path, SCRATCH_MODE);
    test_own_places();
    test_shared_pointer();
    test_starting_does_not_wait();
    test_watching_the_size();
    test_sizes_and_positions();
    test_properties();
    MPI_File_close(&file);
    CHECK(rank || access(path, F_OK) < 0);
    test_modes();
    return end_test();
}
