/* Splits by hardware and by process set. Each rank binds itself to one CPU, in turn. */
/* Ranks: 1 4 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>

#include "contexts.h"

static const char resource_key[] = "mpi_hw_resource_type";

static MPI_Comm split_by(MPI_Comm comm, int type, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    MPI_Comm part;
    WORKS(MPI_Comm_split_type(comm, type, 0, info, &part));
    WORKS(MPI_Info_free(&info));
    return part;
}

static void check_same(MPI_Comm part, MPI_Comm expected)
{
    CHECK(part != MPI_COMM_NULL && comparison_of(part, expected) == MPI_CONGRUENT);
    free_comm(part);
}

static void check_hosts(MPI_Comm host)
{
    MPI_Comm part;
    check_same(split_by(WORLD, MPI_COMM_TYPE_HW_GUIDED, resource_key, "mpi_shared_memory"), host);
    check_same(split_by(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, resource_key, "mpi_shared_memory"),
               host);
    CHECK(split_by(WORLD, MPI_COMM_TYPE_HW_GUIDED, resource_key, "abacus") == MPI_COMM_NULL);
    WORKS(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, MPI_INFO_NULL, &part));
    CHECK(part == MPI_COMM_NULL);
    WORKS(MPI_Comm_split_type(host, rank_in(host) ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED,
                              -world_rank, MPI_INFO_NULL, &part));
    CHECK((part == MPI_COMM_NULL) == (rank_in(host) == 0));
    if (part != MPI_COMM_NULL) {
        CHECK(rank_in(part) == size_of(host) - 1 - rank_in(host));
        free_comm(part);
    }
}

static void check_psets(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    WORKS(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    WORKS(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    WORKS(MPI_Comm_create_from_group(group, "psets", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all));
    free_group(group);
    CHECK(split_by(all, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "none") == MPI_COMM_NULL);
    if (ON_PANDO) { /* MPICH leaves every process out. */
        check_same(split_by(all, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD"),
                   all);
        check_same(split_by(all, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"),
                   MPI_COMM_SELF);
    }
    free_comm(all);
    WORKS(MPI_Session_finalize(&session));
}

/* Returns the last part. */
static MPI_Comm check_descent(MPI_Comm comm)
{
    MPI_Comm part;
    MPI_Info info;
    WORKS(MPI_Info_create(&info));
    WORKS(MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &part));
    int keys;
    WORKS(MPI_Info_get_nkeys(info, &keys));
    WORKS(MPI_Info_free(&info));
    if (part == MPI_COMM_NULL)
        return comm;
    CHECK(size_of(part) < size_of(comm) && keys == 1);
    free_comm(comm);
    return check_descent(part);
}

static bool is_confined_to(const char *level, const char *answer)
{
    MPI_Info info;
    WORKS(MPI_Get_hw_resource_info(&info));
    bool result = info_has(info, level, answer);
    WORKS(MPI_Info_free(&info));
    return result;
}

/* Returns how many CPUs it has. */
static int bind_to(int first, int count)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = first; cpu < first + count; cpu++)
        CPU_SET(cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
    CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
    return CPU_COUNT(&set);
}

static int bind_to_nth(int n)
{
    cpu_set_t set;
    n %= bind_to(0, CPU_SETSIZE);
    CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
    int cpu = 0;
    while (!CPU_ISSET(cpu, &set) || n-- > 0)
        cpu++;
    bind_to(cpu, 1);
    return cpu;
}

static void check_binding(MPI_Comm host)
{
    MPI_Comm sharers, copy;
    WORKS(MPI_Comm_split(host, bind_to_nth(rank_in(host)), 0, &sharers));
    WORKS(MPI_Comm_dup(WORLD, &copy));
    check_same(split_by(WORLD, MPI_COMM_TYPE_HW_GUIDED, resource_key, "hwloc://PU"), sharers);
    check_same(check_descent(copy), sharers);
    free_comm(sharers);
    CHECK(is_confined_to("hwloc://PU", "true") && is_confined_to("hwloc://Core", "true"));
    MPI_Comm core = split_by(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, resource_key, "core");
    CHECK(size_of(core) <= size_of(host));
    free_comm(core);

    int cpus = bind_to(0, CPU_SETSIZE);
    CHECK(is_confined_to("hwloc://PU", cpus > 1 ? "false" : "true"));
    if (cpus > 1)
        CHECK(split_by(WORLD, MPI_COMM_TYPE_HW_GUIDED, resource_key, "PU") == MPI_COMM_NULL);
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    MPI_Comm host, part;
    WORKS(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    check_hosts(host);
    check_psets();
    if (ON_PANDO) /* MPICH does not follow a binding that changes after its start. */
        check_binding(host);
    FAILS(MPI_ERR_ARG, MPI_Comm_split_type(WORLD, 12345, 0, MPI_INFO_NULL, &part));
    free_comm(host);
    return end();
}
