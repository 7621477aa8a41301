/* Groups, communicators, topologies, attributes and persistent requests. Any MPI passes it. Rank 0
 * prints "ok SIZE", from the callback that MPI_Finalize runs. */
#include <mpi.h>
#include <stdbool.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD

static int rank, size, number;
static MPI_Group everyone;

/* Takes over the group, whose members are those of the world in this order, while `step` is not 0.
 */
static void expect_members(MPI_Group group, int count, int first, int step)
{
    CHECK(!MPI_Group_size(group, &number) && number == count);
    for (int i = 0; step && i < count; i++)
        CHECK(!MPI_Group_translate_ranks(group, 1, &i, everyone, &number) &&
              number == first + i * step);
    CHECK(!MPI_Group_free(&group) && group == MPI_GROUP_NULL);
}

static void check_groups(void)
{
    MPI_Group even, odd, backward, made;
    MPI_Group_range_incl(everyone, 1, (int[][3]){{0, size - 1, 2}}, &even);
    MPI_Group_range_excl(everyone, 1, (int[][3]){{0, size - 1, 2}}, &odd);
    MPI_Group_range_incl(everyone, 1, (int[][3]){{size - 1, 0, -1}}, &backward);
    CHECK(!MPI_Group_rank(even, &number) && number == (rank % 2 ? MPI_UNDEFINED : rank / 2));
    CHECK(!MPI_Group_compare(backward, everyone, &number) &&
          number == (size > 1 ? MPI_SIMILAR : MPI_IDENT));
    CHECK(!MPI_Group_compare(even, odd, &number) && number == MPI_UNEQUAL);
    CHECK(!MPI_Group_translate_ranks(odd, 1, (int[]){MPI_PROC_NULL}, even, &number) &&
          number == MPI_PROC_NULL);
    MPI_Group_union(backward, even, &made);
    expect_members(made, size, size - 1, -1);
    MPI_Group_union(odd, even, &made);
    expect_members(made, size, 0, 0);
    MPI_Group_intersection(backward, even, &made);
    expect_members(made, (size + 1) / 2, (size - 1) / 2 * 2, -2);
    MPI_Group_difference(everyone, even, &made);
    expect_members(made, size / 2, 1, 2);
    MPI_Group_incl(everyone, 1, (int[]){size - 1}, &made);
    expect_members(made, 1, size - 1, 1);
    MPI_Group_excl(everyone, 1, (int[]){0}, &made);
    expect_members(made, size - 1, 1, 1);
    CHECK(!MPI_Group_intersection(even, odd, &made) && made == MPI_GROUP_EMPTY);
    expect_members(even, (size + 1) / 2, 0, 2);
    expect_members(odd, size / 2, 1, 2);
    expect_members(backward, size, size - 1, -1);
}

/* Takes over a communicator of the even ranks. */
static void expect_even(MPI_Comm comm)
{
    CHECK((comm == MPI_COMM_NULL) == rank % 2);
    if (rank % 2)
        return;
    CHECK(!MPI_Allreduce(&rank, &number, 1, MPI_INT, MPI_MAX, comm) &&
          number == (size - 1) / 2 * 2);
    CHECK(!MPI_Comm_rank(comm, &number) && number == rank / 2);
    CHECK(!MPI_Comm_free(&comm) && comm == MPI_COMM_NULL);
}

static void check_communicators(void)
{
    MPI_Comm made, copy;
    MPI_Group even;
    MPI_Request request;
    MPI_Group_range_incl(everyone, 1, (int[][3]){{0, size - 1, 2}}, &even);
    MPI_Comm_create(WORLD, even, &made);
    expect_even(made);
    if (rank % 2 == 0 && !MPI_Comm_create_group(WORLD, even, 5, &made))
        expect_even(made);
    MPI_Group_free(&even);
    MPI_Comm_split(WORLD, rank % 2 ? MPI_UNDEFINED : 3, 0, &made);
    expect_even(made);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    const char *neighbours = getenv("MPI_LOCALNRANKS");
    CHECK(!MPI_Comm_size(made, &number) &&
          number == (neighbours ? strtol(neighbours, NULL, 10) : 1));
    MPI_Comm_free(&made);

    /* Messages keep to their communicator, also one that is freed meanwhile. */
    MPI_Comm_dup(WORLD, &made);
    MPI_Comm_dup_with_info(made, MPI_INFO_NULL, &copy);
    CHECK(!MPI_Comm_compare(made, WORLD, &number) && number == MPI_CONGRUENT);
    CHECK(!MPI_Comm_compare(made, made, &number) && number == MPI_IDENT);
    CHECK(!MPI_Comm_test_inter(made, &number) && !number);
    int first, second;
    MPI_Irecv(&first, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, made, &request);
    MPI_Sendrecv(&(int){2}, 1, MPI_INT, rank, 0, &second, 1, MPI_INT, rank, 0, copy,
                 MPI_STATUS_IGNORE);
    MPI_Send(&(int){1}, 1, MPI_INT, (rank + 1) % size, 0, made);
    MPI_Comm_free(&made);
    CHECK(!MPI_Wait(&request, MPI_STATUS_IGNORE) && first == 1 && second == 2);
    MPI_Comm_free(&copy);
}

