/* Every constructor of datatypes: what it selects, measures and gives back as its contents.
 *
 * Ranks: 1
 */
#include <mpi.h>

#include "../check.h"
#include "guard.h"

#define INTS(...) ((int[]){__VA_ARGS__})
#define ADDRESSES(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})
#define TYPES(...) ((MPI_Datatype[]){__VA_ARGS__})
enum { ROOM = 64 };

static MPI_Datatype type;

static void append(char *text, char kind, long long number)
{
    sprintf(text + strlen(text), *text ? " %c%lld" : "%c%lld", kind, number);
}

static void expect_text(const char *found, const char *expected)
{
    if (strcmp(found, expected) != 0)
        fprintf(stderr, "found '%s', not '%s'\n", found, expected);
    CHECK(strcmp(found, expected) == 0);
}

static int same_as_small_contents(const int *integers, const MPI_Aint *addresses, int combiner)
{
    int counts[3], small_integers[ROOM], small_combiner;
    MPI_Aint small_addresses[ROOM];
    MPI_Datatype types[ROOM];
    MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &small_combiner);
    MPI_Type_get_contents(type, counts[0], counts[1], counts[2], small_integers, small_addresses,
                          types);
    return small_combiner == combiner &&
           !memcmp(small_integers, integers, (size_t)counts[0] * sizeof(int)) &&
           !memcmp(small_addresses, addresses, (size_t)counts[1] * sizeof(MPI_Aint));
}

/* The text has i, a or c before each integer, address and large count, and t before a type's size.
 */
static void expect_contents(int combiner, const char *expected)
{
    int integers[ROOM], found_combiner, size;
    MPI_Aint addresses[ROOM];
    MPI_Count counts[4], large[ROOM];
    MPI_Datatype types[ROOM];
    char found[512] = "";
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &found_combiner);
    MPI_Type_get_contents_c(type, counts[0], counts[1], counts[2], counts[3], integers, addresses,
                            large, types);
    for (int i = 0; i < counts[0]; i++)
        append(found, 'i', integers[i]);
    for (int i = 0; i < counts[1]; i++)
        append(found, 'a', addresses[i]);
    for (int i = 0; i < counts[2]; i++)
        append(found, 'c', large[i]);
    for (int i = 0; i < counts[3] && MPI_Type_size(types[i], &size) == MPI_SUCCESS; i++)
        append(found, 't', size);
    expect_text(found, expected);
    CHECK(found_combiner == combiner);
    CHECK(counts[2] || same_as_small_contents(integers, addresses, combiner));
}

/* Frees the type. Each cell holds its own index, so packing two shows which are taken. */
static void expect(int combiner, const char *contents, const char *expected)
{
    int cells[ROOM], packed[ROOM], position = 0;
    char found[512] = "";
    for (int i = 0; i < ROOM; i++)
        cells[i] = i;
    expect_contents(combiner, contents);
    MPI_Type_commit(&type);
    MPI_Pack(cells, 2, type, packed, sizeof packed, &position, MPI_COMM_SELF);
    for (size_t i = 0; i < (size_t)position / sizeof(int); i++)
        sprintf(found + strlen(found), i ? " %d" : "%d", packed[i]);
    expect_text(found, expected);
    CHECK(MPI_Type_free(&type) == MPI_SUCCESS && type == MPI_DATATYPE_NULL);
}

