/* The predefined operations on many numbers at a time, with the processor's vector instructions. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_VECTORS_H
#define PANDO_CLIENT_MPI_DATATYPE_VECTORS_H

#include "client/mpi/datatype/numbers.h"

/* A processor that has one has those before it. The portable one is SSE2 or NEON, for example. */
enum vector_unit { VECTORS_PORTABLE = 1, VECTORS_AVX2 };

enum vector_unit vector_unit_widest(void);

/* Wider vectors gain nothing on a few bytes, so a program with only such never asks for them. */
static inline enum vector_unit vector_unit_for(size_t size)
{
    return size < 256 ? VECTORS_PORTABLE : vector_unit_widest();
}

/* Each combines the first of `size` bytes, and returns how many: none, if it lacks the loop. */
size_t vectors_combine_portably(uint32_t op, enum number number, const char *left,
                                const char *right, char *out, size_t size);
size_t vectors_combine_avx2(uint32_t op, enum number number, const char *left, const char *right,
                            char *out, size_t size);

static inline size_t vectors_combine(enum vector_unit unit, uint32_t op, enum number number,
                                     const void *left, const void *right, void *out, size_t size)
{
#ifdef __x86_64__
    if (unit == VECTORS_AVX2)
        return vectors_combine_avx2(op, number, left, right, out, size);
#endif
    return vectors_combine_portably(op, number, left, right, out, size);
}

#endif
