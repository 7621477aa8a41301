/* Reduction operations. They work on packed operands. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_OP_H
#define PANDO_CLIENT_MPI_DATATYPE_OP_H

#include "client/mpi/datatype/cursor.h"

/* Each has the standard's name without MPI_. */
#define PREDEFINED_OPS(X) \
    X(MAX)                \
    X(MIN)                \
    X(SUM)                \
    X(PROD) X(LAND) X(BAND) X(LOR) X(BOR) X(LXOR) X(BXOR) X(MINLOC) X(MAXLOC) X(REPLACE) X(NO_OP)

#define AS_ENUMERATOR(name) OP_##name,
enum { OP_NONE, PREDEFINED_OPS(AS_ENUMERATOR) PREDEFINED_OP_LIMIT };
#undef AS_ENUMERATOR

/* Calls the program's function in its own language, on operands in the type's own layout. */
typedef void op_caller_fn(callback_fn *function, void *in, void *inout, size_t count,
                          const struct datatype *type);

struct op {
    struct object object;
    bool commutes;
    callback_fn *function; /* NULL for a predefined one */
    op_caller_fn *caller;
};

extern const struct op predefined_ops[PREDEFINED_OP_LIMIT] __attribute__((visibility("hidden")));

/* NULL if that is no index of a predefined one. */
static inline const struct op *op_predefined(uint32_t index)
{
    return index - 1 < PREDEFINED_OP_LIMIT - 1 ? &predefined_ops[index] : NULL;
}

struct op *op_create(callback_fn *function, op_caller_fn *caller, bool commutes,
                     struct error *error);

/* An operation made ready for one datatype. It may be moved. */
struct reduction {
    const struct op *op;         /* held */
    const struct datatype *type; /* held */
    size_t basics;               /* in one of the type, for a predefined operation */
    /* Where the program's own operation gets its operands, if they have gaps or are large. */
    char *scratch;
    size_t scratch_count;
    uintptr_t in, inout;
};

/* Fails with ERR_OP unless a collective may apply the operation to the type. It will be applied to
 * at most `count` at a time. After a failure, closing is allowed but not needed. */
int reduction_open(struct reduction *reduction, const struct op *op, const struct datatype *type,
                   size_t count, struct error *error);
/* inout[i] becomes in[i] op inout[i], for `count` of the type. They are packed, do not overlap, and
 * for the program's own operation are aligned for the type. */
void reduction_apply(const struct reduction *reduction, const void *in, void *inout, size_t count);
/* The same, but out[i] becomes left[i] op right[i]. `out` is either operand, or apart from both. */
void reduction_combine(const struct reduction *reduction, const void *left, const void *right,
                       void *out, size_t count);
/* Accepts one that is zeroed or closed. */
void reduction_close(struct reduction *reduction);

int op_reduce_local(const struct op *op, struct data in, struct data inout, struct error *error);

/* Fails unless an accumulate may apply the operation to the type: the operation is predefined
 * (ERR_OP), the type has one basic type or no data (ERR_TYPE), and they go together (ERR_OP). */
int op_check_accumulate(const struct op *op, const struct datatype *type, struct error *error);
/* After that check: combines `size` packed bytes, a whole number of basic elements, into the target
 * at its cursor, and moves that on. OP_NO_OP does not read them. Nothing needs alignment. */
void op_accumulate(const struct op *op, struct cursor *target, const void *in, size_t size);
/* The same for `count` packed elements of a basic type. Of that it reads only `format`, `size`,
 * `value_type` and `index_type`. */
void op_apply(const struct op *op, const struct datatype *basic, const void *in, void *inout,
              size_t count);

#endif
