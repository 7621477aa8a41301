/* What the files of this folder share. */
#ifndef PANDO_CLIENT_MPI_WINDOW_INTERNAL_H
#define PANDO_CLIENT_MPI_WINDOW_INTERNAL_H

#include <stdalign.h>
#include <stdatomic.h>

#include "client/mpi/core/world.h"
#include "client/mpi/window/message.h"
#include "client/mpi/window/window.h"

/* What every rank knows of every other. */
struct member {
    uint64_t size;
    int64_t disp_unit;
    struct region region;
};

/* A rank's part of the segment, beside its window memory. */
struct control {
    alignas(128) _Atomic uint64_t requests, releases; /* of its lock */
    pthread_mutex_t accumulating;
    alignas(128) _Atomic uint64_t awaited; /* the turn that its owner wants to be woken for */
    _Atomic uint64_t wakes;                /* that have been sent to its owner */
};

/* What an origin keeps for a rank that it has touched. */
struct target {
    struct win *win;
    struct target *next;
    int rank;
    int neighbour; /* its index in the segment, or UNDEFINED */
    struct process process;
    bool is_mapped;
    uintptr_t base; /* here, if it is mapped, and otherwise 0 */

    enum { UNLOCKED, LOCK_REQUESTED, LOCKED } lock;
    enum lock_type lock_type;
    bool is_unchecked; /* locked with MPI_MODE_NOCHECK, and so in name only */
    bool is_started;
    unsigned posts; /* that no epoch has used up */

    struct operation *operations; /* that are not complete here, oldest first */
    struct operation *queue;      /* those of them that have fragments to send */
    size_t operation_count;
    uint64_t issued;
    /* The bytes that messages have carried or asked for: all, up to the last that wanted a reply,
     * and up to the last that has had one. */
    uint64_t sent, asked, answered;
};

/* An access whose arguments have been checked. */
struct rma {
    enum message_kind kind;
    struct data origin, result; /* either may be empty */
    struct data target;         /* from the target's `base` */
    size_t size;                /* how much of `target` is touched */
    const struct op *op;
    const void *compare;
};

struct rma_request {
    struct request request;
    struct refusal refusal;
};

static inline struct channel *win_channel(const struct win *win)
{
    return win->comm->world->channel;
}

/* segment.c */

/* What a rank wants of a window that allocates. */
struct wish {
    uint64_t size, alignment;
    uint64_t may_spread;
};

/* Finds the neighbours, and maps their controls, and their memory if there are wishes, by rank. */
int segment_open(struct segment *segment, const struct comm *comm, const struct wish *wishes,
                 struct error *error);
void segment_close(struct segment *segment);
/* UNDEFINED if that rank is no neighbour. */
int segment_index_of(const struct segment *segment, int rank);
/* These bracket each accumulate on a neighbour's memory, or on this rank's. */
int segment_begin_accumulate(struct segment *segment, int index, struct error *error);
void segment_end_accumulate(struct segment *segment, int index);

/* hints.c */

struct info *hints_create(struct error *error);

/* memory.c */

/* Whether those bytes are all in this rank's window. */
bool memory_covers(const struct win *win, struct span span);
/* Of a dynamic window. 1 if one region has them all, which is then given, and otherwise 0. */
int memory_locate(struct win *win, struct span span, struct region *region, struct error *error);
void memory_detach_all(struct win *win);
/* Where a target finds memory, which is registered only if the window spans hosts. */
int memory_register(struct win *win, struct registration *registration, bool *is_registered,
                    void *base, size_t size, struct error *error);

/* lock.c */

/* Joins the queue for a neighbour's lock. The origin is this rank, whose target becomes LOCKED, or
 * one of another host, which is sent a grant. */
int lock_claim(struct win *win, int index, enum lock_type type, int origin, struct error *error);
int lock_release(struct win *win, int index, enum lock_type type, struct error *error);
int lock_on_wake(struct win *win, struct error *error);
/* After the window's last barrier. */
int lock_await_wakes(struct win *win, struct error *error);

/* target.c */

struct target *target_create(struct win *win, int rank, struct error *error);

static inline struct target *target_of(struct win *win, int rank, struct error *error)
{
    return win->targets[rank] ? win->targets[rank] : target_create(win, rank, error);
}

int win_send(struct win *win, int rank, enum message_kind kind, struct bytes header,
             struct bytes data, struct error *error);
/* Sends an empty message. */
int win_signal(struct win *win, int rank, enum message_kind kind, struct error *error);

/* Sends the fragment, with the stripes that follow it, and counts it. */
int target_send(struct target *target, enum message_kind kind, struct fragment *fragment,
                struct bytes data, bool wants_reply, struct error *error);
bool target_has_credit(const struct target *target);
/* Asks for a reply to all that has been sent, unless one is on its way. */
int target_ask(struct target *target, struct error *error);
/* Waits for the operations that have been issued so far. */
int target_flush(struct target *target, enum completion completion, struct error *error);
int targets_flush(struct win *win, enum completion completion, struct error *error);
/* After the message that ends an epoch: waits until that needs no more calls by this rank. */
int target_see_off(struct target *target, struct error *error);
/* Raises the refusal if it is pending. */
int refusal_raise(const struct refusal *refusal, struct error *error);
/* The same for the window's, which is raised once. */
int win_report_refusal(struct win *win, struct error *error);

/* operation.c */

/* Begins an access to a target that is not mapped. It completes the request, if there is one. */
int operation_issue(struct target *target, const struct rma *rma, struct rma_request *request,
                    struct error *error);
int operation_on_reply(struct target *target, const struct active_message *message,
                       struct error *error);
/* Whether any of the first so many is not complete here. */
bool operations_are_pending(const struct target *target, uint64_t count);
void operations_free_spent(struct win *win);

/* direct.c */

int direct_access(struct target *target, const struct rma *rma, struct error *error);
/* `values` has the new one, and then the one to compare with. */
void direct_compare_and_swap(void *place, const char *values, void *result, size_t size);

/* serve.c */

int serve_message(struct listener *listener, const struct active_message *message,
                  struct error *error);

/* epoch.c */

int check_rank(const struct win *win, int rank, struct error *error);
int check_assertions(int assertions, int allowed, struct error *error);
/* Fails if an access epoch is open. That of a fence is open once it has had an access. */
int epoch_check_none(const struct win *win, struct error *error);
int epoch_check_unexposed(const struct win *win, struct error *error);
/* Fails unless an epoch gives access to the target, and waits for its post or its lock. */
int epoch_admit(struct target *target, struct error *error);
int epoch_await_post(struct target *target, struct error *error);
int epoch_request_lock(struct target *target, enum lock_type type, struct error *error);
int epoch_await_lock(struct target *target, struct error *error);
/* For calls that a program may poll with, and that would otherwise never make progress. */
int win_keep_moving(struct win *win, struct error *error);

static inline bool epoch_is_passive(const struct win *win)
{
    return win->epoch == EPOCH_LOCK || win->epoch == EPOCH_LOCK_ALL;
}

/* One turn of a wait for a rank of the window, or RANK_ANY. */
static inline int win_await(const struct win *win, enum wait_kind kind, int rank,
                            struct error *error)
{
    struct wait wait = {wait_describe_window, win->comm, NULL, rank, (int)kind};
    return progress_wait_for(win->comm->world, NULL, &wait, error);
}

#endif
