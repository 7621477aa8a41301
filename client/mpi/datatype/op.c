/* Applies operations to datatypes. A predefined one takes packed elements. The program's own takes
 * the type's layout, so operands that have gaps are unpacked for it, a piece at a time. */
#include "client/mpi/datatype/op.h"

#include <stdalign.h>
#include <stdlib.h>

#include "client/mpi/datatype/kernels.h"

/* Pieces of this size stay in the cache. */
enum { SCRATCH_SIZE = 64 << 10, BUFFER_SIZE = 4096 };

#define AS_OP(name) [OP_##name] = {PREDEFINED_OBJECT(OBJECT_OP, OP_##name), OP_##name < OP_REPLACE},
const struct op predefined_ops[PREDEFINED_OP_LIMIT] = {PREDEFINED_OPS(AS_OP)};

#define AS_NAME(name) [OP_##name] = "MPI_" #name,
static const char names[][12] = {PREDEFINED_OPS(AS_NAME)};

struct op *op_create(callback_fn *function, op_caller_fn *caller, bool commutes,
                     struct error *error)
{
    struct op *op = object_create(OBJECT_OP, sizeof *op, NULL, error);
    if (op) {
        op->commutes = commutes;
        op->function = function;
        op->caller = caller;
    }
    return op;
}

static int check_kernel(const struct op *op, const struct datatype *type, struct error *error)
{
    const struct datatype *basic = datatype_basic(type);
    if (basic ? kernel_exists(op->object.index, basic) : !type->size)
        return 0;
    return error_raise(error, ERR_OP, "the operation is not defined for the datatype: %s on %s",
                       names[op->object.index],
                       !basic                     ? "a mixture of types"
                       : datatype_is_named(basic) ? datatype_standard_name(basic)
                                                  : "a pair");
}

static int check_reduction(const struct op *op, const struct datatype *type, struct error *error)
{
    if (op->function)
        return 0;
    if (op->object.index >= OP_REPLACE)
        return error_raise(error, ERR_OP, "%s is only for one-sided communication",
                           names[op->object.index]);
    return check_kernel(op, type, error);
}

/* Each operand has a margin, since an operation may copy a whole struct, padding and all. */
static int make_scratch(struct reduction *reduction, const struct datatype *type, size_t count,
                        struct error *error)
{
    size_t step = type->extent < 0 ? -(size_t)type->extent : (size_t)type->extent, size;
    size_t margin = MIN(step, SCRATCH_SIZE) + sizeof(max_align_t);
    ptrdiff_t lowest;
    count = step ? MIN(count, SCRATCH_SIZE / step + 1) : 1;
    if (!datatype_span(type, count, &lowest, &size))
        return error_raise(error, ERR_COUNT, "the operands are larger than memory can be");
    size = roundup(size + 2 * margin, sizeof(max_align_t));
    if (!(reduction->scratch = allocate(2, size, error)))
        return -1;
    reduction->scratch_count = count;
    reduction->in = (uintptr_t)reduction->scratch + margin - (uintptr_t)lowest;
    reduction->in -= reduction->in % sizeof(max_align_t);
    reduction->inout = reduction->in + size;
    return 0;
}

int reduction_open(struct reduction *reduction, const struct op *op, const struct datatype *type,
                   size_t count, struct error *error)
{
    *reduction = (struct reduction){0};
    if (check_reduction(op, type, error) < 0)
        return -1;
    if (op->function && (!type->is_contiguous || type->size > BUFFER_SIZE) &&
        make_scratch(reduction, type, MAX(count, 1), error) < 0)
        return -1;
    if (!op->function && type->size)
        reduction->basics = type->format == FORMAT_DERIVED ? type->size / type->basic->size : 1;
    reduction->op = object_hold(op);
    reduction->type = object_hold(type);
    return 0;
}

static void apply_in_scratch(const struct reduction *reduction, const char *left, const char *right,
                             char *out, size_t count)
{
    const struct op *op = reduction->op;
    while (count) {
        size_t piece = MIN(count, reduction->scratch_count), size = piece * reduction->type->size;
        struct data result = {reduction->inout, piece, reduction->type};
        data_unpack((struct data){reduction->in, piece, reduction->type}, left, size);
        data_unpack(result, right, size);
        op->caller(op->function, (void *)reduction->in, (void *)result.base, piece, result.type);
        data_pack(result, out);
        left += size;
        right += size;
        out += size;
        count -= piece;
    }
}

static void call_on_contiguous(const struct reduction *reduction, const void *in, void *inout,
                               size_t count)
{
    uintptr_t lower = (uintptr_t)reduction->type->true_lower;
    reduction->op->caller(reduction->op->function, (void *)((uintptr_t)in - lower),
                          (void *)((uintptr_t)inout - lower), count, reduction->type);
}

/* The program's operation overwrites its right operand, so it gets a copy. */
static void apply_onto_left(const struct reduction *reduction, char *left, const char *right,
                            size_t count)
{
    alignas(64) char buffer[BUFFER_SIZE];
    while (count) {
        size_t piece = MIN(count, sizeof buffer / reduction->type->size),
               size = piece * reduction->type->size;
        call_on_contiguous(reduction, left, memcpy(buffer, right, size), piece);
        memcpy(left, buffer, size);
        left += size;
        right += size;
        count -= piece;
    }
}

