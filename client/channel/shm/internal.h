/* What the parts of the shared-memory transport share. */
#ifndef PANDO_CLIENT_CHANNEL_SHM_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_SHM_INTERNAL_H

#include "client/channel/shm/inbox.h"
#include "client/channel/shm/shm.h"

enum readability { UNTRIED, READABLE, UNREADABLE };

struct neighbour {
    struct inbox_writer writer;
    enum readability readability;
    bool cannot_help; /* it has failed to write its half of a message */
};

struct shm {
    struct transport transport;
    uint32_t *ranks, count;
    struct inbox *inboxes, *own;
    struct neighbour *neighbours;
    struct doorbell doorbell;
    struct cell_pool cells;
    uint64_t salt, cookie;
    bool said_asleep;
    /* The pulls of which a sender is still writing the second half. */
    struct transfer *halved[INBOX_HALVES];
    uint32_t halved_count;
};

static inline struct shm *shm_of(struct transport *transport)
{
    return CONTAINER_OF(transport, struct shm, transport);
}

/* For one that has just been given a reason to wake. */
static inline void shm_wake(struct shm *shm, struct inbox *inbox)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&inbox->asleep, memory_order_relaxed) &&
        atomic_exchange(&inbox->asleep, 0))
        doorbell_ring(&shm->doorbell, &inbox->doorbell);
}

/* single_copy.c */
/* Lets the host's other ranks read and write this one. */
void single_copy_open(struct shm *shm, const struct pmi_client *pmi);
enum access_result single_copy_access(struct transport *transport, struct transfer *transfer);
/* For a record of PACKET_HALF. */
void single_copy_help(struct shm *shm, const struct inbox_record *record);
/* Ends the halved pulls that are whole by now, and returns whether there were any. */
bool single_copy_collect(struct shm *shm);

#endif
