/* What the ranks of a file share: the shared file pointer, and the token that makes accesses atomic
 * where the file system cannot. Rank 0 keeps both in memory, so there is no helper file. */
#ifndef PANDO_CLIENT_MPI_FILE_ARBITER_H
#define PANDO_CLIENT_MPI_FILE_ARBITER_H

#include <stdatomic.h>

#include "client/mpi/core/comm.h"
#include "client/mpi/core/progress.h"

/* A question to rank 0. It must stay in place until it is answered. */
struct ticket {
    struct task *task; /* the caller's: woken by an answer that comes later, unless it is NULL */
    bool is_answered;
    int64_t pointer;
    struct ticket *prev, *next;
};

struct arbiter {
    struct comm *comm; /* NULL unless it is open; not held */
    struct listener listener;
    _Atomic int64_t *pointer; /* in etypes; NULL where only messages reach it */
    _Atomic int64_t own_pointer;
    void *mapping;
    struct ticket *adders, *lockers; /* this rank's, oldest first */
    struct claim *claims;            /* at rank 0: who has the token, and then who waits for it */
};

/* Collective, but it waits for nobody. Returns whether rank 0's host has its memory, as far as this
 * rank can tell. If any rank says no, all must call arbiter_unshare before they use the pointer. */
bool arbiter_open(struct arbiter *arbiter, struct comm *comm);
void arbiter_unshare(struct arbiter *arbiter);
/* No rank may have a question open. Accepts one that is zeroed or closed. */
void arbiter_close(struct arbiter *arbiter);

/* The answer is the pointer as it was before. */
int arbiter_add(struct arbiter *arbiter, int64_t etypes, struct ticket *ticket,
                struct error *error);
/* Only for rank 0, while nobody adds. Returns the old value. */
int64_t arbiter_exchange(struct arbiter *arbiter, int64_t pointer);

int arbiter_lock(struct arbiter *arbiter, struct ticket *ticket, struct error *error);
int arbiter_unlock(struct arbiter *arbiter, struct error *error);

#endif