/* Block `side` of a rank is 10 times the rank plus the side. Rings of 1 or 2 are left to the
 * caller. */
static void check_neighbours(MPI_Comm grid, const int neighbours[4])
{
    int out[4], in[6][4], ones[] = {1, 1, 1, 1}, places[] = {0, 1, 2, 3};
    MPI_Aint bytes[] = {0, 4, 8, 12};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    memset(in, -1, sizeof in);
    for (int side = 0; side < 4; side++)
        out[side] = 10 * rank + side;
    MPI_Neighbor_allgather(out, 1, MPI_INT, in[0], 1, MPI_INT, grid);
    MPI_Neighbor_allgatherv(out, 1, MPI_INT, in[1], ones, places, MPI_INT, grid);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in[2], 1, MPI_INT, grid);
    MPI_Neighbor_alltoallv(out, ones, places, MPI_INT, in[3], ones, places, MPI_INT, grid);
    MPI_Neighbor_alltoallw(out, ones, bytes, types, in[4], ones, bytes, types, grid);
    MPI_Aint addresses[4];
    for (int side = 0; side < 4; side++)
        MPI_Get_address(&in[5][side], &addresses[side]);
    MPI_Neighbor_alltoallw(out, ones, bytes, types, MPI_BOTTOM, ones, addresses, types, grid);
    for (int call = 0; call < 6; call++)
        for (int side = 0; side < 4; side++)
            CHECK(in[call][side] == (neighbours[side] == MPI_PROC_NULL
                                         ? -1
                                         : 10 * neighbours[side] + (call < 2 ? 0 : side ^ 1)));
}

static void check_grid(void)
{
    int sizes[2] = {0, 0}, periods[2], at[2], again[2], near[4], cube[3] = {0, 7, 0};
    MPI_Comm grid, copy, row;
    CHECK(!MPI_Dims_create(7 * 72, 3, cube) && cube[0] == 9 && cube[1] == 7 && cube[2] == 8);
    CHECK(!MPI_Dims_create(size, 2, sizes) && sizes[0] * sizes[1] == size && sizes[0] >= sizes[1]);
    bool wraps =
        sizes[0] > 2; /* MPICH 4.0 mixes up the blocks of a neighbour that is on both sides */
    CHECK(!MPI_Cart_map(WORLD, 2, sizes, (int[]){wraps, 0}, &number) && number == rank);
    MPI_Cart_create(WORLD, 2, sizes, (int[]){wraps, 0}, 0, &copy);
    MPI_Comm_dup(copy, &grid);
    MPI_Comm_free(&copy);
    CHECK(!MPI_Topo_test(grid, &number) && number == MPI_CART && !MPI_Topo_test(WORLD, &number) &&
          number == MPI_UNDEFINED);
    CHECK(!MPI_Cartdim_get(grid, &number) && number == 2);
    CHECK(!MPI_Cart_get(grid, 2, again, periods, at) && again[1] == sizes[1] &&
          periods[0] == wraps && !periods[1]);
    CHECK(!MPI_Cart_coords(grid, rank, 2, again) && again[0] == at[0] && at[0] == rank / sizes[1] &&
          at[1] == rank % sizes[1]);
    CHECK(!MPI_Cart_rank(grid, (int[]){at[0] - 2 * sizes[0] * wraps, at[1]}, &number) &&
          number == rank);
    MPI_Cart_shift(grid, 0, 1, &near[0], &near[1]);
    MPI_Cart_shift(grid, 1, 1, &near[2], &near[3]);
    CHECK(near[0] == (wraps || at[0] ? (rank + size - sizes[1]) % size : MPI_PROC_NULL));
    CHECK(near[3] == (at[1] + 1 < sizes[1] ? rank + 1 : MPI_PROC_NULL));
    check_neighbours(grid, near);
    MPI_Cart_sub(grid, (int[]){1, 0}, &row);
    CHECK(!MPI_Comm_rank(row, &number) && number == at[0] && !MPI_Cartdim_get(row, &number) &&
          number == 1);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);
    MPI_Cart_create(WORLD, 1, (int[]){1}, (int[]){0}, 0, &grid);
    CHECK((grid == MPI_COMM_NULL) == (rank > 0) && (rank || !MPI_Comm_free(&grid)));
}

static int count_deletion(int owner, int key, void *value, void *count)
{
    (void)owner, (void)key, (void)value;
    ++*(int *)count;
    return MPI_SUCCESS;
}

