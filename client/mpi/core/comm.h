/* Communicators. A context is a 64-bit hash of the parent's and of how many children that has had,
 * so a new one needs no agreement. */
#ifndef PANDO_CLIENT_MPI_CORE_COMM_H
#define PANDO_CLIENT_MPI_CORE_COMM_H

#include "client/mpi/core/group.h"
#include "common/wait_note.h"

enum { COMM_WORLD = 1, COMM_SELF };

/* What is added to a communicator's context for each kind of its traffic. */
enum { CONTEXT_P2P, CONTEXT_COLLECTIVE, CONTEXT_PARTITIONED, CONTEXT_ACTIVE, CONTEXTS_PER_COMM };

/* Whom the neighbourhood collectives talk to, in order. Any may be RANK_NULL, or be there twice. */
struct neighbours {
    int source_count, destination_count;
    const int *sources, *destinations;
    bool is_cartesian;
};

/* A signature is a collective's kind and root, on which all ranks must agree. Data for one
 * signature is never taken for another, so ranks that disagree wait, and `pando status` says why.
 */
struct collective_call {
    uint32_t number, signature;
};

enum { SIGNATURE_KIND_BITS = 4 };

static inline enum collective_kind signature_kind(uint32_t signature)
{
    return (enum collective_kind)(signature % (1U << SIGNATURE_KIND_BITS));
}

/* Negative for none. */
static inline int signature_root(uint32_t signature)
{
    return (int)(signature >> SIGNATURE_KIND_BITS) - 1;
}

struct comm {
    struct object object;
    struct world *world;
    struct group *group;
    struct group *remote; /* whom ranks name: `group` again, unless it is an intercommunicator */
    int rank, size;       /* in `group` */
    uint64_t context, children;
    uint32_t collectives;                /* how many have been started */
    uint32_t collective_calls;           /* the same, with those that need no schedule */
    struct collective_call current;      /* the latest of those */
    const struct object *owner;          /* not held: the window or file whose private one it is */
    uint32_t pending_requests;           /* that have begun and are not done */
    struct comm *local;                  /* over `group`; NULL unless it is an intercommunicator */
    const struct neighbours *neighbours; /* NULL unless it has a topology */
    struct session *session;             /* held; NULL in the world model */
    struct object *send_buffer;          /* held; NULL unless one is attached */
    struct object *topology;             /* held; what `neighbours` is part of */
    struct object *teams;                /* held; NULL until its collectives have earned them */
    uint32_t blocking_calls;             /* of the collectives that can use them */
    unsigned assertions;                 /* a bit for each that the program has made by a hint */
};

/* Sets up MPI_COMM_WORLD or MPI_COMM_SELF in place, and releases what it has. */
int comm_open_predefined(struct comm *comm, struct world *world, uint32_t index,
                         struct error *error);
void comm_close_predefined(struct comm *comm);

/* A communicator over `group`, of which this process is a member. With a `remote` group it is an
 * intercommunicator. It holds the groups, and has the session of the first.
 *
 * All its processes give the same seed, which has made no other communicator of these groups. Its
 * context then differs from that of every other, even of one with no process in common. */
struct comm *comm_create(struct world *world, struct group *group, struct group *remote,
                         uint64_t seed, struct error *error);
/* The same, with the parent's error handler and session. */
struct comm *comm_create_child(const struct comm *parent, struct group *group, struct group *remote,
                               uint64_t seed, struct error *error);

/* The seed of the next child. All of the parent's processes call it, in the order of their
 * collectives, whether they are to be in the child or not. */
uint64_t comm_next_seed(struct comm *parent);
/* A random one, for a leader to give to processes that have no common parent. */
int seed_draw(uint64_t *seed, struct error *error);
/* A seed that depends on both arguments. */
uint64_t seed_mix(uint64_t seed, uint64_t number);
uint64_t seed_mix_bytes(uint64_t seed, struct bytes bytes);

/* The same processes in a new context, with no attributes, topology or hints. All must call it in
 * the order of their collectives, but it sends nothing. */
struct comm *comm_dup_private(struct comm *comm, struct error *error);

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->local != NULL;
}

/* Each collective begins with this. The sides of an intercommunicator name the root differently. */
static inline void comm_begin_collective(struct comm *comm, enum collective_kind kind, int root)
{
    uint32_t place = root < 0 || comm_is_inter(comm) ? 0 : (uint32_t)root + 1;
    comm->current =
        (struct collective_call){++comm->collective_calls, place << SIGNATURE_KIND_BITS | kind};
}

#endif
