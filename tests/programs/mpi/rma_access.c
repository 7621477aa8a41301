/* Random puts, gets and accumulates, in every form and kind of epoch and on every flavor of window,
 * compared with a model in which a datatype is a list of indices. All ranks draw the same plans.
 *
 *   rma_access [ROUNDS]
 *
 * Ranks: 1 4 */
#include "rma.h"

/* In ints. The largest is more than an origin may have unanswered. */
enum { MOST = 300000, ROOM = 4 * MOST + 64, GUARD = 8 };

enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };
enum sync { FENCE, POST, POST_UNCHECKED, LOCK, LOCK_ALL, LOCK_ALL_UNCHECKED, SYNCS };
enum shape { CONTIGUOUS, STRIDED, BACKWARDS, IRREGULAR };

struct plan {
    enum call call;
    enum sync sync;
    enum shape origin, result, target;
    int round, count, shift, displacement;
    bool is_large, has_request;
    MPI_Op op;
};

struct layout {
    MPI_Datatype type;
    int count, start, reach; /* the buffer's address is that of int `start` */
    int *indices;
};

static unsigned draw(unsigned limit)
{
    static uint64_t state = 13;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

static enum shape draw_shape(void)
{
    return draw(2) ? CONTIGUOUS : (enum shape)(1 + draw(3));
}

static struct plan draw_plan(int round)
{
    static const unsigned limits[] = {2, 12, 12, 700, 700, 9000, 9000, 50000};
    struct plan plan = {.round = round, .call = (enum call)(round % CALLS)};
    plan.sync = (enum sync)draw(SYNCS);
    plan.origin = draw_shape();
    plan.result = draw_shape();
    plan.target = draw_shape();
    plan.count = (int)draw(limits[draw(8)]);
    if (round < 2 * CALLS) {
        plan.count = round < CALLS ? MOST : MOST / 6;
        plan.origin = plan.result = plan.target = round < CALLS ? CONTIGUOUS : IRREGULAR;
    }
    plan.shift = (int)draw(60);
    plan.displacement = (int)draw(20);
    plan.is_large = draw(2);
    plan.has_request = draw(2) && plan.sync >= LOCK;
    MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    plan.op = ops[draw(plan.call == GET_ACCUMULATE ? 4 : 3)];
    return plan;
}

static void make_irregular(struct layout *layout, int count)
{
    int *lengths = calloc((size_t)count + 1, sizeof(int));
    int *starts = calloc((size_t)count + 1, sizeof(int)), blocks = 0;
    CHECK(lengths && starts);
    for (int done = 0, next = 1; done < count; blocks++) {
        starts[blocks] = next;
        for (int i = 0; i <= blocks % 5 && done < count; i++, lengths[blocks]++)
            layout->indices[done++] = next++;
        next += blocks % 3;
    }
    MPI_Type_indexed(blocks, lengths, starts, MPI_INT, &layout->type);
    free(lengths);
    free(starts);
}

static struct layout layout_of(enum shape shape, int count)
{
    struct layout layout = {MPI_INT, shape == CONTIGUOUS ? count : 1, 0, 3 * count + GUARD,
                            calloc((size_t)count + 1, sizeof(int))};
    CHECK(layout.indices);
    int stride = shape == CONTIGUOUS ? 1 : shape == STRIDED ? 3 : -2;
    layout.start = shape == BACKWARDS ? 2 * count : 0;
    for (int i = 0; i < count; i++)
        layout.indices[i] = layout.start + i * stride;
    if (shape == CONTIGUOUS) {
        layout.reach = count + GUARD;
        return layout;
    }
    if (shape == IRREGULAR)
        make_irregular(&layout, count);
    else
        MPI_Type_vector(count, 1, stride, MPI_INT, &layout.type);
    MPI_Type_commit(&layout.type);
    return layout;
}

static int window_value(const struct plan *plan, int rank, int index)
{
    return (index * 7 + rank * 1009 + plan->round) % 10007;
}

static int origin_value(const struct plan *plan, int rank, int index)
{
    return (index * 11 + rank * 499 + plan->round) % 9973;
}

#define CALL(Name, Request, ...)                                           \
    (plan->has_request                                                     \
         ? (plan->is_large ? MPI_##Request##_c(__VA_ARGS__, win, &request) \
                           : MPI_##Request(__VA_ARGS__, win, &request))    \
         : (plan->is_large ? MPI_##Name##_c(__VA_ARGS__, win) : MPI_##Name(__VA_ARGS__, win)))

static int origin[ROOM], result[ROOM], model[ROOM];

static MPI_Request call(const struct plan *plan, MPI_Win win, const struct layout *from,
                        const struct layout *back, const struct layout *to, int rank,
                        MPI_Aint where)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int *out = origin + from->start, *in = result + back->start;
    if (plan->call == PUT)
        CALL(Put, Rput, out, from->count, from->type, rank, where, to->count, to->type);
    else if (plan->call == GET)
        CALL(Get, Rget, in, back->count, back->type, rank, where, to->count, to->type);
    else if (plan->call == ACCUMULATE)
        CALL(Accumulate, Raccumulate, out, from->count, from->type, rank, where, to->count,
             to->type, plan->op);
    else
        CALL(Get_accumulate, Rget_accumulate, out, from->count, from->type, in, back->count,
             back->type, rank, where, to->count, to->type, plan->op);
    return request;
}

static void begin_epoch(const struct plan *plan, const struct window *window, int from, int to)
{
    int unchecked =
        plan->sync == POST_UNCHECKED || plan->sync == LOCK_ALL_UNCHECKED ? MPI_MODE_NOCHECK : 0;
    if (plan->sync == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    } else if (plan->sync < LOCK) {
        MPI_Group origins = group_of_one(window, from), targets = group_of_one(window, to);
        MPI_Win_post(origins, unchecked, window->win);
        if (unchecked)
            MPI_Barrier(window->comm);
        MPI_Win_start(targets, unchecked, window->win);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
    } else {
        window_meet(window);
        if (plan->sync == LOCK)
            MPI_Win_lock(plan->round & 4 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, to, 0,
                         window->win);
        else
            MPI_Win_lock_all(unchecked, window->win);
    }
}

static void end_active_epoch(const struct plan *plan, MPI_Win win)
{
    if (plan->sync == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, win);
        return;
    }
    MPI_Win_complete(win);
    if (plan->is_large)
        MPI_Win_wait(win);
    else
        for (int is_over = 0; !is_over;)
            MPI_Win_test(win, &is_over);
}

static void complete_locally(const struct plan *plan, MPI_Win win, int to, MPI_Request *request)
{
    if (plan->has_request)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (plan->shift & 4)
        MPI_Win_flush_local(to, win);
    else
        MPI_Win_flush_local_all(win);
}

/* The target looks before the epoch ends if the origin has flushed. */
static void complete_remotely(const struct plan *plan, const struct window *window, int to)
{
    if (plan->sync == LOCK) {
        MPI_Win_unlock(to, window->win);
        window_meet(window);
        return;
    }
    if (plan->shift & 8)
        MPI_Win_flush(to, window->win);
    else
        MPI_Win_flush_all(window->win);
    MPI_Barrier(window->comm);
    MPI_Win_sync(window->win);
}

static void check_result(const struct plan *plan, const struct layout *back,
                         const struct layout *target, int to)
{
    memset(model, 0, (size_t)back->reach * sizeof *model);
    for (int i = 0; i < plan->count && (plan->call == GET || plan->call == GET_ACCUMULATE); i++)
        model[back->indices[i]] = window_value(plan, to, plan->displacement + target->indices[i]);
    CHECK(!memcmp(result, model, (size_t)back->reach * sizeof *model));
}

static void check_window(const struct plan *plan, const struct window *window,
                         const struct layout *source, const struct layout *target, int from)
{
    int reach = plan->displacement + target->reach;
    MPI_Op op = plan->call == PUT ? MPI_REPLACE : plan->call == GET ? MPI_NO_OP : plan->op;
    for (int i = 0; i < reach; i++)
        model[i] = window_value(plan, window->rank, i);
    for (int i = 0; i < plan->count; i++) {
        int *place = &model[plan->displacement + target->indices[i]];
        int value = origin_value(plan, from, source->indices[i]);
        if (op == MPI_SUM)
            *place += value;
        else if (op == MPI_REPLACE || (op == MPI_MAX && value > *place))
            *place = value;
    }
    CHECK(!memcmp(window->memory, model, (size_t)reach * sizeof *model));
}

static void play(const struct plan *plan, const struct window *window)
{
    int shift = plan->shift % window->size, to = (window->rank + shift) % window->size;
    int from = (window->rank + window->size - shift) % window->size;
    struct layout layouts[] = {layout_of(plan->origin, plan->count),
                               layout_of(plan->result, plan->count),
                               layout_of(plan->target, plan->count)};
    struct layout *source = &layouts[0], *back = &layouts[1], *target = &layouts[2];
    for (int i = 0; i < source->reach; i++)
        origin[i] = origin_value(plan, window->rank, i);
    memset(result, 0, (size_t)back->reach * sizeof *result);
    for (int i = 0; i < plan->displacement + target->reach; i++)
        ((int *)window->memory)[i] = window_value(plan, window->rank, i);

    begin_epoch(plan, window, from, to);
    MPI_Request request =
        call(plan, window->win, source, back, target, to,
             at(window, to, (size_t)(plan->displacement + target->start) * sizeof(int)));
    for (int i = 0; i < 3; i++)
        if (layouts[i].type != MPI_INT)
            MPI_Type_free(&layouts[i].type);
    if (plan->sync < LOCK)
        end_active_epoch(plan, window->win);
    else
        complete_locally(plan, window->win, to, &request);
    memset(origin, 0, (size_t)source->reach * sizeof *origin);
    check_result(plan, back, target, to);
    if (plan->sync >= LOCK)
        complete_remotely(plan, window, to);
    check_window(plan, window, source, target, from);
    if (plan->sync > LOCK)
        MPI_Win_unlock_all(window->win);
    for (int i = 0; i < 3; i++)
        free(layouts[i].indices);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 60;
    for (enum flavor flavor = CREATED; flavor < FLAVORS; flavor++) {
        struct window window = window_open(MPI_COMM_WORLD, flavor, ROOM * sizeof(int));
        for (int round = 0; round < rounds; round++) {
            struct plan plan = draw_plan(round);
            play(&plan, &window);
        }
        window_close(&window);
    }
    return finish();
}
