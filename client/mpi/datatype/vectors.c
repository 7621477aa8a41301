/* The vectors that every processor has, and the choice of wider ones.
 *
 * The processor is asked at the first large reduction. An ifunc or __builtin_cpu_supports would ask
 * as each rank starts, and in a virtual machine every question is a trap. */
#include "client/mpi/datatype/vectors.h"

#define VECTOR_SIZE 16
#define VECTOR_TARGET
#include "client/mpi/datatype/vector_loops.h"

size_t vectors_combine_portably(uint32_t op, enum number number, const char *left,
                                const char *right, char *out, size_t size)
{
    return combine_vectors(op, number, left, right, out, size);
}

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>

/* The kernel must also save the wide registers. */
static bool has_avx2(void)
{
    enum { SAVES_XMM_AND_YMM = 6 };
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & SAVES_XMM_AND_YMM) == SAVES_XMM_AND_YMM &&
           __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}

enum vector_unit vector_unit_widest(void)
{
    static _Atomic enum vector_unit known;
    enum vector_unit unit = atomic_load_explicit(&known, memory_order_relaxed);
    if (!unit) {
        unit = has_avx2() ? VECTORS_AVX2 : VECTORS_PORTABLE;
        atomic_store_explicit(&known, unit, memory_order_relaxed);
    }
    return unit;
}
#else
enum vector_unit vector_unit_widest(void)
{
    return VECTORS_PORTABLE;
}
#endif
