/* Reduction operations. They are handed packed operands, and unpack those if they have gaps at
 * home. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

struct user_operation {
    struct object object;
    MPI_User_function *function;
    bool commutes;
};

/* The operands are in the datatype's own layout. */
static void apply(const struct typed_reduction *reduction, uintptr_t left, uintptr_t right,
                  size_t count)
{
    if (reduction->predefined) {
        reduction->predefined((void *)left, (void *)right, count);
        return;
    }
    for (int piece; count; count -= (size_t)piece) {
        piece = (int)MIN(count, INT32_MAX);
        reduction->user((void *)left, (void *)right, &(int){piece},
                        &(MPI_Datatype){reduction->type_handle});
        left += (uintptr_t)piece * (uintptr_t)reduction->type->extent;
        right += (uintptr_t)piece * (uintptr_t)reduction->type->extent;
    }
}

/* The bytes that so many of a datatype reach over, with room to align them. */
static size_t span_of(const struct datatype *type, size_t count)
{
    return roundup((size_t)type->true_extent + (count - 1) * (size_t)labs(type->extent),
                   sizeof(max_align_t)) +
           sizeof(max_align_t);
}

static struct data lay_out(const char *memory, const struct datatype *type, size_t count)
{
    ptrdiff_t lowest = type->true_lower + MIN(type->extent, 0) * (ptrdiff_t)(count - 1);
    uintptr_t base = (uintptr_t)memory - (uintptr_t)lowest;
    return (struct data){base + -base % sizeof(max_align_t), count, type};
}

static void combine(const void *operation, const char *left, char *right, size_t count)
{
    const struct typed_reduction *reduction = operation;
    const struct datatype *type = reduction->type;
    if (!reduction->scratch) {
        apply(reduction, (uintptr_t)left - (uintptr_t)type->true_lower,
              (uintptr_t)right - (uintptr_t)type->true_lower, count);
        return;
    }
    struct data one = lay_out(reduction->scratch, type, count);
    struct data other = lay_out(reduction->scratch + span_of(type, count + 1), type, count);
    data_unpack(one, left, data_size(one));
    data_unpack(other, right, data_size(other));
    apply(reduction, one.base, other.base, count);
    data_pack(other, right);
}

static bool is_predefined(MPI_Op op)
{
    return op >= MPI_MAX && op <= MPI_MAXLOC;
}

bool check_op(struct call *call, MPI_Op op, MPI_Datatype handle, size_t count,
              struct typed_reduction *reduction)
{
    const struct user_operation *user = NULL;
    const struct datatype *type;
    if ((!is_predefined(op) && !(user = object_find(call, KIND_OP, op))) ||
        !check_type(call, handle, &type))
        return false;
    /* enum operation is in the order of the handles. */
    *reduction = (struct typed_reduction){
        {.count = count, type->size, !user || user->commutes, combine, reduction},
        type,
        handle,
        user ? NULL : reduction_find((enum operation)(op - MPI_MAX), type->element),
        user ? user->function : NULL};
    if (!user && !reduction->predefined)
        return call_refuse(call, MPI_ERR_OP, "the operation is not defined for the datatype");
    /* An operation may copy a whole struct, padding and all. */
    bool has_gaps = !type->is_dense || type->extent != (ptrdiff_t)type->size;
    return !count || !has_gaps ||
           check_memory(call, reduction->scratch = calloc(2, span_of(type, count + 1)));
}

ALSO_MPI(Op_create);
int PMPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op)
{
    struct call call = CALL;
    struct user_operation *made;
    if (!function)
        return call_raise(&call, MPI_ERR_ARG, "the function is a null pointer");
    if (!check_running(&call) || !check_pointer(&call, op, "result") ||
        !(made = object_create(&call, KIND_OP, sizeof *made, NULL)))
        return call.code;
    made->function = function;
    made->commutes = commutes;
    return give(&call, op, made->object.handle);
}

ALSO_MPI(Op_free);
int PMPI_Op_free(MPI_Op *op)
{
    struct call call = CALL;
    struct object *object =
        check_pointer(&call, op, "operation") ? object_find(&call, KIND_OP, *op) : NULL;
    if (!object)
        return call.code;
    object_drop(object);
    return give(&call, op, MPI_OP_NULL);
}

ALSO_MPI(Op_commutative);
int PMPI_Op_commutative(MPI_Op op, int *commutes)
{
    struct call call = CALL;
    const struct user_operation *user = is_predefined(op) ? NULL : object_find(&call, KIND_OP, op);
    return call.code ? call.code : give(&call, commutes, !user || user->commutes);
}
