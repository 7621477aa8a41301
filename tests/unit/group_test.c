/* Groups and grids at sizes that no test can run as a job. */
#include "client/mpi/communicator/groups.h"
#include "client/mpi/communicator/topology.h"
#include "tests/unit/unit.h"

enum { JOBS = 3, RANKS = 200, HUGE_JOB = 2000000000 };

static struct error error;

struct model {
    int size;
    struct process members[JOBS * RANKS];
};

static int model_rank_of(const struct model *model, struct process process)
{
    for (int i = 0; i < model->size; i++)
        if (process_equal(model->members[i], process))
            return i;
    return UNDEFINED;
}

/* Stretches with strides of either sign, which interleave. */
static void model_fill(struct model *model, uint64_t *seed)
{
    model->size = 0;
    for (uint32_t stretches = roll(seed, 40); stretches > 0; stretches--) {
        struct process process = {roll(seed, JOBS), roll(seed, RANKS)};
        uint32_t stride = roll(seed, 9) - 4;
        for (uint32_t left = roll(seed, 20); left > 0 && process.rank < RANKS; left--) {
            if (model_rank_of(model, process) == UNDEFINED)
                model->members[model->size++] = process;
            process.rank += stride;
        }
    }
}

/* Drops the group. */
static void assert_models(const struct model *model, struct group *group)
{
    struct group *listed = group_of_list(model->members, model->size, &error);
    assert_non_null(group);
    assert_int_equal(group_compare(group, listed), IDENT);
    assert_int_equal(group->size, model->size);
    bool spans_jobs = false;
    for (int i = 0; i < model->size; i++) {
        assert_true(process_equal(group_at(group, i), model->members[i]));
        spans_jobs |= model->members[i].job != model->members[0].job;
    }
    assert_int_equal(group_spans_jobs(group), spans_jobs);
    for (uint32_t i = 0; i < JOBS * RANKS; i++) {
        struct process process = {i / RANKS, i % RANKS};
        assert_int_equal(group_rank_of(group, process), model_rank_of(model, process));
    }
    object_drop(listed);
    object_drop(group);
}

static void assert_ranges(const struct model *model, const struct group *group, uint64_t *seed)
{
    static struct model inside, outside;
    int first = (int)roll(seed, (uint32_t)model->size),
        last = (int)roll(seed, (uint32_t)model->size);
    int stride = (1 + (int)roll(seed, 4)) * (last < first ? -1 : 1);
    inside.size = outside.size = 0;
    for (int rank = first; (last - rank) * stride >= 0; rank += stride)
        inside.members[inside.size++] = model->members[rank];
    for (int rank = 0; rank < model->size; rank++)
        if (model_rank_of(&inside, model->members[rank]) == UNDEFINED)
            outside.members[outside.size++] = model->members[rank];
    rank_range range[] = {{first, last, stride}};
    struct group *part = group_include_ranges(group, 1, range, &error);
    assert_int_equal(group_first_outside(part, group), UNDEFINED);
    assert_int_equal(group_first_outside(group, part),
                     outside.size ? model_rank_of(model, outside.members[0]) : UNDEFINED);
    assert_models(&outside, group_difference(group, part, &error));
    assert_models(&outside, group_exclude_ranges(group, 1, range, &error));
    assert_models(&inside, part);
}

TEST(random_groups_agree_with_lists)
{
    static struct model model;
    for (uint64_t round = 1; round <= 150; round++) {
        uint64_t seed = round;
        model_fill(&model, &seed);
        struct group *group = group_of_list(model.members, model.size, &error);
        assert_models(&model, group_from_bytes(group_to_bytes(group), &error));
        if (model.size > 0)
            assert_ranges(&model, group, &seed);
        assert_models(&model, group);
    }
}

TEST(parts_of_a_huge_job_take_a_few_runs)
{
    struct group *all = group_of_range((struct process){7, 0}, HUGE_JOB, &error);
    struct group *odd = group_include_ranges(all, 1, (rank_range[]){{HUGE_JOB - 1, 0, -2}}, &error);
    struct group *gapped = group_exclude(odd, 2, (int[]){5000, 10}, &error);
    assert_int_equal(gapped->size, HUGE_JOB / 2 - 2);
    assert_int_equal(gapped->run_count, 3);
    assert_int_equal(group_rank_of(gapped, (struct process){7, 1}), gapped->size - 1);
    assert_int_equal(group_first_outside(gapped, all), UNDEFINED);
    object_drop(gapped);
    object_drop(odd);
    object_drop(all);
}

TEST(bytes_that_are_no_group_are_refused)
{
    static const struct rank_run bad[] = {{1, 0, 0, 0, 2},
                                          {1, 0, -1, 0, 2},
                                          {1, 0, 1, 1, 2},
                                          {1, 0, 1, 0, 0},
                                          {1, 2, INT32_MAX, 0, 2}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(group_from_bytes((struct bytes){(const char *)&bad[i], sizeof *bad}, &error));
    assert_null(group_from_bytes(bytes_of("short"), &error));
    assert_contains(error.text, "not a group");
}

struct factors {
    int of[5];
};

/* Tries every descending list, in the order of a dictionary. */
static void find_best(struct factors trial, int at, int count, int rest, struct factors *best)
{
    if (at == count) {
        int spread = trial.of[0] - trial.of[count - 1], least = best->of[0] - best->of[count - 1];
        if (rest == 1 &&
            (!best->of[0] || spread < least || (spread == least && trial.of[0] > best->of[0])))
            *best = trial;
        return;
    }
    for (trial.of[at] = 1; trial.of[at] <= (at ? MIN(rest, trial.of[at - 1]) : rest);
         trial.of[at]++)
        if (rest % trial.of[at] == 0)
            find_best(trial, at + 1, count, rest / trial.of[at], best);
}

TEST(no_grid_is_more_balanced)
{
    for (int nodes = 1; nodes <= 5040; nodes += nodes < 400 ? 1 : 20)
        for (int count = 1; count <= 5; count++) {
            struct factors best = {0}, found = {0};
            find_best(best, 0, count, nodes, &best);
            assert_works(dims_create(nodes, count, found.of, &error), error);
            assert_memory_equal(&found, &best, sizeof best);
        }
}

TEST(the_ints_with_the_most_divisors_make_grids)
{
    static const int hard[] = {2095133040, 1396755360, 2090188800, 1 << 30, 2147483646, 2145448800};
    for (size_t i = 0; i < COUNT_OF(hard); i++)
        for (int count = 1; count <= 40; count++) {
            int sizes[40] = {0}, product = 1;
            assert_works(dims_create(hard[i], count, sizes, &error), error);
            for (int at = 0; at < count; product *= sizes[at++])
                assert_true(at == 0 || sizes[at] <= sizes[at - 1]);
            assert_int_equal(product, hard[i]);
        }
}
