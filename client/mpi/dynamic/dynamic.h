/* Starting processes, and connecting to those of other jobs. These check their arguments. Those
 * that only a root reads fail on all of its communicator if they are bad. */
#ifndef PANDO_CLIENT_MPI_DYNAMIC_DYNAMIC_H
#define PANDO_CLIENT_MPI_DYNAMIC_DYNAMIC_H

#include "client/mpi/core/info.h"
#include "client/mpi/core/world.h"

/* With its NUL. Every ABI has this much room for one. */
enum { PORT_NAME_SIZE = 256 };

int port_open(struct world *world, char name[PORT_NAME_SIZE], struct error *error);
int port_close(struct world *world, const char *name, struct error *error);

struct comm *dynamic_accept(struct comm *comm, int root, const char *port, struct error *error);
struct comm *dynamic_connect(struct comm *comm, int root, const char *port, const struct info *info,
                             struct error *error);
/* With the process at the other end of a connected socket. */
struct comm *dynamic_join(struct world *world, int fd, struct error *error);
/* The caller then drops its reference. */
int dynamic_disconnect(struct comm *comm, struct error *error);

int service_publish(struct world *world, const char *service, const char *port,
                    struct error *error);
int service_unpublish(struct world *world, const char *service, const char *port,
                      struct error *error);
int service_look_up(struct world *world, const char *service, char *port, size_t room,
                    struct error *error);

/* The arrays have an element for each command. `arguments` may be NULL, and so may its elements and
 * those of `infos`. */
struct spawn {
    int count;
    const char *const *commands;
    char **const *arguments;
    const int *maxprocs;
    struct info *const *infos;
};

/* Where each process that was asked for gets 0, or `failure` if it has not been started. */
struct spawn_codes {
    int *codes; /* or NULL */
    int failure;
};

struct comm *dynamic_spawn(struct comm *comm, int root, struct spawn spawn,
                           struct spawn_codes codes, struct error *error);
/* The end of MPI_Init in a job that has been spawned. It sets `world->parent`. */
int dynamic_meet_parent(struct world *world, struct error *error);
/* The end of MPI_Session_init in such a job. While its parent waits for MPI_Init, the process
 * counts as in MPI, so that an exit ends the job. */
int dynamic_stay_for_parent(struct world *world, struct error *error);

#endif
