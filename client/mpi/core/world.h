/* A process's part in its job, and all the state that the library has. The job is joined while
 * MPI_Init or any session is in force. */
#ifndef PANDO_CLIENT_MPI_CORE_WORLD_H
#define PANDO_CLIENT_MPI_CORE_WORLD_H

#include <pthread.h>

#include "client/mpi/core/comm.h"
#include "client/mpi/core/progress.h"
#include "client/mpi/core/thread.h"

/* Something to do when MPI_Finalize or MPI_Session_finalize is called, while messages still move.
 */
struct finalizer {
    /* `session` is the one that ends, or NULL for MPI_Finalize. With `is_last` the job is left
     * afterwards, and the finalizer is off the list and may free itself. */
    int (*run)(struct finalizer *finalizer, struct session *session, bool is_last,
               struct error *error);
    struct finalizer *next;
};

enum world_phase { BEFORE_INIT, INITIALIZED, FINALIZED };

struct world {
    const char *call; /* the function that the program is in, or was in last */
    struct threads *threads;
    struct channel *channel;
    unsigned users; /* MPI_Init and the sessions that are in force */
    struct progress progress;
    struct process process; /* this one */
    struct comm all, self;
    struct comm *parent; /* not held; NULL unless this job was spawned and is still connected */

    enum world_phase phase;
    enum thread_level thread_level;
    pthread_t main_thread;
    struct settings settings;
    bool has_settings;
    struct pmi_client *pmi;
    struct finalizer *finalizers;
    struct user_errors user_errors;
    struct object no_file; /* has the error handler of MPI_FILE_NULL */
    struct info *environment;
    uint32_t partitioned_sends; /* how many have been made */
    uint32_t board_count;       /* of the collectives, that are mapped */

    /* Each belongs to one part of the library, and is NULL until that needs it. */
    struct attributes *attributes;
    struct send_buffers *send_buffers;
    struct request_pool *request_pool;
    struct grequest_classes *grequest_classes;
    struct parameterized_types *parameterized_types;
    struct dynamic *dynamic;
    struct windows *windows;
    struct datareps *datareps;
    struct tool *tool;
};

/* Such as "MPI_THREAD_SINGLE". */
const char *thread_level_name(enum thread_level level);

/* Reads the environment, unless that has been done. */
int world_read_settings(struct world *world, struct error *error);

int world_join(struct world *world, enum thread_level level, struct error *error);
int world_leave(struct world *world, struct session *session, struct error *error);

/* MPI_Init and MPI_Finalize. */
int world_initialize(struct world *world, enum thread_level level, struct error *error);
int world_finalize(struct world *world, struct error *error);

/* The newest runs first. */
void world_add_finalizer(struct world *world, struct finalizer *finalizer);

#endif
