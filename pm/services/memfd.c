#include "pm/services/memfd.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "common/basics.h"

int memfd_make(const char *label, uint64_t size, struct error *error)
{
    int fd = memfd_create(label, MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0)
        return fd;
    int cause = errno;
    fd_close(&fd);
    return error_set(error, "cannot make %" PRIu64 " bytes of shared memory: %s%s", size,
                     strerror(cause),
                     cause == EFBIG    ? "; check ulimit -f"
                     : cause == EMFILE ? "; check ulimit -n"
                                       : "");
}
