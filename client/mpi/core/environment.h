/* What a process may ask about its surroundings. */
#ifndef PANDO_CLIENT_MPI_CORE_ENVIRONMENT_H
#define PANDO_CLIENT_MPI_CORE_ENVIRONMENT_H

#include "client/mpi/core/info.h"
#include "client/mpi/core/world.h"

/* How the process was started, with the keys of MPI_INFO_ENV but for its thread level. */
struct info *environment_describe(struct error *error);
/* MPI_INFO_ENV itself, which is made when it is first used. NULL if there is no memory. */
struct info *environment_info(struct world *world);

int environment_host_name(char *name, size_t room, int *length, struct error *error);
double environment_clock_tick(void);

/* For MPI_Alloc_mem. It is released with free. */
int environment_allocate(size_t size, const struct info *info, void **memory, struct error *error);

#endif
