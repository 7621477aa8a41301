/* For a write, a bitmap records which bytes of the block have come, and only those are written. For
 * a read, the block is read when the first chunk asks for it. */
#include "client/mpi/file/aggregator.h"

#include <stdlib.h>

#include "client/mpi/file/chunk.h"
#include "client/mpi/file/pieces.h"

enum { SLOTS = 2, WORD_BITS = 64 };

struct slot {
    struct parcel request, reply;
    struct chunk *chunk;
    bool is_listening; /* its request is awaited, or has come and is not served yet */
};

struct aggregator {
    struct access *access;
    int64_t low, high;
    bool is_stopping;
    struct slot slots[SLOTS];

    int64_t block;       /* which one it holds, or -1 */
    int64_t origin;      /* the offset of the buffer's first byte */
    size_t skipped;      /* the bytes of the block before that */
    size_t first, limit; /* the buffer has nothing outside these */
    char *buffer;
    uint64_t *present;
    struct piece *pieces;
};

struct aggregator *aggregator_create(struct access *access, struct task *task, int64_t low,
                                     int64_t high, struct error *error)
{
    struct aggregator *self = allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (struct aggregator){.access = access, .low = low, .high = high, .block = -1};
    size_t size = (size_t)MIN(high - low, access->file->hints.block_size);
    bool has_all = (self->buffer = malloc(size));
    if (access->is_write)
        has_all = has_all && (self->present = calloc(size / WORD_BITS + 1, sizeof(uint64_t))) &&
                  (self->pieces = malloc(MIN(size, PIECES_AT_ONCE) * sizeof *self->pieces));
    for (struct slot *slot = self->slots; slot < self->slots + SLOTS; slot++) {
        parcel_init(&slot->request, access->file->comm, task);
        parcel_init(&slot->reply, access->file->comm, task);
        has_all = has_all && (slot->chunk = malloc(CHUNK_ROOM));
    }
    if (has_all)
        return self;
    error_format(error, "no memory to gather %zu bytes of %s; lower the hint cb_buffer_size", size,
                 access->file->storage.label.text);
    aggregator_destroy(self);
    return NULL;
}

void aggregator_destroy(struct aggregator *self)
{
    if (!self)
        return;
    for (int i = 0; i < SLOTS; i++)
        free(self->slots[i].chunk);
    free(self->buffer);
    free(self->present);
    free(self->pieces);
    free(self);
}

static void mark(uint64_t *bits, size_t from, size_t size)
{
    size_t word = from / WORD_BITS, last = (from + size - 1) / WORD_BITS;
    uint64_t mask = UINT64_MAX << from % WORD_BITS;
    for (; word < last; mask = UINT64_MAX)
        bits[word++] |= mask;
    bits[last] |= mask & UINT64_MAX >> (WORD_BITS - 1 - (from + size - 1) % WORD_BITS);
}

/* The first bit from there on that has this value, or `limit`. */
static size_t find(const uint64_t *bits, size_t from, size_t limit, bool value)
{
    while (from < limit) {
        uint64_t word = (value ? bits[from / WORD_BITS] : ~bits[from / WORD_BITS]);
        if (word >>= from % WORD_BITS)
            return MIN(from + (size_t)__builtin_ctzll(word), limit);
        from += WORD_BITS - from % WORD_BITS;
    }
    return limit;
}

/* Writes a batch of pieces from `*at` on, after moving their bytes together. */
static int write_batch(struct aggregator *self, size_t *at, struct error *error)
{
    char *bytes = self->buffer + *at;
    size_t count = 0, packed = 0;
    while (count < PIECES_AT_ONCE && *at < self->limit) {
        size_t end = find(self->present, *at, self->limit, false), size = end - *at;
        if (count)
            memmove(bytes + packed, self->buffer + *at, size);
        self->pieces[count++] = (struct piece){self->origin + (int64_t)*at, size};
        packed += size;
        *at = find(self->present, end, self->limit, true);
    }
    struct file *file = self->access->file;
    return pieces_write(&file->storage, (struct pieces){self->pieces, count}, bytes,
                        file->hints.sieve_writes == CHOICE_ENABLE, error);
}

