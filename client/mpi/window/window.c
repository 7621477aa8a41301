/* Making and freeing windows. Each rank sets up its own part, all agree on whether that went well,
 * and then each tells the others its size, its displacement unit and where its memory is. */
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/core/attribute.h"
#include "client/mpi/window/internal.h"

/* What all of a process's windows share. Nobody waits while using the buffers. */
struct windows {
    unsigned count;
    struct buffers buffers;
};

static bool allocates(enum win_flavor flavor)
{
    return flavor == WIN_FLAVOR_ALLOCATE || flavor == WIN_FLAVOR_SHARED;
}

static void destroy(struct object *object)
{
    struct win *win = (struct win *)object;
    object_drop(win->hints);
    if (win->comm)
        win->comm->owner = NULL;
    object_drop(win->comm);
}

/* Releases all that needs the channel, which a request that holds the window may outlast. */
static void close_window(struct win *win)
{
    struct world *world = win->comm->world;
    if (win->is_listening)
        channel_unlisten(world->channel, &win->listener);
    if (win->is_registered)
        channel_deregister(world->channel, &win->registration);
    memory_detach_all(win);
    operations_free_spent(win);
    struct target *target, *next;
    LL_FOREACH_SAFE (win->touched, target, next)
        free(target);
    free(win->targets);
    free(win->members);
    segment_close(&win->segment);
    if (win->buffers && !--world->windows->count) {
        free(world->windows);
        world->windows = NULL;
    }
}

static int share_buffers(struct win *win, struct error *error)
{
    struct world *world = win->comm->world;
    if (!world->windows) {
        if (!(world->windows = malloc(sizeof *world->windows)))
            return error_raise(error, ERR_NO_MEM, "out of memory");
        world->windows->count = 0;
    }
    world->windows->count++;
    win->buffers = &world->windows->buffers;
    return 0;
}

static int exchange(struct win *win, const void *own, void *all, size_t size, struct error *error)
{
    return collective_allgather(win->comm, data_of_bytes(own, size), blocks_of_bytes(all, size),
                                BLOCKING, error);
}

static int allocate_memory(struct win *win, const struct info *info, struct error *error)
{
    int64_t alignment = info_get_number(info, "mpi_minimum_memory_alignment", 0);
    struct wish own = {win->size, alignment > 0 && powerof2(alignment) ? (uint64_t)alignment : 0,
                       win->flavor == WIN_FLAVOR_ALLOCATE ||
                           info_get_bool(info, "alloc_shared_noncontig", false)};
    struct wish *wishes = allocate((size_t)win->comm->size, sizeof *wishes, error);
    if (!wishes) {
        error->code = ERR_NONE; /* the others would wait for ever */
        return -1;
    }
    int result = exchange(win, &own, wishes, sizeof own, error) < 0
                     ? -1
                     : segment_open(&win->segment, win->comm, wishes, error);
    free(wishes);
    if (result == 0)
        win->base = win->segment.bases[win->segment.own];
    return result;
}

static int check_shareable(const struct comm *comm, struct error *error)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (!channel_shares_memory(comm->world->channel, group_at(comm->group, rank)))
            return error_raise(error, ERR_RMA_SHARED,
                               "ranks %d and %d share no memory; use a communicator from "
                               "MPI_Comm_split_type with MPI_COMM_TYPE_SHARED",
                               comm->rank, rank);
    return 0;
}

/* The hints come before the memory, which would fix one of them. */
static int set_up(struct win *win, const struct info *info, struct error *error)
{
    size_t ranks = (size_t)win->comm->size;
    if (!(win->hints = hints_create(error)) || win_set_hints(win, info, error) < 0) {
        error->code = ERR_NONE; /* the others would wait for ever */
        return -1;
    }
    if ((allocates(win->flavor) ? allocate_memory(win, info, error)
                                : segment_open(&win->segment, win->comm, NULL, error)) < 0 ||
        share_buffers(win, error) < 0 ||
        !(win->targets = allocate(ranks, sizeof(struct target *), error)))
        return -1;
    if (win->flavor != WIN_FLAVOR_DYNAMIC &&
        (!(win->members = allocate(ranks, sizeof *win->members, error)) ||
         memory_register(win, &win->registration, &win->is_registered, win->base, win->size,
                         error) < 0))
        return -1;
    win->listener = (struct listener){win->comm->context + CONTEXT_ACTIVE, serve_message};
    channel_listen(win_channel(win), &win->listener);
    win->is_listening = true;
    return 0;
}

