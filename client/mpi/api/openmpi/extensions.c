#include "extensions.h"

#include <sched.h>
#include <stdio.h>

#include "client/mpi/communicator/communicator.h"
#include "client/mpi/communicator/hardware.h"
#include "client/mpi/datatype/constructors.h"

/* Unlike the standard's guided split, this leaves no process out: one that may run on several
 * instances of the level is alone. The second vote is without those that have given UNDEFINED. */
static int split_by_level(struct comm *comm, enum hardware_level level, int key, struct info *info,
                          struct comm **made, struct error *error)
{
    struct comm *host = NULL;
    if (comm_split_type(comm, COMM_TYPE_SHARED, key, NULL, &host, error) < 0)
        return -1;
    if (!host)
        return 0;
    int instance = hardware_instance(level);
    uint64_t colour = instance == INSTANCE_NONE ? (uint64_t)INT32_MAX + 1 + (uint64_t)host->rank
                                                : (uint64_t)instance;
    int result = comm_split(host, colour, 0, made, error);
    object_drop(host);
    if (*made)
        comm_set_info(*made, info);
    return result;
}

int split_by_type(struct comm *comm, int type, int key, struct info *info, struct comm **made,
                  struct error *error)
{
    static const enum hardware_level levels[] = {
        [OMPI_COMM_TYPE_HWTHREAD] = HARDWARE_PU,      [OMPI_COMM_TYPE_CORE] = HARDWARE_CORE,
        [OMPI_COMM_TYPE_L1CACHE] = HARDWARE_L1_CACHE, [OMPI_COMM_TYPE_L2CACHE] = HARDWARE_L2_CACHE,
        [OMPI_COMM_TYPE_L3CACHE] = HARDWARE_L3_CACHE, [OMPI_COMM_TYPE_SOCKET] = HARDWARE_PACKAGE,
        [OMPI_COMM_TYPE_NUMA] = HARDWARE_NUMA_NODE};
    switch (type) {
    case MPI_UNDEFINED:
        return comm_split_type(comm, UNDEFINED, key, info, made, error);
    case MPI_COMM_TYPE_SHARED:
    case OMPI_COMM_TYPE_BOARD:
    case OMPI_COMM_TYPE_HOST:
        return comm_split_type(comm, COMM_TYPE_SHARED, key, info, made, error);
    case MPI_COMM_TYPE_HW_GUIDED:
        return comm_split_type(comm, COMM_TYPE_HW_GUIDED, key, info, made, error);
    case MPI_COMM_TYPE_HW_UNGUIDED:
        return comm_split_type(comm, COMM_TYPE_HW_UNGUIDED, key, info, made, error);
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        return comm_split_type(comm, COMM_TYPE_RESOURCE_GUIDED, key, info, made, error);
    case OMPI_COMM_TYPE_CU:
    case OMPI_COMM_TYPE_CLUSTER:
        if (comm_split(comm, 0, key, made, error) < 0)
            return -1;
        if (*made)
            comm_set_info(*made, info);
        return 0;
    default:
        return (size_t)type < COUNT_OF(levels)
                   ? split_by_level(comm, levels[type], key, info, made, error)
                   : refuse_choice(type, "split_type", ERR_ARG, error);
    }
}

int forget_long_keys(struct info *info, struct error *error)
{
    for (int i = info->count; i-- > 0;)
        if (strlen(info->entries[i].key) >= MPI_MAX_INFO_KEY &&
            info_delete(info, info->entries[i].key, error) < 0)
            return -1;
    return 0;
}

uint32_t abi_complex_pairs[ABI_COMPLEX_PAIRS];

uint32_t abi_complex_pair(uint32_t which)
{
    if (abi_complex_pairs[which])
        return abi_complex_pairs[which];
    struct error error;
    const struct datatype *member = datatype_predefined(which ? TYPE_DOUBLE_COMPLEX : TYPE_COMPLEX);
    const struct datatype *pair = datatype_contiguous(false, 2, member, &error);
    if (!pair || name_set(&library.world, &pair->object,
                          which ? "MPI_2DOUBLE_COMPLEX" : "MPI_2COMPLEX", &error) < 0)
        call_die(library.world.call, &error);
    datatype_commit(pair);
    return abi_complex_pairs[which] = handle_index(pair);
}

/* The form of the texts is free, and here it is the same for both formats. */
int OMPI_Affinity_str(ompi_affinity_fmt_t fmt_type, char ompi_bound[OMPI_AFFINITY_STRING_MAX],
                      char current_binding[OMPI_AFFINITY_STRING_MAX],
                      char exists[OMPI_AFFINITY_STRING_MAX])
{
    enum { ROOM = OMPI_AFFINITY_STRING_MAX, MOST_CPUS = 1 << 14 };
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    long count = sysconf(_SC_NPROCESSORS_CONF);
    if (count < 0 || sched_getaffinity(0, sizeof set, set) < 0)
        return MPI_ERR_OTHER;
    snprintf(ompi_bound, ROOM, "not bound by Open MPI");
    snprintf(exists, ROOM, "%ld CPUs", count);
    int length = snprintf(current_binding, ROOM, "CPUs");
    for (int cpu = 0; cpu < MOST_CPUS && length < ROOM; cpu++)
        if (CPU_ISSET_S(cpu, sizeof set, set))
            length += snprintf(current_binding + length, (size_t)(ROOM - length), " %d", cpu);
    return MPI_SUCCESS;
}
