/* One-sided communication. An access takes one of three paths: loads and stores where the target's
 * memory is mapped here, the channel's reads and writes for contiguous puts and gets, and otherwise
 * active messages, which the target serves whenever it is in MPI. */
#ifndef PANDO_CLIENT_MPI_WINDOW_WINDOW_H
#define PANDO_CLIENT_MPI_WINDOW_WINDOW_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/info.h"
#include "client/mpi/core/request.h"
#include "client/mpi/datatype/op.h"

enum win_flavor { WIN_FLAVOR_CREATE, WIN_FLAVOR_ALLOCATE, WIN_FLAVOR_DYNAMIC, WIN_FLAVOR_SHARED };

enum win_model { WIN_UNIFIED };

enum lock_type { LOCK_TYPE_SHARED, LOCK_TYPE_EXCLUSIVE };

enum {
    ASSERT_NOCHECK = 1,
    ASSERT_NOSTORE = 2,
    ASSERT_NOPUT = 4,
    ASSERT_NOPRECEDE = 8,
    ASSERT_NOSUCCEED = 16,
};

enum access_epoch { EPOCH_NONE, EPOCH_FENCE, EPOCH_START, EPOCH_LOCK, EPOCH_LOCK_ALL };

/* The ranks of a window that share memory with this one, and what they have mapped together. */
struct segment {
    int count, own; /* `own` is this rank's index */
    int *ranks;     /* ascending */
    char **bases;   /* of their window memory; NULL unless the library has allocated that */
    struct control *controls;
    size_t size;
    bool is_spread; /* each rank's memory begins on a page of its own */
};

struct win {
    struct object object;
    struct comm *comm; /* private */
    enum win_flavor flavor;
    void *base;
    size_t size;
    ptrdiff_t disp_unit;
    int disp_unit_int; /* for MPI_WIN_DISP_UNIT to point to */
    enum win_model model;

    /* The rest is private. */
    struct info *hints;
    struct member *members; /* by rank; NULL for a dynamic window */
    struct segment segment;
    struct registration registration;
    bool is_registered, is_listening;
    struct listener listener;
    struct buffers *buffers;

    struct attachment *attachments; /* in the order of their addresses */
    size_t attachment_count, attachment_room;

    struct target **targets; /* by rank; NULL until that is touched */
    struct target *touched;  /* a list of them, which only grows */
    struct operation *spent; /* done, but the channel may still have been looking at them */
    struct refusal {
        bool is_pending;
        int rank;
        uint64_t address;
    } refusal;
    uint64_t polled_ns;

    enum access_epoch epoch;
    bool has_fence_accesses;
    bool is_unchecked; /* the epoch of a start or a lock_all has MPI_MODE_NOCHECK */
    int lock_count;
    struct group *started;
    bool is_exposed;
    int exposed_to, completes;

    struct claim *own_claims, *other_claims; /* that wait for this rank's lock, and for others */
    uint64_t wakes;                          /* that have arrived */
};

/* Collective, as is win_free. A flavor that allocates ignores `base`. */
struct win *win_create(struct comm *comm, enum win_flavor flavor, void *base, size_t size,
                       ptrdiff_t disp_unit, const struct info *info, struct error *error);
/* The caller then drops its reference. */
int win_free(struct win *win, struct error *error);

int win_shared_query(const struct win *win, int rank, size_t *size, ptrdiff_t *disp_unit,
                     void **base, struct error *error);
int win_attach(struct win *win, void *base, size_t size, struct error *error);
int win_detach(struct win *win, const void *base, struct error *error);

int win_set_hints(struct win *win, const struct info *info, struct error *error);

/* The target's side of an access. */
struct remote {
    int rank;
    ptrdiff_t displacement;
    size_t count;
    const struct datatype *type;
};

/* `request` is NULL, but for the forms that give one. */
int win_put(struct win *win, struct data origin, struct remote remote, struct request **request,
            struct error *error);
int win_get(struct win *win, struct data result, struct remote remote, struct request **request,
            struct error *error);
int win_accumulate(struct win *win, struct data origin, struct remote remote, const struct op *op,
                   struct request **request, struct error *error);
/* With OP_NO_OP, `origin` is empty. */
int win_get_accumulate(struct win *win, struct data origin, struct data result,
                       struct remote remote, const struct op *op, struct request **request,
                       struct error *error);
int win_fetch_and_op(struct win *win, const void *origin, void *result, struct remote remote,
                     const struct op *op, struct error *error);
int win_compare_and_swap(struct win *win, const void *origin, const void *compare, void *result,
                         struct remote remote, struct error *error);

int win_fence(struct win *win, int assertions, struct error *error);
int win_post(struct win *win, const struct group *group, int assertions, struct error *error);
int win_start(struct win *win, const struct group *group, int assertions, struct error *error);
int win_complete(struct win *win, struct error *error);
int win_wait(struct win *win, struct error *error);
int win_test(struct win *win, bool *is_over, struct error *error);

/* Whether operations are complete only at the origin, or at the target too. */
enum completion { COMPLETE_LOCALLY, COMPLETE_REMOTELY };

int win_lock(struct win *win, enum lock_type type, int rank, int assertions, struct error *error);
int win_unlock(struct win *win, int rank, struct error *error);
int win_lock_all(struct win *win, int assertions, struct error *error);
int win_unlock_all(struct win *win, struct error *error);
int win_flush(struct win *win, int rank, enum completion completion, struct error *error);
int win_flush_all(struct win *win, enum completion completion, struct error *error);
int win_sync(struct win *win, struct error *error);

#endif
