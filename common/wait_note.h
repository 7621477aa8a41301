/* Whom a rank of the bundled MPI waits for. It writes this into its call slot only as it goes to
 * sleep, so a wait that ends while it spins pays nothing. */
#ifndef PANDO_COMMON_WAIT_NOTE_H
#define PANDO_COMMON_WAIT_NOTE_H

#include <stdatomic.h>

#include "common/basics.h"

/* Change it with the layout, so that a daemon ignores the notes of another version. */
#define WAIT_NOTE_SEAL UINT64_C(0x9a7d0d3ad10c0001)

enum { WAIT_ITEMS = 4, WAIT_STRIDES = 4, WAIT_NAME_SIZE = 48 };

enum wait_kind {
    WAIT_OTHER, /* something that may end by itself */
    WAIT_RECEIVE,
    WAIT_SEND,
    WAIT_COLLECTIVE,
    WAIT_POST,
    WAIT_COMPLETE,
    WAIT_LOCK,
    WAIT_ACCESS,
    WAIT_FINALIZE,
    WAIT_ENDED, /* its last session is over */
    WAIT_KINDS
};

enum collective_kind {
    COLLECTIVE_NONE,
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_NEIGHBOR,
    COLLECTIVE_REDUCE,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_SCAN,
    COLLECTIVE_KINDS
};

enum wait_scope { SCOPE_COMM, SCOPE_INTERCOMM, SCOPE_WINDOW, SCOPE_FILE, SCOPE_KINDS };

/* In place of a rank of the job. The first is also any tag, and no root. */
enum { WAIT_ANYONE = -1, WAIT_FOREIGN = -2 };

struct wait_stride {
    int32_t first, step;
    uint32_t count;
};

/* A collective as one rank has called it. */
struct wait_call {
    uint32_t kind; /* an enum collective_kind */
    int32_t root;
};

struct wait_item {
    uint32_t kind, scope;
    int32_t peer, tag;
    uint64_t context;
    uint32_t number; /* of this collective on its communicator, or else of the latest there */
    struct wait_call collective;
    bool is_relative; /* the peer is counted from the rank, round the job. Only surveys set it */
    bool is_moving;   /* it has been matched, and its data is on the way */
    bool spans_jobs, is_of_world;
    uint32_t stride_count; /* 0 if the members are too irregular to list */
    struct wait_stride members[WAIT_STRIDES];
    char name[WAIT_NAME_SIZE];
};

/* What many ranks may have in common. */
struct wait_terms {
    bool needs_one;  /* any item ends the wait */
    bool has_more;   /* than are listed */
    bool is_sending; /* something has yet to leave it */
    bool has_threads;
    uint32_t world_collectives; /* how many it has begun on MPI_COMM_WORLD */
    uint32_t count;
    struct wait_item items[WAIT_ITEMS];
};

/* Data from a rank that has called another collective in the place of this item's. */
struct wait_stray {
    uint32_t item, from;
    struct wait_call collective; /* COLLECTIVE_NONE if there is no such data */
};

struct wait_note {
    _Atomic uint64_t seal;
    uint64_t since_ns; /* when something last happened to the rank */
    uint32_t balance;  /* packets sent within the job, less those received */
    struct wait_stray stray;
    struct wait_terms terms;
};

#endif
