#include "client/mpi/subset/core/reduction.h"

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define DEFINE(operation, name, type, result)                                   \
    static void operation##_##name(const void *left, void *right, size_t count) \
    {                                                                           \
        typedef type element;                                                   \
        const element *restrict lefts = left;                                   \
        element *restrict rights = right;                                       \
        for (size_t i = 0; i < count; i++) {                                    \
            element a = lefts[i], b = rights[i];                                \
            rights[i] = result;                                                 \
        }                                                                       \
    }

#define DEFINE_ORDER(name, type)                   \
    DEFINE(max, name, type, (type)(a > b ? a : b)) \
    DEFINE(min, name, type, (type)(a < b ? a : b))

#define DEFINE_ARITHMETIC(name, type) \
    DEFINE(sum, name, type, a + b)    \
    DEFINE(product, name, type, (a) * (b))

/* Unsigned arithmetic serves signed integers too, and wraps instead of overflowing. */
#define DEFINE_INTEGERS(bits)                         \
    DEFINE_ORDER(int##bits, int##bits##_t)            \
    DEFINE_ORDER(uint##bits, uint##bits##_t)          \
    DEFINE(sum, bits, uint##bits##_t, a + b)          \
    DEFINE(product, bits, uint##bits##_t, 1U * a * b) \
    DEFINE(both, bits, uint##bits##_t, (a) && (b))    \
    DEFINE(either, bits, uint##bits##_t, a || b)      \
    DEFINE(one, bits, uint##bits##_t, !a != !b)       \
    DEFINE(bit_and, bits, uint##bits##_t, (a) & (b))  \
    DEFINE(bit_or, bits, uint##bits##_t, a | b)       \
    DEFINE(bit_xor, bits, uint##bits##_t, a ^ b)

#define DEFINE_LOCATIONS(name, type)                                                 \
    DEFINE(minloc, name, VALUE_WITH_INDEX(type),                                     \
           (a.value < b.value || (a.value == b.value && a.index < b.index)) ? a : b) \
    DEFINE(maxloc, name, VALUE_WITH_INDEX(type),                                     \
           (a.value > b.value || (a.value == b.value && a.index < b.index)) ? a : b)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)
DEFINE_ORDER(float, float)
DEFINE_ORDER(double, double)
DEFINE_ORDER(long_double, long double)
DEFINE_ARITHMETIC(float, float)
DEFINE_ARITHMETIC(double, double)
DEFINE_ARITHMETIC(long_double, long double)
DEFINE_ARITHMETIC(float_complex, float _Complex)
DEFINE_ARITHMETIC(double_complex, double _Complex)
DEFINE_ARITHMETIC(long_double_complex, long double _Complex)
DEFINE_LOCATIONS(float, float)
DEFINE_LOCATIONS(double, double)
DEFINE_LOCATIONS(long, long)
DEFINE_LOCATIONS(short, short)
DEFINE_LOCATIONS(int, int)
DEFINE_LOCATIONS(long_double, long double)
// clang-format on

#define ORDER(name) [OPERATION_MAX] = max_##name, [OPERATION_MIN] = min_##name
#define ARITHMETIC(name) [OPERATION_SUM] = sum_##name, [OPERATION_PRODUCT] = product_##name
#define LOGIC(bits) \
    [OPERATION_AND] = both_##bits, [OPERATION_OR] = either_##bits, [OPERATION_XOR] = one_##bits
#define BITS(bits)                                                            \
    [OPERATION_BIT_AND] = bit_and_##bits, [OPERATION_BIT_OR] = bit_or_##bits, \
    [OPERATION_BIT_XOR] = bit_xor_##bits
#define INTEGER(sign, bits) ORDER(sign##bits), ARITHMETIC(bits), LOGIC(bits), BITS(bits)
#define LOCATIONS(name) [OPERATION_MINLOC] = minloc_##name, [OPERATION_MAXLOC] = maxloc_##name

static reduction_fn *const table[ELEMENT_COUNT][OPERATION_COUNT] = {
    [ELEMENT_INT8] = {INTEGER(int, 8)},
    [ELEMENT_INT16] = {INTEGER(int, 16)},
    [ELEMENT_INT32] = {INTEGER(int, 32)},
    [ELEMENT_INT64] = {INTEGER(int, 64)},
    [ELEMENT_UINT8] = {INTEGER(uint, 8)},
    [ELEMENT_UINT16] = {INTEGER(uint, 16)},
    [ELEMENT_UINT32] = {INTEGER(uint, 32)},
    [ELEMENT_UINT64] = {INTEGER(uint, 64)},
    [ELEMENT_BYTE] = {BITS(8)},
    [ELEMENT_BOOL] = {LOGIC(8)},
    [ELEMENT_FLOAT] = {ORDER(float), ARITHMETIC(float)},
    [ELEMENT_DOUBLE] = {ORDER(double), ARITHMETIC(double)},
    [ELEMENT_LONG_DOUBLE] = {ORDER(long_double), ARITHMETIC(long_double)},
    [ELEMENT_FLOAT_COMPLEX] = {ARITHMETIC(float_complex)},
    [ELEMENT_DOUBLE_COMPLEX] = {ARITHMETIC(double_complex)},
    [ELEMENT_LONG_DOUBLE_COMPLEX] = {ARITHMETIC(long_double_complex)},
    [ELEMENT_FLOAT_INT] = {LOCATIONS(float)},
    [ELEMENT_DOUBLE_INT] = {LOCATIONS(double)},
    [ELEMENT_LONG_INT] = {LOCATIONS(long)},
    [ELEMENT_SHORT_INT] = {LOCATIONS(short)},
    [ELEMENT_INT_INT] = {LOCATIONS(int)},
    [ELEMENT_LONG_DOUBLE_INT] = {LOCATIONS(long_double)},
};

reduction_fn *reduction_find(enum operation operation, enum element element)
{
    return table[element][operation];
}
