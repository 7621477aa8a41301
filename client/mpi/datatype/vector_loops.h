/* Defines combine_vectors, for a file that has defined VECTOR_SIZE in bytes and VECTOR_TARGET as an
 * attribute. Each lane computes just what the loops of kernels.c do. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_VECTOR_LOOPS_H
#define PANDO_CLIENT_MPI_DATATYPE_VECTOR_LOOPS_H

#include "client/mpi/datatype/numbers.h"
#include "client/mpi/datatype/op.h"

// NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression): types, and a == a for NaN

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_SIZE)))
typedef VECTOR_OF(uint32_t) words;
typedef VECTOR_OF(float) floats;

/* A comparison sets all the bits of the lanes in which it holds. */
#define CHOOSE(mask, one, other) \
    (((words)(mask) & (words)(one)) | (~(words)(mask) & (words)(other)))
#define UNLESS_NAN(a, b) ((__typeof__(b))((words)(a == a) & (words)b))

#define MAXIMUM(a, b) CHOOSE(a > b, a, b)
#define MINIMUM(a, b) CHOOSE(a < b, a, b)
#define REAL_SUM(a, b) (a + UNLESS_NAN(a, b))
#define REAL_PRODUCT(a, b) (UNLESS_NAN(a, b) * a)

#define LOOP(operation, type, result)                                                      \
    if (op == operation) {                                                                 \
        typedef VECTOR_OF(type) lanes;                                                     \
        typedef lanes in_memory __attribute__((aligned(1), may_alias));                    \
        for (size_t i = 0; i < size; i += VECTOR_SIZE) {                                   \
            lanes a = *(const in_memory *)(left + i), b = *(const in_memory *)(right + i); \
            *(in_memory *)(out + i) = (lanes)(result);                                     \
        }                                                                                  \
        return size;                                                                       \
    }

#define ORDER_LOOPS(type)             \
    LOOP(OP_MAX, type, MAXIMUM(a, b)) \
    LOOP(OP_MIN, type, MINIMUM(a, b))

#define UNSIGNED_LOOPS(type)                     \
    ORDER_LOOPS(type)                            \
    LOOP(OP_SUM, type, a + b)                    \
    LOOP(OP_PROD, type, (a) * (b))               \
    LOOP(OP_LAND, type, (a != 0) & (b != 0) & 1) \
    LOOP(OP_LOR, type, ((a | b) != 0) & 1)       \
    LOOP(OP_LXOR, type, ((a != 0) ^ (b != 0)) & 1)

#define REAL_LOOPS(type)               \
    ORDER_LOOPS(type)                  \
    LOOP(OP_SUM, type, REAL_SUM(a, b)) \
    LOOP(OP_PROD, type, REAL_PRODUCT(a, b))

/* A word holds two bfloats, each the upper half of a float. */
#define LOWER(word) ((floats)(word << 16))
#define UPPER(word) ((floats)(word & 0xffff0000))
#define BFLOAT_LOOP(operation, formula)                   \
    LOOP(operation, uint32_t,                             \
         to_bfloats((words)formula(LOWER(a), LOWER(b))) | \
             to_bfloats((words)formula(UPPER(a), UPPER(b))) << 16)

VECTOR_TARGET static inline words to_bfloats(words bits)
{
    return CHOOSE((floats)bits == (floats)bits, (bits + 0x7fff + (bits >> 16 & 1)) >> 16,
                  bits >> 16 | 0x40);
}

#define CASE(name, loops) \
    case NUMBER_##name:   \
        loops return 0

// NOLINTNEXTLINE(readability-function-size): it is a table of loops
VECTOR_TARGET static inline size_t combine_vectors(uint32_t op, enum number number,
                                                   const char *left, const char *right, char *out,
                                                   size_t size)
{
    size -= size % VECTOR_SIZE;
    LOOP(OP_BAND, uint32_t, (a) & (b));
    LOOP(OP_BOR, uint32_t, a | b);
    LOOP(OP_BXOR, uint32_t, a ^ b);
    switch (number) {
        CASE(int8, ORDER_LOOPS(int8_t));
        CASE(int16, ORDER_LOOPS(int16_t));
        CASE(int32, ORDER_LOOPS(int32_t));
        CASE(int64, ORDER_LOOPS(int64_t));
        CASE(uint8, UNSIGNED_LOOPS(uint8_t));
        CASE(uint16, UNSIGNED_LOOPS(uint16_t));
        CASE(uint32, UNSIGNED_LOOPS(uint32_t));
        CASE(uint64, UNSIGNED_LOOPS(uint64_t));
        CASE(float, REAL_LOOPS(float));
        CASE(double, REAL_LOOPS(double));
    case NUMBER_bfloat:
        BFLOAT_LOOP(OP_MAX, MAXIMUM);
        BFLOAT_LOOP(OP_MIN, MINIMUM);
        BFLOAT_LOOP(OP_SUM, REAL_SUM);
        BFLOAT_LOOP(OP_PROD, REAL_PRODUCT);
        return 0;
    default:
        return 0;
    }
}

// NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression)

#endif
