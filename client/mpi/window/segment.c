/* The memory that a window's ranks on one host map together: a control for each, and then, where
 * the library allocates it, the window memory of each. All work out the same layout by themselves.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "client/mpi/window/internal.h"

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int find_neighbours(struct segment *segment, const struct comm *comm, struct error *error)
{
    const struct channel *channel = comm->world->channel;
    int count = 0;
    for (int rank = 0; rank < comm->size; rank++)
        count += channel_shares_memory(channel, group_at(comm->group, rank));
    if (!(segment->ranks = allocate((size_t)count, sizeof *segment->ranks, error)))
        return -1;
    for (int rank = 0; segment->count < count; rank++)
        if (channel_shares_memory(channel, group_at(comm->group, rank)))
            segment->ranks[segment->count++] = rank;
    segment->own = segment_index_of(segment, comm->rank);
    return 0;
}

static int compare_ranks(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int segment_index_of(const struct segment *segment, int rank)
{
    const int *found =
        bsearch(&rank, segment->ranks, (size_t)segment->count, sizeof rank, compare_ranks);
    return found ? (int)(found - segment->ranks) : UNDEFINED;
}

/* Shared memory is granted on paper, so too much would show only as the program touched it. */
static size_t memory_of_host(void)
{
    struct sysinfo host;
    return sysinfo(&host) < 0 ? PTRDIFF_MAX / 2 : (host.totalram + host.totalswap) * host.mem_unit;
}

/* Sets the segment's size, and `bases` to offsets in it. */
static int lay_out(struct segment *segment, const struct wish *wishes, size_t *alignment,
                   struct error *error)
{
    if (!(segment->bases = allocate((size_t)segment->count, sizeof *segment->bases, error)))
        return -1;
    segment->is_spread = true;
    for (int i = 0; i < segment->count; i++) {
        segment->is_spread &= wishes[segment->ranks[i]].may_spread != 0;
        *alignment = MAX(*alignment, wishes[segment->ranks[i]].alignment);
    }
    size_t limit = memory_of_host(), total = 0;
    for (int i = 0; i < segment->count; i++) {
        size_t size = wishes[segment->ranks[i]].size;
        if (size > limit - total || *alignment > limit)
            return error_raise(error, ERR_NO_MEM,
                               "the ranks of this host ask for more than its %zu bytes of memory",
                               limit);
        total += size;
        if (!i || (segment->is_spread && size))
            segment->size = roundup(segment->size, *alignment);
        segment->bases[i] = (char *)segment->size;
        segment->size += size;
    }
    return 0;
}

static void *map(const struct segment *segment, const struct comm *comm, struct error *error)
{
    if (segment->count > 1) {
        /* One daemon may serve the ranks of several jobs, which map apart. */
        uint64_t key = seed_mix(comm->context, (uint64_t)segment->ranks[0]);
        return channel_map_shared(comm->world->channel, key, segment->size,
                                  (uint32_t)segment->count, error);
    }
    void *memory =
        mmap(NULL, segment->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    error_format_errno(error, "cannot map %zu bytes", segment->size);
    return NULL;
}

/* Moves the mapping into the aligned part of a larger one. */
static int align(struct segment *segment, size_t alignment, struct error *error)
{
    size_t size = segment->size;
    char *room = mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return error_errno(error, "cannot align %zu bytes to %zu", size, alignment);
    size_t before = -(uintptr_t)room % alignment;
    void *moved =
        mremap(segment->controls, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, room + before);
    /* The ends of a mapping always unmap. */
    if (moved == MAP_FAILED) {
        error_format_errno(error, "cannot align %zu bytes to %zu", size, alignment);
        (void)munmap(room, size + alignment);
        return -1;
    }
    if (before)
        (void)munmap(room, before);
    (void)munmap(room + before + size, alignment - before);
    segment->controls = moved;
    return 0;
}

/* It is robust, so that a rank which dies while it holds it leaves nobody waiting. */
static int init_mutex(pthread_mutex_t *mutex, struct error *error)
{
    pthread_mutexattr_t attributes;
    if (!(errno = pthread_mutexattr_init(&attributes)) &&
        !(errno = pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED)) &&
        !(errno = pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST)) &&
        !(errno = pthread_mutex_init(mutex, &attributes)) &&
        !(errno = pthread_mutexattr_destroy(&attributes)))
        return 0;
    return error_errno(error, "cannot make a mutex in shared memory");
}

/* Elsewhere only the owner accumulates, under the library's lock. */
static bool needs_mutex(const struct segment *segment)
{
    return segment->bases && segment->count > 1;
}

int segment_open(struct segment *segment, const struct comm *comm, const struct wish *wishes,
                 struct error *error)
{
    if (find_neighbours(segment, comm, error) < 0)
        return -1;
    size_t alignment = page_size();
    segment->size = (size_t)segment->count * sizeof *segment->controls;
    if (wishes && lay_out(segment, wishes, &alignment, error) < 0)
        return -1;
    segment->size = roundup(segment->size, page_size());
    if (!(segment->controls = map(segment, comm, error)) ||
        (alignment > page_size() && align(segment, alignment, error) < 0) ||
        (needs_mutex(segment) &&
         init_mutex(&segment->controls[segment->own].accumulating, error) < 0)) {
        error->code = ERR_NO_MEM;
        return -1;
    }
    for (int i = 0; wishes && i < segment->count; i++)
        segment->bases[i] = (char *)segment->controls + (size_t)segment->bases[i];
    return 0;
}

void segment_close(struct segment *segment)
{
    if (segment->controls)
        (void)munmap(segment->controls, segment->size); /* a whole mapping unmaps */
    free(segment->bases);
    free(segment->ranks);
    *segment = (struct segment){0};
}

int segment_begin_accumulate(struct segment *segment, int index, struct error *error)
{
    enum { GRACE_S = 2 };
    if (!needs_mutex(segment) || !pthread_mutex_lock(&segment->controls[index].accumulating))
        return 0;
    /* The launcher knows who has died and why, so it is given time to end the job. */
    sleep(GRACE_S);
    return error_set(error, "a rank of this host died while it was updating rank %d of the window",
                     segment->ranks[index]);
}

void segment_end_accumulate(struct segment *segment, int index)
{
    if (needs_mutex(segment))
        (void)pthread_mutex_unlock(&segment->controls[index].accumulating); /* it is held */
}
