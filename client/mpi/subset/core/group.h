/* Ordered sets of the job's ranks. They never change, and are shared by counting their holders. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_GROUP_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_GROUP_H

#include <stdbool.h>

enum { GROUP_NOBODY = -1 };

struct group {
    unsigned holders;
    int size;
    int first; /* where the members are consecutive, as the world's are, none is listed */
    bool is_listed;
    int members[];
};

/* These return NULL if there is no memory. */
struct group *group_of_range(int first, int size);
/* Empty, with room for so many calls of group_add. */
struct group *group_with_room(int room);
/* Where each of the job's ranks is in the group, or GROUP_NOBODY. To be freed. */
int *group_positions(const struct group *group, int job_size);

struct group *group_hold(struct group *group);
/* Accepts NULL. */
void group_drop(struct group *group);

static inline void group_add(struct group *group, int member)
{
    group->members[group->size++] = member;
}

static inline int group_at(const struct group *group, int position)
{
    return group->is_listed ? group->members[position] : group->first + position;
}

int group_position(const struct group *group, int member);

#endif
