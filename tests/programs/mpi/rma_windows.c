/* Windows as objects: their attributes, hints, names and groups, the layout of shared ones, and the
 * attachments of dynamic ones.
 *
 * Ranks: 1 4 */
#include "rma.h"

static int rank, size;

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int flag;
    MPI_Win_get_attr(win, key, &value, &flag);
    CHECK(flag);
    return value;
}

static void check_attributes(MPI_Win win, int flavor, void *base, MPI_Aint bytes, int unit)
{
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE) == bytes);
    CHECK(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == unit);
    CHECK(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR) == flavor);
    CHECK(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
}

/* As mpi4py does. An error would end the job. */
static void access_nothing(MPI_Win win, int target)
{
    MPI_Accumulate(NULL, 0, MPI_BYTE, target, 0, 0, MPI_BYTE, MPI_SUM, win);
    MPI_Accumulate(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, 0, MPI_BYTE, MPI_SUM, win);
    MPI_Get_accumulate(NULL, 0, MPI_BYTE, NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, 0, MPI_BYTE, MPI_SUM,
                       win);
    MPI_Fetch_and_op(NULL, NULL, MPI_BYTE, MPI_PROC_NULL, 0, MPI_SUM, win);
    MPI_Compare_and_swap(NULL, NULL, NULL, MPI_BYTE, MPI_PROC_NULL, 0, win);
}

/* Each rank has its own size and unit, and the target's unit counts. */
static void check_units(MPI_Win win, int flavor, int *base)
{
    int next = (rank + 1) % size;
    check_attributes(win, flavor, base, (MPI_Aint)(rank + 1) * 12, (rank + 1) * 4);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, next, 2, 1, MPI_INT, win);
    MPI_Put(&rank, 1, MPI_INT, MPI_PROC_NULL, 2, 1, MPI_INT, win);
    if (ON_PANDO) /* MPICH checks more of these arguments. */
        access_nothing(win, next);
    MPI_Win_fence(0, win);
    CHECK(base[(size_t)2 * (rank + 1)] == (rank + size - 1) % size);
    MPI_Win_free(&win);
}

