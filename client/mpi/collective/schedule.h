/* What a collective is made of: a list of steps. An algorithm only appends them. Sends and receives
 * run side by side until the next wait, and the other steps run as they are reached.
 *
 * After an allocation has failed, appending does nothing and schedule_submit reports it, so an
 * algorithm need not check. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_SCHEDULE_H
#define PANDO_CLIENT_MPI_COLLECTIVE_SCHEDULE_H

#include "client/mpi/collective/collective.h"
#include "client/mpi/datatype/kernels.h"

/* A peer is a rank of the local group, or this of a rank of the remote group. It is its own
 * inverse, and is below the special ranks. */
static inline int remote_peer(int rank)
{
    return UNDEFINED - 1 - rank;
}

static inline bool peer_is_remote(int peer)
{
    return peer < UNDEFINED;
}

/* The peer that the program means by a rank. */
static inline int peer_of(const struct comm *comm, int rank)
{
    return comm_is_inter(comm) && rank >= 0 ? remote_peer(rank) : rank;
}

struct schedule;
struct step;

typedef void step_fn(struct schedule *schedule, const struct step *step);

enum step_kind {
    STEP_SEND,
    STEP_RECEIVE,
    STEP_WAIT,
    STEP_COPY,
    STEP_COMBINE,
    STEP_CALL,
    STEP_PLAN,
    STEP_GATE, /* ends the schedule if the ranks have disagreed */
};

struct step {
    enum step_kind kind;
    int number;       /* a peer, or for a function to use */
    struct data data; /* what is sent or written */
    union {
        struct data from;
        struct {
            uintptr_t left, right; /* as many bytes as `data` */
        };
        struct {
            step_fn *function;
            void *context;
        };
    };
};

/* A send or a receive that is under way. */
struct slot {
    struct transfer transfer;
    struct staged staged;
    struct request *request;
    int from; /* RANK_NULL for a send */
};

struct disagreement {
    int peer; /* RANK_NULL while there is none */
    size_t theirs, ours;
};

struct schedule {
    struct comm *comm;
    const struct comm *whole; /* the program's, of which `comm` may be only the leaders */
    struct form form;
    struct request *request; /* NULL if it is blocking */
    int32_t tag;
    struct collective_call call;
    bool lacks_memory, holds_types, is_rehearsal;
    bool is_strict;    /* a disagreement ends the job, whatever the error handler */
    bool is_trial;     /* a disagreement never does */
    bool admits_marks; /* in place of any data */
    struct reduction reduction;

    struct step *steps;
    size_t step_count, step_room, next;
    struct slot *slots;
    size_t slot_room, started, settled;
    size_t width, widest; /* transfers between two waits */
    struct disagreement disagreement;
    struct disagreement objection; /* one that it begins with */
    uint32_t marks; /* a bit for each receive, the latest lowest: whether it got a mark */

    struct workspace *workspace; /* NULL unless it is blocking */
    size_t workspace_used;
    struct chunk *chunks;
};

/* For the caller's stack. A short blocking collective needs no other memory. */
struct workspace {
    struct schedule schedule;
    struct step steps[72];
    struct slot slots[32];
    _Alignas(max_align_t) char scratch[2048];
};

struct schedule *schedule_open(struct workspace *workspace, struct comm *comm, struct form form);
/* A blocking one, whose disagreements are those of the whole communicator, and name its ranks. */
struct schedule *schedule_open_for_leaders(struct workspace *workspace, struct comm *leaders,
                                           const struct comm *whole);
/* Runs the schedule, or makes a request of it, as its form says. */
int schedule_submit(struct schedule *schedule, struct error *error);

/* Memory that lasts as long as the schedule. The first is zeroed, and may be NULL. The second is
 * only for steps to touch. */
void *schedule_allocate(struct schedule *schedule, size_t count, size_t size);
struct data schedule_scratch(struct schedule *schedule, size_t size);
/* The data as bytes: where it is if it is packed, or else scratch to copy it to or from. */
struct data schedule_packed(struct schedule *schedule, struct data data);

/* A receive must get just as much as it has room for. */
void schedule_send(struct schedule *schedule, int to, struct data data);
void schedule_receive(struct schedule *schedule, int from, struct data data);
void schedule_wait(struct schedule *schedule);
/* The two must have the same size. They may be the same. */
void schedule_copy(struct schedule *schedule, struct data to, struct data from);
/* Combines bytes by `schedule->reduction`. The result is either operand, or apart from both. */
void schedule_combine_into(struct schedule *schedule, struct data left, struct data right,
                           struct data result);
void schedule_call(struct schedule *schedule, step_fn *function, int number, struct data data,
                   void *context);
/* Waits, and calls a function that may append steps which depend on what has been received. It is
 * called in the first run only, since a replay has the same sizes. */
void schedule_plan(struct schedule *schedule, step_fn *function, int number, struct data data,
                   void *context);

/* Ranks that disagree about a size might choose different algorithms, and wait for each other for
 * ever. So the algorithm for large data begins with a rehearsal of that for small data, in which
 * each message is only a mark. It goes no further unless all ranks have sent marks. */
void schedule_begin_rehearsal(struct schedule *schedule);
void schedule_end_rehearsal(struct schedule *schedule);

/* A mark is told by its size, which data seldom has. So is the notice that a rank sends in place of
 * its data once it has found a disagreement. */
enum { MARK_SIZE = 61, NOTICE_SIZE = 59 };

static inline void schedule_exchange(struct schedule *schedule, int to, struct data out, int from,
                                     struct data in)
{
    schedule_send(schedule, to, out);
    schedule_receive(schedule, from, in);
    schedule_wait(schedule);
}

static inline void schedule_combine(struct schedule *schedule, struct data left, struct data right)
{
    schedule_combine_into(schedule, left, right, right);
}

static inline bool schedule_has_disagreed(const struct schedule *schedule)
{
    return schedule->disagreement.peer != RANK_NULL;
}

/* For the engine, and for collectives that do without it. */

/* A predefined operation takes any whole number of basic elements. */
static inline void combine_bytes(const struct reduction *reduction, const void *left,
                                 const void *right, void *result, size_t size)
{
    const struct datatype *basic = datatype_basic(reduction->type);
    if (reduction->basics)
        kernel_combine(reduction->op->object.index, basic, left, right, result, size / basic->size);
    else
        reduction_combine(reduction, left, right, result, size / reduction->type->size);
}

/* Each raises the error of a rank that has found this out from that peer. */
int sizes_differ(const struct comm *comm, int peer, size_t theirs, size_t ours,
                 struct error *error);
int others_disagree(const struct comm *comm, int peer, struct error *error);

/* Makes room for the widest round. False if this or any earlier allocation has failed. */
bool schedule_reserve(struct schedule *schedule);
void schedule_close(struct schedule *schedule);
/* Keeps the first pair of sizes that differ. */
void schedule_compare(struct schedule *schedule, int peer, size_t theirs, size_t ours);

#endif
