/* Building groups, and finding their members.
 *
 * A new member joins the last run if it can, so a sequence has only one form. A rank is found by a
 * binary search of the runs. A process is found by trying each run or, if there are many, by a
 * binary search of their intervals: stretches of consecutive ranks, which cannot overlap. */
#include "client/mpi/core/group.h"

#include <stdlib.h>

enum { FEW_RUNS = 16 };

struct lookup {
    size_t count;
    struct interval {
        struct process lowest;
        const struct rank_run *run;
    } list[];
};

struct group *group_empty(void)
{
    static const struct group empty = {.object = PREDEFINED_OBJECT(OBJECT_GROUP, GROUP_EMPTY)};
    return (struct group *)&empty;
}

static void destroy(struct object *object)
{
    struct group *group = (struct group *)object;
    object_drop(group->session);
    free(group->lookup);
}

static struct group *group_of_runs(const struct rank_run *runs, int count, struct session *session,
                                   struct error *error)
{
    if (count == 0)
        return group_empty();
    size_t size = (size_t)count * sizeof *runs;
    struct group *group = object_create(OBJECT_GROUP, sizeof *group + size, destroy, error);
    if (!group)
        return NULL;
    group->size = runs[count - 1].start + runs[count - 1].count;
    group->run_count = count;
    group->session = object_hold(session);
    memcpy(group->runs, runs, size);
    for (int i = 1; i < count; i++)
        group->spans_jobs |= runs[i].job != runs[0].job;
    return group;
}

struct group *group_of_range(struct process first, int size, struct error *error)
{
    struct rank_run run = {first.job, (int32_t)first.rank, 1, 0, size};
    return group_of_runs(&run, size > 0, NULL, error);
}

struct group *group_of_list(const struct process *members, int size, struct error *error)
{
    struct group_builder builder = {0};
    for (int i = 0; i < size; i++)
        group_add(&builder, members[i]);
    return group_finish(&builder, error);
}

static bool extend_run(struct rank_run *run, struct process process)
{
    int64_t distance = (int64_t)process.rank - run->first;
    if (process.job != run->job || distance == 0)
        return false;
    if (run->count == 1)
        run->stride = (int32_t)distance;
    else if (distance != (int64_t)run->stride * run->count)
        return false;
    run->count++;
    return true;
}

static void begin_run(struct group_builder *builder, struct process process)
{
    if (builder->run_count == builder->room) {
        int room = builder->room ? 2 * builder->room : 4;
        struct rank_run *runs = reallocarray(builder->runs, (size_t)room, sizeof *runs);
        if (!runs) {
            builder->has_failed = true;
            return;
        }
        builder->runs = runs;
        builder->room = room;
    }
    builder->runs[builder->run_count++] =
        (struct rank_run){process.job, (int32_t)process.rank, 1, builder->size, 1};
}

void group_add(struct group_builder *builder, struct process process)
{
    if (builder->run_count == 0 || !extend_run(&builder->runs[builder->run_count - 1], process))
        begin_run(builder, process);
    builder->size++;
}

/* After three members the last run has their stride, whatever came before. */
static void add_run(struct group_builder *builder, struct process first, int64_t stride, int count)
{
    int added = 0;
    for (; added < MIN(count, 3); added++)
        group_add(builder, (struct process){first.job, (uint32_t)(first.rank + added * stride)});
    if (added < count && !builder->has_failed) {
        builder->runs[builder->run_count - 1].count += count - added;
        builder->size += count - added;
    }
}

void group_add_ranks(struct group_builder *builder, const struct group *from, int first, int stride,
                     int count)
{
    for (int added = 0; added < count;) {
        int rank = first + added * stride;
        const struct rank_run *run = group_run_at(from, rank);
        int end = stride > 0 ? run->start + run->count - 1 : run->start;
        int within = MIN((end - rank) / stride + 1, count - added);
        add_run(builder, group_at(from, rank), (int64_t)stride * run->stride, within);
        added += within;
    }
}

struct group *group_finish(struct group_builder *builder, struct error *error)
{
    struct group *group = NULL;
    if (builder->has_failed)
        error_format_code(error, ERR_NO_MEM, "no memory for a group of %d", builder->size);
    else
        group = group_of_runs(builder->runs, builder->run_count, builder->session, error);
    free(builder->runs);
    return group;
}

const struct rank_run *group_run_at(const struct group *group, int rank)
{
    int low = 0, high = group->run_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (group->runs[middle].start <= rank)
            low = middle;
        else
            high = middle;
    }
    return &group->runs[low];
}

static int rank_in_run(const struct rank_run *run, struct process process)
{
    int64_t distance = (int64_t)process.rank - run->first, steps = distance / run->stride;
    if (process.job != run->job || distance % run->stride || steps < 0 || steps >= run->count)
        return UNDEFINED;
    return run->start + (int)steps;
}

