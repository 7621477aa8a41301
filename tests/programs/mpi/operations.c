/* Each predefined operation on each kind of element, and the program's own operations.
 *
 * Ranks: 1
 */
#include <complex.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "../check.h"
#include "guard.h"

/* Enough for a vector loop and a remainder. */
enum { COUNT = 71 };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define EXPECT(c_type, type, op, imaginary, result)                                  \
    do {                                                                             \
        c_type in[COUNT], inout[COUNT], expected[COUNT];                             \
        for (int i = 0; i < COUNT; i++) {                                            \
            c_type a = (c_type)(i % 7 - 3), b = (c_type)(i % 5 - 1 + (imaginary));   \
            in[i] = a;                                                               \
            inout[i] = b;                                                            \
            expected[i] = (c_type)(result);                                          \
        }                                                                            \
        CHECK(!MPI_Reduce_local(in, inout, COUNT, type, op));                        \
        for (int i = 0; i < COUNT; i++)                                              \
            check_at(inout[i] == expected[i], #op " on " #type, __FILE__, __LINE__); \
    } while (0)

#define ARITHMETIC(c_type, type, imaginary)          \
    EXPECT(c_type, type, MPI_SUM, imaginary, a + b); \
    EXPECT(c_type, type, MPI_PROD, imaginary, (a) * (__typeof__(a + 0U))b)
#define REAL(c_type, type)                           \
    EXPECT(c_type, type, MPI_MAX, 0, a > b ? a : b); \
    EXPECT(c_type, type, MPI_MIN, 0, a < b ? a : b); \
    ARITHMETIC(c_type, type, 0)
#define LOGIC(c_type, type)                        \
    EXPECT(c_type, type, MPI_LAND, 0, (a) && (b)); \
    EXPECT(c_type, type, MPI_LOR, 0, a || b);      \
    EXPECT(c_type, type, MPI_LXOR, 0, !a != !b)
#define BITS(c_type, type)                        \
    EXPECT(c_type, type, MPI_BAND, 0, (a) & (b)); \
    EXPECT(c_type, type, MPI_BOR, 0, a | b);      \
    EXPECT(c_type, type, MPI_BXOR, 0, a ^ b)
#define INTEGER(c_type, type) \
    REAL(c_type, type);       \
    LOGIC(c_type, type);      \
    BITS(c_type, type)

/* The three pairs are won by the first operand, by the second, and by the lower index. */
#define LOCATE(value_type, index_type, type)                                                      \
    do {                                                                                          \
        struct {                                                                                  \
            value_type value;                                                                     \
            index_type index;                                                                     \
        } in[] = {{-1, 7}, {5, 1}, {3, 2}}, low[] = {{2, 4}, {4, 5}, {3, 6}},                     \
          high[] = {{2, 4}, {4, 5}, {3, 0}};                                                      \
        CHECK(!MPI_Reduce_local(in, low, 3, type, MPI_MINLOC));                                   \
        CHECK(low[0].value == -1 && low[0].index == 7 && low[1].index == 5 && low[2].index == 2); \
        CHECK(!MPI_Reduce_local(in, high, 3, type, MPI_MAXLOC));                                  \
        CHECK(high[1].value == 5 && high[0].index == 4 && high[1].index == 1 &&                   \
              high[2].index == 0);                                                                \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static void check_short_integers(void)
{
    REAL(char, MPI_CHAR);
    INTEGER(signed char, MPI_SIGNED_CHAR);
    INTEGER(uint8_t, MPI_UINT8_T);
    INTEGER(short, MPI_SHORT);
    INTEGER(uint16_t, MPI_UINT16_T);
}

static void check_integers(void)
{
    INTEGER(int, MPI_INT);
    INTEGER(unsigned, MPI_UNSIGNED);
    INTEGER(long, MPI_LONG);
    INTEGER(uint64_t, MPI_UINT64_T);
}

static void check_bytes_and_logicals(void)
{
    BITS(unsigned char, MPI_BYTE);
    LOGIC(bool, MPI_C_BOOL);
}

static void check_reals(void)
{
    MPI_Datatype kind;
    REAL(float, MPI_FLOAT);
    REAL(double, MPI_DOUBLE_PRECISION);
    REAL(long double, MPI_LONG_DOUBLE);
    ARITHMETIC(float complex, MPI_COMPLEX, i % 3 * I);
    ARITHMETIC(double complex, MPI_C_DOUBLE_COMPLEX, i % 3 * I);
    ARITHMETIC(long double complex, MPI_CXX_LONG_DOUBLE_COMPLEX, i % 3 * I);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &kind);
    if (ON_PANDO) { /* MPICH refuses MPI_MAX for this type, which the standard allows. */
        REAL(double, kind);
    }
}

static void check_pairs(void)
{
    LOCATE(float, int, MPI_FLOAT_INT);
    LOCATE(double, int, MPI_DOUBLE_INT);
    LOCATE(long, int, MPI_LONG_INT);
    LOCATE(short, int, MPI_SHORT_INT);
    LOCATE(int, int, MPI_2INT);
    LOCATE(long double, int, MPI_LONG_DOUBLE_INT);
    LOCATE(float, float, MPI_2REAL);
    LOCATE(double, double, MPI_2DOUBLE_PRECISION);
}

/* The standard leaves these to the library. */
static void check_optional(void)
{
    MPI_Datatype type;
    uint16_t half = 0x3e00; /* 1.5 */
    int cells[] = {1, 2, 3};
    CHECK(!MPI_Reduce_local(&(uint16_t){0x4000}, &half, 1, MPI_REAL2, MPI_PROD) && half == 0x4200);
#ifdef MPIX_BFLOAT16
    uint16_t bfloat = 0x3fc0;
    if (ON_PANDO) /* MPICH gives another product. */
        CHECK(!MPI_Reduce_local(&(uint16_t){0x4000}, &bfloat, 1, MPIX_BFLOAT16, MPI_PROD) &&
              bfloat == 0x4040);
#endif
    REAL(__int128, MPI_INTEGER16);
#ifdef __SIZEOF_FLOAT128__
    REAL(__float128, MPI_REAL16);
#endif
    if (ON_PANDO) { /* MPICH has no such pair. */
        MPI_Type_get_value_index(MPI_INT8_T, MPI_UINT64_T, &type);
        LOCATE(int8_t, uint64_t, type);
    }
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (ON_PANDO) { /* MPICH refuses a derived type. */
        CHECK(!MPI_Reduce_local((int[]){10, 20, 30}, cells, 1, type, MPI_SUM));
        CHECK(cells[0] == 11 && cells[1] == 2 && cells[2] == 33);
    }
    MPI_Type_free(&type);
}

static MPI_Datatype every_other;

static void subtract_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    CHECK(*type == every_other);
    for (MPI_Count i = 0; i < 2 * *count; i += 2)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type)
{
    subtract_large(in, inout, &(MPI_Count){*count}, type);
}

static void check_own(void)
{
    int in[] = {10, 20, 30, 40}, inout[] = {1, 2, 3, 4}, commutes;
    MPI_Op op, large;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&every_other);
    CHECK(!MPI_Op_create(subtract, 0, &op) && !MPI_Op_create_c(subtract_large, 1, &large));
    CHECK(!MPI_Op_commutative(op, &commutes) && !commutes);
    CHECK(!MPI_Op_commutative(large, &commutes) && commutes);
    CHECK(!MPI_Op_commutative(MPI_SUM, &commutes) && commutes);
    CHECK(!MPI_Reduce_local(in, inout, 2, every_other, op));
    CHECK(inout[0] == 9 && inout[1] == 2 && inout[2] == 27);
    CHECK(!MPI_Reduce_local_c(in, inout, 2, every_other, large));
    CHECK(inout[0] == 1 && inout[1] == 2 && inout[2] == 3);
    CHECK(!MPI_Op_free(&op) && op == MPI_OP_NULL && !MPI_Op_free(&large));
    MPI_Type_free(&every_other);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    check_short_integers();
    check_integers();
    check_bytes_and_logicals();
    check_reals();
    check_pairs();
    check_optional();
    check_own();
    puts("ok 1");
    return MPI_Finalize();
}
