/* What the parts of this folder share. */
#ifndef PANDO_CLIENT_MPI_DYNAMIC_INTERNAL_H
#define PANDO_CLIENT_MPI_DYNAMIC_INTERNAL_H

#include "client/mpi/dynamic/dynamic.h"

/* It lasts as long as the channel, so that a call to a port is refused even during MPI_Finalize. */
struct dynamic {
    struct world *world;
    struct listener listener;
    struct finalizer finalizer;
    bool has_finalizer;
    bool stays_for_parent; /* and is one of the world's users for that */
    struct port *ports;
    uint32_t last_port;
    struct port_call *incoming, *outgoing;
    struct pmi_client *launcher; /* one that a process with none has started, or NULL */
};

/* state.c */
struct dynamic *dynamic_of(struct world *world, struct error *error);
/* Who starts processes and keeps names. A process that was started alone gets one now. */
struct pmi_client *dynamic_launcher(struct world *world, struct error *error);

/* Two roots that have agreed to connect. After success, `other` is held tentatively. */
struct agreement {
    struct process other;
    uint64_t seed;
};

/* port.c. `timeout_ms` is negative for no limit. */
int port_accept(struct world *world, const char *name, struct agreement *agreement,
                struct error *error);
int port_connect(struct world *world, const char *name, int64_t timeout_ms,
                 struct agreement *agreement, struct error *error);
/* Opens a connection to the owner of a port, and holds it firmly. */
int port_greet_owner(struct world *world, const char *name, struct process *owner,
                     struct error *error);
int port_handle(struct listener *listener, const struct active_message *message,
                struct error *error);
int port_close_all(struct dynamic *dynamic, struct error *error);

/* connect.c */
int dynamic_check_root(const struct comm *comm, int root, struct error *error);
/* Collective. `result` is what came of the root's agreement, and 0 elsewhere. */
struct comm *dynamic_connect_sides(struct comm *comm, int root, int result,
                                   const struct agreement *agreement, struct error *error);

#endif
