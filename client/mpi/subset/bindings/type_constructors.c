/* Making datatypes. Each keeps its arguments, in the order in which MPI_Type_get_contents gives
 * them. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

struct recipe {
    int combiner;
    const MPI_Datatype *types;
    int type_count;
    const MPI_Aint *addresses;
    int address_count;
    struct run {
        const int *integers;
        int count;
    } runs[6];
};

static void destroy(struct object *object)
{
    struct derived_type *type = (struct derived_type *)object;
    struct call call = {"MPI_Type_free"};
    attributes_discard_all(&call, object->handle);
    datatype_drop(type->layout);
    for (int i = 0; i < type->type_count; i++)
        if (!predefined_type(type->types[i]))
            object_drop(object_find(&call, KIND_TYPE, type->types[i]));
}

/* Takes over the layout, which is NULL if making it has failed with the error. */
static int give_type(struct call *call, struct datatype *layout, const struct error *error,
                     const struct recipe *recipe, MPI_Datatype *handle)
{
    size_t integers = (size_t)recipe->type_count;
    for (size_t i = 0; i < COUNT_OF(recipe->runs); i++)
        integers += (size_t)recipe->runs[i].count;
    if (!layout)
        return call_raise(call, MPI_ERR_ARG, "%s", error->text);
    struct derived_type *type = NULL;
    if (check_running(call) && check_pointer(call, handle, "result"))
        type = object_create(call, KIND_TYPE,
                             sizeof *type + (size_t)recipe->address_count * sizeof(MPI_Aint) +
                                 integers * sizeof(int),
                             destroy);
    if (!type) {
        datatype_drop(layout);
        return call->code;
    }
    type->layout = layout;
    type->combiner = recipe->combiner;
    type->addresses = (MPI_Aint *)(type + 1);
    type->types = (MPI_Datatype *)(type->addresses + recipe->address_count);
    type->integers = type->types + recipe->type_count;
    for (int i = 0; i < recipe->address_count; i++)
        type->addresses[type->address_count++] = recipe->addresses[i];
    for (int i = 0; i < recipe->type_count; i++)
        if (!predefined_type(type->types[type->type_count++] = recipe->types[i]))
            object_hold(object_find(call, KIND_TYPE, recipe->types[i]));
    for (const struct run *run = recipe->runs; run < recipe->runs + COUNT_OF(recipe->runs); run++)
        for (int i = 0; i < run->count; i++)
            type->integers[type->integer_count++] = run->integers[i];
    return give(call, handle, type->object.handle);
}

static bool check_offset(struct call *call, MPI_Aint units, MPI_Aint unit, ptrdiff_t *bytes)
{
    return !__builtin_mul_overflow(units, unit, bytes) ||
           call_refuse(call, MPI_ERR_ARG, "an offset is larger than memory can be");
}

/* `stride` is in bytes if the recipe has an address, and else in extents. */
static int make_strided(struct call *call, int count, int length, MPI_Aint stride,
                        const struct recipe *recipe, MPI_Datatype *handle)
{
    struct type_part part = {0, (size_t)length};
    struct error error;
    if (!check_count(call, count) || !check_count(call, length) ||
        !check_type(call, recipe->types[0], &part.type) ||
        !check_offset(call, stride, recipe->address_count ? 1 : part.type->extent, &stride))
        return call->code;
    struct datatype *layout = datatype_create(&part, 1, (size_t)count, stride, &error);
    if (layout && recipe->combiner == MPI_COMBINER_RESIZED)
        datatype_resize(layout, recipe->addresses[0], recipe->addresses[1]);
    return give_type(call, layout, &error, recipe, handle);
}

ALSO_MPI(Type_contiguous);
int PMPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype *type)
{
    struct call call = CALL;
    return check_count(&call, count) ? make_strided(&call, 1, count, 0,
                                                    &(struct recipe){MPI_COMBINER_CONTIGUOUS, &old,
                                                                     1, .runs = {{&count, 1}}},
                                                    type)
                                     : call.code;
}

ALSO_MPI(Type_vector);
int PMPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype *type)
{
    struct recipe recipe = {MPI_COMBINER_VECTOR, &old, 1,
                            .runs = {{(int[]){count, length, stride}, 3}}};
    return make_strided(&CALL, count, length, stride, &recipe, type);
}

ALSO_MPI(Type_create_hvector);
int PMPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,
                             MPI_Datatype *type)
{
    struct recipe recipe = {MPI_COMBINER_HVECTOR,         &old, 1, &stride, 1,
                            {{(int[]){count, length}, 2}}};
    return make_strided(&CALL, count, length, stride, &recipe, type);
}

ALSO_MPI(Type_create_resized);
int PMPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *type)
{
    return make_strided(
        &CALL, 1, 1, 0,
        &(struct recipe){MPI_COMBINER_RESIZED, &old, 1, (MPI_Aint[]){lower, extent}, 2}, type);
}

