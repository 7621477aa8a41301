/* The constructors of groups, against lists of ranks. */
/* Ranks: 1 5 */
#include "contexts.h"

static unsigned seed = 1;

static int below(int limit)
{
    seed = seed * 1103515245 + 12345;
    return (int)(seed >> 16) % limit;
}

static bool has(struct members members, int rank)
{
    for (int i = 0; i < members.count; i++)
        if (members.ranks[i] == rank)
            return true;
    return false;
}

static struct members some_members(void)
{
    struct members members = {0, {0}};
    for (int tries = below(3 * world_size); tries > 0; tries--) {
        int rank = below(world_size);
        if (!has(members, rank))
            members.ranks[members.count++] = rank;
    }
    return members;
}

static struct members add_sifted(struct members to, struct members from, struct members sieve,
                                 bool inside)
{
    for (int i = 0; i < from.count; i++)
        if (has(sieve, from.ranks[i]) == inside)
            to.ranks[to.count++] = from.ranks[i];
    return to;
}

static const struct members nobody;

static void check_pair(struct members a, struct members b)
{
    MPI_Group one = group_with(a), other = group_with(b), made;
    struct members common = add_sifted(nobody, a, b, true);
    int result;
    WORKS(MPI_Group_union(one, other, &made));
    check_group(made, add_sifted(a, b, a, false));
    WORKS(MPI_Group_intersection(one, other, &made));
    CHECK(common.count || made == MPI_GROUP_EMPTY);
    check_group(made, common);
    WORKS(MPI_Group_difference(one, other, &made));
    check_group(made, add_sifted(nobody, a, b, false));
    WORKS(MPI_Group_compare(one, other, &result));
    CHECK(result == (memcmp(&a, &b, sizeof a) == 0                   ? MPI_IDENT
                     : a.count == b.count && a.count == common.count ? MPI_SIMILAR
                                                                     : MPI_UNEQUAL));
    check_group(one, a);
    check_group(other, b);
}

static void check_lists_and_ranges(MPI_Group all)
{
    MPI_Group made;
    struct members some = some_members();
    WORKS(MPI_Group_excl(all, some.count, some.ranks, &made));
    check_group(made, add_sifted(nobody, every(0, 1), some, false));

    int first = below(world_size), stride = (1 + below(3)) * (below(2) ? 1 : -1);
    int range[1][3] = {{first, stride > 0 ? world_size - 1 : 0, stride}};
    WORKS(MPI_Group_range_incl(all, 1, range, &made));
    check_group(made, every(first, stride));
    WORKS(MPI_Group_range_excl(all, 1, range, &made));
    check_group(made, add_sifted(nobody, every(0, 1), every(first, stride), false));
}

static void check_several_ranges(MPI_Group all)
{
    MPI_Group made;
    int ranges[2][3] = {{1, world_size - 1, 2}, {0, world_size - 1, 2}};
    WORKS(MPI_Group_range_incl(all, 2, ranges, &made));
    check_group(made, add_sifted(every(1, 2), every(0, 2), nobody, false));
    WORKS(MPI_Group_range_excl(all, 2, ranges, &made));
    check_group(made, nobody);
    if (ON_PANDO) /* MPICH does not look for repeats here. */
        FAILS(MPI_ERR_RANK, MPI_Group_incl(all, 2, (int[]){1, 1}, &made));
    FAILS(MPI_ERR_ARG, MPI_Group_range_incl(all, 2, (int[][3]){{0, 0, 1}, {0, 0, 1}}, &made));
    FAILS(MPI_ERR_ARG, MPI_Group_range_excl(all, 1, (int[][3]){{1, 0, 1}}, &made));
}

static void check_special_ranks(MPI_Group all)
{
    int ranks[2];
    MPI_Group made;
    WORKS(MPI_Group_translate_ranks(all, 2, (int[]){MPI_PROC_NULL, 0}, MPI_GROUP_EMPTY, ranks));
    CHECK(ranks[0] == MPI_PROC_NULL && ranks[1] == MPI_UNDEFINED);
    FAILS(MPI_ERR_RANK, MPI_Group_translate_ranks(all, 1, &world_size, all, ranks));
    FAILS(MPI_ERR_RANK, MPI_Group_excl(all, 1, &world_size, &made));
    FAILS(MPI_ERR_ARG, MPI_Group_incl(all, -1, ranks, &made));
    FAILS(MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, ranks));
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    MPI_Group all = group_of(WORLD);
    check_pair(every(0, 1), every(world_size - 1, -1));
    for (int round = 0; round < 200; round++) {
        struct members one = some_members();
        check_pair(one, some_members());
        check_lists_and_ranges(all);
    }
    if (world_size > 1)
        check_several_ranges(all);
    check_special_ranks(all);
    free_group(all);
    return end();
}
