/* Requests. Each kind begins with this struct, and is completed by its transfer or its task. */
#ifndef PANDO_CLIENT_MPI_CORE_REQUEST_H
#define PANDO_CLIENT_MPI_CORE_REQUEST_H

#include "client/mpi/core/object.h"
#include "client/mpi/core/progress.h"
#include "client/mpi/core/status.h"

struct request;

/* Any may be NULL. */
struct request_kind {
    /* Its progress hook, which runs after task_wake(request->world, &request->task). */
    int (*advance)(struct request *request, struct error *error);
    /* Of a persistent one, which is active by then. */
    int (*start)(struct request *request, struct error *error);
    /* As the program learns that it is done, perhaps more than once: fills in `status`, and returns
     * the operation's own error. */
    int (*query)(struct request *request, struct error *error);
    /* Of one that is active. Without this, the program may not cancel it. */
    int (*cancel)(struct request *request, struct error *error);
    /* As the program gives up its handle, by completing the request or by freeing it. */
    int (*release)(struct request *request, struct error *error);
    /* Never called from within the channel. */
    void (*destroy)(struct request *request);
    /* For an operation that moves only while the program tests or waits for it. */
    int (*poll)(struct request *request, bool may_wait, struct error *error);
    /* Adds what it waits for, by core/wait.h. Its owner is a communicator, or NULL. */
    void (*describe)(const struct request *request, struct wait_note *note);
    bool must_complete; /* the program may not free it until it is done */
};

struct request {
    struct object object;
    const struct request_kind *kind;
    struct world *world;
    struct object *owner; /* held: the communicator, window or file, or NULL */
    struct task task;
    struct task *watcher;
    struct status status;
    bool is_persistent, is_active, is_done;
    int failure; /* its error code, which the binding gives to its owner's handler */
};

/* `size` zeroed bytes that begin with a request, which is active unless it is persistent. An active
 * request holds itself until it is done, so the program may free it. */
void *request_create(struct world *world, const struct request_kind *kind, size_t size,
                     struct object *owner, bool is_persistent, struct error *error);
/* It may be called from a transfer's `finished`. The request is not freed before this turn of
 * progress, or this call of the program's, has ended. */
void request_complete(struct request *request);
/* Frees a new request whose operation could not begin. Returns NULL. */
struct request *request_discard(struct request *request);

/* If the kind's `start` fails, the request is inactive again. */
int request_start(struct request *request, struct error *error);

/* Wakes the task when the request is done, or now if it is. NULL takes the watcher away. */
void request_watch(struct request *request, struct task *watcher);
/* Of one that is done: returns the operation's error, and makes it inactive. `status` may be NULL.
 */
int request_finish(struct request *request, struct status *status, struct error *error);
/* For the library's own use: waits, and returns the operation's error. `status` may be NULL. The
 * caller keeps its reference. */
int request_await(struct request *request, struct status *status, struct error *error);

/* Which of a collective's three forms the program has called. */
struct form {
    enum { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT } kind;
    const struct info *info;
    struct request **request; /* for the result, unless it is blocking */
};

#define BLOCKING ((struct form){FORM_BLOCKING, NULL, NULL})

#endif
