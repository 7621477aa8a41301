/* The table of the named datatypes. */
#include "client/mpi/datatype/datatype.h"

_Static_assert((int)PREDEFINED_TYPE_LIMIT <= OBJECT_FIRST_INDEX, "too many predefined datatypes");

#define AS_SIZES(name, format, size, external) SIZE_##name = (size), EXTERNAL_##name = (external),
enum { ELEMENT_TYPES(AS_SIZES) };

#define IS_COMPLEX(format) \
    ((format) == FORMAT_IEEE_COMPLEX || (format) == FORMAT_LONG_DOUBLE_COMPLEX)

#define AS_ELEMENT(name, its_format, its_size, external)                         \
    [TYPE_##name] = {PREDEFINED_OBJECT(OBJECT_DATATYPE, TYPE_##name),            \
                     .size = (its_size),                                         \
                     .extent = (its_size),                                       \
                     .true_extent = (its_size),                                  \
                     .is_committed = true,                                       \
                     .is_ascending = true,                                       \
                     .is_dense = true,                                           \
                     .is_contiguous = true,                                      \
                     .has_lower_marker = TYPE_##name == TYPE_LB,                 \
                     .has_upper_marker = TYPE_##name == TYPE_UB,                 \
                     .format = FORMAT_##its_format,                              \
                     .alignment = (its_size) >> IS_COMPLEX(FORMAT_##its_format), \
                     .elements = SIZE_##name != 0,                               \
                     .external_size = (external)},

/* Sizes are powers of two, and each of the two members is aligned to its own. */
#define LARGER(one, other) ((((one)-1) | ((other)-1)) + 1)
#define WIDER(value, index) ((ptrdiff_t)LARGER(SIZE_##value, SIZE_##index))
#define AS_PAIR(name, value, index)                                                           \
    [TYPE_##name] = {PREDEFINED_OBJECT(OBJECT_DATATYPE, TYPE_##name),                         \
                     .size = SIZE_##value + SIZE_##index,                                     \
                     .extent = 2 * WIDER(value, index),                                       \
                     .true_extent = WIDER(value, index) + SIZE_##index,                       \
                     .is_committed = true,                                                    \
                     .is_ascending = true,                                                    \
                     .is_dense = WIDER(value, index) == SIZE_##value,                         \
                     .is_contiguous = 2 * WIDER(value, index) == SIZE_##value + SIZE_##index, \
                     .format = FORMAT_PAIR,                                                   \
                     .value_type = TYPE_##value,                                              \
                     .index_type = TYPE_##index,                                              \
                     .alignment = WIDER(value, index),                                        \
                     .elements = 2,                                                           \
                     .external_size = EXTERNAL_##value + EXTERNAL_##index,                    \
                     .repeats = 1,                                                            \
                     .part_count = 2},

const struct datatype predefined_types[PREDEFINED_TYPE_LIMIT] = {ELEMENT_TYPES(AS_ELEMENT)
                                                                     PAIR_TYPES(AS_PAIR)};

#define AS_NAME(name, ...) [TYPE_##name] = "MPI_" #name,

const char *datatype_standard_name(const struct datatype *type)
{
    static const char names[][32] = {PREDEFINED_TYPES(AS_NAME)};
    if (!datatype_is_named(type))
        return "";
    if (type->object.index == TYPE_C_FLOAT16)
        return "MPIX_C_FLOAT16";
    if (type->object.index == TYPE_BFLOAT16)
        return "MPIX_BFLOAT16";
    /* Of the two names, this is the older one. */
    if (type->object.index == TYPE_C_FLOAT_COMPLEX)
        return "MPI_C_COMPLEX";
    return names[type->object.index];
}
