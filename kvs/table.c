#include "kvs/table.h"

static uint32_t acquire(const _Atomic uint32_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

static const void *at(const struct kvs_table *table, uint32_t offset)
{
    return (const char *)table + offset;
}

/* FNV-1a, folded because the index uses the low bits. It is part of the layout. */
uint32_t kvs_table_hash(struct bytes key)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ (unsigned char)key.data[i]) * 16777619U;
    return hash ^ hash >> 15;
}

const struct kvs_record *kvs_table_probe(const struct kvs_table *table, struct bytes key,
                                         uint32_t hash, uint32_t *slot)
{
    const struct kvs_index *index = at(table, acquire(&table->index));
    for (*slot = hash & index->mask;; *slot = (*slot + 1) & index->mask) {
        uint32_t offset = acquire(&index->slots[*slot]);
        if (!offset)
            return NULL;
        const struct kvs_record *record = at(table, offset);
        if (record->hash == hash && record->key_size == key.size &&
            memcmp(record->text, key.data, key.size) == 0)
            return record;
    }
}

const struct kvs_record *kvs_table_find(const struct kvs_table *table, struct bytes key)
{
    uint32_t slot;
    const struct kvs_record *record = kvs_table_probe(table, key, kvs_table_hash(key), &slot);
    if (!record)
        return NULL;
    bool absence = record->value_size == KVS_ABSENCE;
    const void *fresh = at(table, acquire(absence ? &table->absences_from : &table->values_from));
    return (const void *)record >= fresh ? record : NULL;
}

enum kvs_presence kvs_table_get(const struct kvs_table *table, struct bytes key,
                                struct bytes *value)
{
    /* First, or the table could become complete just after we missed a key. */
    bool complete = acquire(&table->complete);
    const struct kvs_record *record = kvs_table_find(table, key);
    if (!record)
        return complete ? KVS_ABSENT : KVS_UNKNOWN;
    if (record->value_size == KVS_ABSENCE)
        return KVS_ABSENT;
    *value = kvs_record_value(record);
    return KVS_FOUND;
}
