/* Cells: buffers in shared memory that change hands, for payloads of some size.
 *
 * To write cache lines that another core has read costs several times as much as to write those
 * that this core has just read. So a receiver keeps the cell that it has emptied, and sends in that
 * one next. In its place the sender gets the receiver's coldest, so every rank has as many as
 * before. Ranks that exchange or answer messages thus move each line between cores only once. */
#ifndef PANDO_CLIENT_CHANNEL_SHM_CELLS_H
#define PANDO_CLIENT_CHANNEL_SHM_CELLS_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { CELLS = 16, CELL_SIZE = 16 << 10 };

/* A rank's part of the shared memory. Zeroed, it has its own cells. */
struct cell_home {
    /* Where the receiver of a loan puts the cell that pays it back, plus 1. */
    alignas(128) _Atomic uint32_t repayments[CELLS];
    alignas(128) char cells[CELLS][CELL_SIZE];
};

/* Cell N began as number N % CELLS of the host's rank N / CELLS. */
struct cell_loan {
    uint32_t cell;
    uint32_t repayment; /* numbered as the cells are */
};

/* The cells that a rank has. */
struct cell_pool {
    struct cell_home *home;
    uint32_t first;               /* the number of the home's first cell */
    uint32_t free[CELLS];         /* a ring, from the coldest to the hottest */
    uint32_t coldest, free_count; /* the first is a place in that ring */
    uint32_t lent;                /* a bit for each repayment that is due */
    const void *borrowers[CELLS];
};

void cell_pool_open(struct cell_pool *pool, struct cell_home *home, uint32_t local_rank);

bool cell_pool_has_one(struct cell_pool *pool);
/* It must have one. */
struct cell_loan cell_pool_lend(struct cell_pool *pool, const void *borrower);
bool cell_pool_has_lent_to(const struct cell_pool *pool, const void *borrower);
/* For a receiver that is through with the cell. `lender` is the home that the loan names. */
void cell_pool_repay(struct cell_pool *pool, struct cell_home *lender, struct cell_loan loan);

#endif
