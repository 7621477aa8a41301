#include "kvs/table_writer.h"

enum { FIRST_INDEX_SLOTS = 64 };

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
    size = roundup(size, sizeof(uint32_t));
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

struct kvs_table *kvs_table_format(void *memory, uint32_t capacity)
{
    struct kvs_table *table = memory;
    struct kvs_index *index = at(table, sizeof *table);
    index->mask = FIRST_INDEX_SLOTS - 1;
    table->layout = KVS_TABLE_LAYOUT;
    table->capacity = capacity;
    table->used = (uint32_t)(sizeof *table + index_size(FIRST_INDEX_SLOTS));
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
    uint32_t offset, slots = 4 * (old->mask + 1);
    if (claim(table, index_size(slots), &offset, error) < 0)
        return -1;
    struct kvs_index *index = at(table, offset);
    index->mask = slots - 1;
    index->keys = old->keys;
    for (uint32_t i = 0; i <= old->mask; i++) {
        if (!old->slots[i])
            continue;
        const struct kvs_record *record = at(table, old->slots[i]);
        uint32_t slot = record->hash & index->mask;
        while (index->slots[slot])
            slot = (slot + 1) & index->mask;
        publish(&index->slots[slot], old->slots[i]);
    }
    publish(&table->index, offset);
    return 0;
}

const struct kvs_record *kvs_table_add(struct kvs_table *table, struct bytes key,
                                       const struct bytes *value, uint32_t position,
                                       struct error *error)
{
    uint32_t offset, slot;
    uint64_t size = sizeof(struct kvs_record) + key.size + (value ? value->size : 0) + 1;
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
    if (!kvs_table_probe(table, key, record->hash, &slot))
        index->keys++;
    publish(&index->slots[slot], offset);
    return record;
}

void kvs_table_expire_values(struct kvs_table *table)
{
    publish(&table->values_from, table->used);
}

void kvs_table_expire_absences(struct kvs_table *table)
{
    publish(&table->absences_from, table->used);
}

void kvs_table_set_complete(struct kvs_table *table, bool complete)
{
    publish(&table->complete, complete);
}
