/* The constructors of intracommunicators, and their names and hints. */
/* Ranks: 1 5 */
#include "contexts.h"

static bool has_hint(MPI_Comm comm, const char *key, const char *value)
{
    MPI_Info info;
    WORKS(MPI_Comm_get_info(comm, &info));
    bool result = info_has(info, key, value);
    WORKS(MPI_Info_free(&info));
    return result;
}

/* Sends on each, and receives in the other order, so that shared contexts would mix them up. */
static void check_apart(const MPI_Comm *comms, int count)
{
    int numbers[16], got;
    MPI_Request sends[16];
    for (int i = 0; i < count; i++) {
        int next = (rank_in(comms[i]) + 1) % size_of(comms[i]);
        numbers[i] = i;
        WORKS(MPI_Isend(&numbers[i], 1, MPI_INT, next, 0, comms[i], &sends[i]));
    }
    for (int i = count - 1; i >= 0; i--) {
        WORKS(MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE));
        CHECK(got == i);
        WORKS(MPI_Wait(&sends[i], MPI_STATUS_IGNORE));
    }
}

static void check_copies_of_world(void)
{
    MPI_Comm comms[10] = {WORLD};
    MPI_Request requests[2];
    MPI_Group all = group_of(WORLD);
    MPI_Errhandler handler;
    WORKS(MPI_Comm_dup(WORLD, &comms[1]));
    WORKS(MPI_Comm_idup(WORLD, &comms[2], &requests[0]));
    WORKS(MPI_Comm_idup(comms[1], &comms[3], &requests[1]));
    WORKS(MPI_Comm_create(WORLD, all, &comms[4]));
    WORKS(MPI_Comm_split(WORLD, 7, 0, &comms[5]));
    for (int i = 0; i < 2; i++) {
        WORKS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        WORKS(MPI_Comm_create_group(WORLD, all, 3, &comms[6 + i]));
        WORKS(MPI_Comm_create_from_group(all, "same", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                         &comms[8 + i]));
    }
    check_apart(comms, 10);
    CHECK(comparison_of(WORLD, WORLD) == MPI_IDENT);
    for (int i = 1; i < 10; i++) {
        CHECK(comparison_of(WORLD, comms[i]) == MPI_CONGRUENT);
        WORKS(MPI_Comm_get_errhandler(comms[i], &handler));
        if (ON_PANDO) /* MPICH does not pass it on to one that is made from a group. */
            CHECK(handler == MPI_ERRORS_RETURN);
        WORKS(MPI_Errhandler_free(&handler));
        free_comm(comms[i]);
    }
    free_group(all);
}

static void check_parts(void)
{
    MPI_Comm part;
    int last = world_size - 1;
    WORKS(MPI_Comm_split(WORLD, world_rank % 2, -world_rank, &part));
    check_reach(part, every(last - (last - world_rank) % 2, -2));
    CHECK(world_size == 1 || comparison_of(part, WORLD) == MPI_UNEQUAL);
    free_comm(part);

    WORKS(MPI_Comm_split(WORLD, 0, world_rank ? -2147483647 - 1 : 2147483647, &part));
    CHECK(rank_in(part) == (world_rank + last) % world_size);
    CHECK(world_size == 1 || comparison_of(part, WORLD) == MPI_SIMILAR);
    free_comm(part);

    WORKS(MPI_Comm_split(WORLD, world_rank ? 0 : MPI_UNDEFINED, 0, &part));
    CHECK((part == MPI_COMM_NULL) == (world_rank == 0));
    if (world_rank) {
        check_reach(part, every(1, 1));
        free_comm(part);
    }

    MPI_Group own = group_with(every(world_rank % 2, 2)), odd = group_with(every(1, 2));
    WORKS(MPI_Comm_create(WORLD, own, &part));
    check_reach(part, every(world_rank % 2, 2));
    MPI_Comm none, all;
    if (ON_PANDO) { /* MPICH takes a group with strangers. */
        if (world_size > 1 && world_rank % 2 == 0)
            FAILS(MPI_ERR_GROUP, MPI_Comm_create_group(part, odd, 0, &none));
    }
    free_comm(part);
    WORKS(MPI_Comm_create(WORLD, odd, &part));
    CHECK((part == MPI_COMM_NULL) == (world_rank % 2 == 0));
    if (world_rank % 2) {
        free_comm(part);
        WORKS(MPI_Comm_create_group(WORLD, odd, 0, &part));
        check_reach(part, every(1, 2));
        free_comm(part);
    }
    WORKS(MPI_Comm_create_group(WORLD, MPI_GROUP_EMPTY, 0, &none));
    CHECK(none == MPI_COMM_NULL);
    free_group(own);
    free_group(odd);

    /* Those who were left out are still in step with the rest. */
    WORKS(MPI_Comm_dup(WORLD, &all));
    check_reach(all, every(0, 1));
    free_comm(all);
}

