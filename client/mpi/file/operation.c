/* An operation is a chain of stages, each of which may wait for a message.
 *
 * It first learns its place. Then a rank with large pieces moves them itself, and one with small
 * pieces keeps them for the aggregators. In a collective, the ranks now vote on the lowest offset
 * that anyone has left, exchange a round from there, and vote again, until nothing is left. A rank
 * votes only when all its chunks have had replies, so the end of a vote is the end of the round.
 * Votes also carry failures, so all ranks stop together and report the same fault. */
#include "client/mpi/file/operation.h"

#include <utlist.h>

#include "client/mpi/core/world.h"
#include "client/mpi/file/aggregator.h"
#include "client/mpi/file/agreement.h"
#include "client/mpi/file/exchange.h"

/* After so many nearly empty rounds in a row, the ranks do the rest on their own. */
enum { THIN_ROUNDS = 3 };

/* The ranks get the greatest of each. */
struct vote {
    int64_t minus_low, high; /* the offsets that are left; `high` is 0 if there are none */
    int64_t pieces;          /* in the last round */
    int64_t failure;
};

struct file_operation;
/* Returns 1 to go on with the stage that it has chosen, and 0 to wait. A failure is the job's. */
typedef int stage_fn(struct file_operation *operation, struct error *error);

struct file_operation {
    struct request request;
    struct access access;
    int how;
    stage_fn *stage;
    struct request *step; /* the collective that the stage waits for */
    struct ticket ticket;
    bool awaits_ticket;

    int64_t etypes, etypes_so_far; /* this rank's; and with those of the lower ranks */
    struct vote vote;
    bool had_round; /* since the last vote */
    int thin_rounds;
    struct exchange *exchange;
    struct aggregator *aggregator;
    bool serves;
    struct file_operation *prev, *next;
};

static stage_fn count_votes;

static struct comm *comm_of(const struct file_operation *self)
{
    return self->access.file->comm;
}

static struct form step_of(struct file_operation *self)
{
    return (struct form){FORM_NONBLOCKING, NULL, &self->step};
}

/* Goes on with that stage, once what was just started with this result is done. */
static int then(struct file_operation *self, int result, stage_fn *stage)
{
    self->stage = stage;
    return result < 0 ? -1 : 1;
}

static int finish(struct file_operation *self, struct error *error)
{
    struct access *access = &self->access;
    self->serves = false;
    int has_stopped = self->aggregator ? aggregator_stop(self->aggregator, error) : 1;
    if (has_stopped <= 0)
        return has_stopped;
    aggregator_destroy(self->aggregator);
    exchange_destroy(self->exchange);
    self->request.status.size =
        payload_size_in_memory(&access->payload, access->next - access->start);
    payload_close(&access->payload);

    struct file *file = access->file;
    DL_DELETE(file->operations, self);
    if (file->operations)
        task_wake(self->request.world, &file->operations->request.task);
    request_complete(&self->request);
    return 0;
}

static int cast_vote(struct file_operation *self, struct error *error)
{
    const struct access *access = &self->access;
    self->vote = (struct vote){-INT64_MAX, 0, self->exchange ? exchange_pieces(self->exchange) : 0,
                               failure_vote(comm_of(self), access->fault.code)};
    if (access_has_more(access)) {
        self->vote.minus_low = -view_offset(&access->file->view, access->next);
        self->vote.high = view_offset(&access->file->view, access->end - 1) + 1;
    }
    struct operands votes = greatest_of(&self->vote, sizeof self->vote / sizeof(int64_t));
    return then(self, collective_allreduce(comm_of(self), votes, step_of(self), error),
                count_votes);
}

static int move_directly(struct file_operation *self, struct error *error)
{
    access_directly(&self->access);
    return then(self, 0, self->access.is_collective ? cast_vote : finish);
}

static int move_with_token(struct file_operation *self, struct error *error)
{
    move_directly(self, error);
    return then(self, arbiter_unlock(&self->access.file->arbiter, error), self->stage);
}

static int exchange_round(struct file_operation *self, struct error *error)
{
    int is_over = exchange_advance(self->exchange, error);
    return is_over <= 0 ? is_over : then(self, 0, cast_vote);
}

