/* Bad arguments and missing files give the standard's classes, on every rank of a collective.
 * Ranks: 1 3 */
#include "file_common.h"

#define FAILS(call, class) CHECK(class_of(call) == MPI_ERR_##class)

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int data[4];

static void check_open_fails(const char *name, int mode, int class)
{
    int code = MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    CHECK(class_of(code) == class && file == MPI_FILE_NULL);
    char start[MPI_MAX_ERROR_STRING / 2]; /* what there is room for */
    snprintf(start, sizeof start, "%s", name);
    CHECK(class == MPI_ERR_NOT_SAME || class == MPI_ERR_AMODE || text_has(code, start));
}

/* The text keeps the end of the path and the cause, and has only whole characters. */
static void check_long_path(int folders, const char *last)
{
    char name[2048], text[MPI_MAX_ERROR_STRING], *end = name;
    int length;
    for (int i = 0; i < folders; i++)
        end = stpcpy(end, "\xc3\xa9\xc3\xa9/");
    stpcpy(end, last);
    MPI_Error_string(MPI_File_delete(name, MPI_INFO_NULL), text, &length);
    CHECK(strstr(text, "MPI_File_delete") && strstr(text, last));
    CHECK(strstr(text, ": No such file or directory"));
    for (int i = 0; i < length; i++)
        CHECK((text[i] == '\xc3') == (text[i + 1] == '\xa9'));
}

static void test_opening(void)
{
    char long_name[300] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    check_open_fails(path, MPI_MODE_RDONLY, MPI_ERR_NO_SUCH_FILE);
    check_open_fails("no/such/folder", SCRATCH_MODE, MPI_ERR_NO_SUCH_FILE);
    if (ON_PANDO) /* MPICH gives MPI_ERR_OTHER at the other ranks. */
        check_open_fails(rank == size - 1 ? "missing/dev/null" : "/dev/null", MPI_MODE_RDONLY,
                         MPI_ERR_NO_SUCH_FILE);
    if (ON_PANDO) /* MPICH opens a folder. */
        check_open_fails(".", MPI_MODE_RDONLY, MPI_ERR_BAD_FILE);
    if (ON_PANDO) /* MPICH gives MPI_ERR_NO_SUCH_FILE. */
        check_open_fails("", MPI_MODE_RDONLY, MPI_ERR_BAD_FILE);
    if (ON_PANDO) /* MPICH's text lacks the name. */
        check_open_fails(long_name, SCRATCH_MODE, MPI_ERR_BAD_FILE);
    for (int i = 0; ON_PANDO && i < 10; i++)
        check_long_path(i < 5 ? 50 : 400, &"the-last-part"[i % 5]);
    check_open_fails(path, MPI_MODE_CREATE, MPI_ERR_AMODE);
    check_open_fails(path, MPI_MODE_RDONLY | MPI_MODE_WRONLY, MPI_ERR_AMODE);
    check_open_fails(path, MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_ERR_AMODE);
    check_open_fails(path, SCRATCH_MODE | MPI_MODE_SEQUENTIAL, MPI_ERR_AMODE);
    if (size > 1)
        check_open_fails(path, SCRATCH_MODE | (rank ? MPI_MODE_APPEND : 0), MPI_ERR_NOT_SAME);
    int code = MPI_File_delete(path, MPI_INFO_NULL);
    CHECK(class_of(code) == MPI_ERR_NO_SUCH_FILE && text_has(code, path));
    FAILS(MPI_File_sync(MPI_FILE_NULL), FILE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_modes(void)
{
    file = open_file(path, MPI_MODE_WRONLY | MPI_MODE_CREATE);
    FAILS(MPI_File_read(file, data, 1, MPI_INT, &status), ACCESS);
    MPI_File_close(&file);
    if (ON_PANDO) /* MPICH gives MPI_ERR_OTHER at all ranks but the first. */
        check_open_fails(path, SCRATCH_MODE | MPI_MODE_EXCL, MPI_ERR_FILE_EXISTS);

    file = open_file(path, MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL);
    if (ON_PANDO) /* MPICH gives MPI_ERR_IO. */
        FAILS(MPI_File_write_ordered(file, data, 1, MPI_INT, &status), READ_ONLY);
    if (ON_PANDO) /* MPICH gives MPI_ERR_UNSUPPORTED_OPERATION. */
        FAILS(MPI_File_set_size(file, 0), READ_ONLY);
    FAILS(MPI_File_read(file, data, 1, MPI_INT, &status), UNSUPPORTED_OPERATION);
    FAILS(MPI_File_seek(file, 0, MPI_SEEK_SET), UNSUPPORTED_OPERATION);
    FAILS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), UNSUPPORTED_OPERATION);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), ARG);
    MPI_File_close(&file);
}

