#include "kvs/table_writer.h"

#include <stdlib.h>

enum { FIRST_INDEX_SLOTS = 64, INDEX_GROWTH = 4, LEAST_GAIN = 256 << 10 };

static void publish(_Atomic uint32_t *word, uint32_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

static void *at(struct kvs_table *table, uint32_t offset)
{
    return (char *)table + offset;
}

static int claim(struct kvs_table *table, uint64_t size, uint32_t *offset, struct error *error)
{
    if (size > table->capacity - table->used)
        return error_set(error, "the job's key-value store is full at %u bytes", table->capacity);
    *offset = table->used;
    table->used += (uint32_t)size;
    return 0;
}

static size_t index_size(size_t slots)
{
    return sizeof(struct kvs_index) + slots * sizeof(uint32_t);
}

static size_t record_size(size_t key_size, size_t value_size)
{
    return roundup(sizeof(struct kvs_record) + key_size + value_size + 1, sizeof(uint32_t));
}

static void plan_compaction(struct kvs_table *table, uint32_t kept)
{
    table->compact_at = (uint32_t)kvs_next_compaction(kept, LEAST_GAIN, table->capacity);
}

/* Adds a record whose key the index does not have. */
static void enter(struct kvs_table *table, struct kvs_index *index, uint32_t offset)
{
    const struct kvs_record *record = at(table, offset);
    uint32_t slot = record->hash & index->mask;
    while (index->slots[slot])
        slot = (slot + 1) & index->mask;
    publish(&index->slots[slot], offset);
    index->keys++;
}

struct kvs_table *kvs_table_format(void *memory, uint32_t capacity)
{
    struct kvs_table *table = memory;
    struct kvs_index *index = at(table, sizeof *table);
    index->mask = FIRST_INDEX_SLOTS - 1;
    table->layout = KVS_TABLE_LAYOUT;
    table->capacity = capacity;
    table->used = (uint32_t)(sizeof *table + index_size(FIRST_INDEX_SLOTS));
    plan_compaction(table, 0);
    publish(&table->index, sizeof *table);
    publish(&table->complete, true);
    return table;
}

/* Keeps the index at most half full. Readers may go on using the old one. */
static int make_room_in_index(struct kvs_table *table, struct error *error)
{
    struct kvs_index *old = at(table, table->index);
    if (old->keys <= old->mask / 2)
        return 0;
    uint32_t offset, slots = INDEX_GROWTH * (old->mask + 1);
    if (claim(table, index_size(slots), &offset, error) < 0)
        return -1;
    struct kvs_index *index = at(table, offset);
    index->mask = slots - 1;
    for (uint32_t i = 0; i <= old->mask; i++)
        if (old->slots[i])
            enter(table, index, old->slots[i]);
    publish(&table->index, offset);
    return 0;
}

const struct kvs_record *kvs_table_add(struct kvs_table *table, struct bytes key,
                                       const struct bytes *value, uint32_t position,
                                       struct error *error)
{
    uint32_t offset, slot;
    size_t size = record_size(key.size, value ? value->size : 0);
    if (make_room_in_index(table, error) < 0 || claim(table, size, &offset, error) < 0)
        return NULL;
    struct kvs_record *record = at(table, offset);
    record->hash = kvs_table_hash(key);
    record->key_size = (uint32_t)key.size;
    record->value_size = value ? (uint32_t)value->size : KVS_ABSENCE;
    record->position = position;
    memcpy(record->text, key.data, key.size);
    if (value)
        memcpy(record->text + key.size, value->data, value->size);

    struct kvs_index *index = at(table, table->index);
    bool replaces = kvs_table_probe(table, key, record->hash, &slot);
    index->keys += !replaces;
    table->has_garbage |= replaces || !value;
    publish(&index->slots[slot], offset);
    return record;
}

static int compare_offsets(const void *one, const void *other)
{
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

/* The offsets of the values that are not stale, in ascending order. Returns their count. */
static uint32_t list_live(struct kvs_table *table, uint32_t *offsets)
{
    const struct kvs_index *index = at(table, table->index);
    uint32_t count = 0;
    for (uint32_t i = 0; i <= index->mask; i++) {
        uint32_t offset = index->slots[i];
        if (offset && offset >= table->values_from &&
            ((struct kvs_record *)at(table, offset))->value_size != KVS_ABSENCE)
            offsets[count++] = offset;
    }
    qsort(offsets, count, sizeof *offsets, compare_offsets);
    return count;
}

/* The live records slide to the front, and a new index, no larger than the old, follows them. */
static void keep_only(struct kvs_table *table, uint32_t *offsets, uint32_t count,
                      const struct kvs_record **log)
{
    uint32_t end = sizeof *table, slots = FIRST_INDEX_SLOTS;
    for (uint32_t i = 0; i < count; i++) {
        const struct kvs_record *record = at(table, offsets[i]);
        size_t size = record_size(record->key_size, record->value_size);
        record = memmove(at(table, end), record, size);
        if (record->position != KVS_UNLOGGED)
            log[record->position] = record;
        offsets[i] = end;
        end += (uint32_t)size;
    }
    struct kvs_index *index = memset(at(table, end), 0, table->used - end);
    while (count > slots / 2)
        slots *= INDEX_GROWTH;
    index->mask = slots - 1;
    for (uint32_t i = 0; i < count; i++)
        enter(table, index, offsets[i]);
    table->used = end + (uint32_t)index_size(slots);
    publish(&table->index, end);
    publish(&table->values_from, 0);
    publish(&table->absences_from, 0);
}

void kvs_table_compact(struct kvs_table *table, size_t more, const struct kvs_record **log)
{
    if (!table->has_garbage || table->used + record_size(more, 0) <= table->compact_at)
        return;
    const struct kvs_index *index = at(table, table->index);
    uint32_t *offsets = reallocarray(NULL, index->keys + 1, sizeof *offsets);
    if (!offsets)
        return; /* the table works without */
    keep_only(table, offsets, list_live(table, offsets), log);
    free(offsets);
    table->has_garbage = false;
    plan_compaction(table, table->used);
}

void kvs_table_expire_values(struct kvs_table *table)
{
    publish(&table->values_from, table->used);
    table->has_garbage = true;
    plan_compaction(table, 0);
}

void kvs_table_expire_absences(struct kvs_table *table)
{
    publish(&table->absences_from, table->used);
}

void kvs_table_set_complete(struct kvs_table *table, bool complete)
{
    publish(&table->complete, complete);
}
