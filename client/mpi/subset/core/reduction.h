/* The predefined operations, on the elements that predefined datatypes consist of. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_REDUCTION_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_REDUCTION_H

#include <stddef.h>

enum element {
    ELEMENT_OPAQUE,
    ELEMENT_INT8,
    ELEMENT_INT16,
    ELEMENT_INT32,
    ELEMENT_INT64,
    ELEMENT_UINT8,
    ELEMENT_UINT16,
    ELEMENT_UINT32,
    ELEMENT_UINT64,
    ELEMENT_BYTE,
    ELEMENT_BOOL,
    ELEMENT_FLOAT,
    ELEMENT_DOUBLE,
    ELEMENT_LONG_DOUBLE,
    ELEMENT_FLOAT_COMPLEX,
    ELEMENT_DOUBLE_COMPLEX,
    ELEMENT_LONG_DOUBLE_COMPLEX,
    ELEMENT_FLOAT_INT,
    ELEMENT_DOUBLE_INT,
    ELEMENT_LONG_INT,
    ELEMENT_SHORT_INT,
    ELEMENT_INT_INT,
    ELEMENT_LONG_DOUBLE_INT,
    ELEMENT_COUNT
};

enum operation {
    OPERATION_MAX,
    OPERATION_MIN,
    OPERATION_SUM,
    OPERATION_PRODUCT,
    OPERATION_AND,
    OPERATION_BIT_AND,
    OPERATION_OR,
    OPERATION_BIT_OR,
    OPERATION_XOR,
    OPERATION_BIT_XOR,
    OPERATION_MINLOC,
    OPERATION_MAXLOC,
    OPERATION_COUNT
};

#define VALUE_WITH_INDEX(type) \
    struct {                   \
        type value;            \
        int index;             \
    }

/* right[i] becomes left[i] combined with right[i]. */
typedef void reduction_fn(const void *left, void *right, size_t count);

/* NULL if the operation is not defined on the element. */
reduction_fn *reduction_find(enum operation operation, enum element element);

#endif
