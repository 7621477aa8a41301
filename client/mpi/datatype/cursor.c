/* A cursor goes down through a type until it finds equal blocks at a stride, and copies those in a
 * tight loop. It keeps a frame for each type on the way that has more to come. Only the innermost
 * frames are kept: when they run out, it goes down again from the top to its position, which is
 * also how it starts and skips. */
#include "client/mpi/datatype/cursor.h"

#include "client/mpi/datatype/layout.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

void cursor_start(struct cursor *cursor, struct data data, size_t position)
{
    cursor->data = data;
    cursor->position = position;
    cursor->by_element = false;
    cursor->blocks = (struct cursor_blocks){0};
    cursor->top = cursor->depth = 0;
}

void cursor_start_by_element(struct cursor *cursor, struct data data, size_t position)
{
    cursor_start(cursor, data, position);
    cursor->by_element = true;
}

static uintptr_t times(size_t count, ptrdiff_t stride)
{
    return count * (uintptr_t)stride;
}

/* Whether the cursor takes one of the type as a block. */
static bool is_block(const struct cursor *cursor, const struct datatype *type)
{
    if (!type->is_dense || !cursor->by_element)
        return type->is_dense;
    return datatype_basic(type) && datatype_basic(type)->format != FORMAT_PAIR;
}

/* Leaves the remainder in `position`, and spares the division where it can. */
static size_t divide(size_t *position, size_t unit)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a cursor enters only types with data
    size_t quotient = *position < unit ? 0 : *position / unit;
    *position -= quotient * unit;
    return quotient;
}

static void set_blocks(struct cursor *cursor, struct data block, size_t count, ptrdiff_t stride,
                       size_t position)
{
    size_t first = divide(&position, data_size(block));
    cursor->blocks = (struct cursor_blocks){(uintptr_t)data_bytes(block) + times(first, stride),
                                            data_size(block),
                                            count - first,
                                            position,
                                            stride,
                                            block.type};
}

