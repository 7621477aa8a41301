/* The one instance of the library, and the course of a call into it, in any language and ABI. */
#ifndef PANDO_CLIENT_MPI_API_LIBRARY_H
#define PANDO_CLIENT_MPI_API_LIBRARY_H

#include <stdalign.h>

#include "client/mpi/core/attribute.h"
#include "client/mpi/core/environment.h"
#include "client/mpi/core/errhandler.h"
#include "client/mpi/core/registry.h"
#include "client/mpi/core/request.h"
#include "client/mpi/core/session.h"
#include "client/mpi/datatype/data.h"
#include "client/mpi/datatype/op.h"
#include "client/mpi/p2p/message.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MAYBE_UNUSED __attribute__((unused))
#define COLD __attribute__((cold))

enum { DETAILS_KEPT = 64 };

/* The interface has no handle to keep this in. */
extern struct library {
    struct world world;
    struct registry registry;
    /* Held by calls that may come before there is any other lock. */
    pthread_mutex_t early_lock;
    /* The texts of the latest errors that have one, in a ring. */
    struct detail {
        int code; /* the ABI's */
        char *text;
    } * details;
    unsigned detail_count;
} library __attribute__((visibility("hidden")));

struct call {
    const char *function;
    enum { CHECKING, WORKING, SUCCEEDED } stage;
    bool has_early_lock, was_on_requests;
    int first_failure;       /* of those requests, for ERR_IN_STATUS */
    struct threads *threads; /* whose lock it has, or NULL */
    struct object *owner;    /* of the error handler; held once the call has failed */
    struct object stand_in;
    struct temporary *temporaries;
    size_t scratch_used;
    struct error error;
    alignas(max_align_t) char scratch[512];
};

/* For a failure from which no handler could recover. */
_Noreturn void call_die(const char *function, const struct error *error) COLD;
_Noreturn void call_refuse_outside_job(const char *function) COLD;

static inline void call_begin_unlocked(struct call *call, const char *function)
{
    call->function = function;
    call->stage = CHECKING;
    call->has_early_lock = call->was_on_requests = false;
    call->threads = NULL;
    call->owner = NULL;
    call->temporaries = NULL;
    call->scratch_used = 0;
}

void call_begin_anytime(struct call *call, const char *function);

static inline void call_begin(struct call *call, const char *function)
{
    call_begin_unlocked(call, function);
    call->threads = library.world.threads;
    if (UNLIKELY(call->threads))
        threads_lock(call->threads);
    if (UNLIKELY(!library.world.users))
        call_refuse_outside_job(function);
    library.world.call = function;
}

/* A call that completes requests has results even if an operation has failed. */
static inline bool call_has_results(const struct call *call)
{
    return call->stage == SUCCEEDED || (call->stage == WORKING && call->was_on_requests);
}

/* Zeroed memory that lasts until the call is released. */
void *call_allocate(struct call *call, size_t count, size_t size);
void call_release(struct call *call);

static inline bool call_needs_release(const struct call *call)
{
    return call->threads || call->temporaries || call->has_early_lock;
}

/* Keeps the text of a failed call under a code, if its class is one whose cause the program could
 * not guess. */
bool call_keep_detail(const struct call *call, int code);
/* The latest one with that code, or NULL. */
const char *detail_of(int code);

/* An owner for a call that is given its error handler, and has no object yet. NULL for no handler.
 */
struct object *call_stand_in(struct call *call, enum object_kind kind, struct errhandler *handler);

/* What has the handler of MPI_FILE_NULL, unless there is a file. */
static inline struct object *file_or_default(const void *file)
{
    return file ? (struct object *)file : &library.world.no_file;
}

/* The object whose handler gets a failed call's error. */
struct object *call_owner(const struct call *call);

/* Around a call of the program's own function, during which other threads may use MPI. A language
 * with a lock of its own, as Python, would deadlock otherwise. */
static inline unsigned callback_begin(void)
{
    return threads_suspend(library.world.threads);
}

static inline void callback_end(unsigned depth)
{
    threads_resume(library.world.threads, depth);
}

#endif
