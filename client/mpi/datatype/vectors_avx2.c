/* The loops for x86-64 with AVX2. There are none for AVX-512: a reduction waits for memory, and on
 * many processors those instructions slow the clock for the program too. */
#include "client/mpi/datatype/vectors.h"

#ifdef __x86_64__
#define VECTOR_SIZE 32
#define VECTOR_TARGET __attribute__((target("avx2")))
#include "client/mpi/datatype/vector_loops.h"

VECTOR_TARGET size_t vectors_combine_avx2(uint32_t op, enum number number, const char *left,
                                          const char *right, char *out, size_t size)
{
    return combine_vectors(op, number, left, right, out, size);
}
#endif
