/* What the tests of groups, communicators, attributes and topologies share. */
#ifndef PANDO_TESTS_MPI_CONTEXTS_H
#define PANDO_TESTS_MPI_CONTEXTS_H

#include <mpi.h>
#include <stdbool.h>

#include "../check.h"
#include "guard.h"

#define WORLD MPI_COMM_WORLD
#define WORKS(call) CHECK((call) == MPI_SUCCESS)
#define FAILS(class, call) CHECK(class_of(call) == (class))

enum { MOST_RANKS = 64 };

static int world_rank, world_size;

static inline int class_of(int code)
{
    int class;
    WORKS(MPI_Error_class(code, &class));
    return class;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank;
    WORKS(MPI_Comm_rank(comm, &rank));
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;
    WORKS(MPI_Comm_size(comm, &size));
    return size;
}

static inline MPI_Group group_of(MPI_Comm comm)
{
    MPI_Group group;
    WORKS(MPI_Comm_group(comm, &group));
    return group;
}

static inline int comparison_of(MPI_Comm one, MPI_Comm other)
{
    int result;
    WORKS(MPI_Comm_compare(one, other, &result));
    return result;
}

static inline void free_comm(MPI_Comm comm)
{
    WORKS(MPI_Comm_free(&comm));
    CHECK(comm == MPI_COMM_NULL);
}

static inline void free_group(MPI_Group group)
{
    WORKS(MPI_Group_free(&group));
    CHECK(group == MPI_GROUP_NULL);
}

/* Ranks of MPI_COMM_WORLD. */
struct members {
    int count, ranks[MOST_RANKS];
};

/* As far as the world goes. */
static inline struct members every(int first, int stride)
{
    struct members members = {0, {0}};
    for (int rank = first; rank >= 0 && rank < world_size; rank += stride)
        members.ranks[members.count++] = rank;
    return members;
}

static inline MPI_Group group_with(struct members members)
{
    MPI_Group all = group_of(WORLD), group;
    WORKS(MPI_Group_incl(all, members.count, members.ranks, &group));
    free_group(all);
    return group;
}

/* Frees the group. */
static inline void check_group(MPI_Group group, struct members members)
{
    MPI_Group all = group_of(WORLD);
    int size, rank, own = MPI_UNDEFINED;
    WORKS(MPI_Group_size(group, &size));
    CHECK(size == members.count);
    for (int i = 0; i < size; i++) {
        WORKS(MPI_Group_translate_ranks(group, 1, &i, all, &rank));
        CHECK(rank == members.ranks[i]);
        own = rank == world_rank ? i : own;
    }
    WORKS(MPI_Group_rank(group, &rank));
    CHECK(rank == own);
    free_group(all);
    free_group(group);
}

/* Its ranks name these processes, and messages reach them. */
static inline void check_reach(MPI_Comm comm, struct members members)
{
    int ranks[MOST_RANKS], is_inter;
    MPI_Group group;
    WORKS(MPI_Comm_test_inter(comm, &is_inter));
    WORKS(is_inter ? MPI_Comm_remote_group(comm, &group) : MPI_Comm_group(comm, &group));
    check_group(group, members);
    WORKS(MPI_Allgather(&world_rank, 1, MPI_INT, ranks, 1, MPI_INT, comm));
    CHECK(memcmp(ranks, members.ranks, (size_t)members.count * sizeof *ranks) == 0);
}

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    WORKS(MPI_Info_create(&info));
    WORKS(MPI_Info_set(info, key, value));
    return info;
}

static inline bool info_has(MPI_Info info, const char *key, const char *value)
{
    char found[64];
    int room = sizeof found, flag;
    WORKS(MPI_Info_get_string(info, key, &room, found, &flag));
    return flag && strcmp(found, value) == 0;
}

static inline void begin(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    world_rank = rank_in(WORLD);
    world_size = size_of(WORLD);
    CHECK(world_size <= MOST_RANKS);
}

static inline int end(void)
{
    WORKS(MPI_Barrier(WORLD));
    WORKS(MPI_Finalize());
    if (world_rank == 0)
        printf("ok %d\n", world_size);
    return 0;
}

#endif
