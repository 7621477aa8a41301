/* What a call waits for, and its description for `pando status`. A wait costs a few stores on the
 * stack. It is put into words only if the rank goes to sleep. */
#ifndef PANDO_CLIENT_MPI_CORE_WAIT_H
#define PANDO_CLIENT_MPI_CORE_WAIT_H

#include "client/channel/channel.h"
#include "client/mpi/core/comm.h"

struct request;

struct wait {
    /* Adds the items. It must change nothing else. */
    void (*describe)(const struct wait *wait, struct wait_note *note);
    const struct comm *comm; /* or NULL */
    const void *subject;
    int number, tag;
};

/* These have a transfer as their subject. */
void wait_describe_send(const struct wait *wait, struct wait_note *note);
void wait_describe_receive(const struct wait *wait, struct wait_note *note);
/* These have `number` requests. */
void wait_describe_all(const struct wait *wait, struct wait_note *note);
void wait_describe_any(const struct wait *wait, struct wait_note *note);
/* For rank `number` of the communicator, or RANK_ANY. A window's `tag` is the wait_kind. */
void wait_describe_probe(const struct wait *wait, struct wait_note *note);
void wait_describe_window(const struct wait *wait, struct wait_note *note);
/* `tag` is the wait_kind. */
void wait_describe_plain(const struct wait *wait, struct wait_note *note);

/* For those who describe. `comm` may be NULL, for a message that has been matched. */
void wait_add_transfer(struct wait_note *note, const struct comm *comm,
                       const struct transfer *transfer, bool is_receive);
/* A rank that has sent data for the collective `theirs` instead is `from`, if that is not 0. */
void wait_add_collective(struct wait_note *note, const struct comm *comm,
                         struct collective_call call, uint32_t theirs, struct process from);

/* The channel's hook, whose context is the world. */
void wait_write_note(void *context, struct wait_note *note);

#endif
