#include "client/mpi/subset/core/group.h"

#include <stdlib.h>

struct group *group_with_room(int room)
{
    struct group *group = malloc(sizeof *group + (size_t)room * sizeof *group->members);
    if (group)
        *group = (struct group){.holders = 1, .is_listed = true};
    return group;
}

struct group *group_of_range(int first, int size)
{
    struct group *group = group_with_room(0);
    if (group)
        *group = (struct group){1, size, first};
    return group;
}

int *group_positions(const struct group *group, int job_size)
{
    int *positions = malloc((size_t)job_size * sizeof *positions);
    for (int member = 0; positions && member < job_size; member++)
        positions[member] = GROUP_NOBODY;
    for (int i = 0; positions && i < group->size; i++)
        positions[group_at(group, i)] = i;
    return positions;
}

int group_position(const struct group *group, int member)
{
    if (!group->is_listed)
        return member >= group->first && member - group->first < group->size ? member - group->first
                                                                             : GROUP_NOBODY;
    for (int i = 0; i < group->size; i++)
        if (group->members[i] == member)
            return i;
    return GROUP_NOBODY;
}

struct group *group_hold(struct group *group)
{
    group->holders++;
    return group;
}

void group_drop(struct group *group)
{
    if (group && --group->holders == 0)
        free(group);
}