ALSO_MPI(Type_dup);
int PMPI_Type_dup(MPI_Datatype old, MPI_Datatype *type)
{
    struct call call = CALL;
    if (make_strided(&call, 1, 1, 0, &(struct recipe){MPI_COMBINER_DUP, &old, 1}, type) !=
        MPI_SUCCESS)
        return call.code;
    struct derived_type *copy = object_find(&call, KIND_TYPE, *type);
    copy->is_committed = predefined_type(old) ||
                         ((struct derived_type *)object_find(&call, KIND_TYPE, old))->is_committed;
    return attributes_copy(&call, old, *type);
}

/* The recipe's runs are the count, the lengths or the one length, and any offsets in extents. */
static bool list_parts(struct call *call, const struct recipe *recipe, struct type_part *parts)
{
    const struct run *lengths = &recipe->runs[1], *offsets = &recipe->runs[2];
    for (int i = 0; i < recipe->runs[0].integers[0]; i++) {
        int length = lengths->integers[lengths->count > 1 ? i : 0];
        parts[i] =
            (struct type_part){recipe->address_count ? recipe->addresses[i] : 0, (size_t)length};
        if (!check_count(call, length) ||
            !check_type(call, recipe->types[recipe->type_count > 1 ? i : 0], &parts[i].type) ||
            (offsets->count &&
             !check_offset(call, offsets->integers[i], parts[i].type->extent, &parts[i].offset)))
            return false;
    }
    return true;
}

static int make_listed(struct call *call, const struct recipe *recipe, MPI_Datatype *handle)
{
    int count = recipe->runs[0].integers[0];
    struct type_part *parts;
    struct error error;
    if (!check_count(call, count) ||
        !check_array(call, recipe->runs[1].count, recipe->runs[1].integers, "list of lengths") ||
        !check_array(call, count,
                     recipe->address_count ? (const void *)recipe->addresses
                                           : recipe->runs[2].integers,
                     "list of offsets") ||
        !check_array(call, recipe->type_count, recipe->types, "list of datatypes") ||
        (recipe->type_count &&
         !check_type(call, recipe->types[0], &(const struct datatype *){0})) ||
        !check_memory(call, parts = calloc((size_t)count + 1, sizeof *parts)))
        return call->code;
    if (list_parts(call, recipe, parts)) {
        struct datatype *layout = datatype_create(parts, (size_t)count, 1, 0, &error);
        if (layout && recipe->combiner == MPI_COMBINER_STRUCT)
            datatype_pad_as_struct(layout);
        give_type(call, layout, &error, recipe, handle);
    }
    free(parts);
    return call->code;
}

ALSO_MPI(Type_indexed);
int PMPI_Type_indexed(int count, const int *lengths, const int *offsets, MPI_Datatype old,
                      MPI_Datatype *type)
{
    return make_listed(&CALL,
                       &(struct recipe){MPI_COMBINER_INDEXED, &old, 1,
                                        .runs = {{&count, 1}, {lengths, count}, {offsets, count}}},
                       type);
}

ALSO_MPI(Type_create_indexed_block);
int PMPI_Type_create_indexed_block(int count, int length, const int *offsets, MPI_Datatype old,
                                   MPI_Datatype *type)
{
    return make_listed(&CALL,
                       &(struct recipe){MPI_COMBINER_INDEXED_BLOCK, &old, 1,
                                        .runs = {{&count, 1}, {&length, 1}, {offsets, count}}},
                       type);
}

ALSO_MPI(Type_create_hindexed);
int PMPI_Type_create_hindexed(int count, const int *lengths, const MPI_Aint *offsets,
                              MPI_Datatype old, MPI_Datatype *type)
{
    return make_listed(
        &CALL,
        &(struct recipe){
            MPI_COMBINER_HINDEXED, &old, 1, offsets, count, {{&count, 1}, {lengths, count}}},
        type);
}

ALSO_MPI(Type_create_hindexed_block);
int PMPI_Type_create_hindexed_block(int count, int length, const MPI_Aint *offsets,
                                    MPI_Datatype old, MPI_Datatype *type)
{
    return make_listed(
        &CALL,
        &(struct recipe){
            MPI_COMBINER_HINDEXED_BLOCK, &old, 1, offsets, count, {{&count, 1}, {&length, 1}}},
        type);
}

ALSO_MPI(Type_create_struct);
int PMPI_Type_create_struct(int count, const int *lengths, const MPI_Aint *offsets,
                            const MPI_Datatype *types, MPI_Datatype *type)
{
    return make_listed(
        &CALL,
        &(struct recipe){
            MPI_COMBINER_STRUCT, types, count, offsets, count, {{&count, 1}, {lengths, count}}},
        type);
}