static int begin_round(struct file_operation *self, struct error *error)
{
    const struct file *file = self->access.file;
    struct task *task = &self->request.task;
    int64_t low = -self->vote.minus_low;
    if (!self->exchange) {
        if (!(self->exchange = exchange_create(&self->access, task, error)))
            return -1;
        for (int64_t i = 0; i < file->hints.aggregators; i++)
            self->serves |= file->aggregators[i] == file->comm->rank;
        if (self->serves && !(self->aggregator = aggregator_create(&self->access, task, low,
                                                                   self->vote.high, error)))
            return -1;
    }
    exchange_begin(self->exchange, low);
    self->had_round = true;
    return then(self, 0, exchange_round);
}

static int report_failure(struct file_operation *self, struct error *error)
{
    failure_attribute(comm_of(self), self->vote.failure, &self->access.fault);
    self->access.next = self->access.start;
    return then(self, 0, finish);
}

static int count_votes(struct file_operation *self, struct error *error)
{
    bool had_round = self->had_round;
    self->had_round = false;
    if (self->aggregator && had_round)
        aggregator_release(self->aggregator, -self->vote.minus_low);
    if (self->vote.failure)
        return then(self,
                    failure_spread(comm_of(self), self->vote.failure, &self->access.fault,
                                   step_of(self), error),
                    report_failure);
    /* After the last round, one more vote tells how the aggregators fared. */
    if (!self->vote.high)
        return then(self, 0, had_round ? cast_vote : finish);
    bool was_thin = had_round && exchange_was_thin(self->access.file, self->vote.pieces);
    self->thin_rounds = was_thin ? self->thin_rounds + 1 : 0;
    return then(self, 0, self->thin_rounds == THIN_ROUNDS ? move_directly : begin_round);
}

static int choose_way(struct file_operation *self, struct error *error)
{
    struct file *file = self->access.file;
    if (self->access.is_collective && exchange_suits(&self->access))
        return then(self, 0, cast_vote);
    if (file->exclusion != EXCLUDE_BY_TOKEN || !access_has_more(&self->access))
        return then(self, 0, move_directly);
    self->awaits_ticket = true;
    return then(self, arbiter_lock(&file->arbiter, &self->ticket, error), move_with_token);
}

static void place(struct file_operation *self, int64_t offset)
{
    struct access *access = &self->access;
    const struct view *view = &access->file->view;
    size_t size = (size_t)(self->etypes * view->etype_size), position;
    struct error fault;
    if (view_locate(view, offset, size, &position, &fault) < 0) {
        access_fail(access, &fault);
        return;
    }
    access->start = access->next = position;
    access->end = position + size;
}

static int place_at_ticket(struct file_operation *self, struct error *error)
{
    uint64_t before = (uint64_t)self->etypes_so_far - (uint64_t)self->etypes;
    place(self, (int64_t)((uint64_t)self->ticket.pointer + before));
    return then(self, 0, choose_way);
}

static int move_shared_pointer(struct file_operation *self, stage_fn *stage, struct error *error)
{
    struct file *file = self->access.file;
    file->moved_shared_pointer = self->awaits_ticket = true;
    return then(self, arbiter_add(&file->arbiter, self->etypes_so_far, &self->ticket, error),
                stage);
}

static int spread_pointer(struct file_operation *self, struct error *error)
{
    struct comm *comm = comm_of(self);
    struct data pointer = data_of_bytes(&self->ticket.pointer, sizeof self->ticket.pointer);
    return then(self, collective_bcast(comm, pointer, comm->size - 1, step_of(self), error),
                place_at_ticket);
}

/* Only the last rank knows the total, and that all ranks have arrived. */
static int claim_for_all(struct file_operation *self, struct error *error)
{
    if (comm_of(self)->rank == comm_of(self)->size - 1)
        return move_shared_pointer(self, spread_pointer, error);
    return then(self, 0, spread_pointer);
}

