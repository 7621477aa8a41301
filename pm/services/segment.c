#include "pm/services/segment.h"

#include "pm/services/memfd.h"
#include "pm/services/pmi.h"

struct segment {
    int fd;
    uint64_t share; /* 0 until there is one */
};

static int on_segment(void *context, uint64_t share, struct error *error)
{
    struct member *member = context;
    struct segment *segment = job_state(member->job, &segment_service);
    if (segment->share && segment->share != share)
        return error_set(error, "the ranks disagree on the size of their shared memory");
    if (!segment->share && (segment->fd = memfd_make(
                                "pando-channel", share * job_share(member->job)->count, error)) < 0)
        return -1;
    segment->share = share;
    return segment->fd;
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->segment = on_segment;
    return 0;
}

static void release(struct job *job)
{
    struct segment *segment = job_state(job, &segment_service);
    if (segment->share)
        fd_close(&segment->fd);
}

const struct job_service segment_service = {
    .state_size = sizeof(struct segment),
    .start = start,
    .release = release,
};
