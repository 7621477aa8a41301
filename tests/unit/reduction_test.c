/* The floats of 16 bits, vector instructions, and operands that have gaps or no alignment. */
#include <math.h>

#include "client/mpi/datatype/constructors.h"
#include "client/mpi/datatype/floats.h"
#include "client/mpi/datatype/kernels.h"
#include "tests/unit/unit.h"

#define INT (&predefined_types[TYPE_INT])

/* Each finite number comes back, and one between two goes to the nearer, or else the even one. */
static void check_rounding(float (*widen)(uint16_t), uint16_t (*narrow)(float), uint16_t infinity)
{
    for (uint16_t bits = 0; bits < infinity; bits++) {
        float low = widen(bits), high = widen(bits + 1), middle = low + (high - low) / 2;
        assert_true(low < high && widen(bits | 0x8000) == -low);
        assert_int_equal(narrow(low), bits);
        assert_int_equal(narrow(-low), bits | 0x8000);
        if (bits + 1 == infinity)
            break;
        assert_int_equal(narrow(middle), bits + bits % 2);
        assert_int_equal(narrow(float_from_bits(float_to_bits(middle) - 1)), bits);
        assert_int_equal(narrow(float_from_bits(float_to_bits(middle) + 1)), bits + 1);
    }
    assert_true(isinf(widen(infinity)) && isnan(widen(narrow(NAN))));
    assert_true(narrow(FLT_MAX) == infinity && narrow(INFINITY) == infinity);
}

TEST(short_floats_round_to_the_nearest)
{
    assert_true(half_to_float(0x3c00) == 1 && half_to_float(0x7bff) == 65504 &&
                half_to_float(1) == 0x1p-24F);
    assert_true(bfloat_to_float(0x3f80) == 1);
    check_rounding(half_to_float, half_from_float, HALF_INFINITY);
    check_rounding(bfloat_to_float, bfloat_from_float, FLOAT_INFINITY >> 16);
}

TEST(an_accumulate_in_pieces_changes_just_its_blocks)
{
    enum { CELLS = 6000 };
    static int cells[CELLS], operands[CELLS];
    static char unaligned[sizeof operands + 1];
    struct error error;
    for (int i = 0; i < CELLS; i++)
        operands[i] = i + 1;
    memcpy(unaligned + 1, operands, sizeof operands);
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        size_t length = 1 + roll(&seed, round % 2 ? 3 : 300), stride = length + roll(&seed, 3);
        size_t count = CELLS / stride;
        const struct datatype *type =
            datatype_strided(COMBINER_VECTOR, false, count, length, (ptrdiff_t)stride, INT, &error);
        struct cursor cursor;
        for (int i = 0; i < CELLS; i++)
            cells[i] = 7;
        assert_works(op_check_accumulate(op_predefined(OP_SUM), type, &error), error);
        cursor_start(&cursor, (struct data){(uintptr_t)cells, 1, type}, 0);
        while (cursor_left(&cursor)) {
            size_t piece = sizeof(int) * roll(&seed, 2000);
            op_accumulate(op_predefined(OP_SUM), &cursor, unaligned + 1 + cursor.position,
                          MIN(piece, cursor_left(&cursor)));
        }
        for (size_t i = 0, next = 0; i < CELLS; i++)
            assert_int_equal(cells[i],
                             i < count * stride && i % stride < length ? 7 + operands[next++] : 7);
        object_drop(type);
    }
}

struct padded {
    double number;
    char letter;
};

static void subtract(callback_fn *function, void *in, void *inout, size_t count,
                     const struct datatype *type)
{
    const struct padded *lefts = in;
    struct padded *rights = inout;
    for (size_t i = 0; i < count; i++)
        rights[i] = (struct padded){lefts[i].number - rights[i].number, lefts[i].letter};
}

TEST(a_programs_operation_gets_its_own_layout_from_packed_operands)
{
    enum { COUNT = 10000 };
    static struct padded lefts[COUNT], rights[COUNT];
    static char in[sizeof lefts], inout[sizeof rights];
    struct error error;
    struct reduction reduction;
    const struct datatype *type = datatype_listed(
        COMBINER_STRUCT, false, 2, (size_t[]){1, 1}, (ptrdiff_t[]){0, sizeof(double)},
        (const struct datatype *[]){&predefined_types[TYPE_DOUBLE], &predefined_types[TYPE_CHAR]},
        &error);
    struct op *op = op_create(abort, subtract, false, &error);
    struct data result = {(uintptr_t)rights, COUNT, type};
    for (int i = 0; i < COUNT; i++) {
        lefts[i] = (struct padded){3 * i, 'l'};
        rights[i] = (struct padded){i, 'r'};
    }
    data_pack((struct data){(uintptr_t)lefts, COUNT, type}, in);
    data_pack(result, inout);
    assert_int_equal(reduction_open(&reduction, op_predefined(OP_SUM), type, COUNT, &error), -1);
    assert_contains(error.text, "MPI_SUM on a mixture of types");
    assert_works(reduction_open(&reduction, op, type, COUNT, &error), error);
    object_drop(op);
    object_drop(type);
    reduction_apply(&reduction, in, inout, COUNT);
    data_unpack(result, inout, data_size(result));
    reduction_close(&reduction);
    for (int i = 0; i < COUNT; i++)
        assert_true(rights[i].number == 2 * i && rights[i].letter == 'l');
}

