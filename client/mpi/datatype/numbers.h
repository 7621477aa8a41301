/* The machine types that the predefined operations compute in. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_NUMBERS_H
#define PANDO_CLIENT_MPI_DATATYPE_NUMBERS_H

#include "client/mpi/datatype/floats.h"

typedef __int128 int128_t;
typedef unsigned __int128 uint128_t;

/* X(name, type in memory, type to compute in, conversion to that, and back) */
#define SIGNED_NUMBERS(X)                   \
    X(int8, int8_t, int8_t, , (int8_t))     \
    X(int16, int16_t, int16_t, , (int16_t)) \
    X(int32, int32_t, int32_t, , )          \
    X(int64, int64_t, int64_t, , )          \
    X(int128, int128_t, int128_t, , )
#define UNSIGNED_NUMBERS(X)                     \
    X(uint8, uint8_t, uint8_t, , (uint8_t))     \
    X(uint16, uint16_t, uint16_t, , (uint16_t)) \
    X(uint32, uint32_t, uint32_t, , )           \
    X(uint64, uint64_t, uint64_t, , )           \
    X(uint128, uint128_t, uint128_t, , )
#define REAL_NUMBERS(X)                                            \
    X(half, uint16_t, float, half_to_float, half_from_float)       \
    X(bfloat, uint16_t, float, bfloat_to_float, bfloat_from_float) \
    X(float, float, float, , )                                     \
    X(double, double, double, , )                                  \
    X(long_double, long double, long double, , )                   \
    X(quad, quad, quad, , )
#define NUMBERS(X) SIGNED_NUMBERS(X) UNSIGNED_NUMBERS(X) REAL_NUMBERS(X)

#define AS_ENUMERATOR(name, ...) NUMBER_##name,
enum number { NUMBERS(AS_ENUMERATOR) };
#undef AS_ENUMERATOR

#endif