static void check_hints(void)
{
    const char *no_tag = "mpi_assert_no_any_tag", *no_source = "mpi_assert_no_any_source";
    MPI_Info tags = info_with(no_tag, "true"), sources = info_with(no_source, "true");
    MPI_Comm first, second;
    MPI_Request request;
    WORKS(MPI_Info_set(tags, "no such hint", "1"));
    WORKS(MPI_Comm_dup_with_info(WORLD, tags, &first));
    CHECK(has_hint(first, no_tag, "true") && has_hint(first, no_source, "false"));
    CHECK(!has_hint(first, "no such hint", "1"));
    WORKS(MPI_Comm_idup_with_info(first, sources, &second, &request));
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(has_hint(second, no_tag, "false") && has_hint(second, no_source, "true"));
    free_comm(second);
    WORKS(MPI_Comm_set_info(first, sources));
    CHECK(has_hint(first, no_tag, "true") && has_hint(first, no_source, "true"));
    WORKS(MPI_Comm_dup(first, &second));
    CHECK(has_hint(second, no_tag, "false"));
    free_comm(second);
    free_comm(first);
    WORKS(MPI_Info_free(&tags));
    WORKS(MPI_Info_free(&sources));
}

static bool is_named(MPI_Comm comm, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    WORKS(MPI_Comm_get_name(comm, name, &length));
    return strcmp(name, expected) == 0 && length == (int)strlen(expected);
}

static void check_names(void)
{
    MPI_Comm copy;
    char text[2 * MPI_MAX_OBJECT_NAME] = "";
    CHECK(is_named(WORLD, "MPI_COMM_WORLD") && is_named(MPI_COMM_SELF, "MPI_COMM_SELF"));
    CHECK(is_named(MPI_COMM_NULL, "MPI_COMM_NULL"));
    WORKS(MPI_Comm_set_name(WORLD, " all"));
    WORKS(MPI_Comm_dup(WORLD, &copy));
    CHECK(is_named(WORLD, " all") && is_named(copy, ""));
    memset(text, 'x', sizeof text - 1);
    WORKS(MPI_Comm_set_name(copy, text));
    text[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(is_named(copy, text));
    free_comm(copy);
}

static void check_traffic_outlives_handle(void)
{
    static char buffer[MPI_BSEND_OVERHEAD + sizeof(int)];
    MPI_Comm copy;
    MPI_Request request;
    int got = -1;
    WORKS(MPI_Comm_dup(WORLD, &copy));
    WORKS(MPI_Comm_attach_buffer(copy, buffer, sizeof buffer));
    WORKS(MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &request));
    WORKS(MPI_Bsend(&world_rank, 1, MPI_INT, (world_rank + 1) % world_size, 0, copy));
    free_comm(copy);
    WORKS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(got == (world_rank + world_size - 1) % world_size);
}

static void check_faults(void)
{
    MPI_Comm comm = MPI_COMM_SELF;
    MPI_Group all = group_of(WORLD);
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&comm));
    FAILS(MPI_ERR_TAG, MPI_Comm_create_group(WORLD, all, -5, &comm));
    if (ON_PANDO) { /* MPICH takes these, and crashes in the merge. */
        FAILS(MPI_ERR_COMM, MPI_Comm_remote_size(WORLD, &(int){0}));
        FAILS(MPI_ERR_COMM, MPI_Intercomm_merge(WORLD, 0, &comm));
        comm = WORLD;
        FAILS(MPI_ERR_ARG, MPI_Comm_split(WORLD, -5, 0, &comm));
        CHECK(comm == MPI_COMM_NULL);
    }
    free_group(all);
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    check_faults();
    check_copies_of_world();
    check_parts();
    check_hints();
    check_names();
    check_traffic_outlives_handle();
    return end();
}