/* Bytes from this set make zeros, infinities, NaNs of both kinds, subnormals and ties often. */
static void fill_awkwardly(char *bytes, size_t size, uint64_t *seed)
{
    static const uint8_t awkward[] = {0, 0, 0, 0x80, 0x7f, 0xff, 0xff, 0xf0, 1};
    for (size_t i = 0; i < size;) {
        uint32_t style = roll(seed, 4);
        for (size_t end = MIN(i + 16, size); i < end; i++)
            bytes[i] =
                (char)(style == 0                    ? roll(seed, 256)
                       : style == 1 && roll(seed, 8) ? 0
                                                     : awkward[roll(seed, COUNT_OF(awkward))]);
    }
}

enum { LEFT, RIGHT, APART, PLACES };

static void compare_with_scalars(enum vector_unit unit, uint32_t op, const struct datatype *basic,
                                 int place, uint64_t *seed)
{
    enum { ROOM = 4096, SLACK = 64 };
    static char expected[PLACES][ROOM + SLACK], got[PLACES][ROOM + SLACK];
    size_t count = (ROOM - roll(seed, 2 * SLACK)) / basic->size;
    size_t at[PLACES] = {roll(seed, SLACK), roll(seed, SLACK), roll(seed, SLACK)};
    fill_awkwardly((char *)expected, sizeof expected, seed);
    memcpy(got, expected, sizeof got);
    for (size_t i = 0; i < count * basic->size; i += basic->size) {
        char result[SLACK];
        memcpy(result, expected[place] + at[place] + i, basic->size); /* for x87's padding */
        kernel_combine_scalars(op, basic, expected[LEFT] + at[LEFT] + i,
                               expected[RIGHT] + at[RIGHT] + i, result, 1);
        memcpy(expected[place] + at[place] + i, result, basic->size);
    }
    kernel_combine_with(unit, op, basic, got[LEFT] + at[LEFT], got[RIGHT] + at[RIGHT],
                        got[place] + at[place], count);
    if (memcmp(got, expected, sizeof got) != 0)
        fail_msg("unit %d differs in operation %u on %s", unit, op, datatype_standard_name(basic));
}

TEST(every_vector_unit_gives_the_bits_of_the_scalar_loops)
{
    uint64_t seed = 1;
    for (uint32_t index = 1; index < PREDEFINED_TYPE_LIMIT; index++)
        for (uint32_t op = OP_MAX; op < OP_REPLACE; op++)
            for (enum vector_unit unit = VECTORS_PORTABLE; unit <= vector_unit_widest(); unit++)
                for (int place = 0; place < PLACES; place++)
                    if (kernel_exists(op, &predefined_types[index]))
                        compare_with_scalars(unit, op, &predefined_types[index], place, &seed);
}

TEST(a_sum_or_product_of_two_nans_is_the_left_one)
{
    enum { COUNT = 67, LEFT_NAN = 0x7fc00001, RIGHT_NAN = 0x7fc00002 };
    float lefts[COUNT], rights[COUNT], results[COUNT];
    for (int i = 0; i < COUNT; i++) {
        lefts[i] = float_from_bits(LEFT_NAN);
        rights[i] = float_from_bits(RIGHT_NAN);
    }
    for (uint32_t op = OP_SUM; op <= OP_PROD; op++) {
        kernel_combine(op, &predefined_types[TYPE_FLOAT], lefts, rights, results, COUNT);
        assert_memory_equal(results, lefts, sizeof lefts);
    }
}

#ifdef __x86_64__
TEST(avx2_is_taken_where_the_processor_has_it)
{
    assert_int_equal(vector_unit_for(1 << 20),
                     __builtin_cpu_supports("avx2") ? VECTORS_AVX2 : VECTORS_PORTABLE);
}
#endif

/* The types are vectors of ints. */
static void subtract_ints(callback_fn *function, void *in, void *inout, size_t count,
                          const struct datatype *type)
{
    for (size_t i = 0; i < count * (size_t)type->extent / sizeof(int); i++)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

TEST(a_programs_operation_can_put_its_result_in_either_operand_or_apart)
{
    enum { INTS = 12000 };
    static const struct {
        size_t blocks, length, stride;
    } shapes[] = {{1, 1, 1}, {1, 3, 3}, {1, 1500, 1500}, {3, 2, 5}};
    static int operands[PLACES][INTS];
    struct error error;
    struct reduction reduction;
    struct op *op = op_create(abort, subtract_ints, false, &error);
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        const struct datatype *type =
            datatype_strided(COMBINER_VECTOR, false, shapes[shape].blocks, shapes[shape].length,
                             (ptrdiff_t)shapes[shape].stride, INT, &error);
        size_t count = sizeof operands[0] / type->size;
        assert_works(reduction_open(&reduction, op, type, count, &error), error);
        for (int place = 0; place < PLACES; place++) {
            for (int i = 0; i < INTS; i++) {
                operands[LEFT][i] = 3 * i;
                operands[RIGHT][i] = i;
                operands[APART][i] = 0;
            }
            reduction_combine(&reduction, operands[LEFT], operands[RIGHT], operands[place], count);
            for (int i = 0; i < INTS; i++) {
                assert_int_equal(operands[place][i], 2 * i);
                assert_true(place == LEFT || operands[LEFT][i] == 3 * i);
                assert_true(place == RIGHT || operands[RIGHT][i] == i);
            }
        }
        reduction_close(&reduction);
        object_drop(type);
    }
    object_drop(op);
}