static void check_comm_attributes(void)
{
    MPI_Comm first, second;
    int copied, left, deletions = 0, *value;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &copied, &deletions);
    MPI_Keyval_create(MPI_NULL_COPY_FN, count_deletion, &left, &deletions);
    MPI_Comm_dup(MPI_COMM_SELF, &first);
    MPI_Comm_set_attr(first, copied, &rank);
    MPI_Comm_set_attr(first, copied, &size);
    MPI_Attr_put(first, left, &rank);
    MPI_Comm_set_name(first, "mine");
    MPI_Comm_dup(first, &second);
    CHECK(deletions == 1 && !MPI_Comm_get_attr(second, copied, &value, &number) && number &&
          value == &size);
    CHECK(!MPI_Attr_get(second, left, &value, &number) && !number);
    CHECK(!MPI_Comm_get_name(first, name, &number) && strcmp(name, "mine") == 0 && number == 4);
    CHECK(!MPI_Comm_get_name(second, name, &number) && !number);
    CHECK(!MPI_Comm_get_name(WORLD, name, &number) && strcmp(name, "MPI_COMM_WORLD") == 0);
    CHECK(!MPI_Attr_delete(first, left) && !MPI_Comm_delete_attr(first, copied) && deletions == 3);
    CHECK(!MPI_Comm_free_keyval(&copied) && copied == MPI_KEYVAL_INVALID &&
          !MPI_Keyval_free(&left));
    CHECK(!MPI_Comm_free(&first) && !MPI_Comm_free(&second) && deletions == 4);
}

static int count_deletion_of_pair(MPI_Datatype type, int key, void *value, void *count)
{
    CHECK(!MPI_Type_size(type, &number) && number == 2 * sizeof(int));
    return count_deletion(type, key, value, count);
}

static void check_type_attributes(void)
{
    MPI_Datatype first, second;
    int key, deletions = 0, *value;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion_of_pair, &key, &deletions);
    MPI_Type_contiguous(2, MPI_INT, &first);
    MPI_Type_set_attr(first, key, &rank);
    MPI_Type_set_name(first, "pair");
    MPI_Type_dup(first, &second);
    CHECK(!MPI_Type_get_attr(second, key, &value, &number) && number && value == &rank);
    CHECK(!MPI_Type_get_name(first, name, &number) && strcmp(name, "pair") == 0);
    CHECK(!MPI_Type_get_name(MPI_DOUBLE, name, &number) && strcmp(name, "MPI_DOUBLE") == 0);
    CHECK(!MPI_Type_delete_attr(second, key) && !MPI_Type_free(&second) && !MPI_Type_free(&first) &&
          deletions == 2);
    MPI_Type_free_keyval(&key);
}

static void check_persistent_requests(void)
{
    enum { MODES = 4, ROUNDS = 3 };
    static char room[ROUNDS * (MPI_BSEND_OVERHEAD + 8)];
    int out[3], in[MODES][3] = {{0}}, to = (rank + 1) % size, from = (rank + size - 1) % size;
    MPI_Request requests[2 * MODES];
    MPI_Status statuses[2 * MODES];
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Buffer_attach(room, sizeof room);
    for (int mode = 0; mode < MODES; mode++) {
        MPI_Recv_init(in[mode], 1, ends, from, mode, WORLD, &requests[mode]);
        (mode == 0   ? MPI_Send_init
         : mode == 1 ? MPI_Ssend_init
         : mode == 2 ? MPI_Bsend_init
                     : MPI_Rsend_init)(out, 1, ends, to, mode, WORLD, &requests[MODES + mode]);
    }
    MPI_Type_free(&ends);
    CHECK(!MPI_Waitany(2 * MODES, requests, &number, statuses) && number == MPI_UNDEFINED);
    for (int round = 1; round <= ROUNDS; round++) {
        out[0] = rank, out[1] = -1, out[2] = round;
        MPI_Startall(MODES, requests);
        MPI_Barrier(WORLD);
        for (int mode = 0; mode < MODES; mode++)
            MPI_Start(&requests[MODES + mode]);
        MPI_Waitall(2 * MODES, requests, statuses);
        for (int mode = 0; mode < MODES; mode++)
            CHECK(in[mode][0] == from && in[mode][1] == 0 && in[mode][2] == round &&
                  statuses[mode].MPI_TAG == mode);
    }
    for (int i = 0; i < 2 * MODES; i++)
        CHECK(requests[i] != MPI_REQUEST_NULL && !MPI_Request_free(&requests[i]));
    MPI_Recv_init(in, 1, MPI_INT, from, 0, WORLD, requests);
    CHECK(!MPI_Start(requests) && !MPI_Cancel(requests) && !MPI_Wait(requests, statuses));
    CHECK(!MPI_Test_cancelled(statuses, &number) && number && !MPI_Request_free(requests));
    MPI_Buffer_detach(&(void *){0}, &number);
}

static int say_ok(int owner, int key, void *value, void *state)
{
    (void)owner, (void)key, (void)value, (void)state;
    if (MPI_Barrier(WORLD) == MPI_SUCCESS && rank == 0)
        printf("ok %d\n", size);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_group(WORLD, &everyone);
    check_groups();
    check_communicators();
    check_grid();
    check_comm_attributes();
    check_type_attributes();
    check_persistent_requests();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_ok, &number, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, number, NULL);
    return MPI_Finalize();
}
