/* Attributes as C sees them: its callbacks, its view of a value, and the predefined values. */
#ifndef PANDO_CLIENT_MPI_API_C_ATTRIBUTES_H
#define PANDO_CLIENT_MPI_API_C_ATTRIBUTES_H

#include "client/mpi/api/c/binding.h"
#include "client/mpi/window/window.h"

static inline struct attribute_value value_from_c(void *pointer)
{
    return (struct attribute_value){VALUE_POINTER, .pointer = pointer};
}

struct keyval *keyval_create_in_c(enum object_kind serves, callback_fn *copy, callback_fn *delete,
                                  void *state, struct error *error);
/* `place` is left alone unless there is such an attribute. */
int attribute_get_in_c(const struct object *object, const struct keyval *keyval, void **place,
                       bool *is_found, struct error *error);

#endif
