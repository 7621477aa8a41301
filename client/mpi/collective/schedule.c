/* Building a schedule, and the memory that it has. A blocking one takes what it can from its
 * workspace. Any other has everything on the heap, so that it can be moved into its request. */
#include "client/mpi/collective/schedule.h"

#include <stdlib.h>

enum { FIRST_STEPS = 8 };

struct chunk {
    struct chunk *next;
    max_align_t bytes[];
};

struct schedule *schedule_open(struct workspace *workspace, struct comm *comm, struct form form)
{
    /* Field by field, which is faster than the block fill that compilers use for this size. */
    struct schedule *schedule = &workspace->schedule;
    bool blocks = form.kind == FORM_BLOCKING;
    schedule->whole = schedule->comm = comm;
    schedule->form = form;
    schedule->call = comm->current;
    schedule->request = NULL;
    schedule->lacks_memory = schedule->holds_types = false;
    schedule->is_rehearsal = schedule->is_strict = false;
    schedule->is_trial = schedule->admits_marks = false;
    schedule->objection = (struct disagreement){RANK_NULL};
    schedule->marks = 0;
    schedule->reduction = (struct reduction){0};
    schedule->steps = blocks ? workspace->steps : NULL;
    schedule->step_room = blocks ? COUNT_OF(workspace->steps) : 0;
    schedule->slots = blocks ? workspace->slots : NULL;
    schedule->slot_room = blocks ? COUNT_OF(workspace->slots) : 0;
    schedule->step_count = schedule->width = schedule->widest = 0;
    schedule->workspace = blocks ? workspace : NULL;
    schedule->workspace_used = 0;
    schedule->chunks = NULL;
    return schedule;
}

struct schedule *schedule_open_for_leaders(struct workspace *workspace, struct comm *leaders,
                                           const struct comm *whole)
{
    struct schedule *schedule = schedule_open(workspace, leaders, BLOCKING);
    schedule->whole = whole;
    schedule->call = whole->current;
    return schedule;
}

static bool steps_are_on_the_heap(const struct schedule *schedule)
{
    return !schedule->workspace || schedule->steps != schedule->workspace->steps;
}

void schedule_close(struct schedule *schedule)
{
    for (size_t i = 0; schedule->holds_types && i < schedule->step_count; i++) {
        object_drop(schedule->steps[i].data.type);
        if (schedule->steps[i].kind == STEP_COPY)
            object_drop(schedule->steps[i].from.type);
    }
    if (steps_are_on_the_heap(schedule))
        free(schedule->steps);
    for (struct chunk *chunk; (chunk = schedule->chunks); free(chunk))
        schedule->chunks = chunk->next;
    if (schedule->reduction.op)
        reduction_close(&schedule->reduction);
}

static void *take_memory(struct schedule *schedule, size_t size)
{
    struct workspace *workspace = schedule->workspace;
    if (workspace && size < sizeof workspace->scratch - schedule->workspace_used) {
        char *bytes = workspace->scratch + schedule->workspace_used;
        schedule->workspace_used += roundup(size, _Alignof(max_align_t));
        return bytes;
    }
    struct chunk *chunk = size < PTRDIFF_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
    if (!chunk) {
        schedule->lacks_memory = true;
        return NULL;
    }
    chunk->next = schedule->chunks;
    schedule->chunks = chunk;
    return chunk->bytes;
}