static void check_flavors(void)
{
    MPI_Win win;
    MPI_Aint unit = (MPI_Aint)(rank + 1) * 4;
    int *own = malloc(3 * (size_t)unit), *base;
    CHECK(own);
    MPI_Win_create_c(own, 3 * unit, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_units(win, MPI_WIN_FLAVOR_CREATE, own);
    free(own);
    MPI_Win_allocate_c(3 * unit, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    check_units(win, MPI_WIN_FLAVOR_ALLOCATE, base);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_attributes(win, MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1);
    MPI_Win_free(&win);
}

static void check_name_and_group(void)
{
    MPI_Comm reversed;
    MPI_Group expected, group;
    MPI_Win win;
    char name[MPI_MAX_OBJECT_NAME];
    int length, comparison;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_group(reversed, &expected);
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, reversed, &win);
    MPI_Comm_free(&reversed);
    MPI_Win_get_group(win, &group);
    MPI_Group_compare(group, expected, &comparison);
    CHECK(comparison == MPI_IDENT);
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 0 && !*name);
    MPI_Win_set_name(win, "ghost cells");
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 11 && !strcmp(name, "ghost cells"));

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    if (!ON_PANDO) /* MPICH hangs in that MPI_Win_start if a post of the next epoch comes first. */
        MPI_Barrier(MPI_COMM_WORLD);
    /* Epochs with no access keep in step too. */
    for (int i = 0; i < 20; i++) {
        MPI_Win_post(group, 0, win);
        MPI_Win_start(group, 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    MPI_Group_free(&group);
    MPI_Group_free(&expected);
    MPI_Win_free(&win);
}

static MPI_Info info_of(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* NULL means that there is none. */
static bool has_hint(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[64];
    int room = sizeof value, flag;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &room, value, &flag);
    MPI_Info_free(&info);
    return expected ? flag && !strcmp(value, expected) : !flag;
}

static void set_hint(MPI_Win win, const char *key, const char *value)
{
    MPI_Info info = info_of(key, value);
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
}

static void check_hints(void)
{
    MPI_Win win;
    MPI_Info info = info_of("no_locks", "true");
    MPI_Win_create(NULL, 0, 1, info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK(has_hint(win, "accumulate_ordering", "rar,raw,war,waw"));
    CHECK(has_hint(win, "accumulate_ops", "same_op_no_op") && has_hint(win, "same_size", "false"));
    set_hint(win, "accumulate_ordering", "rar,waw");
    set_hint(win, "colour", "green");
    CHECK(has_hint(win, "no_locks", "true") && has_hint(win, "accumulate_ordering", "rar,waw"));
    CHECK(has_hint(win, "colour", NULL));
    if (ON_PANDO) { /* MPICH fails on a value that it does not know. */
        set_hint(win, "accumulate_ordering", "rar,wow");
        CHECK(has_hint(win, "accumulate_ordering", "rar,waw"));
    }
    MPI_Win_free(&win);
}

/* Rank 0 has no memory, unless it is alone. */
static int ints_of(int member, int members)
{
    return members == 1 ? 1 : 3 * member;
}

static void check_shared(MPI_Comm host, bool is_spread)
{
    int member, members, *own, *base, *end = NULL, unit;
    MPI_Aint bytes, large_unit;
    MPI_Win win;
    MPI_Info info = info_of("alloc_shared_noncontig", is_spread ? "true" : "false");
    MPI_Comm_rank(host, &member);
    MPI_Comm_size(host, &members);
    MPI_Win_allocate_shared_c((MPI_Aint)ints_of(member, members) * 4, 4, info, host, &own, &win);
    MPI_Info_free(&info);
    CHECK(has_hint(win, "alloc_shared_noncontig", is_spread ? "true" : "false"));
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int i = 0; i < ints_of(member, members); i++)
        own[i] = 100 * member + i;
    MPI_Win_sync(win);
    MPI_Barrier(host);
    MPI_Win_sync(win);
    for (int other = 0; other < members; other++) {
        MPI_Win_shared_query(win, other, &bytes, &unit, &base);
        CHECK(bytes == (MPI_Aint)ints_of(other, members) * 4 && unit == 4);
        CHECK(bytes ? is_spread || !end || base == end : !base);
        for (int i = 0; i < ints_of(other, members); i++)
            CHECK(base[i] == 100 * other + i);
        end = bytes ? base + ints_of(other, members) : NULL;
    }
    MPI_Win_shared_query_c(win, MPI_PROC_NULL, &bytes, &large_unit, &base);
    CHECK(bytes == (members == 1 ? 4 : 12) && large_unit == 4 && *base == (members == 1 ? 0 : 100));
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void check_allocated(MPI_Comm host)
{
    enum { ALIGNMENT = 1 << 21 };
    int *own, *base, unit, members, reached = 0;
    MPI_Aint bytes;
    MPI_Win win;
    MPI_Info info = info_of("mpi_minimum_memory_alignment", "2097152");
    MPI_Win_allocate(sizeof *own, 1, info, MPI_COMM_WORLD, &own, &win);
    MPI_Info_free(&info);
    if (ON_PANDO) /* MPICH ignores the hint. */
        CHECK((uintptr_t)own % ALIGNMENT == 0);
    *own = rank;
    MPI_Win_fence(0, win);
    for (int other = 0; other < size; other++) {
        MPI_Win_shared_query(win, other, &bytes, &unit, &base);
        CHECK(!bytes || *base == other);
        reached += bytes > 0;
    }
    MPI_Comm_size(host, &members);
    CHECK(reached == members);
    MPI_Win_free(&win);
}

/* One datatype of absolute addresses reaches many attachments, with gaps between them. */
static void check_attachments(void)
{
    enum { PIECES = 40 };
    static int cells[PIECES][4];
    int values[PIECES], next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Aint own[PIECES], theirs[PIECES];
    MPI_Datatype scattered;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int i = 0; i < PIECES; i++) {
        MPI_Win_attach(win, cells[i * 7 % PIECES], 2 * sizeof(int));
        MPI_Get_address(&cells[i][1], &own[i]);
        values[i] = 100 * rank + i;
    }
    MPI_Sendrecv(own, PIECES, MPI_AINT, previous, 0, theirs, PIECES, MPI_AINT, next, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(PIECES, 1, theirs, MPI_INT, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Win_fence(0, win);
    MPI_Put(values, PIECES, MPI_INT, next, 0, 1, scattered, win);
    MPI_Win_fence(0, win);
    MPI_Type_free(&scattered);
    for (int i = 0; i < PIECES; i++) {
        CHECK(cells[i][0] == 0 && cells[i][1] == 100 * previous + i);
        MPI_Win_detach(win, cells[i]);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Comm host;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    check_flavors();
    check_name_and_group();
    check_hints();
    check_shared(host, false);
    check_shared(host, true);
    check_allocated(host);
    check_attachments();
    MPI_Comm_free(&host);
    return finish();
}
