/* Datatypes as arguments, and what a program may ask about one. */
#include "client/mpi/subset/bindings/internal.h"

bool check_type(struct call *call, MPI_Datatype handle, const struct datatype **type)
{
    const struct derived_type *derived;
    if (!(*type = predefined_type(handle)) && (derived = object_find(call, KIND_TYPE, handle)))
        *type = derived->layout;
    return *type != NULL;
}

bool check_data(struct call *call, const void *buffer, long count, MPI_Datatype handle,
                struct data *data)
{
    const struct datatype *type = predefined_type(handle);
    *data = (struct data){(uintptr_t)buffer, (size_t)MAX(count, 0), type ? type : &datatype_byte};
    if (count <= 0)
        return check_count(call, count);
    if (!type) {
        const struct derived_type *derived = object_find(call, KIND_TYPE, handle);
        if (!derived)
            return false;
        if (!derived->is_committed)
            return call_refuse(call, MPI_ERR_TYPE, "the datatype has not been committed");
        data->type = type = derived->layout;
        if (type->size > (size_t)(PTRDIFF_MAX / count))
            return call_refuse(call, MPI_ERR_COUNT,
                               "%ld of the datatype are more than memory can hold", count);
    }
    if (buffer == MPI_IN_PLACE)
        return call_refuse(call, MPI_ERR_BUFFER,
                           "a buffer is MPI_IN_PLACE, which has no place here");
    return buffer || type->true_lower || !type->size ||
           call_refuse(call, MPI_ERR_BUFFER, "a buffer is a null pointer");
}

ALSO_MPI(Type_commit);
int PMPI_Type_commit(MPI_Datatype *handle)
{
    struct call call = CALL;
    struct derived_type *type;
    if (check_pointer(&call, handle, "datatype") && !predefined_type(*handle) &&
        (type = object_find(&call, KIND_TYPE, *handle)))
        type->is_committed = true;
    return call.code;
}

ALSO_MPI(Type_free);
int PMPI_Type_free(MPI_Datatype *handle)
{
    struct call call = CALL;
    if (!check_pointer(&call, handle, "datatype"))
        return call.code;
    if (predefined_type(*handle))
        return call_raise(&call, MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    struct object *type = object_find(&call, KIND_TYPE, *handle);
    if (!type)
        return call.code;
    object_drop(type);
    return give(&call, handle, MPI_DATATYPE_NULL);
}

ALSO_MPI(Type_size);
int PMPI_Type_size(MPI_Datatype handle, int *size)
{
    struct call call = CALL;
    const struct datatype *type;
    return check_type(&call, handle, &type)
               ? give(&call, size, type->size > INT32_MAX ? MPI_UNDEFINED : (int)type->size)
               : call.code;
}

ALSO_MPI(Type_size_x);
int PMPI_Type_size_x(MPI_Datatype handle, MPI_Count *size)
{
    struct call call = CALL;
    const struct datatype *type;
    if (check_type(&call, handle, &type) && check_pointer(&call, size, "result"))
        *size = (MPI_Count)type->size;
    return call.code;
}

static int give_extent(struct call *call, MPI_Datatype handle, bool is_true, MPI_Aint *lower,
                       MPI_Aint *extent)
{
    const struct datatype *type;
    if (check_type(call, handle, &type) && check_pointer(call, lower, "result") &&
        check_pointer(call, extent, "result")) {
        *lower = is_true ? type->true_lower : type->lower;
        *extent = is_true ? type->true_extent : type->extent;
    }
    return call->code;
}

ALSO_MPI(Type_get_extent);
int PMPI_Type_get_extent(MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent)
{
    return give_extent(&CALL, type, false, lower, extent);
}
SAME_AS(Type_get_extent_x, Type_get_extent);

ALSO_MPI(Type_get_true_extent);
int PMPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent)
{
    return give_extent(&CALL, type, true, lower, extent);
}
SAME_AS(Type_get_true_extent_x, Type_get_true_extent);

ALSO_MPI(Type_get_envelope);
int PMPI_Type_get_envelope(MPI_Datatype handle, int *integers, int *addresses, int *types,
                           int *combiner)
{
    static const struct derived_type named = {.combiner = MPI_COMBINER_NAMED};
    struct call call = CALL;
    const struct derived_type *type =
        predefined_type(handle) ? &named : object_find(&call, KIND_TYPE, handle);
    if (type && !give(&call, integers, type->integer_count) &&
        !give(&call, addresses, type->address_count) && !give(&call, types, type->type_count))
        give(&call, combiner, type->combiner);
    return call.code;
}

ALSO_MPI(Type_get_contents);
int PMPI_Type_get_contents(MPI_Datatype handle, int most_integers, int most_addresses,
                           int most_types, int *integers, MPI_Aint *addresses, MPI_Datatype *types)
{
    struct call call = CALL;
    const struct derived_type *type = object_find(&call, KIND_TYPE, handle);
    if (!type || !check_array(&call, type->integer_count, integers, "result") ||
        !check_array(&call, type->address_count, addresses, "result") ||
        !check_array(&call, type->type_count, types, "result"))
        return call.code;
    if (most_integers < type->integer_count || most_addresses < type->address_count ||
        most_types < type->type_count)
        return call_raise(&call, MPI_ERR_ARG, "the arrays are shorter than the envelope says");
    for (int i = 0; i < type->integer_count; i++)
        integers[i] = type->integers[i];
    for (int i = 0; i < type->address_count; i++)
        addresses[i] = type->addresses[i];
    for (int i = 0; i < type->type_count; i++)
        if (!predefined_type(types[i] = type->types[i]))
            object_hold(object_find(&call, KIND_TYPE, types[i]));
    return MPI_SUCCESS;
}

ALSO_MPI(Get_address);
int PMPI_Get_address(const void *location, MPI_Aint *address)
{
    struct call call = CALL;
    if (check_pointer(&call, address, "result"))
        *address = (MPI_Aint)location;
    return call.code;
}

ALSO_MPI(Aint_add);
MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint offset)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)offset);
}

ALSO_MPI(Aint_diff);
MPI_Aint PMPI_Aint_diff(MPI_Aint one, MPI_Aint other)
{
    return (MPI_Aint)((uintptr_t)one - (uintptr_t)other);
}
