/* Packing, external32, and the counts of a status.
 *
 * Ranks: 1
 */
#include <complex.h>
#include <mpi.h>
#include <stddef.h>
#include <wchar.h>

#include "../check.h"
#include "guard.h"

#define SELF MPI_COMM_SELF
#define EXTERNAL "external32"

struct record {
    short small;
    double number;
};

static const struct record records[2] = {{0x0102, 1.5}, {-2, -2}};

static MPI_Datatype describe_record(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, number)},
                           (MPI_Datatype[]){MPI_SHORT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    return type;
}

static int are_records(const struct record *copies)
{
    return copies[0].small == 0x0102 && copies[0].number == 1.5 && copies[1].small == -2 &&
           copies[1].number == -2;
}

static void check_native(MPI_Datatype type)
{
    struct record copies[2] = {{0}};
    char packed[64];
    int size, position = 0;
    MPI_Count wide_size, wide_position;
    CHECK(!MPI_Pack_size(2, type, SELF, &size) && size >= 20 && size <= (int)sizeof packed);
    CHECK(!MPI_Pack_size_c(3000000000, type, SELF, &wide_size) && wide_size >= 30000000000);
    CHECK(!MPI_Pack(&records[0], 1, type, packed, size, &position, SELF));
    wide_position = position;
    CHECK(!MPI_Pack_c(&records[1], 1, type, packed, size, &wide_position, SELF));
    wide_size = wide_position;
    wide_position = 0;
    CHECK(!MPI_Unpack_c(packed, wide_size, &wide_position, &copies[0], 1, type, SELF) &&
          wide_position == position);
    CHECK(!MPI_Unpack(packed, (int)wide_size, &position, &copies[1], 1, type, SELF) &&
          position == wide_size);
    CHECK(are_records(copies));
}

static void check_external_records(MPI_Datatype type)
{
    static const char expected[20] = "\1\2\x3f\xf8\0\0\0\0\0\0\xff\xfe\xc0";
    struct record copies[2] = {{0}};
    char packed[20];
    MPI_Count size, position = 0;
    CHECK(!MPI_Pack_external_size_c(EXTERNAL, 2, type, &size) && size == 20);
    CHECK(!MPI_Pack_external_c(EXTERNAL, records, 2, type, packed, size, &position));
    CHECK(position == 20 && memcmp(packed, expected, sizeof packed) == 0);
    position = 0;
    CHECK(!MPI_Unpack_external_c(EXTERNAL, packed, size, &position, copies, 2, type));
    CHECK(position == 20 && are_records(copies));
}

static void round_trip(const void *value, void *copy, MPI_Datatype type, const char *expected,
                       MPI_Aint size)
{
    char packed[32];
    MPI_Aint found, position = 0;
    CHECK(!MPI_Pack_external_size(EXTERNAL, 1, type, &found) && found == size);
    CHECK(!MPI_Pack_external(EXTERNAL, value, 1, type, packed, size, &position));
    CHECK(position == size && memcmp(packed, expected, (size_t)size) == 0);
    position = 0;
    CHECK(!MPI_Unpack_external(EXTERNAL, packed, size, &position, copy, 1, type) &&
          position == size);
}

/* The bytes may leave out their last zeros. */
#define EXPECT(c_type, value, type, bytes, size)         \
    do {                                                 \
        static const char expected[32] = {bytes};        \
        c_type given = (value), copy = 0;                \
        round_trip(&given, &copy, type, expected, size); \
        CHECK(copy == given);                            \
    } while (0)

static void check_external_elements(void)
{
    EXPECT(int, 0x01020304, MPI_INT, "\1\2\3\4", 4);
    EXPECT(long, -2, MPI_LONG, "\xff\xff\xff\xfe", 4);
    EXPECT(unsigned long, 0xfffffffe, MPI_UNSIGNED_LONG, "\xff\xff\xff\xfe", 4);
    EXPECT(MPI_Aint, 0x0102030405060708, MPI_AINT, "\1\2\3\4\5\6\7\10", 8);
    EXPECT(float complex, 1 - 2 * I, MPI_C_FLOAT_COMPLEX, "\x3f\x80\0\0\xc0", 8);
    if (ON_PANDO) /* MPICH does not convert it as the standard says. */
        EXPECT(wchar_t, 0xfffd, MPI_WCHAR, "\xff\xfd", 2);
    if (ON_PANDO) { /* MPICH packs other bytes than those of IEEE quadruple precision. */
        EXPECT(long double, -1.5L, MPI_LONG_DOUBLE, "\xbf\xff\x80", 16);
        EXPECT(long double complex, 2 + I, MPI_C_LONG_DOUBLE_COMPLEX,
               "\x40\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x3f\xff", 32);
    }
}

static void check_status(MPI_Datatype type)
{
    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4, .MPI_ERROR = 5};
    MPI_Count wide;
    int count;
    CHECK(!MPI_Status_set_elements(&status, MPI_SHORT, 6));
    CHECK(status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && status.MPI_ERROR == 5);
    CHECK(!MPI_Get_count(&status, MPI_SHORT, &count) && count == 6);
    CHECK(!MPI_Get_count(&status, type, &count) && count == MPI_UNDEFINED);
    CHECK(!MPI_Get_elements(&status, type, &count) && count == 3);
    CHECK(!MPI_Status_set_elements_x(&status, MPI_INT, 5000000000));
    CHECK(!MPI_Get_count(&status, MPI_INT, &count) && count == MPI_UNDEFINED);
    CHECK(!MPI_Get_elements(&status, MPI_INT, &count) && count == MPI_UNDEFINED);
    CHECK(!MPI_Get_count_c(&status, MPI_INT, &wide) && wide == 5000000000);
    CHECK(!MPI_Status_set_elements_c(&status, MPI_SHORT, 15000000000));
    CHECK(!MPI_Get_elements_x(&status, MPI_SHORT, &wide) && wide == 15000000000);
    if (ON_PANDO) /* MPICH takes over 10 s to count them. */
        CHECK(!MPI_Get_elements_c(&status, type, &wide) && wide == 6000000000);
    if (ON_PANDO) { /* MPICH does not count in elements here. */
        CHECK(!MPI_Status_set_elements(&status, type, 5));
        CHECK(!MPI_Get_elements(&status, type, &count) && count == 5);
        CHECK(!MPI_Get_count(&status, MPI_BYTE, &count) && count == 22);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Datatype type = describe_record();
    check_native(type);
    if (ON_PANDO) /* MPICH crashes on a struct of several types. */
        check_external_records(type);
    check_external_elements();
    check_status(type);
    MPI_Type_free(&type);
    puts("ok 1");
    return MPI_Finalize();
}
