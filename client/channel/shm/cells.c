#include "client/channel/shm/cells.h"

void cell_pool_open(struct cell_pool *pool, struct cell_home *home, uint32_t local_rank)
{
    *pool = (struct cell_pool){home, local_rank * CELLS, .free_count = CELLS};
    for (uint32_t i = 0; i < CELLS; i++)
        pool->free[i] = pool->first + CELLS - 1 - i;
}

static void collect_repayments(struct cell_pool *pool)
{
    for (uint32_t i = 0; i < CELLS; i++) {
        _Atomic uint32_t *repayment = &pool->home->repayments[i];
        uint32_t paid = atomic_load_explicit(repayment, memory_order_acquire);
        if (!paid)
            continue;
        atomic_store_explicit(repayment, 0, memory_order_relaxed);
        pool->lent &= ~(1U << i);
        pool->coldest = (pool->coldest - 1) % CELLS;
        pool->free[pool->coldest] = paid - 1;
        pool->free_count++;
    }
}

bool cell_pool_has_one(struct cell_pool *pool)
{
    if (!pool->free_count)
        collect_repayments(pool);
    return pool->free_count;
}

struct cell_loan cell_pool_lend(struct cell_pool *pool, const void *borrower)
{
    uint32_t repayment = (uint32_t)__builtin_ctz(~pool->lent);
    pool->lent |= 1U << repayment;
    pool->borrowers[repayment] = borrower;
    return (struct cell_loan){pool->free[(pool->coldest + --pool->free_count) % CELLS],
                              pool->first + repayment};
}

bool cell_pool_has_lent_to(const struct cell_pool *pool, const void *borrower)
{
    for (uint32_t i = 0; i < CELLS; i++)
        if (pool->lent >> i & 1 && pool->borrowers[i] == borrower)
            return true;
    return false;
}

void cell_pool_repay(struct cell_pool *pool, struct cell_home *lender, struct cell_loan loan)
{
    uint32_t paid = loan.cell;
    /* Those that have come back are colder than any that were kept. */
    if (pool->free_count <= CELLS / 2 && pool->lent)
        collect_repayments(pool);
    if (pool->free_count) {
        paid = pool->free[pool->coldest];
        pool->free[(pool->coldest + pool->free_count) % CELLS] = loan.cell;
        pool->coldest = (pool->coldest + 1) % CELLS;
    }
    atomic_store_explicit(&lender->repayments[loan.repayment % CELLS], paid + 1,
                          memory_order_release);
}