static void check_strided(void)
{
    MPI_Type_dup(MPI_INT, &type);
    expect(MPI_COMBINER_DUP, "t4", "0 1");
    MPI_Type_contiguous(2, MPI_INT, &type);
    expect(MPI_COMBINER_CONTIGUOUS, "i2 t4", "0 1 2 3");
    MPI_Type_contiguous_c(2, MPI_INT, &type);
    expect(MPI_COMBINER_CONTIGUOUS, "c2 t4", "0 1 2 3");
    MPI_Type_vector(2, 1, 3, MPI_INT, &type);
    expect(MPI_COMBINER_VECTOR, "i2 i1 i3 t4", "0 3 4 7");
    MPI_Type_vector_c(2, 1, 3, MPI_INT, &type);
    expect(MPI_COMBINER_VECTOR, "c2 c1 c3 t4", "0 3 4 7");
    MPI_Type_create_hvector(2, 1, 12, MPI_INT, &type);
    expect(MPI_COMBINER_HVECTOR, "i2 i1 a12 t4", "0 3 4 7");
#if HAS_OLD_NAMES
    MPI_Type_hvector(2, 1, 12, MPI_INT, &type);
    expect(MPI_COMBINER_HVECTOR, "i2 i1 a12 t4", "0 3 4 7");
#endif
    MPI_Type_create_hvector_c(2, 1, 12, MPI_INT, &type);
    expect(MPI_COMBINER_HVECTOR, "c2 c1 c12 t4", "0 3 4 7");
    MPI_Type_create_resized(MPI_INT, -4, 12, &type);
    expect(MPI_COMBINER_RESIZED, "a-4 a12 t4", "0 3");
    MPI_Type_create_resized_c(MPI_INT, -4, 12, &type);
    expect(MPI_COMBINER_RESIZED, "c-4 c12 t4", "0 3");
}