static void apply_function(const struct reduction *reduction, const void *left, const void *right,
                           void *out, size_t count)
{
    const struct datatype *type = reduction->type;
    bool spoils_left = out == left && out != right && type->size;
    if (!type->is_contiguous || (spoils_left && type->size > BUFFER_SIZE)) {
        apply_in_scratch(reduction, left, right, out, count);
    } else if (spoils_left) {
        apply_onto_left(reduction, out, right, count);
    } else {
        if (out != right && type->size)
            memcpy(out, right, count * type->size);
        call_on_contiguous(reduction, left, out, count);
    }
}

void reduction_combine(const struct reduction *reduction, const void *left, const void *right,
                       void *out, size_t count)
{
    if (reduction->basics)
        kernel_combine(reduction->op->object.index, datatype_basic(reduction->type), left, right,
                       out, count * reduction->basics);
    else if (reduction->op->function && count)
        apply_function(reduction, left, right, out, count);
}

void reduction_apply(const struct reduction *reduction, const void *in, void *inout, size_t count)
{
    reduction_combine(reduction, in, inout, inout, count);
}

void reduction_close(struct reduction *reduction)
{
    object_drop(reduction->op);
    object_drop(reduction->type);
    if (reduction->scratch)
        free(reduction->scratch);
    *reduction = (struct reduction){0};
}

int op_check_accumulate(const struct op *op, const struct datatype *type, struct error *error)
{
    if (op->function)
        return error_raise(error, ERR_OP, "an accumulate takes only a predefined operation");
    if (type->size && !datatype_basic(type))
        return error_raise(error, ERR_TYPE,
                           "the datatype of an accumulate must consist of one predefined type");
    return op->object.index >= OP_REPLACE ? 0 : check_kernel(op, type, error);
}

void op_apply(const struct op *op, const struct datatype *basic, const void *in, void *inout,
              size_t count)
{
    if (op->object.index < OP_REPLACE)
        kernel_combine(op->object.index, basic, in, inout, inout, count);
    else if (op->object.index == OP_REPLACE && count)
        memmove(inout, in, count * basic->size);
}

/* A long run is combined in place. Short ones, and pairs with gaps, are gathered first. */
static size_t accumulate_some(uint32_t op, struct cursor *target, const char *in, size_t size)
{
    enum { LONG_RUN = 256 };
    const struct datatype *basic = datatype_basic(target->data.type);
    struct cursor ahead = *target;
    struct run run;
    char buffer[BUFFER_SIZE];
    if (basic->is_dense && cursor_next(&ahead, size, &run) && run.size >= MIN(size, LONG_RUN)) {
        kernel_combine(op, basic, in, (void *)run.address, (void *)run.address,
                       run.size / basic->size);
        *target = ahead;
        return run.size;
    }
    size_t count = MIN(size, sizeof buffer) / basic->size;
    ahead = *target;
    cursor_pack(&ahead, buffer, count * basic->size);
    kernel_combine(op, basic, in, buffer, buffer, count);
    cursor_unpack(target, buffer, count * basic->size);
    return count * basic->size;
}

void op_accumulate(const struct op *op, struct cursor *target, const void *in, size_t size)
{
    if (op->object.index == OP_NO_OP) {
        cursor_skip(target, size);
    } else if (op->object.index == OP_REPLACE) {
        cursor_unpack(target, in, size);
    } else if (size && data_is_packed(target->data)) {
        const struct datatype *basic = datatype_basic(target->data.type);
        char *place = data_bytes(target->data) + target->position;
        kernel_combine(op->object.index, basic, in, place, place, size / basic->size);
        cursor_skip(target, size);
    } else {
        for (size_t done = 0; done < size;)
            done += accumulate_some(op->object.index, target, (const char *)in + done, size - done);
    }
}

static void reduce_in_pieces(const struct op *op, struct data in, struct data inout)
{
    char buffer[BUFFER_SIZE];
    size_t most = sizeof buffer - sizeof buffer % datatype_basic(in.type)->size;
    struct cursor source, target;
    cursor_start(&source, in, 0);
    cursor_start(&target, inout, 0);
    while (cursor_left(&source)) {
        size_t size = MIN(cursor_left(&source), most);
        cursor_pack(&source, buffer, size);
        op_accumulate(op, &target, buffer, size);
    }
}

int op_reduce_local(const struct op *op, struct data in, struct data inout, struct error *error)
{
    const struct datatype *basic = datatype_basic(in.type);
    if (check_reduction(op, in.type, error) < 0)
        return -1;
    if (!data_size(in))
        return 0;
    if (in.base == inout.base)
        return error_raise(error, ERR_BUFFER, "the two buffers are the same");
    if (op->function)
        op->caller(op->function, (void *)in.base, (void *)inout.base, in.count, in.type);
    else if (data_is_packed(in))
        op_apply(op, basic, data_bytes(in), data_bytes(inout), data_size(in) / basic->size);
    else
        reduce_in_pieces(op, in, inout);
    return 0;
}
