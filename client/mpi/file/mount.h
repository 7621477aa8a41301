/* What the file system under a descriptor can be trusted with. */
#ifndef PANDO_CLIENT_MPI_FILE_MOUNT_H
#define PANDO_CLIENT_MPI_FILE_MOUNT_H

#include <stdbool.h>

enum mount_kind {
    MOUNT_LOCAL,  /* a mapping and a write reach the same page of this host's cache */
    MOUNT_CACHED, /* NFS and SMB: the hosts' caches do not agree by themselves */
    MOUNT_OTHER,  /* such as Lustre: reads and writes work as POSIX says, and no more is assumed */
};

enum mount_kind mount_kind_of(int fd);
/* Whether its locks may succeed without binding other hosts. True when in doubt. */
bool mount_keeps_locks_local(int fd);

#endif