static void flush(struct aggregator *self)
{
    if (self->access->is_write && self->block >= 0) {
        struct error fault;
        for (size_t at = self->first; at < self->limit && !self->access->fault.code;)
            if (write_batch(self, &at, &fault) < 0)
                access_fail(self->access, &fault);
        size_t word = self->first / WORD_BITS;
        memset(self->present + word, 0, (self->limit / WORD_BITS + 1 - word) * sizeof(uint64_t));
    }
    self->block = -1;
}

void aggregator_release(struct aggregator *self, int64_t offset)
{
    if (offset == INT64_MAX || self->block < offset / self->access->file->hints.block_size)
        flush(self);
}

static void turn_to(struct aggregator *self, int64_t block)
{
    flush(self);
    struct file *file = self->access->file;
    int64_t start = block * file->hints.block_size;
    self->block = block;
    self->origin = MAX(start, self->low);
    self->skipped = (size_t)(self->origin - start);
    self->first = SIZE_MAX;
    self->limit = 0;
    if (self->access->is_write)
        return;
    size_t size = (size_t)MIN(file->hints.block_size, self->high - start) - self->skipped;
    struct error fault;
    ssize_t got =
        pieces_read(&file->storage, (struct pieces){&(struct piece){self->origin, size}, 1},
                    self->buffer, false, &fault);
    if (got < 0)
        access_fail(self->access, &fault);
    else
        self->limit = (size_t)got;
}

static void scatter(struct aggregator *self, struct chunk *chunk)
{
    const char *bytes = chunk_bytes(chunk);
    size_t end = 0;
    for (uint32_t i = 0; i < chunk->count; i++) {
        struct series series = chunk->series[i];
        for (size_t at = series.offset - self->skipped; series.count--; at += series.stride) {
            memcpy(self->buffer + at, bytes, series.size);
            mark(self->present, at, series.size);
            bytes += series.size;
            end = at + series.size;
        }
    }
    self->first = MIN(self->first, chunk->series->offset - self->skipped);
    self->limit = MAX(self->limit, end);
}

/* Returns how many bytes came before the end of the file. */
static size_t gather(const struct aggregator *self, struct chunk *chunk)
{
    char *bytes = chunk_bytes(chunk);
    for (uint32_t i = 0; i < chunk->count; i++) {
        struct series series = chunk->series[i];
        for (size_t at = series.offset - self->skipped; series.count-- && at < self->limit;
             at += series.stride) {
            size_t size = MIN(series.size, self->limit - at);
            memcpy(bytes, self->buffer + at, size);
            bytes += size;
        }
    }
    return (size_t)(bytes - chunk_bytes(chunk));
}

static int serve(struct aggregator *self, struct slot *slot, struct error *error)
{
    struct chunk *chunk = slot->chunk;
    /* A chunk of the next round may come before this rank has seen the last one end. */
    if (chunk->block != self->block)
        turn_to(self, chunk->block);
    size_t size = 0;
    if (self->access->is_write)
        scatter(self, chunk);
    else
        size = gather(self, chunk);
    return parcel_send(&slot->reply, chunk_bytes(chunk), size,
                       slot->request.transfer.envelope.source, (int)chunk->reply_tag, error);
}

int aggregator_serve(struct aggregator *self, struct error *error)
{
    for (struct slot *slot = self->slots; slot < self->slots + SLOTS; slot++)
        while (slot->request.transfer.done && slot->reply.transfer.done) {
            slot->is_listening = !slot->is_listening;
            if ((slot->is_listening ? parcel_receive(&slot->request, slot->chunk, CHUNK_ROOM,
                                                     CHANNEL_ANY, TAG_CHUNK, error)
                                    : serve(self, slot, error)) < 0)
                return -1;
        }
    return 0;
}

int aggregator_stop(struct aggregator *self, struct error *error)
{
    bool is_quiet = true;
    for (struct slot *slot = self->slots; slot < self->slots + SLOTS; slot++) {
        struct transfer *request = &slot->request.transfer;
        if (!self->is_stopping && !request->done &&
            channel_cancel(slot->request.comm->world->channel, request, error) < 0)
            return -1;
        is_quiet &= request->done && slot->reply.transfer.done;
    }
    self->is_stopping = true;
    return is_quiet;
}