static int interval_count_of(const struct rank_run *run)
{
    return abs(run->stride) == 1 ? 1 : run->count;
}

static int compare_intervals(const void *one, const void *other)
{
    const struct interval *a = one, *b = other;
    return process_precedes(b->lowest, a->lowest) - process_precedes(a->lowest, b->lowest);
}

static struct lookup *lookup_of(const struct group *group)
{
    const struct rank_run *end = group->runs + group->run_count;
    size_t count = 0;
    for (const struct rank_run *run = group->runs; run < end; run++)
        count += (size_t)interval_count_of(run);
    struct lookup *lookup = malloc(sizeof *lookup + count * sizeof *lookup->list);
    if (!lookup)
        return NULL;
    lookup->count = 0;
    for (const struct rank_run *run = group->runs; run < end; run++) {
        int lowest = run->first + MIN(0, (run->count - 1) * run->stride);
        for (int i = 0; i < interval_count_of(run); i++)
            lookup->list[lookup->count++] =
                (struct interval){{run->job, (uint32_t)(lowest + i * abs(run->stride))}, run};
    }
    qsort(lookup->list, count, sizeof *lookup->list, compare_intervals);
    return lookup;
}

static int rank_in_lookup(const struct lookup *lookup, struct process process)
{
    size_t low = 0, high = lookup->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (process_precedes(process, lookup->list[middle].lowest))
            high = middle;
        else
            low = middle;
    }
    return rank_in_run(lookup->list[low].run, process);
}

int group_rank_of(const struct group *group, struct process process)
{
    /* With no memory for the index, the search is only slower. */
    if (group->run_count > FEW_RUNS && !group->lookup)
        ((struct group *)group)->lookup = lookup_of(group);
    if (group->lookup)
        return rank_in_lookup(group->lookup, process);
    int rank = UNDEFINED;
    for (int i = 0; i < group->run_count && rank == UNDEFINED; i++)
        rank = rank_in_run(&group->runs[i], process);
    return rank;
}

/* Whether one run of the group has all of this one, which is so if it has three of its members. */
static bool has_whole_run(const struct group *group, const struct group *part,
                          const struct rank_run *run)
{
    int first = group_rank_of(group, group_at(part, run->start));
    if (first == UNDEFINED || run->count < 3)
        return false;
    const struct rank_run *around = group_run_at(group, first);
    return rank_in_run(around, group_at(part, run->start + 1)) != UNDEFINED &&
           rank_in_run(around, group_at(part, run->start + run->count - 1)) != UNDEFINED;
}

int group_first_outside(const struct group *part, const struct group *whole)
{
    for (const struct rank_run *run = part->runs; run < part->runs + part->run_count; run++) {
        if (has_whole_run(whole, part, run))
            continue;
        for (int rank = run->start; rank < run->start + run->count; rank++)
            if (group_rank_of(whole, group_at(part, rank)) == UNDEFINED)
                return rank;
    }
    return UNDEFINED;
}

enum comparison group_compare(const struct group *one, const struct group *other)
{
    if (one->size != other->size)
        return UNEQUAL;
    if (one->run_count == other->run_count &&
        memcmp(one->runs, other->runs, group_to_bytes(one).size) == 0)
        return IDENT;
    return group_first_outside(one, other) == UNDEFINED ? SIMILAR : UNEQUAL;
}

struct bytes group_to_bytes(const struct group *group)
{
    _Static_assert(sizeof(struct rank_run) == 24,
                   "a run is sent and compared, so it has no padding");
    return (struct bytes){(const char *)group->runs,
                          (size_t)group->run_count * sizeof(struct rank_run)};
}

static bool can_follow(const struct rank_run *run, int start)
{
    int64_t last = run->first + ((int64_t)run->count - 1) * run->stride;
    return run->start == start && run->count > 0 && run->count <= INT32_MAX - start &&
           run->stride != 0 && run->first >= 0 && last >= 0 && last <= INT32_MAX;
}

struct group *group_from_bytes(struct bytes bytes, struct error *error)
{
    struct group_builder builder = {0};
    struct rank_run run;
    for (; bytes.size >= sizeof run; bytes.data += sizeof run, bytes.size -= sizeof run) {
        memcpy(&run, bytes.data, sizeof run);
        if (!can_follow(&run, builder.size))
            break;
        add_run(&builder, (struct process){run.job, (uint32_t)run.first}, run.stride, run.count);
    }
    if (bytes.size == 0 || builder.has_failed)
        return group_finish(&builder, error);
    free(builder.runs);
    error_format_code(error, ERR_OTHER, "another process has sent something that is not a group");
    return NULL;
}
