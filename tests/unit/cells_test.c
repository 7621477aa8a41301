#include "client/channel/shm/cells.h"
#include "tests/unit/unit.h"

enum { RANKS = 3 };

static struct cell_home homes[RANKS];
static struct cell_pool pools[RANKS];

static void open_pools(void)
{
    for (uint32_t rank = 0; rank < RANKS; rank++)
        cell_pool_open(&pools[rank], memset(&homes[rank], 0, sizeof *homes), rank);
}

static void repay(uint32_t rank, struct cell_loan loan)
{
    cell_pool_repay(&pools[rank], &homes[loan.repayment / CELLS], loan);
}

TEST(a_rank_answers_in_the_cell_that_it_has_just_read)
{
    open_pools();
    struct cell_loan first = cell_pool_lend(&pools[0], &pools[1]), loan = first;
    for (uint32_t turn = 1; turn < 10 * CELLS; turn++) {
        repay(turn % 2, loan);
        assert_true(cell_pool_has_one(&pools[turn % 2]));
        loan = cell_pool_lend(&pools[turn % 2], NULL);
        assert_int_equal(loan.cell, first.cell);
    }
}

TEST(no_cell_is_lent_twice_and_every_rank_ends_with_its_share)
{
    uint64_t seed = 1;
    struct cell_loan loans[RANKS * CELLS];
    bool is_out[RANKS * CELLS] = {0};
    uint32_t count = 0;
    open_pools();
    for (int step = 0; step < 100000 || count; step++) {
        uint32_t rank = roll(&seed, RANKS);
        if (step < 100000 && roll(&seed, 2) && cell_pool_has_one(&pools[rank])) {
            loans[count] = cell_pool_lend(&pools[rank], loans);
            assert_true(cell_pool_has_lent_to(&pools[rank], loans));
            assert_false(is_out[loans[count].cell]);
            is_out[loans[count++].cell] = true;
        } else if (count) {
            struct cell_loan *loan = &loans[roll(&seed, count)];
            is_out[loan->cell] = false;
            repay(rank, *loan);
            *loan = loans[--count];
        }
    }
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        for (; cell_pool_has_one(&pools[rank]); count++) {
            uint32_t cell = cell_pool_lend(&pools[rank], NULL).cell;
            assert_false(is_out[cell]);
            is_out[cell] = true;
        }
        assert_int_equal(count, (rank + 1) * CELLS);
    }
}
