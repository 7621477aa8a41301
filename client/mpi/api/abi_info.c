#include "client/mpi/api/abi_info.h"

#include <stdio.h>
#include <string.h>

#include "client/mpi/core/errors.h"
#include "client/mpi/datatype/datatype.h"

struct size {
    const char *key;
    int64_t bytes;
};

static struct info *info_of_sizes(const struct size *sizes, size_t count, struct error *error)
{
    struct info *info = info_create(error);
    for (size_t i = 0; info && i < count; i++)
        if (info_set_number(info, sizes[i].key, sizes[i].bytes, error) < 0) {
            object_drop(&info->object);
            return NULL;
        }
    return info;
}

struct info *abi_info_of_c(int aint_size, int count_size, int offset_size, struct error *error)
{
    const struct size sizes[] = {{"mpi_aint_size", aint_size},
                                 {"mpi_count_size", count_size},
                                 {"mpi_offset_size", offset_size}};
    return info_of_sizes(sizes, COUNT_OF(sizes), error);
}

struct info *abi_info_of_fortran(struct error *error)
{
    /* The core has every one of the optional types. */
    static const char optional[][16] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",     "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",         "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex"};
    const struct size sizes[] = {
        {"mpi_logical_size", predefined_types[TYPE_LOGICAL].extent},
        {"mpi_integer_size", predefined_types[TYPE_INTEGER].extent},
        {"mpi_real_size", predefined_types[TYPE_REAL].extent},
        {"mpi_double_precision_size", predefined_types[TYPE_DOUBLE_PRECISION].extent}};
    struct info *info = info_of_sizes(sizes, COUNT_OF(sizes), error);
    for (size_t i = 0; info && i < COUNT_OF(optional); i++) {
        char key[32];
        snprintf(key, sizeof key, "mpi_%.15s_supported", optional[i]);
        if (info_set(info, key, "true", error) < 0) {
            object_drop(&info->object);
            return NULL;
        }
    }
    return info;
}

int abi_info_booleans(int size, void *truth, void *falsehood, struct error *error)
{
    if (size < 1 || size > predefined_types[TYPE_LOGICAL16].extent || size & (size - 1))
        return error_raise(error, ERR_ARG, "no LOGICAL has %d bytes; expected 1, 2, 4, 8 or 16",
                           size);
    memset(falsehood, 0, (size_t)size);
    memset(truth, 0, (size_t)size);
    ((char *)truth)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    return 0;
}

int abi_info_refuse_change(const char *query, struct error *error)
{
    return error_raise(error, ERR_ABI,
                       "Fortran's types are set already, as gfortran has them; %s tells how",
                       query);
}
