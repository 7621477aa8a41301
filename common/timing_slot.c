#include "common/timing_slot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct timing_slot *timing_slot_find(void)
{
    const char *path = getenv(TIMING_VARIABLE), *local_rank = getenv("MPI_LOCALRANKID");
    if (!path || !local_rank)
        return NULL;
    size_t index = strtoul(local_rank, NULL, 10);
    struct timing_slot *slots = MAP_FAILED;
    struct stat file;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    /* Only the daemon's memfd is sealed, so a stale variable cannot lead to someone's file. The
     * kernel may add a seal of its own, against execution. */
    int seals = fd < 0 ? -1 : fcntl(fd, F_GET_SEALS), ours = F_SEAL_GROW | F_SEAL_SHRINK;
    if (seals >= 0 && (seals & (ours | F_SEAL_SEAL | F_SEAL_WRITE)) == ours &&
        fstat(fd, &file) == 0 && index < (size_t)file.st_size / sizeof *slots)
        slots = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    fd_close(&fd);
    return slots == MAP_FAILED ? NULL : slots + index;
}
