/* external32, internal, and a registered representation that keeps an int as ten digits.
 * Ranks: 1 3 */
#include <fcntl.h>

#include "file_common.h"

enum { DIGITS = 10, MANY = 60001 };

static MPI_File file;
static MPI_Status status;
static bool must_fail;

static int extent_of(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    CHECK(state == &file);
    *extent = type == MPI_INT ? DIGITS : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int native_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    CHECK(!state);
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

/* The type is one int, with any extent. */
static int *int_at(void *base, MPI_Datatype type, MPI_Offset position)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return (int *)((char *)base + position * extent);
}

static int to_digits_c(void *base, MPI_Datatype type, MPI_Count count, void *bytes,
                       MPI_Offset position, void *state)
{
    CHECK(state == &file);
    for (MPI_Count i = 0; i < count; i++)
        for (int digit = DIGITS, value = *int_at(base, type, position + i); digit--; value /= 10)
            ((char *)bytes)[i * DIGITS + digit] = (char)('0' + value % 10);
    return must_fail ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int from_digits_c(void *base, MPI_Datatype type, MPI_Count count, void *bytes,
                         MPI_Offset position, void *state)
{
    CHECK(state == &file);
    for (MPI_Count i = 0; i < count; i++) {
        char text[DIGITS + 1] = "";
        memcpy(text, (char *)bytes + i * DIGITS, DIGITS);
        *int_at(base, type, position + i) = (int)strtol(text, NULL, 10);
    }
    return must_fail ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int to_digits(void *base, MPI_Datatype type, int count, void *bytes, MPI_Offset position,
                     void *state)
{
    return to_digits_c(base, type, count, bytes, position, state);
}

static int from_digits(void *base, MPI_Datatype type, int count, void *bytes, MPI_Offset position,
                       void *state)
{
    return from_digits_c(base, type, count, bytes, position, state);
}

static void check_bytes(off_t offset, const void *expected, size_t length)
{
    char found[64];
    int raw = open(path, O_RDONLY);
    CHECK(pread(raw, found, length, offset) == (ssize_t)length && !memcmp(found, expected, length));
    close(raw);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_digits(const char *name, bool is_atomic)
{
    static int out[2 * MANY], in[MANY];
    MPI_Datatype tile, every_other;
    MPI_Type_create_subarray(1, &size, &(int){1}, &rank, MPI_ORDER_C, MPI_INT, &tile);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&tile);
    MPI_Type_commit(&every_other);
    MPI_File_set_size(file, 0);
    MPI_File_set_atomicity(file, is_atomic);
    MPI_File_set_view(file, 3, MPI_INT, tile, name, MPI_INFO_NULL);
    MPI_Aint extent;
    MPI_File_get_type_extent(file, tile, &extent);
    CHECK(extent == (MPI_Aint)size * DIGITS);

    for (int i = 0; i < MANY; i++)
        out[2L * i] = i * size + rank;
    MPI_File_write_all(file, out, MANY, every_other, &status);
    CHECK(count_of(&status, MPI_INT) == MANY);
    check_bytes(3 + 41 * DIGITS, "00000000410000000042", 2UL * DIGITS);
    for (int is_collective = 0; is_collective < 2; is_collective++) {
        memset(in, 0, sizeof in);
        (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 1, in, MANY, MPI_INT,
                                                                  &status);
        CHECK(count_of(&status, MPI_INT) == MANY - 1);
        for (int i = 0; i < MANY - 1; i++)
            CHECK(in[i] == out[2 * i + 2]);
    }

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    must_fail = rank == size - 1;
    CHECK(class_of(MPI_File_read_at_all(file, 0, in, MANY, MPI_INT, &status)) ==
          MPI_ERR_CONVERSION);
    CHECK(class_of(MPI_File_write_all(file, in, MANY, MPI_INT, &status)) == MPI_ERR_CONVERSION);
    must_fail = false;
    CHECK(class_of(MPI_File_get_type_extent(file, MPI_FLOAT, &extent)) == MPI_ERR_VALUE_TOO_LARGE);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Type_free(&tile);
    MPI_Type_free(&every_other);
}

static void test_external32(void)
{
    struct record {
        short tag;
        long count;
        double value;
    } out = {0x102, -2, 1.5}, in = {0};
    MPI_Datatype type;
    MPI_Type_create_struct(
        3, (int[]){1, 1, 1},
        (MPI_Aint[]){0, (char *)&out.count - (char *)&out, (char *)&out.value - (char *)&out},
        (MPI_Datatype[]){MPI_SHORT, MPI_LONG, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank * 2L, &out.tag, 1, MPI_SHORT, &status);
    check_bytes(rank * 2L, "\1\2", 2);
    if (ON_PANDO) { /* MPICH crashes on a struct of several types. */
        MPI_File_write_ordered(file, &out, 1, type, &status);
        check_bytes(rank * 14L, "\1\2\xff\xff\xff\xfe\x3f\xf8\0\0\0\0\0\0", 14);
        MPI_File_read_at(file, rank * 14L, &in, 1, type, &status);
        CHECK(in.tag == out.tag && in.count == out.count && in.value == out.value);
        CHECK(count_of(&status, type) == 1);
    }
    MPI_Aint extent;
    MPI_File_get_type_extent(file, MPI_LONG, &extent);
    if (ON_PANDO) /* MPICH gives the native extent. */
        CHECK(extent == 4);
    MPI_Type_free(&type);
}

static void test_unconverted(const char *name)
{
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Datatype etype, tile;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, name, MPI_INFO_NULL);
    MPI_File_get_view(file, &(MPI_Offset){0}, &etype, &tile, datarep);
    if (ON_PANDO) /* MPICH gives another name for "internal". */
        CHECK(!strcmp(datarep, name));
    int value = name[0] + rank;
    MPI_File_write_at(file, rank, &value, 1, MPI_INT, &status);
    check_bytes(rank * (off_t)sizeof value, &value, sizeof value);
}

int main(void)
{
    begin_test(MPI_THREAD_SINGLE);
    MPI_Register_datarep("plain", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, native_extent,
                         NULL);
    file = open_file(path, SCRATCH_MODE);
    /* Blocks end within an element. */
    set_hint(file, "cb_buffer_size", "100003");
    set_hint(file, "cb_nodes", "2");
    test_external32();
    test_unconverted("internal");
    if (ON_PANDO) /* MPICH registers it, but refuses it in a view. */
        test_unconverted("plain");
    if (ON_PANDO) { /* MPICH refuses conversion functions. */
        MPI_Register_datarep("digits", from_digits, to_digits, extent_of, &file);
        MPI_Register_datarep_c("large digits", from_digits_c, to_digits_c, extent_of, &file);
        test_digits("digits", false);
        test_digits("large digits", true);
    }
    MPI_File_close(&file);

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    if (!ON_PANDO) /* MPICH raises these on a communicator. */
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Register_datarep("plain", NULL, NULL, extent_of, NULL)) ==
          MPI_ERR_DUP_DATAREP);
    if (ON_PANDO) /* MPICH takes the name. */
        CHECK(class_of(MPI_Register_datarep("native", NULL, NULL, extent_of, NULL)) ==
              MPI_ERR_DUP_DATAREP);
    return end_test();
}
