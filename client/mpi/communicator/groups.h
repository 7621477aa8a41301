/* What a program does with groups. These check their arguments, and a new group has the session of
 * those that it is made from. */
#ifndef PANDO_CLIENT_MPI_COMMUNICATOR_GROUPS_H
#define PANDO_CLIENT_MPI_COMMUNICATOR_GROUPS_H

#include "client/mpi/core/group.h"

int group_check_rank(const struct group *group, int64_t rank, struct error *error);
/* RANK_NULL stays as it is. */
int group_translate_ranks(const struct group *from, int count, const int *ranks,
                          const struct group *to, int *translated, struct error *error);

struct group *group_union(const struct group *one, const struct group *other, struct error *error);
struct group *group_intersection(const struct group *one, const struct group *other,
                                 struct error *error);
struct group *group_difference(const struct group *one, const struct group *other,
                               struct error *error);

struct group *group_include(const struct group *group, int count, const int *ranks,
                            struct error *error);
struct group *group_exclude(const struct group *group, int count, const int *ranks,
                            struct error *error);

/* A first rank, a bound for the last, and a stride. */
typedef int rank_range[3];

struct group *group_include_ranges(const struct group *group, int count, rank_range *ranges,
                                   struct error *error);
struct group *group_exclude_ranges(const struct group *group, int count, rank_range *ranges,
                                   struct error *error);

#endif
