/* The calls that access a window: they check their arguments, and choose the path. */
#include <inttypes.h>

#include "client/mpi/window/internal.h"

#define NO_DATA data_of_bytes(NULL, 0)

static int query(struct request *request, struct error *error)
{
    return refusal_raise(&((struct rma_request *)request)->refusal, error);
}

/* Makes the target's data, as yet with no place. */
static int describe(struct data *data, struct remote remote, struct error *error)
{
    /* Any address will do for the check, but for a null one. */
    return data_make(data, data, remote.count, remote.type, error);
}

static int check_fit(struct data from, const char *from_name, struct data to, const char *to_name,
                     struct error *error)
{
    if (data_size(from) <= data_size(to))
        return 0;
    return error_raise(error, ERR_TRUNCATE, "the %s has %zu bytes, but the %s takes only %zu",
                       from_name, data_size(from), to_name, data_size(to));
}

static int check_same_basic(struct data data, const char *name, struct data target,
                            struct error *error)
{
    if (!data_size(data) || !data_size(target) || data.type == target.type ||
        datatype_basic(data.type) == datatype_basic(target.type))
        return 0;
    return error_raise(error, ERR_TYPE,
                       "the datatypes of the %s and the target must consist of the same predefined "
                       "one",
                       name);
}

/* With no target or no data, nothing is combined. mpi4py then passes MPI_BYTE with any operation.
 */
static int check_accumulate(const struct rma *rma, int rank, struct error *error)
{
    if (!rma->op->function && (rank == RANK_NULL || !data_size(rma->target)))
        return 0;
    if (op_check_accumulate(rma->op, rma->target.type, error) < 0 ||
        check_same_basic(rma->origin, "origin", rma->target, error) < 0)
        return -1;
    return check_same_basic(rma->result, "result", rma->target, error);
}

/* Gives the offset of the displacement. Only its target knows what a dynamic window has. */
static int check_range(const struct win *win, struct remote remote, uintptr_t *offset,
                       struct error *error)
{
    *offset = (uintptr_t)remote.displacement;
    if (!win->members)
        return 0;
    const struct member *member = &win->members[remote.rank];
    ptrdiff_t start, lowest = 0;
    size_t size = remote.count * remote.type->size;
    if ((!remote.type->is_contiguous || remote.type->true_lower) &&
        !datatype_span(remote.type, remote.count, &lowest, &size))
        return error_raise(error, ERR_RMA_RANGE, "the target data is larger than any window");
    if (__builtin_mul_overflow(remote.displacement, member->disp_unit, &start) ||
        __builtin_add_overflow(start, lowest, &lowest))
        return error_raise(error, ERR_RMA_RANGE, "the displacement %td is beyond any window",
                           remote.displacement);
    if (lowest < 0 || (size_t)lowest > member->size || size > member->size - (size_t)lowest)
        return error_raise(error, ERR_RMA_RANGE,
                           "the access spans %zu bytes from offset %td, but the window of rank %d "
                           "has %" PRIu64,
                           size, lowest, remote.rank, member->size);
    *offset = (uintptr_t)start;
    return 0;
}

static struct target *admit(struct win *win, struct rma *rma, struct remote remote,
                            struct error *error)
{
    if (check_rank(win, remote.rank, error) < 0)
        return NULL;
    if (remote.displacement < 0 && win->flavor != WIN_FLAVOR_DYNAMIC) {
        error_format_code(error, ERR_DISP, "the displacement %td is negative", remote.displacement);
        return NULL;
    }
    uintptr_t offset = 0;
    struct target *target;
    if ((rma->size && check_range(win, remote, &offset, error) < 0) ||
        !(target = target_of(win, remote.rank, error)) || epoch_admit(target, error) < 0)
        return NULL;
    rma->target.base = target->base + offset;
    return target;
}

static int issue(struct win *win, struct rma *rma, struct remote remote, struct request **result,
                 struct error *error)
{
    static const struct request_kind kind = {.query = query};
    struct target *target = NULL;
    if (remote.rank != RANK_NULL && !(target = admit(win, rma, remote, error)))
        return -1;
    struct rma_request *request = NULL;
    if (result && !(request = request_create(win->comm->world, &kind, sizeof *request, &win->object,
                                             false, error)))
        return -1;
    bool is_empty = !target || !rma->size, is_done = is_empty || target->is_mapped;
    if (!is_empty && (is_done ? direct_access(target, rma, error)
                              : operation_issue(target, rma, request, error)) < 0) {
        /* Otherwise the job has failed, perhaps with the request in an operation. */
        if (request && error->code)
            request_discard(&request->request);
        return -1;
    }
    if (!request)
        return remote.rank == win->comm->rank && data_size(rma->result)
                   ? win_keep_moving(win, error)
                   : 0;
    *result = &request->request;
    if (is_done)
        request_complete(&request->request);
    /* Waiting for a request that is done makes no progress. */
    return request->request.is_done ? win_keep_moving(win, error) : 0;
}

