/* Keeps the arguments of a datatype's constructor, and tells a binding how to give them back. */
#include "client/mpi/datatype/contents.h"

#include "client/mpi/datatype/layout.h"

/* A letter of enum role for each parameter, in upper case for a list. Without large counts a count
 * is an integer, and with them an address is a count. */
static const char signatures[COMBINER_LIMIT][10] = {
    [COMBINER_CONTIGUOUS] = "c",       [COMBINER_VECTOR] = "ccc",
    [COMBINER_HVECTOR] = "cca",        [COMBINER_INDEXED] = "cCC",
    [COMBINER_HINDEXED] = "cCA",       [COMBINER_INDEXED_BLOCK] = "ccC",
    [COMBINER_HINDEXED_BLOCK] = "ccA", [COMBINER_STRUCT] = "cCA",
    [COMBINER_SUBARRAY] = "iCCCo",     [COMBINER_DARRAY] = "iiiCDBIo",
    [COMBINER_RESIZED] = "aa",         [COMBINER_F90_REAL] = "uu",
    [COMBINER_F90_COMPLEX] = "uu",     [COMBINER_F90_INTEGER] = "u",
};

static size_t numbers_of(char letter, size_t length)
{
    return letter < 'a' ? length : 1;
}

static enum role role_of(char letter, bool is_large)
{
    enum role role = (enum role)(letter < 'a' ? letter - 'A' + 'a' : letter);
    if (is_large)
        return role == ROLE_ADDRESS ? ROLE_COUNT : role;
    return role == ROLE_COUNT ? ROLE_INTEGER : role;
}

static size_t types_of(enum combiner combiner, size_t length)
{
    if (combiner == COMBINER_STRUCT)
        return length;
    if (combiner == COMBINER_VALUE_INDEX)
        return 2;
    return combiner < COMBINER_F90_REAL;
}

struct contents *contents_create(enum combiner combiner, bool is_large, size_t length,
                                 struct error *error)
{
    size_t numbers = 0, types = types_of(combiner, length);
    if (length > PTRDIFF_MAX / sizeof(ptrdiff_t) / sizeof *signatures)
        return layout_too_large(error);
    for (const char *letter = signatures[combiner]; *letter; letter++)
        numbers += numbers_of(*letter, length);
    struct contents *contents =
        allocate(1, sizeof *contents + numbers * sizeof(ptrdiff_t) + types * sizeof(void *), error);
    if (contents)
        *contents = (struct contents){
            combiner, is_large, length,
            numbers,  types,    (const struct datatype **)(contents->numbers + numbers)};
    return contents;
}

void contents_hold_types(const struct contents *contents, const struct datatype **types)
{
    for (size_t i = 0; i < contents->type_count; i++)
        types[i] = object_hold(contents->types[i]);
}

enum role contents_role(const struct contents *contents, size_t number)
{
    const char *letter = signatures[contents->combiner];
    for (; number >= numbers_of(*letter, contents->length); letter++)
        number -= numbers_of(*letter, contents->length);
    return role_of(*letter, contents->is_large);
}

int datatype_envelope(const struct datatype *type, bool is_large, struct envelope_counts *counts,
                      struct error *error)
{
    const struct contents *contents = type->contents;
    *counts = (struct envelope_counts){.types = contents ? contents->type_count : 0};
    if (!contents)
        return 0;
    if (contents->is_large && !is_large)
        return error_raise(error, ERR_TYPE,
                           "the datatype was made with large counts; use the function with _c");
    for (const char *letter = signatures[contents->combiner]; *letter; letter++) {
        enum role role = role_of(*letter, contents->is_large);
        size_t *count = role == ROLE_ADDRESS ? &counts->addresses
                        : role == ROLE_COUNT ? &counts->large_counts
                                             : &counts->integers;
        *count += numbers_of(*letter, contents->length);
    }
    return 0;
}

int datatype_check_contents(const struct datatype *type, bool is_large, struct envelope_counts room,
                            struct error *error)
{
    struct envelope_counts counts;
    if (!type->contents)
        return error_raise(error, ERR_TYPE, "%s is a named datatype, which has no contents",
                           datatype_standard_name(type));
    if (datatype_envelope(type, is_large, &counts, error) < 0)
        return -1;
    if (room.integers < counts.integers || room.addresses < counts.addresses ||
        room.large_counts < counts.large_counts || room.types < counts.types)
        return error_raise(error, ERR_ARG,
                           "the arrays are shorter than the envelope says: %zu integers, %zu "
                           "addresses, %zu large counts and %zu datatypes",
                           counts.integers, counts.addresses, counts.large_counts, counts.types);
    return 0;
}
