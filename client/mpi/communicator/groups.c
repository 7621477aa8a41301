/* The constructors of groups. Lists of ranks are sorted, which shows both the repeats and the gaps
 * that an exclusion keeps, so the work follows the length of the list and not the group's size. */
#include "client/mpi/communicator/groups.h"

#include <stdlib.h>

int group_check_rank(const struct group *group, int64_t rank, struct error *error)
{
    if (rank < 0 || rank >= group->size)
        return error_raise(error, ERR_RANK, "there is no rank %lld among %d", (long long)rank,
                           group->size);
    return 0;
}

int group_translate_ranks(const struct group *from, int count, const int *ranks,
                          const struct group *to, int *translated, struct error *error)
{
    for (int i = 0; i < count; i++) {
        if (ranks[i] != RANK_NULL && group_check_rank(from, ranks[i], error) < 0)
            return -1;
        translated[i] =
            ranks[i] == RANK_NULL ? RANK_NULL : group_rank_of(to, group_at(from, ranks[i]));
    }
    return 0;
}

static void add_sifted(struct group_builder *builder, const struct group *from,
                       const struct group *sieve, bool inside)
{
    for (int rank = 0; rank < from->size; rank++) {
        struct process member = group_at(from, rank);
        if ((group_rank_of(sieve, member) != UNDEFINED) == inside)
            group_add(builder, member);
    }
}

struct group *group_union(const struct group *one, const struct group *other, struct error *error)
{
    struct group_builder builder = {.session = one->size ? one->session : other->session};
    group_add_ranks(&builder, one, 0, 1, one->size);
    add_sifted(&builder, other, one, false);
    return group_finish(&builder, error);
}

struct group *group_intersection(const struct group *one, const struct group *other,
                                 struct error *error)
{
    struct group_builder builder = {.session = one->session};
    add_sifted(&builder, one, other, true);
    return group_finish(&builder, error);
}

struct group *group_difference(const struct group *one, const struct group *other,
                               struct error *error)
{
    struct group_builder builder = {.session = one->session};
    add_sifted(&builder, one, other, false);
    return group_finish(&builder, error);
}

static int compare_ranks(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

/* Takes over the ranks, and frees them if one is there twice. */
static int *sort_distinct(int *ranks, int count, enum error_class class, struct error *error)
{
    qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
    for (int i = 1; i < count; i++)
        if (ranks[i] == ranks[i - 1]) {
            error_format_code(error, (int)class, "rank %d is given twice", ranks[i]);
            free(ranks);
            return NULL;
        }
    return ranks;
}

static int *sort_ranks(const struct group *group, int count, const int *ranks, struct error *error)
{
    for (int i = 0; i < count; i++)
        if (group_check_rank(group, ranks[i], error) < 0)
            return NULL;
    int *sorted = allocate((size_t)count, sizeof *sorted, error);
    if (!sorted)
        return NULL;
    for (int i = 0; i < count; i++)
        sorted[i] = ranks[i];
    return sort_distinct(sorted, count, ERR_RANK, error);
}

/* Takes over the sorted ranks. */
static struct group *keep_gaps(const struct group *group, int count, int *sorted,
                               struct error *error)
{
    struct group_builder builder = {.session = group->session};
    for (int i = 0, first = 0; i <= count; i++) {
        int end = i < count ? sorted[i] : group->size;
        group_add_ranks(&builder, group, first, 1, end - first);
        first = end + (i < count);
    }
    free(sorted);
    return group_finish(&builder, error);
}

struct group *group_include(const struct group *group, int count, const int *ranks,
                            struct error *error)
{
    int *sorted = sort_ranks(group, count, ranks, error);
    if (!sorted)
        return NULL;
    free(sorted);
    struct group_builder builder = {.session = group->session};
    for (int i = 0; i < count; i++)
        group_add(&builder, group_at(group, ranks[i]));
    return group_finish(&builder, error);
}

struct group *group_exclude(const struct group *group, int count, const int *ranks,
                            struct error *error)
{
    int *sorted = sort_ranks(group, count, ranks, error);
    return sorted ? keep_gaps(group, count, sorted, error) : NULL;
}

enum { FIRST, LAST, STRIDE };

static int64_t length_of(const rank_range range)
{
    return ((int64_t)range[LAST] - range[FIRST]) / range[STRIDE] + 1;
}

/* Returns how many ranks they have together. */
static int check_ranges(const struct group *group, int count, rank_range *ranges,
                        struct error *error)
{
    if (count > 0 && !ranges)
        return error_raise(error, ERR_ARG, "the list of ranges is NULL");
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        int first = ranges[i][FIRST], last = ranges[i][LAST], stride = ranges[i][STRIDE];
        if (stride == 0 || (stride > 0 ? last < first : last > first))
            return error_raise(error, ERR_ARG, "a stride of %d does not lead from %d to %d", stride,
                               first, last);
        if (group_check_rank(group, first, error) < 0 ||
            group_check_rank(group, first + (length_of(ranges[i]) - 1) * stride, error) < 0)
            return -1;
        total += length_of(ranges[i]);
    }
    if (total > group->size)
        return error_raise(error, ERR_ARG, "the ranges overlap: they have %lld ranks of %d",
                           (long long)total, group->size);
    return (int)total;
}

static int *sort_ranges(int count, rank_range *ranges, int total, struct error *error)
{
    int *ranks = allocate((size_t)total, sizeof *ranks, error), filled = 0;
    if (!ranks)
        return NULL;
    for (int i = 0; i < count; i++)
        for (int step = 0, length = (int)length_of(ranges[i]); step < length; step++)
            ranks[filled++] = ranges[i][FIRST] + step * ranges[i][STRIDE];
    return sort_distinct(ranks, total, ERR_ARG, error);
}

struct group *group_include_ranges(const struct group *group, int count, rank_range *ranges,
                                   struct error *error)
{
    int total = check_ranges(group, count, ranges, error), *sorted = NULL;
    if (total < 0 || (count > 1 && !(sorted = sort_ranges(count, ranges, total, error))))
        return NULL;
    free(sorted);
    struct group_builder builder = {.session = group->session};
    for (int i = 0; i < count; i++)
        group_add_ranks(&builder, group, ranges[i][FIRST], ranges[i][STRIDE],
                        (int)length_of(ranges[i]));
    return group_finish(&builder, error);
}

struct group *group_exclude_ranges(const struct group *group, int count, rank_range *ranges,
                                   struct error *error)
{
    int total = check_ranges(group, count, ranges, error);
    int *sorted = total < 0 ? NULL : sort_ranges(count, ranges, total, error);
    return sorted ? keep_gaps(group, total, sorted, error) : NULL;
}