static void check_listed(void)
{
    MPI_Type_indexed(2, INTS(1, 2), INTS(4, 1), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED, "i2 i1 i2 i4 i1 t4", "4 1 2 8 5 6");
    MPI_Type_indexed_c(2, COUNTS(1, 2), COUNTS(4, 1), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED, "c2 c1 c2 c4 c1 t4", "4 1 2 8 5 6");
    MPI_Type_create_hindexed(2, INTS(1, 2), ADDRESSES(16, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED, "i2 i1 i2 a16 a4 t4", "4 1 2 8 5 6");
#if HAS_OLD_NAMES
    MPI_Type_hindexed(2, INTS(1, 2), ADDRESSES(16, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED, "i2 i1 i2 a16 a4 t4", "4 1 2 8 5 6");
#endif
    MPI_Type_create_hindexed_c(2, COUNTS(1, 2), COUNTS(16, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED, "c2 c1 c2 c16 c4 t4", "4 1 2 8 5 6");
    MPI_Type_create_indexed_block(2, 1, INTS(4, 1), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED_BLOCK, "i2 i1 i4 i1 t4", "4 1 8 5");
    MPI_Type_create_indexed_block_c(2, 1, COUNTS(4, 1), MPI_INT, &type);
    expect(MPI_COMBINER_INDEXED_BLOCK, "c2 c1 c4 c1 t4", "4 1 8 5");
    MPI_Type_create_hindexed_block(2, 1, ADDRESSES(16, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED_BLOCK, "i2 i1 a16 a4 t4", "4 1 8 5");
    MPI_Type_create_hindexed_block_c(2, 1, COUNTS(16, 4), MPI_INT, &type);
    expect(MPI_COMBINER_HINDEXED_BLOCK, "c2 c1 c16 c4 t4", "4 1 8 5");
    MPI_Type_create_struct(2, INTS(1, 1), ADDRESSES(16, 4), TYPES(MPI_INT, MPI_2INT), &type);
    expect(MPI_COMBINER_STRUCT, "i2 i1 i1 a16 a4 t4 t8", "4 1 2 8 5 6");
#if HAS_OLD_NAMES
    MPI_Type_struct(2, INTS(1, 1), ADDRESSES(16, 4), TYPES(MPI_INT, MPI_2INT), &type);
    expect(MPI_COMBINER_STRUCT, "i2 i1 i1 a16 a4 t4 t8", "4 1 2 8 5 6");
#endif
    MPI_Type_create_struct_c(2, COUNTS(1, 1), COUNTS(16, 4), TYPES(MPI_INT, MPI_2INT), &type);
    expect(MPI_COMBINER_STRUCT, "c2 c1 c1 c16 c4 t4 t8", "4 1 2 8 5 6");
}

static void check_arrays(void)
{
    char text[128];
    int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    MPI_Type_create_subarray(2, INTS(3, 4), INTS(2, 1), INTS(1, 2), MPI_ORDER_C, MPI_INT, &type);
    sprintf(text, "i2 i3 i4 i2 i1 i1 i2 i%d t4", MPI_ORDER_C);
    expect(MPI_COMBINER_SUBARRAY, text, "6 10 18 22");
    MPI_Type_create_subarray_c(2, COUNTS(3, 4), COUNTS(2, 1), COUNTS(1, 2), MPI_ORDER_FORTRAN,
                               MPI_INT, &type);
    sprintf(text, "i2 i%d c3 c4 c2 c1 c1 c2 t4", MPI_ORDER_FORTRAN);
    expect(MPI_COMBINER_SUBARRAY, text, "7 8 19 20");
    MPI_Type_create_darray(4, 3, 2, INTS(3, 7), kinds, blocks, INTS(2, 2), MPI_ORDER_C, MPI_INT,
                           &type);
    sprintf(text, "i4 i3 i2 i3 i7 i%d i%d i%d i2 i2 i2 i%d t4", kinds[0], kinds[1], blocks[0],
            MPI_ORDER_C);
    expect(MPI_COMBINER_DARRAY, text, "16 17 20 37 38 41");
    MPI_Type_create_darray_c(4, 3, 2, COUNTS(3, 7), kinds, blocks, INTS(2, 2), MPI_ORDER_C, MPI_INT,
                             &type);
    sprintf(text, "i4 i3 i2 i%d i%d i%d i2 i2 i2 i%d c3 c7 t4", kinds[0], kinds[1], blocks[0],
            MPI_ORDER_C);
    expect(MPI_COMBINER_DARRAY, text, "16 17 20 37 38 41");
}

static void check_large_measures(void)
{
    const MPI_Count many = 3000000000;
    MPI_Datatype inner;
    MPI_Aint lower, extent;
    MPI_Count wide_lower, wide;
    int size;
    MPI_Type_vector_c(many, 1, 2, MPI_INT, &inner);
    MPI_Type_create_resized_c(inner, -8, 8 * many + 8, &type);
    CHECK(!MPI_Type_size(type, &size) && size == MPI_UNDEFINED);
    CHECK(!MPI_Type_size_c(type, &wide) && wide == 4 * many);
    CHECK(!MPI_Type_size_x(inner, &wide) && wide == 4 * many);
    CHECK(!MPI_Type_get_extent(type, &lower, &extent) && lower == -8 && extent == 8 * many + 8);
    CHECK(!MPI_Type_get_extent_c(type, &wide_lower, &wide) && wide_lower == -8 && wide == extent);
    CHECK(!MPI_Type_get_extent_x(inner, &wide_lower, &wide) && !wide_lower && wide == 8 * many - 4);
    CHECK(!MPI_Type_get_true_extent(type, &lower, &extent) && !lower && extent == 8 * many - 4);
    CHECK(!MPI_Type_get_true_extent_c(type, &wide_lower, &wide) && !wide_lower && wide == extent);
    CHECK(!MPI_Type_get_true_extent_x(MPI_DOUBLE_INT, &wide_lower, &wide) && wide == 12);
#if HAS_OLD_NAMES
    CHECK(!MPI_Type_extent(type, &extent) && extent == 8 * many + 8);
    CHECK(!MPI_Type_lb(type, &lower) && lower == -8);
    CHECK(!MPI_Type_ub(type, &extent) && extent == 8 * many);
#endif
    MPI_Type_free(&inner);
    MPI_Type_free(&type);
}

static void check_markers(void)
{
#if HAS_OLD_NAMES
    MPI_Datatype inner;
    MPI_Aint lower, extent;
    MPI_Type_struct(3, INTS(1, 1, 1), ADDRESSES(-3, 0, 6), TYPES(MPI_LB, MPI_INT, MPI_UB), &inner);
    CHECK(!MPI_Type_get_extent(inner, &lower, &extent) && lower == -3 && extent == 9);
    MPI_Type_struct(2, INTS(2, 1), ADDRESSES(0, 40), TYPES(inner, MPI_INT), &type);
    if (ON_PANDO) /* MPICH forgets that the inner bounds were markers. */
        CHECK(!MPI_Type_get_extent(type, &lower, &extent) && lower == -3 && extent == 18);
    MPI_Type_free(&inner);
    MPI_Type_free(&type);
#endif
}

static int size_of(MPI_Datatype measured)
{
    int size;
    MPI_Type_size(measured, &size);
    return size;
}

static void check_parameterized(void)
{
    MPI_Datatype again;
    char text[64];
    CHECK(!MPI_Type_create_f90_integer(9, &type) && size_of(type) == 4);
    expect_contents(MPI_COMBINER_F90_INTEGER, "i9");
    CHECK(!MPI_Type_create_f90_integer(10, &type) && size_of(type) == 8);
    CHECK(!MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type) && size_of(type) == 8);
    sprintf(text, "i7 i%d", MPI_UNDEFINED);
    expect_contents(MPI_COMBINER_F90_REAL, text);
    CHECK(!MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again) && again == type);
    CHECK(!MPI_Type_create_f90_real(8, MPI_UNDEFINED, &again) && again != type);
    CHECK(!MPI_Type_create_f90_complex(6, 37, &type) && size_of(type) == 8);
    expect_contents(MPI_COMBINER_F90_COMPLEX, "i6 i37");
    CHECK(!MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type) && type == MPI_INTEGER2);
    CHECK(!MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type) && type == MPI_REAL8);
    CHECK(!MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8, &type) && type == MPI_COMPLEX8);
    CHECK(!MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type) && type == MPI_DOUBLE_INT);
    if (ON_PANDO) { /* MPICH has no unnamed pairs, and need not. */
        CHECK(!MPI_Type_get_value_index(MPI_FLOAT, MPI_INT64_T, &type));
        expect_contents(MPI_COMBINER_VALUE_INDEX, "t4 t8");
        CHECK(!MPI_Type_get_value_index(MPI_FLOAT, MPI_INT64_T, &again) && again == type);
    }
    CHECK(!MPI_Type_get_value_index(MPI_C_COMPLEX, MPI_INT, &type) && type == MPI_DATATYPE_NULL);
}

static void expect_name(MPI_Datatype named, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    CHECK(!MPI_Type_get_name(named, name, &length) && length == (int)strlen(expected));
    expect_text(name, expected);
}

static void check_names_and_addresses(void)
{
    int cells[3] = {0};
    MPI_Aint first, last;
    expect_name(MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION");
    expect_name(MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX");
    expect_name(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
    MPI_Type_dup(MPI_INT, &type);
    expect_name(type, "");
    MPI_Type_set_name(type, "cell");
    expect_name(type, "cell");
    MPI_Type_free(&type);
    MPI_Type_set_name(MPI_SHORT, "small");
    expect_name(MPI_SHORT, "small");
    CHECK(!MPI_Get_address(&cells[0], &first) && !MPI_Get_address(&cells[2], &last));
    CHECK(MPI_Aint_diff(last, first) == 8 && MPI_Aint_add(first, 8) == last);
#if HAS_OLD_NAMES
    CHECK(!MPI_Address(&cells[2], &first) && first == last);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    check_strided();
    check_listed();
    check_arrays();
    check_large_measures();
    check_markers();
    check_parameterized();
    check_names_and_addresses();
    puts("ok 1");
    return MPI_Finalize();
}