/* All fail if any has. A rank that has failed keeps its own error. */
static int agree(struct win *win, int result, struct error *error)
{
    if (result < 0 && !error->code)
        return -1;
    struct {
        int class, rank;
    } worst = {result < 0 ? error->code : ERR_NONE, win->comm->rank};
    struct operands operands = {&worst, &worst, 1, &predefined_types[TYPE_2INT],
                                &predefined_ops[OP_MAXLOC]};
    struct error failure;
    if (collective_allreduce(win->comm, operands, BLOCKING, &failure) < 0) {
        *error = failure;
        return -1;
    }
    if (result == 0 && worst.class)
        return error_raise(error, worst.class, "rank %d could not make its part of the window",
                           worst.rank);
    return result;
}

static int check_arguments(const struct comm *comm, enum win_flavor flavor, const void *base,
                           size_t size, ptrdiff_t disp_unit, struct error *error)
{
    if (comm_is_inter(comm))
        return error_raise(error, ERR_COMM,
                           "a window needs an intracommunicator; use MPI_Intercomm_merge");
    if (disp_unit <= 0)
        return error_raise(error, ERR_DISP, "the displacement unit is %td, but must be positive",
                           disp_unit);
    if (flavor == WIN_FLAVOR_CREATE && size && !base)
        return error_raise(error, ERR_ARG, "the base is NULL, but the size is %zu", size);
    return flavor == WIN_FLAVOR_SHARED ? check_shareable(comm, error) : 0;
}

static int open_window(struct win *win, const struct info *info, struct error *error)
{
    if (agree(win, set_up(win, info, error), error) < 0)
        return -1;
    struct member own = {win->size, win->disp_unit, win->registration.region};
    return win->members ? exchange(win, &own, win->members, sizeof own, error) : 0;
}

struct win *win_create(struct comm *comm, enum win_flavor flavor, void *base, size_t size,
                       ptrdiff_t disp_unit, const struct info *info, struct error *error)
{
    struct win *win;
    if (check_arguments(comm, flavor, base, size, disp_unit, error) < 0 ||
        !(win = object_create(OBJECT_WIN, sizeof *win, destroy, error)))
        return NULL;
    win->flavor = flavor;
    win->base = base;
    win->size = size;
    win->disp_unit = disp_unit;
    win->disp_unit_int = (int)MIN(disp_unit, INT_MAX);
    if ((win->comm = comm_dup_private(comm, error))) {
        win->comm->owner = &win->object;
        if (open_window(win, info, error) == 0)
            return win;
        close_window(win);
    }
    object_drop(win);
    return NULL;
}

/* Each rank has its messages answered before the barrier, so none comes for a window that is gone.
 */
int win_free(struct win *win, struct error *error)
{
    if (epoch_check_none(win, error) < 0 || epoch_check_unexposed(win, error) < 0 ||
        attributes_delete_all(win->comm->world, &win->object, error) < 0 ||
        targets_flush(win, COMPLETE_REMOTELY, error) < 0 ||
        collective_barrier(win->comm, BLOCKING, error) < 0 || lock_await_wakes(win, error) < 0)
        return -1;
    close_window(win);
    return 0;
}

/* NULL unless that rank has memory, which loads and stores here reach. */
static void *mapped_base(const struct win *win, int rank)
{
    if (!win->members[rank].size)
        return NULL;
    if (rank == win->comm->rank)
        return win->base;
    int index = win->segment.bases ? segment_index_of(&win->segment, rank) : UNDEFINED;
    return index == UNDEFINED ? NULL : win->segment.bases[index];
}

static int first_with_memory(const struct win *win)
{
    for (int i = 0; i < win->segment.count; i++)
        if (mapped_base(win, win->segment.ranks[i]))
            return win->segment.ranks[i];
    return win->comm->rank;
}

int win_shared_query(const struct win *win, int rank, size_t *size, ptrdiff_t *disp_unit,
                     void **base, struct error *error)
{
    if (win->flavor == WIN_FLAVOR_DYNAMIC)
        return error_raise(error, ERR_RMA_FLAVOR, "a dynamic window has no memory to share");
    if (rank == RANK_NULL)
        rank = first_with_memory(win);
    if (check_rank(win, rank, error) < 0)
        return -1;
    *base = mapped_base(win, rank);
    *size = *base ? win->members[rank].size : 0;
    *disp_unit = win->members[rank].disp_unit;
    return 0;
}
