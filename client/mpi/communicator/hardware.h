/* The parts of its host that a process is confined to. Levels have the names that hwloc gives them,
 * as in the standard's examples. */
#ifndef PANDO_CLIENT_MPI_COMMUNICATOR_HARDWARE_H
#define PANDO_CLIENT_MPI_COMMUNICATOR_HARDWARE_H

#include "client/mpi/core/info.h"

/* From large to small, on most machines. */
enum hardware_level {
    HARDWARE_MACHINE,
    HARDWARE_PACKAGE,
    HARDWARE_DIE,
    HARDWARE_NUMA_NODE,
    HARDWARE_L3_CACHE,
    HARDWARE_L2_CACHE,
    HARDWARE_L1_CACHE,
    HARDWARE_CORE,
    HARDWARE_PU,
    HARDWARE_LEVELS
};

/* Such as "hwloc://Core". */
const char *hardware_level_name(enum hardware_level level);
/* The name may be in any case, and may lack "hwloc://". */
bool hardware_level_named(const char *name, enum hardware_level *level);

enum { INSTANCE_NONE = -1 };

/* A number for the one instance of the level that has all the CPUs which this process may use. It
 * is INSTANCE_NONE if they lie in several, or if the kernel does not tell. */
int hardware_instance(enum hardware_level level);

/* For each level that the host has, whether the process is confined to one instance of it. */
struct info *hardware_info(struct error *error);

#endif
