/* The floats of 16 bits, and operations on operands that have gaps or no alignment. */
#include <math.h>

#include "client/mpi/datatype/constructors.h"
#include "client/mpi/datatype/floats.h"
#include "client/mpi/datatype/op.h"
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