int win_put(struct win *win, struct data origin, struct remote remote, struct request **request,
            struct error *error)
{
    struct rma rma = {MESSAGE_PUT, origin, NO_DATA, .size = data_size(origin)};
    if (describe(&rma.target, remote, error) < 0 ||
        (remote.rank != RANK_NULL && check_fit(origin, "origin", rma.target, "target", error) < 0))
        return -1;
    return issue(win, &rma, remote, request, error);
}

int win_get(struct win *win, struct data result, struct remote remote, struct request **request,
            struct error *error)
{
    struct rma rma = {MESSAGE_GET, NO_DATA, result};
    if (describe(&rma.target, remote, error) < 0 ||
        (remote.rank != RANK_NULL && check_fit(rma.target, "target", result, "origin", error) < 0))
        return -1;
    rma.size = data_size(rma.target);
    return issue(win, &rma, remote, request, error);
}

int win_accumulate(struct win *win, struct data origin, struct remote remote, const struct op *op,
                   struct request **request, struct error *error)
{
    if (op == &predefined_ops[OP_NO_OP])
        return error_raise(error, ERR_OP, "MPI_NO_OP is only for calls that fetch");
    struct rma rma = {MESSAGE_ACCUMULATE, origin, NO_DATA, .size = data_size(origin), .op = op};
    if (describe(&rma.target, remote, error) < 0 ||
        check_accumulate(&rma, remote.rank, error) < 0 ||
        (remote.rank != RANK_NULL && check_fit(origin, "origin", rma.target, "target", error) < 0))
        return -1;
    return issue(win, &rma, remote, request, error);
}

int win_get_accumulate(struct win *win, struct data origin, struct data result,
                       struct remote remote, const struct op *op, struct request **request,
                       struct error *error)
{
    struct rma rma = {MESSAGE_GET_ACCUMULATE, origin, result, .op = op};
    if (describe(&rma.target, remote, error) < 0 || check_accumulate(&rma, remote.rank, error) < 0)
        return -1;
    if (remote.rank != RANK_NULL && (check_fit(origin, "origin", rma.target, "target", error) < 0 ||
                                     check_fit(rma.target, "target", result, "result", error) < 0))
        return -1;
    rma.size = data_size(rma.target);
    return issue(win, &rma, remote, request, error);
}

/* For the calls that take no count. Without a target their buffers may be null. */
static size_t buffer_count(struct remote remote)
{
    return remote.rank != RANK_NULL;
}

int win_fetch_and_op(struct win *win, const void *origin, void *result, struct remote remote,
                     const struct op *op, struct error *error)
{
    if (remote.type->format == FORMAT_DERIVED)
        return error_raise(error, ERR_TYPE,
                           "the datatype must be predefined; use MPI_Get_accumulate for others");
    struct data given = NO_DATA, fetched;
    size_t count = buffer_count(remote);
    if ((op != &predefined_ops[OP_NO_OP] &&
         data_make(&given, origin, count, remote.type, error) < 0) ||
        data_make(&fetched, result, count, remote.type, error) < 0)
        return -1;
    return win_get_accumulate(win, given, fetched, remote, op, NULL, error);
}

int win_compare_and_swap(struct win *win, const void *origin, const void *compare, void *result,
                         struct remote remote, struct error *error)
{
    const struct datatype *type = remote.type;
    if (type->format != FORMAT_SIGNED && type->format != FORMAT_UNSIGNED &&
        type->format != FORMAT_LOGICAL && type->format != FORMAT_BYTE)
        return error_raise(error, ERR_TYPE,
                           "the datatype must be a predefined integer, logical or byte");
    struct rma rma = {MESSAGE_COMPARE_AND_SWAP, .size = type->size, .compare = compare};
    struct data compared;
    size_t count = buffer_count(remote);
    if (data_make(&rma.origin, origin, count, type, error) < 0 ||
        data_make(&compared, compare, count, type, error) < 0 ||
        data_make(&rma.result, result, count, type, error) < 0 ||
        describe(&rma.target, remote, error) < 0)
        return -1;
    return issue(win, &rma, remote, NULL, error);
}
