/* There is a function for each machine type, with a loop for each operation. A table of pointers
 * would cost every rank its relocations. These loops define the results, and take what vectors.c
 * leaves: the rare types, and the last few elements. */
#include "client/mpi/datatype/kernels.h"

#include <limits.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names

#define AS_TYPE(name, stored, ...) \
    typedef stored name##_in_memory __attribute__((aligned(1), may_alias));
NUMBERS(AS_TYPE)

#define KERNEL(kind, name)                                               \
    static void kind##_##name(uint32_t op, const name##_in_memory *left, \
                              const name##_in_memory *right, name##_in_memory *out, size_t count)

#define LOOP(operation, type, load, store, result)      \
    if (op == operation)                                \
        for (size_t i = 0; i < count; i++) {            \
            type a = load(left[i]), b = load(right[i]); \
            out[i] = store(result);                     \
        }

#define AS_ORDER(name, stored, ...)              \
    KERNEL(order, name)                          \
    {                                            \
        LOOP(OP_MAX, __VA_ARGS__, a > b ? a : b) \
        LOOP(OP_MIN, __VA_ARGS__, a < b ? a : b) \
    }

/* Unsigned arithmetic serves signed integers too, and wraps instead of overflowing. */
#define AS_INTEGER(name, stored, ...)                   \
    KERNEL(arithmetic, name)                            \
    {                                                   \
        LOOP(OP_SUM, __VA_ARGS__, a + b)                \
        LOOP(OP_PROD, __VA_ARGS__, 1U * a * b)          \
        LOOP(OP_LAND, __VA_ARGS__, (a != 0) & (b != 0)) \
        LOOP(OP_LOR, __VA_ARGS__, (a | b) != 0)         \
        LOOP(OP_LXOR, __VA_ARGS__, (a != 0) ^ (b != 0)) \
        LOOP(OP_BAND, __VA_ARGS__, (a) & (b))           \
        LOOP(OP_BOR, __VA_ARGS__, a | b)                \
        LOOP(OP_BXOR, __VA_ARGS__, a ^ b)               \
    }

/* Of two NaNs a processor keeps the first, and a compiler may put either first. This way it sees
 * only the left one, so the result does not depend on the loop that computed it. */
#define UNLESS_NAN(a, b) (__builtin_isnan(a) ? 0 : b)
#define PLUS(a, b) (a + UNLESS_NAN(a, b))
#define TIMES(a, b) (UNLESS_NAN(a, b) * a)

#define AS_REAL(name, stored, ...)               \
    KERNEL(arithmetic, name)                     \
    {                                            \
        LOOP(OP_SUM, __VA_ARGS__, PLUS(a, b));   \
        LOOP(OP_PROD, __VA_ARGS__, TIMES(a, b)); \
    }

#define AS_COMPLEX(name, stored, type, load, store)                                      \
    KERNEL(complex_product, name)                                                        \
    {                                                                                    \
        for (size_t i = 0; i < 2 * count; i += 2) {                                      \
            type a = load(left[i]), b = load(left[i + 1]);                               \
            type c = load(right[i]), d = load(right[i + 1]);                             \
            type ac = TIMES(a, c), bd = TIMES(b, d), ad = TIMES(a, d), bc = TIMES(b, c); \
            out[i] = store(ac - UNLESS_NAN(ac, bd));                                     \
            out[i + 1] = store(PLUS(ad, bc));                                            \
        }                                                                                \
    }

NUMBERS(AS_ORDER)
UNSIGNED_NUMBERS(AS_INTEGER)
REAL_NUMBERS(AS_REAL)
REAL_NUMBERS(AS_COMPLEX)

#define CALL(kind, name)                            \
    case NUMBER_##name:                             \
        kind##_##name(op, left, right, out, count); \
        break;
#define CALL_ORDER(name, ...) CALL(order, name)
#define CALL_ARITHMETIC(name, ...) CALL(arithmetic, name)
#define CALL_COMPLEX_PRODUCT(name, ...) CALL(complex_product, name)

enum relation { LESS, EQUAL, GREATER, UNORDERED };

