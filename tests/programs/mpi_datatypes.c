/* Derived datatypes and packing, on one rank. With a seed, it prints what random ones measure and
 * pack, for comparison with another MPI. Any MPI passes it, and prints "ok 1". */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include "check.h"

#define SELF MPI_COMM_SELF
enum { CELLS = 1 << 14 };

static int cells[CELLS], packed[CELLS];

/* Takes over the datatype. Each cell holds its own index, so packing shows which are taken. */
static void expect_cells(MPI_Datatype type, int count, const char *expected)
{
    char found[256] = "";
    int position = 0, room;
    MPI_Type_commit(&type);
    MPI_Pack_size(count, type, SELF, &room);
    MPI_Pack(cells, count, type, packed, room, &position, SELF);
    for (size_t i = 0; i < (size_t)position / sizeof *packed; i++)
        sprintf(found + strlen(found), i ? " %d" : "%d", packed[i]);
    if (strcmp(found, expected) != 0)
        fprintf(stderr, "packed %s, not %s\n", found, expected);
    CHECK(strcmp(found, expected) == 0 && MPI_Type_free(&type) == MPI_SUCCESS &&
          type == MPI_DATATYPE_NULL);
}

static void check_constructors(void)
{
    MPI_Datatype type, inner;
    MPI_Type_contiguous(3, MPI_INT, &type);
    expect_cells(type, 2, "0 1 2 3 4 5");
    MPI_Type_vector(2, 2, 3, MPI_INT, &type);
    expect_cells(type, 2, "0 1 3 4 5 6 8 9");
    MPI_Type_create_hvector(3, 1, 8, MPI_INT, &type);
    expect_cells(type, 1, "0 2 4");
    MPI_Type_indexed(3, (int[]){1, 0, 2}, (int[]){5, 9, 1}, MPI_INT, &type);
    expect_cells(type, 2, "5 1 2 10 6 7");
    MPI_Type_create_hindexed(2, (int[]){1, 1}, (MPI_Aint[]){4, 0}, MPI_INT, &type);
    expect_cells(type, 2, "1 0 3 2");
    MPI_Type_create_indexed_block(2, 2, (int[]){4, 1}, MPI_INT, &type);
    expect_cells(type, 1, "4 5 1 2");
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){8, 12}, MPI_INT, &type);
    expect_cells(type, 2, "2 3 4 5");
    MPI_Type_vector(2, 1, 4, MPI_INT, &inner);
    MPI_Type_create_resized(inner, 0, sizeof(int), &type);
    MPI_Type_free(&inner);
    MPI_Type_dup(type, &inner);
    expect_cells(type, 3, "0 4 1 5 2 6");
    expect_cells(inner, 1, "0 4");
    MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT,
                             &type);
    expect_cells(type, 2, "5 6 9 10 17 18 21 22");
    MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_FORTRAN,
                             MPI_INT, &type);
    expect_cells(type, 1, "4 5 7 8");
    MPI_Type_create_darray(
        4, 3, 2, (int[]){3, 7}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
        (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    expect_cells(type, 2, "16 17 20 37 38 41");
}

struct record {
    char letter;
    double number;
    short smalls[3];
};

static MPI_Datatype describe_record(MPI_Aint base)
{
    MPI_Datatype type;
    MPI_Aint offsets[] = {base, MPI_Aint_add(base, offsetof(struct record, number)),
                          MPI_Aint_add(base, offsetof(struct record, smalls))};
    MPI_Type_create_struct(3, (int[]){1, 1, 3}, offsets,
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void check_measures(MPI_Datatype type)
{
    MPI_Aint lower, extent;
    MPI_Count wide_lower, wide_extent, wide_size;
    int size;
    CHECK(!MPI_Type_size(type, &size) && size == 15 && !MPI_Type_size_x(type, &wide_size) &&
          wide_size == 15);
    CHECK(!MPI_Type_get_extent(type, &lower, &extent) && lower == 0 &&
          extent == sizeof(struct record));
    CHECK(!MPI_Type_get_extent_x(type, &wide_lower, &wide_extent) && wide_extent == extent);
    CHECK(!MPI_Type_get_true_extent(type, &lower, &extent) && extent == 22);
    CHECK(!MPI_Type_get_true_extent_x(type, &wide_lower, &wide_extent) && wide_extent == 22);
}

/* The message ends within the second record, and the datatype is freed before it has come. */
static void check_records(void)
{
    struct record sent = {'x', 2.5, {1, 2, 3}}, copy, received[2] = {{0}, {'-', -1, {-1, -1, -1}}};
    MPI_Aint address, inner;
    MPI_Request request;
    MPI_Status status;
    MPI_Count wide;
    int position = 0, count;
    MPI_Get_address(&sent, &address);
    MPI_Get_address(&sent.number, &inner);
    CHECK(MPI_Aint_diff(inner, address) == offsetof(struct record, number));
    MPI_Datatype absolute = describe_record(address), relative = describe_record(0),
                 doomed = describe_record(0);
    check_measures(relative);

    MPI_Irecv(received, 2, doomed, 0, 0, SELF, &request);
    MPI_Type_free(&doomed);
    MPI_Sendrecv(MPI_BOTTOM, 1, absolute, 0, 1, &copy, 1, relative, 0, 1, SELF, &status);
    MPI_Pack(&copy, 1, relative, packed, sizeof packed, &position, SELF);
    MPI_Pack("y", 1, MPI_CHAR, packed, sizeof packed, &position, SELF);
    MPI_Pack(&(double){4}, 1, MPI_DOUBLE, packed, sizeof packed, &position, SELF);
    MPI_Send(packed, position, MPI_PACKED, 0, 0, SELF);
    MPI_Wait(&request, &status);
    CHECK(received[0].number == 2.5 && received[0].smalls[2] == 3 && received[1].number == 4 &&
          received[1].smalls[0] == -1);
    CHECK(!MPI_Get_count(&status, relative, &count) && count == MPI_UNDEFINED);
    CHECK(!MPI_Get_elements(&status, relative, &count) && count == 7);
    CHECK(!MPI_Get_elements_x(&status, relative, &wide) && wide == 7);

    MPI_Unpack(packed, position, &(int){0}, &received[1], 1, relative, SELF);
    CHECK(received[1].letter == 'x' && received[1].smalls[1] == 2);
    MPI_Type_free(&absolute);
    MPI_Type_free(&relative);
}

static void check_struct_keeps_set_bounds(void)
{
    MPI_Datatype narrow, type;
    MPI_Aint lower, extent;
    MPI_Type_create_resized(MPI_INT, 0, 6, &narrow);
    MPI_Type_create_struct(1, (int[]){3}, (MPI_Aint[]){0}, &narrow, &type);
    CHECK(!MPI_Type_get_extent(type, &lower, &extent) && extent == 18);
    MPI_Type_free(&type);
    MPI_Type_free(&narrow);
}

static void check_contents(void)
{
    MPI_Datatype inner, outer, types[1];
    MPI_Aint addresses[1];
    int integers[3], integer_count, address_count, type_count, combiner;
    MPI_Type_vector(2, 3, 4, MPI_INT, &inner);
    MPI_Type_create_hvector(5, 6, 700, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope(outer, &integer_count, &address_count, &type_count, &combiner);
    CHECK(combiner == MPI_COMBINER_HVECTOR && integer_count == 2 && address_count == 1 &&
          type_count == 1);
    MPI_Type_get_contents(outer, 2, 1, 1, integers, addresses, &inner);
    CHECK(integers[0] == 5 && integers[1] == 6 && addresses[0] == 700);
    MPI_Type_free(&outer);
    MPI_Type_get_contents(inner, 3, 0, 1, integers, addresses, types);
    CHECK(integers[2] == 4 && types[0] == MPI_INT && MPI_Type_free(&inner) == MPI_SUCCESS);
    MPI_Type_get_envelope(MPI_INT, &integer_count, &address_count, &type_count, &combiner);
    CHECK(combiner == MPI_COMBINER_NAMED);
}

static int roll(uint64_t *seed, int bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((*seed >> 32) * (uint64_t)bound >> 32);
}

static MPI_Datatype make_random(uint64_t *seed, int depth)
{
    MPI_Datatype type, old[2];
    int lengths[2], offsets[2], kind = roll(seed, 6);
    if (!depth) {
        MPI_Type_dup(kind < 2 ? MPI_SHORT_INT : kind < 4 ? MPI_INT : MPI_DOUBLE, &type);
        return type;
    }
    for (int i = 0; i < 2; i++) {
        old[i] = make_random(seed, roll(seed, depth));
        lengths[i] = 1 + roll(seed, 3);
        offsets[i] = roll(seed, 7) - 2;
    }
    if (kind == 0)
        MPI_Type_contiguous(lengths[0], old[0], &type);
    else if (kind == 1)
        MPI_Type_vector(lengths[0], lengths[1], offsets[0], old[0], &type);
    else if (kind == 2)
        MPI_Type_indexed(2, lengths, offsets, old[0], &type);
    else if (kind == 3)
        MPI_Type_create_struct(2, lengths, (MPI_Aint[]){8L * offsets[0], 8L * offsets[1]}, old,
                               &type);
    else if (kind == 4)
        MPI_Type_create_resized(old[0], 8L * offsets[0], 8L * lengths[0], &type);
    else
        MPI_Type_create_subarray(1, (int[]){5}, lengths, (int[]){lengths[1] - 1}, MPI_ORDER_C,
                                 old[0], &type);
    MPI_Type_free(&old[0]);
    MPI_Type_free(&old[1]);
    return type;
}

static void print_random(uint64_t seed)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = roll(&seed, INT32_MAX);
    for (int round = 0; round < 2000; round++) {
        MPI_Datatype type = make_random(&seed, 3);
        MPI_Aint bounds[4];
        int size = 0;
        uint32_t hash = 0;
        MPI_Type_commit(&type);
        MPI_Type_get_extent(type, &bounds[0], &bounds[1]);
        MPI_Type_get_true_extent(type, &bounds[2], &bounds[3]);
        MPI_Pack(cells + CELLS / 2, 2, type, packed, sizeof packed, &size, SELF);
        for (int i = 0; i < size; i++)
            hash = hash * 31 + ((unsigned char *)packed)[i];
        printf("%ld %ld %ld %ld %d %x\n", bounds[0], bounds[1], bounds[2], bounds[3], size, hash);
        MPI_Type_free(&type);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    check_constructors();
    check_records();
    check_struct_keeps_set_bounds();
    check_contents();
    if (argc > 1)
        print_random(strtoull(argv[1], NULL, 10));
    puts("ok 1");
    return MPI_Finalize();
}
