/* Floating-point formats that C11 has no name for. Those of 16 bits are computed with as floats. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_FLOATS_H
#define PANDO_CLIENT_MPI_DATATYPE_FLOATS_H

#include <float.h>

#include "common/basics.h"

/* IEEE's binary128. */
#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

static inline uint32_t float_to_bits(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline float float_from_bits(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Drops so many low bits, and rounds to the nearest, or in a tie to the even one. */
static inline uint32_t round_off(uint32_t bits, int count)
{
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

enum { FLOAT_INFINITY = 0x7f800000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };
/* A float has so many more bits of fraction, and so much more bias in its exponent. */
enum { HALF_SHIFT = 13, HALF_REBIAS = (127 - 15) << 23 };

static inline float half_to_float(uint16_t half)
{
    uint32_t sign = (half & 0x8000U) << 16, rest = half & 0x7fffU;
    if (rest >= HALF_INFINITY)
        return float_from_bits(sign | FLOAT_INFINITY | rest << HALF_SHIFT);
    if (rest < 0x400) /* subnormal */
        return float_from_bits(sign | float_to_bits((float)rest * 0x1p-24F));
    return float_from_bits(sign | ((rest << HALF_SHIFT) + HALF_REBIAS));
}

static inline uint16_t half_from_float(float number)
{
    uint32_t sign = float_to_bits(number) >> 16 & 0x8000, rest = float_to_bits(number) & INT32_MAX;
    if (rest > FLOAT_INFINITY)
        return (uint16_t)(sign | HALF_NAN);
    /* Beside one half, a float's last bit is worth just as much as that of a subnormal half. */
    if (rest < float_to_bits(0x1p-14F))
        return (uint16_t)(sign |
                          (float_to_bits(float_from_bits(rest) + 0.5F) - float_to_bits(0.5F)));
    return (uint16_t)(sign | MIN(round_off(rest - HALF_REBIAS, HALF_SHIFT), HALF_INFINITY));
}

static inline float bfloat_to_float(uint16_t bfloat)
{
    return float_from_bits((uint32_t)bfloat << 16);
}

static inline uint16_t bfloat_from_float(float number)
{
    uint32_t bits = float_to_bits(number);
    return (uint16_t)((bits & INT32_MAX) > FLOAT_INFINITY ? bits >> 16 | 0x40
                                                          : round_off(bits, 16));
}

#endif