#define RELATE(name, stored, type, load, store)                                                    \
    case NUMBER_##name: {                                                                          \
        type a = load(*(const name##_in_memory *)one), b = load(*(const name##_in_memory *)other); \
        return a < b ? LESS : a > b ? GREATER : a == b ? EQUAL : UNORDERED;                        \
    }

// NOLINTEND(bugprone-macro-parentheses)

static inline __attribute__((always_inline)) enum relation
relate_as(enum number number, const void *one, const void *other)
{
    switch (number) {
        NUMBERS(RELATE)
    }
    return UNORDERED;
}

__attribute__((noinline)) static enum relation relate(enum number number, const void *one,
                                                      const void *other)
{
    return relate_as(number, one, other);
}

static bool is_complex(const struct datatype *basic)
{
    return basic->format == FORMAT_IEEE_COMPLEX || basic->format == FORMAT_LONG_DOUBLE_COMPLEX;
}

/* MPI_CHAR is C's char, which has no sign on aarch64. */
static bool is_signed(const struct datatype *basic)
{
    return basic == &predefined_types[TYPE_CHAR] ? CHAR_MIN < 0 : basic->format == FORMAT_SIGNED;
}

/* A complex number gives that of its two parts. */
static enum number number_of(const struct datatype *basic, bool sign_matters)
{
    size_t size = basic->size >> is_complex(basic);
    switch (basic->format) {
    case FORMAT_IEEE:
    case FORMAT_IEEE_COMPLEX:
        return size == 8   ? NUMBER_double
               : size == 4 ? NUMBER_float
               : size == 2 ? NUMBER_half
                           : NUMBER_quad;
    case FORMAT_BFLOAT:
        return NUMBER_bfloat;
    case FORMAT_LONG_DOUBLE:
    case FORMAT_LONG_DOUBLE_COMPLEX:
        return NUMBER_long_double;
    default:
        return (sign_matters && is_signed(basic) ? NUMBER_int8 : NUMBER_uint8) +
               __builtin_ctzl(size);
    }
}

struct pair {
    enum number value, index;
    size_t value_size, size;
    bool is_constant;
};

/* The switch is copied only where it folds away. */
#define RELATE_PART(pair, part, ...) \
    ((pair).is_constant ? relate_as((pair).part, __VA_ARGS__) : relate((pair).part, __VA_ARGS__))

static inline __attribute__((always_inline)) void locate_as(struct pair pair, enum relation winning,
                                                            const char *left, const char *right,
                                                            char *out, size_t count)
{
    for (; count; count--, left += pair.size, right += pair.size, out += pair.size) {
        enum relation relation = RELATE_PART(pair, value, left, right);
        bool left_wins = relation == winning ||
                         (relation == EQUAL && RELATE_PART(pair, index, left + pair.value_size,
                                                           right + pair.value_size) == LESS);
        const char *winner = left_wins ? left : right;
        if (winner != out)
            memcpy(out, winner, pair.size);
    }
}

/* The usual pairs get loops of their own, in which all that is constant. */
__attribute__((noinline)) static void locate(uint32_t op, const struct datatype *basic,
                                             const char *left, const char *right, char *out,
                                             size_t count)
{
    const struct datatype *value = &predefined_types[basic->value_type];
    struct pair pair = {number_of(value, true),
                        number_of(&predefined_types[basic->index_type], true), value->size,
                        basic->size};
    enum relation winning = op == OP_MINLOC ? LESS : GREATER;
    if (pair.index == NUMBER_int32 && pair.value == NUMBER_double)
        locate_as((struct pair){NUMBER_double, NUMBER_int32, 8, 12, true}, winning, left, right,
                  out, count);
    else if (pair.index == NUMBER_int32 && pair.value == NUMBER_float)
        locate_as((struct pair){NUMBER_float, NUMBER_int32, 4, 8, true}, winning, left, right, out,
                  count);
    else if (pair.index == NUMBER_int32 && pair.value == NUMBER_int32)
        locate_as((struct pair){NUMBER_int32, NUMBER_int32, 4, 8, true}, winning, left, right, out,
                  count);
    else
        locate_as(pair, winning, left, right, out, count);
}

bool kernel_exists(uint32_t op, const struct datatype *basic)
{
    enum {
        ORDER = 1 << OP_MAX | 1 << OP_MIN,
        ARITHMETIC = 1 << OP_SUM | 1 << OP_PROD,
        LOGIC = 1 << OP_LAND | 1 << OP_LOR | 1 << OP_LXOR,
        BITS = 1 << OP_BAND | 1 << OP_BOR | 1 << OP_BXOR,
    };
    static const uint16_t operations[FORMAT_DERIVED] = {
        [FORMAT_BYTE] = BITS,
        [FORMAT_SIGNED] = ORDER | ARITHMETIC | LOGIC | BITS,
        [FORMAT_UNSIGNED] = ORDER | ARITHMETIC | LOGIC | BITS,
        [FORMAT_LOGICAL] = LOGIC,
        [FORMAT_IEEE] = ORDER | ARITHMETIC,
        [FORMAT_BFLOAT] = ORDER | ARITHMETIC,
        [FORMAT_LONG_DOUBLE] = ORDER | ARITHMETIC,
        [FORMAT_IEEE_COMPLEX] = ARITHMETIC,
        [FORMAT_LONG_DOUBLE_COMPLEX] = ARITHMETIC,
        [FORMAT_PAIR] = 1 << OP_MINLOC | 1 << OP_MAXLOC,
    };
    return operations[basic->format] >> op & 1;
}

void kernel_combine_scalars(uint32_t op, const struct datatype *basic, const void *left,
                            const void *right, void *out, size_t count)
{
    if (basic->format == FORMAT_PAIR) {
        locate(op, basic, left, right, out, count);
    } else if (op == OP_MAX || op == OP_MIN) {
        switch (number_of(basic, true)) {
            NUMBERS(CALL_ORDER)
        }
    } else if (op == OP_PROD && is_complex(basic)) {
        switch (number_of(basic, false)) {
            REAL_NUMBERS(CALL_COMPLEX_PRODUCT)
        default:
            break;
        }
    } else {
        count <<= is_complex(basic);
        switch (number_of(basic, false)) {
            UNSIGNED_NUMBERS(CALL_ARITHMETIC)
            REAL_NUMBERS(CALL_ARITHMETIC)
        default:
            break;
        }
    }
}

void kernel_combine_with(enum vector_unit unit, uint32_t op, const struct datatype *basic,
                         const void *left, const void *right, void *out, size_t count)
{
    size_t size = count * basic->size, done = 0;
    if (basic->format != FORMAT_PAIR && !(op == OP_PROD && is_complex(basic)))
        done = vectors_combine(unit, op, number_of(basic, op == OP_MAX || op == OP_MIN), left,
                               right, out, size);
    if (done < size)
        kernel_combine_scalars(op, basic, (const char *)left + done, (const char *)right + done,
                               (char *)out + done, (size - done) / basic->size);
}

void kernel_combine_vectors(uint32_t op, const struct datatype *basic, const void *left,
                            const void *right, void *out, size_t count)
{
    kernel_combine_with(vector_unit_for(count * basic->size), op, basic, left, right, out, count);
}
