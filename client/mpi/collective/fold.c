#include "client/mpi/collective/fold.h"

/* Partial results of this size stay in the first cache. */
enum { STRIP = 2 * GRAIN };

/* Of the member that is so far after the first. */
static const char *operand_at(const struct fold *fold, int distance)
{
    const struct board *board = fold->board;
    int member = wrap(fold->first + distance, board->count);
    return member == board->own
               ? fold->own
               : board_place(board, board->round, member, fold->posted) + fold->offset;
}

/* How many of so many operands make up the left one of their last combination. */
static int left_count(enum order order, int count)
{
    int power = 1 << (31 - __builtin_clz((unsigned)count));
    if (order == AS_BY_DOUBLING)
        return power / 2 + MIN(count - power, power / 2);
    return power == count ? power / 2 : power;
}

/* Returns where the result is: in `result`, unless there is only one operand. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is the logarithm of the count
static const char *fold_tree(const struct fold *fold, int first, int count, size_t at, char *result,
                             size_t size)
{
    if (count == 1)
        return operand_at(fold, first) + at;
    alignas(LINE_PAIR) char left[STRIP], right[STRIP];
    int split = left_count(fold->order, count);
    combine_bytes(fold->reduction, fold_tree(fold, first, split, at, left, size),
                  fold_tree(fold, first + split, count - split, at, right, size), result, size);
    return result;
}

static void fold_ring(const struct fold *fold, size_t at, char *result, size_t size)
{
    alignas(LINE_PAIR) char partial[STRIP];
    int count = fold->board->count;
    for (int i = 2; i <= count; i++)
        combine_bytes(fold->reduction, operand_at(fold, i) + at,
                      i == 2 ? operand_at(fold, 1) + at : partial, i == count ? result : partial,
                      size);
}

static __attribute__((noinline)) void fold_in_strips(const struct fold *fold, char *result,
                                                     size_t size)
{
    for (size_t at = 0; at < size; at += STRIP) {
        if (fold->order == AS_ROUND_A_RING)
            fold_ring(fold, at, result + at, MIN(size - at, STRIP));
        else
            fold_tree(fold, 0, fold->board->count, at, result + at, MIN(size - at, STRIP));
    }
}

/* Two ranks never use a ring. */
void fold_into(const struct fold *fold, char *result, size_t size)
{
    if (fold->board->count > 2)
        fold_in_strips(fold, result, size);
    else if (size)
        combine_bytes(fold->reduction, operand_at(fold, 0), operand_at(fold, 1), result, size);
}