static size_t find_part(const struct datatype *type, size_t position)
{
    size_t low = 0, high = type->part_count;
    while (position && high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (datatype_part(type, middle).position <= position)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void push(struct cursor *cursor, struct cursor_frame frame)
{
    if (!frame.more && frame.repeat + 1 == frame.type->repeats &&
        frame.next == frame.type->part_count)
        return;
    cursor->top = (cursor->top + 1) % CURSOR_FRAMES;
    cursor->depth = MIN(cursor->depth + 1, CURSOR_FRAMES);
    cursor->frames[cursor->top] = frame;
}

static void pop(struct cursor *cursor)
{
    cursor->top = (cursor->top - 1) % CURSOR_FRAMES;
    cursor->depth--;
}

static struct data data_of_part(uintptr_t base, struct type_part part)
{
    return (struct data){base + (uintptr_t)part.offset, part.count, part.type};
}

/* Finds the blocks at a position within the data. */
static void descend(struct cursor *cursor, struct data data, size_t position)
{
    while (!is_block(cursor, data.type)) {
        const struct datatype *type = data.type;
        size_t first = divide(&position, type->size);
        struct cursor_frame frame = {type, data.base + times(first, type->extent),
                                     data.count - first - 1};
        if (type->part_count == 1 && type->is_flat && is_block(cursor, type->parts->type)) {
            set_blocks(cursor, data_of_part(frame.base, *type->parts), type->repeats, type->stride,
                       position);
            frame.repeat = type->repeats - 1;
            frame.base += times(frame.repeat, type->stride);
            frame.next = 1;
            push(cursor, frame);
            return;
        }
        frame.repeat = position ? divide(&position, type->size / type->repeats) : 0;
        frame.base += times(frame.repeat, type->stride);
        frame.next = find_part(type, position);
        struct type_part part = datatype_part(type, frame.next++);
        push(cursor, frame);
        position -= part.position;
        data = data_of_part(frame.base, part);
    }
    if (data.type->is_contiguous)
        set_blocks(cursor, data, 1, 0, position);
    else
        set_blocks(cursor, data_slice(data, 0, 1), data.count, data.type->extent, position);
}

static uintptr_t base_of_next_instance(const struct cursor_frame *frame)
{
    return frame->base - times(frame->repeat, frame->type->stride) + (uintptr_t)frame->type->extent;
}

/* Finds the next blocks. Some data must be left. */
static void advance(struct cursor *cursor)
{
    while (cursor->depth) {
        struct cursor_frame *frame = &cursor->frames[cursor->top];
        const struct datatype *type = frame->type;
        if (frame->next == type->part_count && frame->repeat + 1 < type->repeats) {
            frame->repeat++;
            frame->base += (uintptr_t)type->stride;
            frame->next = 0;
        }
        if (frame->next < type->part_count) {
            descend(cursor, data_of_part(frame->base, datatype_part(type, frame->next++)), 0);
            return;
        }
        pop(cursor);
        if (frame->more) {
            descend(cursor, (struct data){base_of_next_instance(frame), frame->more, type}, 0);
            return;
        }
    }
    descend(cursor, cursor->data, cursor->position);
}

/* The rest of the current block. Some data must be left. */
static struct run peek(struct cursor *cursor)
{
    const struct cursor_blocks *blocks = &cursor->blocks;
    if (!blocks->count)
        advance(cursor);
    return (struct run){blocks->address + blocks->done, blocks->size - blocks->done,
                        cursor->by_element ? datatype_basic(blocks->type) : NULL};
}

static void pass_blocks(struct cursor *cursor, size_t count)
{
    cursor->blocks.address += times(count, cursor->blocks.stride);
    cursor->blocks.count -= count;
    cursor->blocks.done = 0;
}

/* Moves on within the current block, or just to its end. */
static void pass(struct cursor *cursor, size_t size)
{
    cursor->position += size;
    cursor->blocks.done += size;
    if (cursor->blocks.done == cursor->blocks.size)
        pass_blocks(cursor, 1);
}

void cursor_skip(struct cursor *cursor, size_t size)
{
    if (cursor->blocks.count && size <= cursor->blocks.size - cursor->blocks.done) {
        pass(cursor, size);
    } else if (size) {
        cursor->position += size;
        cursor->blocks.count = cursor->depth = 0;
    }
}

bool cursor_next(struct cursor *cursor, size_t most, struct run *run)
{
    most = MIN(most, cursor_left(cursor));
    if (!most)
        return false;
    struct run next = peek(cursor);
    *run = (struct run){next.address, 0, next.element};
    while (next.address == run->address + run->size && next.element == run->element) {
        size_t size = MIN(next.size, most - run->size);
        pass(cursor, size);
        run->size += size;
        if (run->size == most)
            break;
        next = peek(cursor);
    }
    return true;
}

const struct datatype *cursor_element(struct cursor *cursor)
{
    return cursor_left(cursor) ? peek(cursor).element : NULL;
}

/* From one to two times `unit` bytes, as two moves that may overlap. */
ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t size, size_t unit)
{
    memcpy(to, from, unit);
    memcpy(to + size - unit, from + size - unit, unit);
}

/* Blocks are often a few numbers, for which a call would take most of the time. */
ALWAYS_INLINE void copy(char *bytes, uintptr_t address, size_t size, bool packs)
{
    char *to = packs ? bytes : (char *)address;
    const char *from = packs ? (char *)address : bytes;
    if (__builtin_constant_p(size) || size > 32 || size < 4)
        memcpy(to, from, size);
    else if (size > 16)
        copy_ends(to, from, size, 16);
    else if (size >= 8)
        copy_ends(to, from, size, 8);
    else
        copy_ends(to, from, size, 4);
}

ALWAYS_INLINE void copy_strided(struct cursor_blocks blocks, size_t size, char *bytes, bool packs)
{
    enum { AT_ONCE = 4 };
    uintptr_t address = blocks.address, stride = (uintptr_t)blocks.stride;
    for (; __builtin_constant_p(size) && blocks.count >= AT_ONCE; blocks.count -= AT_ONCE) {
#pragma GCC unroll 4
        for (int i = 0; i < AT_ONCE; i++, bytes += size, address += stride)
            copy(bytes, address, size, packs);
    }
    for (; blocks.count; blocks.count--, bytes += size, address += stride)
        copy(bytes, address, size, packs);
}

/* Moves as many whole blocks as fit, and returns their size. */
ALWAYS_INLINE size_t move_blocks(struct cursor *cursor, char *bytes, size_t room, bool packs)
{
    struct cursor_blocks blocks = cursor->blocks;
    if (blocks.count * blocks.size > room)
        blocks.count = room / blocks.size;
    switch (blocks.size) {
    case 1:
        copy_strided(blocks, 1, bytes, packs);
        break;
    case 2:
        copy_strided(blocks, 2, bytes, packs);
        break;
    case 4:
        copy_strided(blocks, 4, bytes, packs);
        break;
    case 8:
        copy_strided(blocks, 8, bytes, packs);
        break;
    case 16:
        copy_strided(blocks, 16, bytes, packs);
        break;
    default:
        copy_strided(blocks, blocks.size, bytes, packs);
    }
    pass_blocks(cursor, blocks.count);
    cursor->position += blocks.count * blocks.size;
    return blocks.count * blocks.size;
}

/* The same for the parts of a flat type: an indexed one, or an array of structs. */
ALWAYS_INLINE size_t move_parts(struct cursor *cursor, char *bytes, size_t room, bool packs)
{
    struct cursor_frame frame = cursor->frames[cursor->top];
    const struct type_part *parts = frame.type->parts;
    size_t part_count = frame.type->part_count, moved = 0;
    for (;; frame.next = 0) {
        for (; frame.next < part_count; frame.next++) {
            struct data part = data_of_part(frame.base, parts[frame.next]);
            size_t size = data_size(part);
            if (size > room - moved)
                break;
            copy(bytes + moved, (uintptr_t)data_bytes(part), size, packs);
            moved += size;
        }
        if (frame.next < part_count)
            break;
        if (frame.repeat + 1 < frame.type->repeats) {
            frame.repeat++;
            frame.base += (uintptr_t)frame.type->stride;
        } else if (frame.more) {
            frame =
                (struct cursor_frame){frame.type, base_of_next_instance(&frame), frame.more - 1};
        } else {
            break;
        }
    }
    cursor->frames[cursor->top] = frame;
    cursor->position += moved;
    return moved;
}

static bool is_between_flat_parts(const struct cursor *cursor)
{
    if (cursor->blocks.count || !cursor->depth)
        return false;
    const struct datatype *type = cursor->frames[cursor->top].type;
    return type->is_flat && type->part_count > 1;
}

ALWAYS_INLINE void move(struct cursor *cursor, char *bytes, size_t size, bool packs)
{
    for (size_t moved; size; bytes += moved, size -= moved) {
        if (is_between_flat_parts(cursor) && (moved = move_parts(cursor, bytes, size, packs)))
            continue;
        struct run run = peek(cursor);
        if (!cursor->blocks.done && run.size <= size) {
            moved = move_blocks(cursor, bytes, size, packs);
        } else {
            moved = MIN(run.size, size);
            copy(bytes, run.address, moved, packs);
            pass(cursor, moved);
        }
    }
}

void cursor_pack(struct cursor *cursor, void *bytes, size_t size)
{
    move(cursor, bytes, size, true);
}

void cursor_unpack(struct cursor *cursor, const void *bytes, size_t size)
{
    move(cursor, (char *)bytes, size, false);
}

/* A long run on either side serves as the packed form. Short ones go through a buffer that stays in
 * the cache, so that both sides keep their tight loops. */
void cursor_copy(struct cursor *to, struct cursor *from, size_t size)
{
    enum { LONG_RUN = 256 };
    char buffer[4096];
    for (size_t piece; size; size -= piece) {
        struct run source = peek(from), target = peek(to);
        piece = MIN(size, MAX(source.size, target.size));
        if (piece < LONG_RUN) {
            piece = MIN(size, sizeof buffer);
            cursor_pack(from, buffer, piece);
            cursor_unpack(to, buffer, piece);
        } else if (source.size >= piece) {
            cursor_unpack(to, (char *)source.address, piece);
            pass(from, piece);
        } else {
            cursor_pack(from, (char *)target.address, piece);
            pass(to, piece);
        }
    }
}