void *schedule_allocate(struct schedule *schedule, size_t count, size_t size)
{
    void *memory = take_memory(schedule, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

struct data schedule_scratch(struct schedule *schedule, size_t size)
{
    return data_of_bytes(size && !schedule->is_rehearsal ? take_memory(schedule, size) : NULL,
                         size);
}

struct data schedule_packed(struct schedule *schedule, struct data data)
{
    return data_is_packed(data) ? data_of_bytes(data_bytes(data), data_size(data))
                                : schedule_scratch(schedule, data_size(data));
}

bool schedule_reserve(struct schedule *schedule)
{
    if (schedule->widest > schedule->slot_room) {
        schedule->slots = take_memory(schedule, schedule->widest * sizeof *schedule->slots);
        schedule->slot_room = schedule->widest;
    }
    return !schedule->lacks_memory;
}

static bool grow(struct schedule *schedule)
{
    size_t room = MAX(2 * schedule->step_room, FIRST_STEPS);
    bool moves = !steps_are_on_the_heap(schedule);
    struct step *steps = schedule->lacks_memory
                             ? NULL
                             : reallocarray(moves ? NULL : schedule->steps, room, sizeof *steps);
    if (!steps) {
        schedule->lacks_memory = true;
        return false;
    }
    if (moves)
        memcpy(steps, schedule->workspace->steps, sizeof schedule->workspace->steps);
    schedule->steps = steps;
    schedule->step_room = room;
    return true;
}

/* The program may free a datatype while the collective goes on. */
static inline void hold(struct schedule *schedule, const struct datatype *type)
{
    if (!datatype_is_named(type)) {
        object_hold(type);
        schedule->holds_types = true;
    }
}

static inline struct step *append(struct schedule *schedule, enum step_kind kind, int number,
                                  struct data data)
{
    if (schedule->step_count == schedule->step_room && !grow(schedule))
        return NULL;
    struct step *step = &schedule->steps[schedule->step_count++];
    step->kind = kind;
    step->number = number;
    step->data = data;
    hold(schedule, data.type);
    return step;
}

static inline void append_transfer(struct schedule *schedule, enum step_kind kind, int peer,
                                   struct data data)
{
    if (schedule->is_rehearsal)
        data = data_of_bytes(schedule_allocate(schedule, 1, MARK_SIZE), MARK_SIZE);
    append(schedule, kind, peer, data);
    schedule->width++;
    schedule->widest = MAX(schedule->widest, schedule->width);
}

void schedule_send(struct schedule *schedule, int to, struct data data)
{
    append_transfer(schedule, STEP_SEND, to, data);
}

void schedule_receive(struct schedule *schedule, int from, struct data data)
{
    append_transfer(schedule, STEP_RECEIVE, from, data);
}

void schedule_wait(struct schedule *schedule)
{
    if (schedule->width)
        append(schedule, STEP_WAIT, 0, data_of_bytes(NULL, 0));
    schedule->width = 0;
}

static bool is_copied_already(struct data to, struct data from)
{
    if (data_size(to) != data_size(from))
        return false;
    return !data_size(to) || (to.base == from.base && to.type == from.type) ||
           (data_bytes(to) == data_bytes(from) && data_is_packed(to) && data_is_packed(from));
}

void schedule_copy(struct schedule *schedule, struct data to, struct data from)
{
    if (schedule->is_rehearsal || is_copied_already(to, from))
        return;
    struct step *step = append(schedule, STEP_COPY, 0, to);
    if (step) {
        step->from = from;
        hold(schedule, from.type);
    }
}

void schedule_combine_into(struct schedule *schedule, struct data left, struct data right,
                           struct data result)
{
    struct step *step =
        result.count && !schedule->is_rehearsal ? append(schedule, STEP_COMBINE, 0, result) : NULL;
    if (step) {
        step->left = left.base;
        step->right = right.base;
    }
}

static void append_function(struct schedule *schedule, enum step_kind kind, step_fn *function,
                            int number, struct data data, void *context)
{
    struct step *step = schedule->is_rehearsal ? NULL : append(schedule, kind, number, data);
    if (step) {
        step->function = function;
        step->context = context;
    }
}

void schedule_call(struct schedule *schedule, step_fn *function, int number, struct data data,
                   void *context)
{
    append_function(schedule, STEP_CALL, function, number, data, context);
}

void schedule_plan(struct schedule *schedule, step_fn *function, int number, struct data data,
                   void *context)
{
    schedule_wait(schedule);
    append_function(schedule, STEP_PLAN, function, number, data, context);
}

void schedule_begin_rehearsal(struct schedule *schedule)
{
    schedule->is_rehearsal = true;
}

void schedule_end_rehearsal(struct schedule *schedule)
{
    schedule->is_rehearsal = false;
    schedule_wait(schedule);
    append(schedule, STEP_GATE, 0, data_of_bytes(NULL, 0));
}

void schedule_compare(struct schedule *schedule, int peer, size_t theirs, size_t ours)
{
    if (theirs == ours || schedule_has_disagreed(schedule))
        return;
    if (schedule->whole != schedule->comm)
        peer = group_rank_of(schedule->whole->group, group_at(schedule->comm->group, peer));
    schedule->disagreement = (struct disagreement){peer, theirs, ours};
}
