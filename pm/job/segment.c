#include "pm/job/segment.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "common/basics.h"

int segment_open(struct segment *segment, uint64_t size, struct error *error)
{
    if (segment->size && segment->size != size)
        return error_set(error, "the ranks disagree on the size of their shared memory");
    if (segment->size)
        return segment->fd;
    int fd = memfd_create("pando-channel", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, (off_t)size) < 0) {
        error_format_errno(error, "cannot make %" PRIu64 " bytes of shared memory", size);
        fd_close(&fd);
        return -1;
    }
    *segment = (struct segment){fd, size};
    return fd;
}

void segment_close(struct segment *segment)
{
    if (segment->size)
        fd_close(&segment->fd);
}
