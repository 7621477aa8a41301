/* Ordered sets of processes, which never change. */
#ifndef PANDO_CLIENT_MPI_CORE_GROUP_H
#define PANDO_CLIENT_MPI_CORE_GROUP_H

#include "client/channel/process.h"
#include "client/mpi/core/object.h"
#include "client/mpi/core/status.h"

enum { GROUP_EMPTY = 1 };

struct group {
    struct object object;
    int size;
    struct session *session; /* that it comes from, or NULL; not held */
};

struct group *group_empty(void);
/* So many ranks of the first one's job, from it on. */
struct group *group_of_range(struct process first, int size, struct error *error);
struct group *group_of_list(const struct process *members, int size, struct error *error);

struct process group_at(const struct group *group, int rank);
/* UNDEFINED if it is no member. */
int group_rank_of(const struct group *group, struct process process);

#endif
