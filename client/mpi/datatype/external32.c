/* Converts runs of one element at a time. Most only need their bytes turned around. A long and a
 * wchar_t lose their high bytes, and a long double becomes IEEE's binary128. */
#include "client/mpi/datatype/external32.h"

#include <endian.h>

#include "client/mpi/datatype/floats.h"

/* Between the host's order and big-endian, either way. */
static inline void turn(char *to, const char *from, size_t size)
{
    if (BYTE_ORDER == BIG_ENDIAN) {
        memcpy(to, from, size);
        return;
    }
    for (size_t i = 0; i < size; i++)
        to[i] = from[size - 1 - i];
}

#define TURN_ALL(bits)                                                    \
    for (uint##bits##_t word; count; count--, to += size, from += size) { \
        memcpy(&word, from, sizeof word);                                 \
        word = htobe##bits(word);                                         \
        memcpy(to, &word, sizeof word);                                   \
    }

static void turn_all(char *to, const char *from, size_t size, size_t count)
{
    if (size == 1) {
        memcpy(to, from, count);
    } else if (size == 4) {
        TURN_ALL(32)
    } else if (size == 8) {
        TURN_ALL(64)
    } else {
        for (; count; count--, to += size, from += size)
            turn(to, from, size);
    }
}

static void convert_long_double(char *native, char *external, bool packs)
{
    long double number;
    quad wide;
    if (packs) {
        memcpy(&number, native, sizeof number);
        wide = number;
        turn(external, (char *)&wide, sizeof wide);
    } else {
        turn((char *)&wide, external, sizeof wide);
        memset(&number, 0, sizeof number);
        number = (long double)wide;
        memcpy(native, &number, sizeof number);
    }
}

static void convert_narrower(const struct datatype *element, char *native, char *external,
                             bool packs)
{
    char whole[sizeof(uint64_t)];
    size_t cut = element->size - element->external_size;
    if (packs) {
        turn(whole, native, element->size);
        memcpy(external, whole + cut, element->external_size);
    } else {
        bool is_negative = element->format == FORMAT_SIGNED && (*external & 0x80);
        memset(whole, is_negative ? 0xff : 0, sizeof whole);
        memcpy(whole + cut, external, element->external_size);
        turn(native, whole, element->size);
    }
}

static void convert(const struct datatype *element, char *native, char *external, size_t count,
                    bool packs)
{
    enum format format = element->format;
    size_t numbers = format == FORMAT_IEEE_COMPLEX || format == FORMAT_LONG_DOUBLE_COMPLEX ? 2 : 1;
    size_t size = element->size / numbers, external_size = element->external_size / numbers;
    count *= numbers;
    if (format == FORMAT_LONG_DOUBLE || format == FORMAT_LONG_DOUBLE_COMPLEX) {
        for (size_t i = 0; i < count; i++)
            convert_long_double(native + i * size, external + i * external_size, packs);
    } else if (size != external_size) {
        for (size_t i = 0; i < count; i++)
            convert_narrower(element, native + i * size, external + i * external_size, packs);
    } else {
        turn_all(packs ? external : native, packs ? native : external, size, count);
    }
}

static size_t convert_runs(struct cursor *cursor, char *bytes, size_t size, bool packs)
{
    size_t done = 0;
    const struct datatype *element;
    struct run run;
    while ((element = cursor_element(cursor))) {
        size_t most =
            MIN((size - done) / element->external_size, cursor_left(cursor) / element->size);
        if (!cursor_next(cursor, most * element->size, &run))
            break;
        size_t count = run.size / element->size;
        convert(element, (char *)run.address, bytes + done, count, packs);
        done += count * element->external_size;
    }
    return done;
}

size_t external32_pack(struct cursor *cursor, void *bytes, size_t size)
{
    return convert_runs(cursor, bytes, size, true);
}

size_t external32_unpack(struct cursor *cursor, const void *bytes, size_t size)
{
    return convert_runs(cursor, (char *)bytes, size, false);
}

int external32_extent(void *context, const struct datatype *element, size_t *extent,
                      struct error *error)
{
    *extent = element->external_size;
    return 0;
}