static int begin(struct file_operation *self, struct error *error)
{
    /* Collectives share a communicator, so they take turns. */
    if (self->access.is_collective && self != self->access.file->operations)
        return 0;
    if (!(self->how & FILE_SHARED))
        return then(self, 0, choose_way);
    self->etypes_so_far = self->etypes;
    if (!self->access.is_collective)
        return move_shared_pointer(self, place_at_ticket, error);
    struct operands sums = {&self->etypes, &self->etypes_so_far, 1, &predefined_types[TYPE_INT64_T],
                            &predefined_ops[OP_SUM]};
    return then(self, collective_scan(comm_of(self), sums, false, step_of(self), error),
                claim_for_all);
}

static int run_stage(struct file_operation *self, struct error *error)
{
    if (self->serves && aggregator_serve(self->aggregator, error) < 0)
        return -1;
    if (self->awaits_ticket && !self->ticket.is_answered)
        return 0;
    self->awaits_ticket = false;
    if (self->step) {
        if (!self->step->is_done) {
            request_watch(self->step, &self->request.task);
            return 0;
        }
        int result = request_finish(self->step, NULL, error);
        object_drop(self->step);
        self->step = NULL;
        if (result < 0)
            return -1;
    }
    return self->stage(self, error);
}

static int advance(struct request *request, struct error *error)
{
    struct file_operation *self = (struct file_operation *)request;
    const struct file *file = self->access.file;
    int result;
    file_wait_begin(file);
    do
        result = run_stage(self, error);
    while (result > 0);
    file_wait_end(file);
    /* Other ranks would wait for this one, so the job must end. */
    if (result < 0)
        error->code = 0;
    return result;
}

static int query(struct request *request, struct error *error)
{
    const struct error *fault = &((struct file_operation *)request)->access.fault;
    if (!fault->code)
        return 0;
    *error = *fault;
    return -1;
}

/* It is always too late, which the standard allows. */
static int cancel(struct request *request, struct error *error)
{
    return 0;
}

static const struct request_kind kind = {.advance = advance, .query = query, .cancel = cancel};

static int measure(struct file_operation *self, struct data data, struct error *error)
{
    struct access *access = &self->access;
    const struct view *view = &access->file->view;
    if (payload_open(&access->payload, data, view->datarep, access->is_write, error) < 0)
        return -1;
    int64_t size = view->tile->size ? (int64_t)access->payload.size : 0;
    if (size % view->etype_size)
        return error_raise(
            error, ERR_IO, "%s: the data has %zu bytes, which is no multiple of the etype's %zu",
            access->file->storage.label.text, (size_t)size, (size_t)view->etype_size);
    self->etypes = size / view->etype_size;
    return 0;
}

struct request *file_operation_start(struct file *file, int how, int64_t offset, struct data data,
                                     bool *is_refused, struct error *error)
{
    struct world *world = file->comm->world;
    struct file_operation *self =
        request_create(world, &kind, sizeof *self, &file->object, false, error);
    if (!self)
        return NULL;
    struct access *access = &self->access;
    access->file = file;
    access->is_write = how & FILE_WRITE;
    access->is_collective = how & FILE_ALL && file->comm->size > 1;
    self->how = how;
    self->stage = begin;
    self->ticket.task = &self->request.task;

    if (measure(self, data, error) < 0)
        access_fail(access, error);
    else if (!(how & FILE_SHARED))
        place(self, how & FILE_AT ? offset : file->pointer);
    *is_refused = query(&self->request, error) < 0;
    if (!*is_refused && !(how & (FILE_AT | FILE_SHARED)))
        file->pointer += self->etypes;

    DL_APPEND(file->operations, self);
    task_wake(world, &self->request.task);
    return &self->request;
}

void file_wait_begin(const struct file *file)
{
    struct world *world = file->comm->world;
    call_slot_enter(channel_call_slot(world->channel), world->call);
}

void file_wait_end(const struct file *file)
{
    call_slot_leave(channel_call_slot(file->comm->world->channel));
}

int file_drain(struct file *file, struct error *error)
{
    while (file->operations)
        if (progress_wait(file->comm->world, error) < 0)
            return -1;
    return 0;
}
