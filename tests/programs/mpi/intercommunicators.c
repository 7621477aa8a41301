/* Intercommunicators between the even and the odd ranks. MPICH is tried on two, since with more it
 * hangs in a collective on the parts of a split. */
/* Ranks: 5 2 */
#include "contexts.h"

static int side;

static void check_sides(MPI_Comm inter, struct members local, struct members remote)
{
    int flag, size;
    WORKS(MPI_Comm_test_inter(inter, &flag));
    WORKS(MPI_Comm_remote_size(inter, &size));
    CHECK(flag && size == remote.count && local.ranks[rank_in(inter)] == world_rank);
    check_group(group_of(inter), local);
    check_reach(inter, remote);
}

static void check_halves(MPI_Comm inter)
{
    check_sides(inter, every(side, 2), every(!side, 2));
}

static void check_children(MPI_Comm inter)
{
    MPI_Comm child;
    MPI_Request request;
    WORKS(MPI_Comm_idup(inter, &child, &request));
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    check_halves(child);
    CHECK(comparison_of(inter, child) == MPI_CONGRUENT);
    free_comm(child);

    int last = world_size - 1;
    WORKS(MPI_Comm_split(inter, 0, -world_rank, &child));
    check_sides(child, every(last - (last + side) % 2, -2), every(last - (last + !side) % 2, -2));
    CHECK(comparison_of(inter, child) == (world_size > 2 ? MPI_SIMILAR : MPI_CONGRUENT));
    free_comm(child);

    /* A rank with no partner is left out. */
    struct members own = {1, {world_rank}}, partner = {1, {world_rank ^ 1}};
    WORKS(MPI_Comm_split(inter, world_rank / 2, 0, &child));
    CHECK((child == MPI_COMM_NULL) == (partner.ranks[0] == world_size));
    if (child != MPI_COMM_NULL) {
        check_sides(child, own, partner);
        free_comm(child);
    }

    MPI_Group leader = group_with((struct members){1, {side}});
    WORKS(MPI_Comm_create(inter, leader, &child));
    CHECK((child == MPI_COMM_NULL) == (world_rank > 1));
    if (child != MPI_COMM_NULL) {
        check_sides(child, own, partner);
        free_comm(child);
    }
    WORKS(MPI_Comm_create(inter, side ? leader : MPI_GROUP_EMPTY, &child));
    CHECK(child == MPI_COMM_NULL);
    free_group(leader);
}

static void check_merge(MPI_Comm inter, int even_high, int odd_high)
{
    MPI_Comm merged;
    int first = world_rank;
    WORKS(MPI_Intercomm_merge(inter, side ? odd_high : even_high, &merged));
    WORKS(MPI_Bcast(&first, 1, MPI_INT, 0, merged));
    CHECK(!even_high == !odd_high || first == !odd_high);
    struct members both = every(first, 2);
    for (int rank = !first; rank < world_size; rank += 2)
        both.ranks[both.count++] = rank;
    check_reach(merged, both);
    free_comm(merged);
}

static void check_from_groups(void)
{
    MPI_Group local = group_with(every(side, 2)), remote = group_with(every(!side, 2));
    int last_even = every(0, 2).count - 1;
    MPI_Comm inter;
    for (int round = 0; round < 2; round++) {
        WORKS(MPI_Intercomm_create_from_groups(local, side ? 0 : last_even, remote,
                                               side ? last_even : 0, "halves", MPI_INFO_NULL,
                                               MPI_ERRORS_RETURN, &inter));
        check_halves(inter);
        check_merge(inter, 0, 1);
        free_comm(inter);
    }
    WORKS(MPI_Intercomm_create_from_groups(local, 0, MPI_GROUP_EMPTY, 0, "", MPI_INFO_NULL,
                                           MPI_ERRORS_RETURN, &inter));
    CHECK(inter == MPI_COMM_NULL);
    if (ON_PANDO) /* MPICH hangs if the groups overlap. */
        FAILS(MPI_ERR_COMM, MPI_Intercomm_create_from_groups(local, 0, local, 0, "", MPI_INFO_NULL,
                                                             MPI_ERRORS_RETURN, &inter));
    free_group(local);
    free_group(remote);
}

static void check_faults(MPI_Comm half, MPI_Comm inter)
{
    MPI_Comm made;
    FAILS(MPI_ERR_RANK, MPI_Intercomm_create(half, world_size, WORLD, !side, 0, &made));
    FAILS(MPI_ERR_COMM, MPI_Intercomm_create(inter, 0, WORLD, !side, 0, &made));
    FAILS(MPI_ERR_RANK, MPI_Intercomm_create(half, 0, WORLD, world_size, 0, &made));
    FAILS(MPI_ERR_RANK, MPI_Intercomm_create(half, 0, WORLD, side, 0, &made));
    FAILS(MPI_ERR_COMM, MPI_Intercomm_create(half, 0, MPI_COMM_NULL, !side, 0, &made));
    FAILS(MPI_ERR_TAG, MPI_Intercomm_create(half, 0, WORLD, !side, -7, &made));
    FAILS(MPI_ERR_COMM, MPI_Cart_create(inter, 1, (int[]){1}, (int[]){0}, 0, &made));
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    side = world_rank % 2;
    MPI_Comm half, inter;
    MPI_Request request;
    int got;
    WORKS(MPI_Comm_split(WORLD, side, 0, &half));

    /* A receive of the program's must not take the leaders' messages. */
    WORKS(MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request));
    WORKS(MPI_Intercomm_create(half, 0, world_rank < 2 ? WORLD : MPI_COMM_NULL, !side, 9, &inter));
    WORKS(MPI_Send(&world_size, 1, MPI_INT, world_rank, 9, WORLD));
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(got == world_size);

    check_halves(inter);
    CHECK(comparison_of(inter, half) == MPI_UNEQUAL);
    check_faults(half, inter);
    check_children(inter);
    check_merge(inter, 0, 1);
    check_merge(inter, 1, 0);
    check_merge(inter, 1, 1);
    check_from_groups();
    free_comm(inter);
    free_comm(half);
    return end();
}
