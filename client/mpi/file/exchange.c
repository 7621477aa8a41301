/* A rank has a few chunks under way at a time, so its memory is bounded. Ranks start a round at
 * different aggregators and wrap around, so that they do not all queue at the same one. */
#include "client/mpi/file/exchange.h"

#include <stdlib.h>

#include "client/mpi/file/chunk.h"

enum { SLOTS = 4, SMALL_PIECE = 64 << 10, SAMPLED_PIECES = 64 };

struct slot {
    struct parcel request, reply;
    struct chunk *chunk;
    size_t position, size;
};

struct exchange {
    struct access *access;
    struct slot slots[SLOTS];
    size_t sent, settled; /* chunks; the slots are a ring */

    /* Positions in the view. The round goes from `pivot` to `end`, and then from the access's
     * `next` to `pivot`. */
    size_t pivot, end, position, left;
    int64_t pieces;
};

bool exchange_suits(const struct access *access)
{
    const struct file *file = access->file;
    enum choice choice = access->is_write ? file->hints.merge_writes : file->hints.merge_reads;
    /* Overlapping writes would be mixed, which atomic mode forbids. */
    if (choice == CHOICE_DISABLE || file->is_atomic || !access_has_more(access) ||
        !view_ascends(&file->view, access->next, access->end))
        return false;
    if (choice == CHOICE_ENABLE)
        return true;
    struct cursor cursor;
    view_walk(&file->view, &cursor, access->next, access->end);
    size_t count = 0;
    for (struct run run;
         count < SAMPLED_PIECES && cursor_next(&cursor, access->end - cursor.position, &run);)
        count++;
    return cursor.position - access->next <= count * SMALL_PIECE;
}

bool exchange_was_thin(const struct file *file, int64_t pieces)
{
    return pieces <
           file->hints.block_size * file->hints.aggregators / SMALL_PIECE / 2 / file->comm->size;
}

struct exchange *exchange_create(struct access *access, struct task *task, struct error *error)
{
    struct exchange *self = allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->access = access;
    for (int i = 0; i < SLOTS; i++) {
        parcel_init(&self->slots[i].request, access->file->comm, task);
        parcel_init(&self->slots[i].reply, access->file->comm, task);
    }
    return self;
}

void exchange_destroy(struct exchange *self)
{
    for (int i = 0; self && i < SLOTS; i++)
        free(self->slots[i].chunk);
    free(self);
}

int64_t exchange_pieces(const struct exchange *self)
{
    return self->pieces;
}

/* The first position from `from` on that is in this block or a later one. */
static size_t find_block(const struct access *access, size_t from, size_t end, uint64_t block)
{
    int64_t offset;
    if (__builtin_mul_overflow(block, access->file->hints.block_size, &offset))
        return end;
    return view_find(&access->file->view, from, end, offset);
}

void exchange_begin(struct exchange *self, int64_t offset)
{
    const struct access *access = self->access;
    const struct file *file = access->file;
    uint64_t first = (uint64_t)(offset / file->hints.block_size);
    uint64_t blocks = (uint64_t)file->hints.aggregators;
    /* Conversion goes only forwards. */
    uint64_t turn = access->payload.datarep ? 0 : (uint64_t)file->comm->rank % blocks;
    self->end = access_has_more(access)
                    ? find_block(access, access->next, access->end, first + blocks)
                    : access->next;
    self->position = self->pivot = find_block(access, access->next, self->end, first + turn);
    self->left = self->end - access->next;
    self->pieces = 0;
}

/* False if the chunk is full. */
static bool add_piece(struct chunk *chunk, uint32_t offset, uint32_t size)
{
    if (chunk->count) {
        struct series *last = &chunk->series[chunk->count - 1];
        if (last->count == 1)
            last->stride = offset - last->offset;
        if (last->size == size && offset == last->offset + last->count * last->stride) {
            last->count++;
            return true;
        }
    }
    if (chunk->count == CHUNK_SERIES)
        return false;
    chunk->series[chunk->count++] = (struct series){offset, size, 0, 1};
    return true;
}

/* Lists the next pieces, as far as one block and one chunk go. */
static void describe(struct exchange *self, struct slot *slot)
{
    const struct access *access = self->access;
    const struct file *file = access->file;
    if (self->position == self->end)
        self->position = access->next;
    size_t position = self->position;
    size_t end = MIN(position < self->pivot ? self->pivot : self->end, position + CHUNK_BYTES);
    struct chunk *chunk = slot->chunk;
    *chunk = (struct chunk){view_offset(&file->view, position) / file->hints.block_size,
                            TAG_FIRST_REPLY + (uint32_t)(slot - self->slots)};
    end = find_block(access, position, end, (uint64_t)chunk->block + 1);

    struct cursor cursor;
    view_walk(&file->view, &cursor, position, end);
    uintptr_t origin = (uintptr_t)(chunk->block * file->hints.block_size);
    for (struct run run; cursor_next(&cursor, end - self->position, &run) &&
                         add_piece(chunk, (uint32_t)(run.address - origin), (uint32_t)run.size);
         self->pieces++)
        self->position += run.size;
    slot->position = position;
    slot->size = self->position - position;
    self->left -= slot->size;
}

static int send_chunk(struct exchange *self, struct slot *slot, struct error *error)
{
    struct access *access = self->access;
    const struct file *file = access->file;
    if (!slot->chunk && !(slot->chunk = malloc(CHUNK_ROOM)))
        return error_set(error, "no memory for a collective access to %s",
                         file->storage.label.text);
    describe(self, slot);
    char *bytes = chunk_bytes(slot->chunk);
    size_t carried = access->is_write ? slot->size : 0;
    struct error fault;
    if (carried &&
        payload_get(&access->payload, slot->position - access->start, bytes, carried, &fault) < 0) {
        access_fail(access, &fault);
        return 0;
    }
    self->sent++;
    int rank = file->aggregators[slot->chunk->block % file->hints.aggregators];
    if (parcel_receive(&slot->reply, bytes, slot->size - carried, rank, (int)slot->chunk->reply_tag,
                       error) < 0)
        return -1;
    return parcel_send(&slot->request, slot->chunk, (size_t)(bytes - (char *)slot->chunk) + carried,
                       rank, TAG_CHUNK, error);
}

static void take_reply(struct access *access, const struct slot *slot)
{
    if (access->is_write || access->fault.code || slot->position >= access->end)
        return;
    size_t size = slot->reply.transfer.message_size;
    if (size < slot->size)
        access->end = slot->position + size;
    struct error fault;
    if (payload_put(&access->payload, slot->position - access->start, chunk_bytes(slot->chunk),
                    size, &fault) < 0)
        access_fail(access, &fault);
}

int exchange_advance(struct exchange *self, struct error *error)
{
    struct access *access = self->access;
    for (;;) {
        const struct slot *oldest = &self->slots[self->settled % SLOTS];
        size_t under_way = self->sent - self->settled;
        if (under_way && oldest->request.transfer.done && oldest->reply.transfer.done) {
            take_reply(access, oldest);
            self->settled++;
        } else if (under_way < SLOTS && self->left && !access->fault.code) {
            if (send_chunk(self, &self->slots[self->sent % SLOTS], error) < 0)
                return -1;
        } else if (under_way) {
            return 0;
        } else {
            access->next = MIN(self->end, access->end);
            return 1;
        }
    }
}
