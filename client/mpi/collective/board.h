/* Shared memory in which some ranks of one host, its members, post data for each other.
 *
 * All members go through the same numbered rounds. In each, a member may make room, fill its place
 * and post, may await and read the posts of others, and then finishes. Places are used in turn, so
 * a writer can be some rounds ahead of its readers. A failure is the job's. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_BOARD_H
#define PANDO_CLIENT_MPI_COLLECTIVE_BOARD_H

#include <stdalign.h>

#include "client/mpi/collective/thresholds.h"
#include "client/mpi/core/comm.h"

enum {
    /* Processors fetch cache lines in pairs. */
    LINE_PAIR = 128,
    /* How many places of each size a member has. */
    CELLS = 32,
    NOTES = 8,
    PIECES = 2,
};

/* A post has a total: the bytes that its member has in the whole collective, or this. */
#define DECLINED UINT64_MAX

/* The shortest data comes in the same cache line as the news of it. */
struct cell {
    alignas(LINE_PAIR) _Atomic uint64_t round;
    uint64_t terms; /* the total, above the low bits of the collective's signature */
    char data[48];
};

enum { POSTED_SIGNATURE_BITS = 20 };

static inline uint64_t cell_total(const struct cell *cell)
{
    return (uint64_t)((int64_t)cell->terms >> POSTED_SIGNATURE_BITS);
}

struct board {
    struct world *world;
    const struct group *group;
    const int *ranks; /* of the members in the group, ascending */
    int count, own;
    uint64_t round;        /* the last that this member has begun */
    uint64_t all_finished; /* a round that all others are known to have finished */
    size_t piece_size;
    const struct comm *comm; /* not held: the one whose collectives use it */

    void *mapping; /* NULL unless it is open */
    size_t mapping_size;
    struct finish_line *finished;
    _Atomic uint64_t *awaited;
    struct cell *cells;
    char *notes, *pieces;
};

/* Of a board that has its first five fields. All members must try, with one key. */
bool board_open(struct board *board, uint64_t key);
/* Accepts one that is not open. */
void board_close(struct board *board);

/* The rest takes a `size`, at most that of a piece, which chooses the place. */

static inline size_t board_index(const struct board *board, uint64_t turn, int member)
{
    return (size_t)turn * (size_t)board->count + (size_t)member;
}

static inline struct cell *board_cell(const struct board *board, uint64_t round, int member)
{
    return &board->cells[board_index(board, round % CELLS, member)];
}

static inline char *board_place(const struct board *board, uint64_t round, int member, size_t size)
{
    if (size <= sizeof board->cells->data)
        return board_cell(board, round, member)->data;
    if (size <= NOTE_SIZE)
        return board->notes + board_index(board, round % NOTES, member) * NOTE_SIZE;
    /* Each of two writes the piece that it has just read, whose lines its core has by then. In a
     * round in which both write one, both read the other's. */
    if (board->count == 2)
        return board->pieces + (round + (uint64_t)member) % PIECES * board->piece_size;
    return board->pieces + board_index(board, round % PIECES, member) * board->piece_size;
}

int board_await_finish(struct board *board, uint64_t round, struct error *error);

/* Returns this member's place once nobody reads it any more, or NULL. */
static inline char *board_make_room(struct board *board, uint64_t round, size_t size,
                                    struct error *error)
{
    uint64_t places = size <= sizeof board->cells->data ? CELLS
                      : size <= NOTE_SIZE               ? NOTES
                                                        : PIECES;
    if (board->all_finished + places < round &&
        board_await_finish(board, round - places, error) < 0)
        return NULL;
    return board_place(board, round, board->own, size);
}

/* A member must have finished the round before. Those who wait are woken by a round's only post, or
 * by the last of all members' posts. */
enum posters { ONE_POSTS, ALL_POST };
void board_post(struct board *board, uint64_t total, enum posters posters);

/* These are of the current round. */
int board_await(struct board *board, int member, uint64_t *total, struct error *error);
/* `dissenter` becomes the first member that has posted another total, or -1. */
int board_await_all(struct board *board, uint64_t total, int *dissenter, struct error *error);
void board_finish(struct board *board);

#endif
