/* Tells file systems apart by their magic numbers and their options in /proc. */
#include "client/mpi/file/mount.h"

#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "common/basics.h"

/* Older kernels' headers lack these. */
#define MAGIC_XFS 0x58465342
#define MAGIC_CIFS 0xff534d42
#define MAGIC_SMB2 0xfe534d42

enum mount_kind mount_kind_of(int fd)
{
    struct statfs system;
    struct stat file;
    if (fstatfs(fd, &system) < 0 || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
        return MOUNT_OTHER;
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC:
    case MAGIC_XFS:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
        return MOUNT_LOCAL;
    case NFS_SUPER_MAGIC:
    case MAGIC_CIFS:
    case MAGIC_SMB2:
        return MOUNT_CACHED;
    default:
        return MOUNT_OTHER;
    }
}

static bool has_local_locks(const char *line)
{
    static const char options[][18] = {",nolock", ",local_lock=all", ",local_lock=posix", ",nobrl",
                                       ",localflock"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strstr(line, options[i]))
            return true;
    return false;
}

bool mount_keeps_locks_local(int fd)
{
    struct stat file;
    FILE *mounts = fstat(fd, &file) < 0 ? NULL : fopen("/proc/self/mountinfo", "re");
    if (!mounts)
        return true;
    char device[32], found[32], *line = NULL;
    (void)snprintf(device, sizeof device, "%u:%u", major(file.st_dev), minor(file.st_dev));
    bool is_local = true;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;)
        if (sscanf(line, "%*s %*s %31s", found) == 1 && text_is(found, device)) {
            is_local = has_local_locks(line);
            break;
        }
    free(line);
    (void)fclose(mounts);
    return is_local;
}