/* Room for a slice of each dimension, to be freed. Every run of the recipe must be there. */
static struct slice *check_array_shape(struct call *call, int dimensions, int order,
                                       const struct recipe *recipe)
{
    struct slice *slices;
    if (dimensions < 1 || (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)) {
        call_raise(call, MPI_ERR_ARG, "there is no array of %d dimensions in the order %d",
                   dimensions, order);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(recipe->runs); i++)
        if (!check_array(call, recipe->runs[i].count, recipe->runs[i].integers,
                         "description of the array"))
            return NULL;
    return check_memory(call, slices = calloc((size_t)dimensions, sizeof *slices)) ? slices : NULL;
}

/* Takes over the slices. `fault` is the first dimension that makes no sense, or past the last. */
static int make_sliced(struct call *call, struct slice *slices, int dimensions, int fault,
                       const struct recipe *recipe, MPI_Datatype *handle)
{
    const struct datatype *element;
    struct error error;
    if (fault < dimensions)
        call_raise(call, MPI_ERR_ARG, "the part that is asked for does not fit dimension %d",
                   fault);
    else if (check_type(call, recipe->types[0], &element))
        give_type(call, datatype_slice(element, slices, (size_t)dimensions, &error), &error, recipe,
                  handle);
    free(slices);
    return call->code;
}

ALSO_MPI(Type_create_subarray);
int PMPI_Type_create_subarray(int dimensions, const int *sizes, const int *subsizes,
                              const int *starts, int order, MPI_Datatype old, MPI_Datatype *type)
{
    struct call call = CALL;
    struct recipe recipe = {MPI_COMBINER_SUBARRAY, &old, 1,
                            .runs = {{&dimensions, 1},
                                     {sizes, dimensions},
                                     {subsizes, dimensions},
                                     {starts, dimensions},
                                     {&order, 1}}};
    struct slice *slices = check_array_shape(&call, dimensions, order, &recipe);
    int i = 0;
    if (!slices)
        return call.code;
    for (; i < dimensions && sizes[i] > 0 && subsizes[i] >= 0 && starts[i] >= 0 &&
           starts[i] <= sizes[i] - subsizes[i];
         i++)
        slices[order == MPI_ORDER_C ? dimensions - 1 - i : i] = (struct slice){
            (size_t)sizes[i], (size_t)starts[i], (size_t)subsizes[i], (size_t)sizes[i] + 1};
    return make_sliced(&call, slices, dimensions, i, &recipe, type);
}

/* The share of one of so many ranks in a dimension. Its block is 0 if the arguments make no sense.
 */
static struct slice distribute(long length, int distribution, long block, long ranks,
                               long coordinate)
{
    bool is_cyclic = distribution == MPI_DISTRIBUTE_CYCLIC;
    if (block == MPI_DISTRIBUTE_DFLT_DARG || distribution == MPI_DISTRIBUTE_NONE)
        block = is_cyclic ? 1 : (length + ranks - 1) / ranks;
    bool covers = block * ranks >= length && (distribution == MPI_DISTRIBUTE_BLOCK ||
                                              (distribution == MPI_DISTRIBUTE_NONE && ranks == 1));
    if (length < 1 || block < 1 || !(is_cyclic || covers))
        return (struct slice){0};
    return (struct slice){(size_t)length, (size_t)(coordinate * block), (size_t)block,
                          (size_t)(ranks * block)};
}

ALSO_MPI(Type_create_darray);
int PMPI_Type_create_darray(int size, int rank, int dimensions, const int *sizes,
                            const int *distributions, const int *blocks, const int *ranks,
                            int order, MPI_Datatype old, MPI_Datatype *type)
{
    struct call call = CALL;
    struct recipe recipe = {MPI_COMBINER_DARRAY, &old, 1,
                            .runs = {{(int[]){size, rank, dimensions}, 3},
                                     {sizes, dimensions},
                                     {distributions, dimensions},
                                     {blocks, dimensions},
                                     {ranks, dimensions},
                                     {&order, 1}}};
    if (rank < 0 || rank >= size)
        return call_raise(&call, MPI_ERR_RANK, "there is no rank %d among %d", rank, size);
    struct slice *slices = check_array_shape(&call, dimensions, order, &recipe);
    int i = 0;
    if (!slices)
        return call.code;
    for (int rest = size; i < dimensions && ranks[i] > 0 && rest % ranks[i] == 0; i++) {
        struct slice *slice = &slices[order == MPI_ORDER_C ? dimensions - 1 - i : i];
        rest /= ranks[i];
        *slice =
            distribute(sizes[i], distributions[i], blocks[i], ranks[i], rank / rest % ranks[i]);
        if (!slice->block || (i == dimensions - 1 && rest != 1))
            break;
    }
    return make_sliced(&call, slices, dimensions, i, &recipe, type);
}
