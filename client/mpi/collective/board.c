/* A member that has to wait says for what, and leaves the wait to the channel. One that has posted
 * or finished wakes those who wait for just that, so a rank that shares its core sleeps once a
 * round. Both sides store, fence and then load, so one always sees the other. */
#include "client/mpi/collective/board.h"

#include <sys/mman.h>

#include "client/mpi/core/world.h"

struct finish_line {
    alignas(LINE_PAIR) _Atomic uint64_t round;
};

/* A member awaits nothing (0), the posts of a round (its number), or this. */
static uint64_t finish_of(int member)
{
    return UINT64_MAX - (uint64_t)member;
}

bool board_open(struct board *board, uint64_t key)
{
    size_t count = (size_t)board->count;
    board->piece_size = roundup(MAX(count, GRAINS_IN_A_PIECE) * GRAIN, LINE_PAIR);
    size_t finished = roundup(count * sizeof *board->awaited, LINE_PAIR);
    size_t cells = finished + count * sizeof *board->finished;
    size_t notes = cells + CELLS * count * sizeof *board->cells;
    size_t pieces = notes + NOTES * count * NOTE_SIZE;
    board->mapping_size = pieces + PIECES * count * board->piece_size;

    struct error ignored; /* messages serve instead */
    char *mapping = channel_map_shared(board->world->channel, key, board->mapping_size,
                                       (uint32_t)count, &ignored);
    if (!mapping)
        return false;
    board->mapping = mapping;
    board->awaited = (void *)mapping;
    board->finished = (void *)(mapping + finished);
    board->cells = (void *)(mapping + cells);
    board->notes = mapping + notes;
    board->pieces = mapping + pieces;
    board->world->board_count++;
    return true;
}

void board_close(struct board *board)
{
    if (!board->mapping)
        return;
    (void)munmap(board->mapping, board->mapping_size); /* a whole mapping unmaps */
    board->mapping = NULL;
    board->world->board_count--;
}

static bool has_reached(const _Atomic uint64_t *counter, uint64_t value)
{
    return atomic_load_explicit(counter, memory_order_acquire) >= value;
}

static uint32_t posted_part(uint64_t bits)
{
    return bits % (1U << POSTED_SIGNATURE_BITS);
}

/* The wait's number is the member that has posted for another collective, or -1. */
static void describe(const struct wait *wait, struct wait_note *note)
{
    const struct board *board = wait->subject;
    bool has_stray = wait->number >= 0;
    wait_add_collective(
        note, board->comm, board->comm->current,
        has_stray ? posted_part(board_cell(board, board->round, wait->number)->terms) : 0,
        group_at(board->group, board->ranks[has_stray ? wait->number : board->own]));
}

/* A post for another collective is not the one awaited, which can now never come. */
static int check_post(const struct board *board, const struct cell *cell, int member,
                      struct error *error)
{
    if (posted_part(cell->terms) == posted_part(board->comm->current.signature))
        return 0;
    return progress_wait_for(board->world, &(bool){false},
                             &(struct wait){describe, NULL, board, member}, error);
}

static int await_counter(struct board *board, struct counter_wait wait, uint64_t what,
                         struct error *error)
{
    struct world *world = board->world;
    int result = 0;
    atomic_store_explicit(&board->awaited[board->own], what, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    if (!has_reached(wait.counter, wait.value)) {
        channel_begin_counter_wait(world->channel, &wait);
        result =
            progress_wait_for(world, &wait.done, &(struct wait){describe, NULL, board, -1}, error);
        channel_end_counter_wait(world->channel, &wait);
    }
    atomic_store_explicit(&board->awaited[board->own], 0, memory_order_relaxed);
    return result;
}

static inline int await(struct board *board, const _Atomic uint64_t *counter, uint64_t value,
                        uint64_t what, struct error *error)
{
    for (int looks = board->world->settings.has_own_core ? LOOKS_BEFORE_WAITING : 1; looks; looks--)
        if (has_reached(counter, value))
            return 0;
    return await_counter(board, (struct counter_wait){counter, value}, what, error);
}

/* The first from this member on, or the count. */
static int next_waiter(const struct board *board, int member, uint64_t what)
{
    while (member < board->count &&
           atomic_load_explicit(&board->awaited[member], memory_order_relaxed) != what)
        member++;
    return member;
}

static void rouse_from(const struct board *board, int member, uint64_t what)
{
    for (; member < board->count; member = next_waiter(board, member + 1, what))
        channel_wake_process(board->world->channel, group_at(board->group, board->ranks[member]));
}

static bool all_have_posted(const struct board *board)
{
    for (int member = 0; member < board->count; member++)
        if (!has_reached(&board_cell(board, board->round, member)->round, board->round))
            return false;
    return true;
}

void board_post(struct board *board, uint64_t total, enum posters posters)
{
    struct cell *cell = board_cell(board, board->round, board->own);
    cell->terms = total << POSTED_SIGNATURE_BITS | posted_part(board->comm->current.signature);
    atomic_store_explicit(&cell->round, board->round, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
    int waiter = next_waiter(board, 0, board->round);
    if (waiter < board->count && (posters == ONE_POSTS || all_have_posted(board)))
        rouse_from(board, waiter, board->round);
}

void board_finish(struct board *board)
{
    atomic_store_explicit(&board->finished[board->own].round, board->round, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
    int waiter = next_waiter(board, 0, finish_of(board->own));
    if (waiter < board->count)
        rouse_from(board, waiter, finish_of(board->own));
}

int board_await_finish(struct board *board, uint64_t round, struct error *error)
{
    uint64_t least = UINT64_MAX;
    for (int member = 0; member < board->count; member++) {
        const _Atomic uint64_t *finished = &board->finished[member].round;
        if (member == board->own)
            continue;
        if (await(board, finished, round, finish_of(member), error) < 0)
            return -1;
        uint64_t theirs = atomic_load_explicit(finished, memory_order_acquire);
        least = MIN(least, theirs);
    }
    board->all_finished = least;
    return 0;
}

int board_await(struct board *board, int member, uint64_t *total, struct error *error)
{
    const struct cell *cell = board_cell(board, board->round, member);
    if (await(board, &cell->round, board->round, board->round, error) < 0 ||
        check_post(board, cell, member, error) < 0)
        return -1;
    *total = cell_total(cell);
    if (board->count == 2)
        board->all_finished = board->round - 1;
    return 0;
}

int board_await_all(struct board *board, uint64_t total, int *dissenter, struct error *error)
{
    *dissenter = -1;
    for (int member = 0; member < board->count; member++) {
        const struct cell *cell = board_cell(board, board->round, member);
        if (member == board->own)
            continue;
        if (await(board, &cell->round, board->round, board->round, error) < 0 ||
            check_post(board, cell, member, error) < 0)
            return -1;
        if (cell_total(cell) != total && *dissenter < 0)
            *dissenter = member;
    }
    board->all_finished = board->round - 1;
    return 0;
}
