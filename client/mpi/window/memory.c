/* A rank's own window memory, and what is attached to a dynamic window. Origins know nothing of
 * attachments: the target checks each fragment, and registers one when it is first asked for it. */
#include <stdlib.h>

#include "client/mpi/window/internal.h"

struct attachment {
    uintptr_t base;
    size_t size; /* an empty one may lie within another */
    bool is_registered;
    struct registration registration;
};

int memory_register(struct win *win, struct registration *registration, bool *is_registered,
                    void *base, size_t size, struct error *error)
{
    if (!size || win->segment.count == win->comm->size) {
        registration->region = (struct region){.address = (uintptr_t)base};
        return 0;
    }
    if (channel_register(win_channel(win), registration, base, size, error) < 0)
        return -1;
    *is_registered = true;
    return 0;
}

/* How many attachments begin at or below the address. */
static size_t count_up_to(const struct win *win, uintptr_t address)
{
    size_t low = 0, high = win->attachment_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (win->attachments[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last one that has any byte from `first` to `last`, or NULL. */
static struct attachment *find(const struct win *win, uintptr_t first, uintptr_t last)
{
    for (size_t i = count_up_to(win, last); i--;) {
        struct attachment *attachment = &win->attachments[i];
        if (attachment->size)
            return attachment->base + attachment->size > first ? attachment : NULL;
    }
    return NULL;
}

bool memory_covers(const struct win *win, struct span span)
{
    if (win->flavor != WIN_FLAVOR_DYNAMIC)
        return span.offset <= win->size && span.size <= win->size - span.offset;
    for (uint64_t done = 0; done < span.size;) {
        const struct attachment *attachment = find(win, span.offset + done, span.offset + done);
        if (!attachment)
            return false;
        done = attachment->base + attachment->size - span.offset;
    }
    return true;
}

int memory_locate(struct win *win, struct span span, struct region *region, struct error *error)
{
    struct attachment *it = find(win, span.offset, span.offset);
    if (!it || span.size > it->base + it->size - span.offset)
        return 0;
    if (!it->is_registered && memory_register(win, &it->registration, &it->is_registered,
                                              (void *)it->base, it->size, error) < 0)
        return -1;
    *region = it->registration.region;
    region->address += span.offset - it->base;
    return 1;
}

static int check_dynamic(const struct win *win, struct error *error)
{
    if (win->flavor == WIN_FLAVOR_DYNAMIC)
        return 0;
    return error_raise(error, ERR_RMA_FLAVOR,
                       "the window is not dynamic; make it with MPI_Win_create_dynamic");
}

static int make_room(struct win *win, struct error *error)
{
    if (win->attachment_count < win->attachment_room)
        return 0;
    size_t room = MAX(2 * win->attachment_room, 4);
    struct attachment *more = reallocarray(win->attachments, room, sizeof *more);
    if (!more)
        return error_raise(error, ERR_NO_MEM, "out of memory");
    win->attachments = more;
    win->attachment_room = room;
    return 0;
}

int win_attach(struct win *win, void *base, size_t size, struct error *error)
{
    uintptr_t address = (uintptr_t)base;
    if (check_dynamic(win, error) < 0)
        return -1;
    if (size && (!base || size > UINTPTR_MAX - address))
        return error_raise(error, ERR_RMA_ATTACH, "no memory has %zu bytes at %p", size, base);
    const struct attachment *other = size ? find(win, address, address + size - 1) : NULL;
    if (other)
        return error_raise(error, ERR_RMA_ATTACH,
                           "the %zu bytes at %p overlap the %zu that are attached at %p", size,
                           base, other->size, (void *)other->base);
    if (make_room(win, error) < 0)
        return -1;
    size_t index = count_up_to(win, address);
    struct attachment *place = &win->attachments[index];
    memmove(place + 1, place, (win->attachment_count++ - index) * sizeof *place);
    *place = (struct attachment){address, size};
    return 0;
}

static void detach(struct win *win, size_t index)
{
    struct attachment *place = &win->attachments[index];
    if (place->is_registered)
        channel_deregister(win_channel(win), &place->registration);
    memmove(place, place + 1, (--win->attachment_count - index) * sizeof *place);
}

int win_detach(struct win *win, const void *base, struct error *error)
{
    if (check_dynamic(win, error) < 0)
        return -1;
    size_t count = count_up_to(win, (uintptr_t)base);
    if (!count || win->attachments[count - 1].base != (uintptr_t)base)
        return error_raise(error, ERR_RMA_ATTACH, "no memory is attached at %p", base);
    /* An empty one goes first, since it may share its base with memory that is still in use. */
    size_t index = count - 1;
    if (win->attachments[index].size && index &&
        win->attachments[index - 1].base == (uintptr_t)base)
        index--;
    detach(win, index);
    return 0;
}

void memory_detach_all(struct win *win)
{
    while (win->attachment_count)
        detach(win, win->attachment_count - 1);
    free(win->attachments);
    win->attachments = NULL;
}
