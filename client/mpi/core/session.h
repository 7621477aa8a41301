/* Sessions, and the process sets that they offer. */
#ifndef PANDO_CLIENT_MPI_CORE_SESSION_H
#define PANDO_CLIENT_MPI_CORE_SESSION_H

#include "client/mpi/core/info.h"
#include "client/mpi/core/world.h"

struct session {
    struct object object;
    struct world *world;
    enum thread_level thread_level;
    char memory_kinds[80];      /* room for all that there are */
    struct object *send_buffer; /* held; NULL unless one is attached */
};

struct session *session_create(struct world *world, const struct info *info,
                               struct errhandler *handler, struct error *error);
struct info *session_info(const struct session *session, struct error *error);
/* The value of mpi_memory_alloc_kinds. NULL stands for the world model. */
const char *session_memory_kinds(const struct session *session);

int session_pset_count(const struct session *session);
const char *session_pset_name(const struct session *session, int n, struct error *error);
struct group *session_pset_group(struct session *session, const char *name, struct error *error);
struct info *session_pset_info(struct session *session, const char *name, struct error *error);

#endif
