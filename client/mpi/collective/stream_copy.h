/* A copy of data that is too large for a core's share of the cache. It neither reads the lines that
 * it writes nor keeps those that it reads. The C library does so only at much larger sizes. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_STREAM_COPY_H
#define PANDO_CLIENT_MPI_COLLECTIVE_STREAM_COPY_H

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static inline void stream_copy(char *to, const char *from, size_t size)
{
    size_t done = 0;
#ifdef __SSE2__
    enum { LINE = 64, LOOKAHEAD = 1 << 10 };
    done = size < LINE ? 0 : -(uintptr_t)to % LINE;
    memcpy(to, from, done);
    for (; done + LINE <= size; done += LINE) {
        const __m128i *source = (const __m128i *)(from + done);
        __m128i *target = (__m128i *)(to + done);
        _mm_prefetch((const char *)((uintptr_t)source + LOOKAHEAD), _MM_HINT_NTA);
        __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
        __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
        _mm_stream_si128(target, a);
        _mm_stream_si128(target + 1, b);
        _mm_stream_si128(target + 2, c);
        _mm_stream_si128(target + 3, d);
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, size - done);
}

#endif
