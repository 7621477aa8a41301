#include "pm/services/segment.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/services/memfd.h"
#include "pm/services/pmi.h"

struct segment {
    int fd;
    uint64_t share;
    uint32_t leavers; /* ranks that have gone on to the next */
    struct segment *next;
};

struct segments {
    struct segment *oldest;
};

struct user {
    struct segment *segment;
};

static struct user *user_of(const struct member *member)
{
    return member_state(member, &segment_service);
}

static struct call_name read_call(const struct segment *segment, uint32_t index)
{
    struct call_name name = {""};
    struct call_slot slot;
    if (segment->share < sizeof slot ||
        pread(segment->fd, &slot, sizeof slot, (off_t)(index * segment->share)) != sizeof slot ||
        slot.mark != CALL_SLOT_WAITING)
        return name;
    for (size_t i = 0; i + 1 < sizeof name.text && slot.name[i]; i++)
        name.text[i] = isalnum((unsigned char)slot.name[i]) ? slot.name[i] : '_';
    return name;
}

/* The rank may be writing a name. One that reads the same twice is whole. */
struct call_name segment_awaited_call(const struct member *member)
{
    const struct segment *segment = user_of(member)->segment;
    if (!segment || !pmi_service_program(member).has_begun)
        return (struct call_name){""};
    struct call_name name = read_call(segment, member->index);
    return text_is(name.text, read_call(segment, member->index).text) ? name
                                                                      : (struct call_name){""};
}

bool segment_wait_note(const struct member *member, struct wait_note *note)
{
    const struct segment *segment = user_of(member)->segment;
    if (!segment || segment->share < sizeof(struct call_slot) ||
        !pmi_service_program(member).has_begun)
        return false;
    char first[sizeof *note], again[sizeof *note];
    off_t at = (off_t)(member->index * segment->share + offsetof(struct call_slot, note));
    if (pread(segment->fd, first, sizeof first, at) != sizeof first ||
        pread(segment->fd, again, sizeof again, at) != sizeof again ||
        memcmp(first, again, sizeof first) != 0)
        return false;
    memcpy(note, first, sizeof first);
    return note->seal == WAIT_NOTE_SEAL;
}

static void drop_oldest(struct segments *segments)
{
    struct segment *segment = segments->oldest;
    segments->oldest = segment->next;
    fd_close(&segment->fd);
    free(segment);
}

static int on_segment(void *context, uint64_t share, struct error *error)
{
    const struct member *member = context;
    uint32_t ranks = job_share(member->job)->count;
    struct segments *segments = job_state(member->job, &segment_service);
    struct segment *last = user_of(member)->segment;
    struct segment **next = last ? &last->next : &segments->oldest;
    if (!*next) {
        int fd = memfd_make("pando-channel", share * ranks, error);
        if (fd < 0)
            return -1;
        *next = mem_new(struct segment);
        **next = (struct segment){fd, share};
    }
    struct segment *segment = *next;
    if (segment->share != share)
        return error_set(error, "the ranks disagree on the size of their shared memory");
    user_of(member)->segment = segment;
    if (last && ++last->leavers == ranks)
        drop_oldest(segments);
    return segment->fd;
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->segment = on_segment;
    return 0;
}

static void release(struct job *job)
{
    struct segments *segments = job_state(job, &segment_service);
    while (segments->oldest)
        drop_oldest(segments);
}

const struct job_service segment_service = {
    .state_size = sizeof(struct segments),
    .rank_state_size = sizeof(struct user),
    .start = start,
    .release = release,
};
