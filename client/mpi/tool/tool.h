/* The tool information interface. It works whether or not the job is joined. A handle is the
 * address of what it names, and is looked for among those that exist before it is used. */
#ifndef PANDO_CLIENT_MPI_TOOL_TOOL_H
#define PANDO_CLIENT_MPI_TOOL_TOOL_H

#include "client/channel/counters.h"
#include "client/mpi/core/world.h"
#include "client/mpi/datatype/datatype.h"

/* Those of the standard's values that are used. */
enum verbosity { T_VERBOSITY_USER_BASIC, T_VERBOSITY_TUNER_BASIC };
enum binding { T_BIND_NO_OBJECT };

/* It is made by the first MPI_T_init_thread, and stays, since the settings may point into it. */
struct tool {
    struct world *world;
    unsigned users;
    enum thread_level level;
    struct cvar_handle *cvar_handles;
    struct pvar_session *sessions;
    struct event_registration *registrations;
    const struct event *event; /* whose callbacks are running, or NULL */
    char *texts[];             /* that have been written, for each setting */
};

/* What variables, events, sources and categories have in common. */
struct description {
    const char *name, *text;
    enum verbosity verbosity;
    const struct datatype *type;
};

int tool_init(struct world *world, enum thread_level required, int *provided, struct error *error);
int tool_finalize(struct world *world, struct error *error);

/* Every other call begins with this one. */
int tool_check(const struct world *world, struct error *error);
int tool_check_index(int index, int count, const char *what, struct error *error);

/* `*length` is the room, and becomes what the whole text needs. `place` may be NULL. */
void tool_give_text(char *place, int *length, const char *text);

/* For tool_finalize. */
void cvar_release_all(struct tool *tool);
void pvar_release_all(struct tool *tool);
void event_release_all(struct tool *tool);

#endif