static int view_two_blocks(int first, int second)
{
    MPI_Datatype tile;
    MPI_Type_create_indexed_block(2, 2, (int[]){first, second}, MPI_INT, &tile);
    MPI_Type_commit(&tile);
    int code = MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    return code;
}

static void test_views(void)
{
    MPI_Datatype raw;
    MPI_Type_contiguous(2, MPI_INT, &raw);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, raw, "native", MPI_INFO_NULL), TYPE);
    MPI_Type_free(&raw);
    if (ON_PANDO) /* MPICH hangs if only one rank has the fault. */
        FAILS(MPI_File_set_view(file, -!rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), ARG);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), ARG);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "roman", MPI_INFO_NULL),
          UNSUPPORTED_DATAREP);
    FAILS(view_two_blocks(-1, 4), IO);
    FAILS(view_two_blocks(4, 0), IO);
    FAILS(view_two_blocks(0, 1), IO);
}

static void test_accesses(void)
{
    bool is_last = rank == size - 1;
    view_every(file, MPI_INT, rank, size);
    FAILS(MPI_File_write(file, data, -1, MPI_INT, &status), COUNT);
    FAILS(MPI_File_write(file, data, 1, MPI_DATATYPE_NULL, &status), TYPE);
    FAILS(MPI_File_write(file, data, 3, MPI_BYTE, &status), IO);
    if (ON_PANDO) /* MPICH gives MPI_ERR_IO. */
        FAILS(MPI_File_write_at(file, INT64_MAX / 2, data, 1, MPI_INT, &status), ARG);
    FAILS(MPI_File_iwrite_at(file, -1, data, 1, MPI_INT, &request), ARG);
    if (ON_PANDO) { /* MPICH hangs if only one rank has the fault. */
        FAILS(MPI_File_write_at_all(file, -is_last, data, 4, MPI_INT, &status), ARG);
        FAILS(MPI_File_write_ordered(file, data, is_last ? 3 : 4, MPI_BYTE, &status), IO);
        int code = MPI_File_iread_at_all(file, -is_last, data, 4, MPI_INT, &request);
        FAILS(is_last ? code : MPI_Wait(&request, &status), ARG);
    }
    FAILS(MPI_File_seek(file, -1, MPI_SEEK_SET), ARG);
    FAILS(MPI_File_seek(file, 0, 12345), ARG);
    if (ON_PANDO) /* MPICH hangs. */
        FAILS(MPI_File_seek_shared(file, -1, MPI_SEEK_SET), ARG);
    if (ON_PANDO) /* MPICH hangs if only one rank has the fault. */
        FAILS(MPI_File_set_size(file, -is_last), ARG);
    if (ON_PANDO && size > 1) { /* MPICH gives MPI_ERR_ARG, or no error. */
        FAILS(MPI_File_preallocate(file, rank), NOT_SAME);
        FAILS(MPI_File_set_atomicity(file, is_last), NOT_SAME);
    }

    FAILS(MPI_File_write_all_end(file, data, &status), IO);
    CHECK(!MPI_File_write_all_begin(file, data, 4, MPI_INT));
    FAILS(MPI_File_write_all_begin(file, data, 4, MPI_INT), IO);
    if (ON_PANDO) /* MPICH ends the write with it. */
        FAILS(MPI_File_read_all_end(file, data, &status), IO);
    CHECK(!MPI_File_write_all_end(file, data, &status) && count_of(&status, MPI_INT) == 4);
}

/* A file that is only read may show a byte twice. */
static void test_overlapping_view(void)
{
    MPI_File writer = file;
    view_every(writer, MPI_INT, 0, 1);
    MPI_File_write_at_all(writer, 0, (int[]){1, 2, 3}, 3, MPI_INT, &status);
    settle(writer);
    file = open_file(path, MPI_MODE_RDONLY);
    CHECK(!view_two_blocks(0, 1) && !MPI_File_read_all(file, data, 4, MPI_INT, &status));
    CHECK(!memcmp(data, (int[]){1, 2, 2, 3}, sizeof data));
    MPI_File_close(&file);
    file = writer;
}

int main(void)
{
    begin_test(MPI_THREAD_SINGLE);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    test_opening();
    test_modes();
    file = open_file(path, SCRATCH_MODE);
    test_views();
    test_accesses();
    test_overlapping_view();
    CHECK(!MPI_File_close(&file));
    return end_test();
}
