/* Turns a target datatype into stripes, and moves data through them. Blocks that are alike and
 * evenly spaced make one stripe, so a vector of any length costs a message one or a few. */
#include "client/mpi/window/message.h"

/* A pair with a gap is two blocks, which must stay in one message. */
enum { BLOCKS_PER_UNIT = 2 };

static size_t room_beside(size_t stripe_count, size_t unit)
{
    size_t room =
        CHANNEL_MAX_ACTIVE - sizeof(struct fragment) - stripe_count * sizeof(struct stripe);
    return room - room % unit;
}

static bool extend(struct stripe *stripe, uint64_t offset, size_t size)
{
    if (stripe->size != size)
        return false;
    if (stripe->count == 1)
        stripe->stride = (int64_t)(offset - stripe->offset);
    else if (offset != stripe->offset + stripe->count * (uint64_t)stripe->stride)
        return false;
    stripe->count++;
    return true;
}

void stripes_describe(struct fragment *fragment, struct stripe *stripes, struct data target,
                      size_t position, size_t end, size_t unit)
{
    size_t size = end - position, count = 0;
    if (data_is_packed(target)) {
        if (size > CHANNEL_MAX_ACTIVE / 2)
            size = MIN(size, room_beside(1, unit));
        stripes[count++] =
            (struct stripe){(uintptr_t)data_bytes(target) + position, 0, (uint32_t)size, 1};
    } else {
        struct cursor cursor;
        struct run run;
        cursor_start(&cursor, target, position);
        size = MIN(size, room_beside(MAX_STRIPES, unit));
        for (size_t done = 0; cursor_next(&cursor, size - done, &run);) {
            if (!count || !extend(&stripes[count - 1], run.address, run.size))
                stripes[count++] = (struct stripe){run.address, 0, (uint32_t)run.size, 1};
            done += run.size;
            if (count >= MAX_STRIPES - BLOCKS_PER_UNIT)
                size = MIN(size, roundup(done, unit));
        }
    }
    fragment->size = (uint32_t)size;
    fragment->stripe_count = (uint16_t)count;
}

/* The commonest sizes are copied inline. */
static inline void copy_block(void *to, const void *from, size_t size)
{
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

static inline void move(uintptr_t base, const struct stripe *stripe, char *bytes, size_t left,
                        bool gathers)
{
    for (; left; stripe++) {
        uintptr_t address = base + stripe->offset;
        for (uint32_t i = 0; i < stripe->count && left; i++) {
            size_t size = MIN(left, stripe->size);
            if (gathers)
                copy_block(bytes, (void *)address, size);
            else
                copy_block((void *)address, bytes, size);
            address += (uintptr_t)stripe->stride;
            bytes += size;
            left -= size;
        }
    }
}

void stripes_gather(void *bytes, uintptr_t base, const struct stripe *stripes, size_t size)
{
    move(base, stripes, bytes, size, true);
}

void stripes_scatter(uintptr_t base, const struct stripe *stripes, const void *bytes, size_t size)
{
    move(base, stripes, (char *)bytes, size, false);
}
