/* Ordered sets of processes, which never change. One is stored as runs of evenly spaced ranks, so
 * a whole job, or a row or a column of a grid, takes the same room at any size. */
#ifndef PANDO_CLIENT_MPI_CORE_GROUP_H
#define PANDO_CLIENT_MPI_CORE_GROUP_H

#include "client/channel/process.h"
#include "client/mpi/core/object.h"
#include "client/mpi/core/status.h"

enum { GROUP_EMPTY = 1 };

/* Members `start` and on are the ranks first, first + stride, ... of the job. */
struct rank_run {
    uint64_t job;
    int32_t first, stride;
    int32_t start, count;
};

struct group {
    struct object object;
    int size;
    int run_count;
    bool spans_jobs;
    struct session *session; /* held: the one that it comes from, or NULL */
    struct lookup *lookup;   /* of group_rank_of; NULL until that needs it */
    struct rank_run runs[];  /* groups with the same members in the same order have the same runs */
};

/* Every constructor gives this one for a group with no members. It must not be written to. */
struct group *group_empty(void);
/* So many ranks of the first one's job, from it on. */
struct group *group_of_range(struct process first, int size, struct error *error);
struct group *group_of_list(const struct process *members, int size, struct error *error);

/* Makes a group member by member. It starts as zero but for `session`. Adding cannot fail: a lack
 * of memory shows in group_finish, which must always be called. */
struct group_builder {
    struct session *session;
    struct rank_run *runs;
    int size, run_count, room;
    bool has_failed;
};

void group_add(struct group_builder *builder, struct process process);
/* Adds the `count` members of `from` whose ranks are first, first + stride, ... */
void group_add_ranks(struct group_builder *builder, const struct group *from, int first, int stride,
                     int count);
struct group *group_finish(struct group_builder *builder, struct error *error);

const struct rank_run *group_run_at(const struct group *group, int rank);

static inline struct process group_at(const struct group *group, int rank)
{
    const struct rank_run *run = group->run_count == 1 ? group->runs : group_run_at(group, rank);
    return (struct process){run->job, (uint32_t)(run->first + (rank - run->start) * run->stride)};
}

static inline bool group_spans_jobs(const struct group *group)
{
    return group->spans_jobs;
}

/* UNDEFINED if it is no member. It takes logarithmic time. */
int group_rank_of(const struct group *group, struct process process);
/* The first rank of `part` that is no member of `whole`, or UNDEFINED. */
int group_first_outside(const struct group *part, const struct group *whole);

enum comparison { IDENT, CONGRUENT, SIMILAR, UNEQUAL };
enum comparison group_compare(const struct group *one, const struct group *other);

/* A form that any process of any job can turn back into the group. It lasts as long as the group,
 * and its size grows with the number of runs. */
struct bytes group_to_bytes(const struct group *group);
/* The bytes need not be aligned. The group has no session. */
struct group *group_from_bytes(struct bytes bytes, struct error *error);

#endif
