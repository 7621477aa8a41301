/* A hash table in one region of memory, written by a daemon and read by its ranks without a lock.
 * This header is the readers' side.
 *
 * The region grows at its end. Records never change, an overwrite appends, and a full index is
 * replaced by a larger one, so a reader always finds a whole record. The daemon compacts the region
 * only while all its ranks are in a fence, so nobody may read between entering one and its release.
 * Those two messages also order the memory. */
#ifndef PANDO_KVS_TABLE_H
#define PANDO_KVS_TABLE_H

#include <stdatomic.h>

#include "common/basics.h"

/* A rank's libpmi may be older or newer than its daemon. It reads only a layout that it knows. */
enum { KVS_TABLE_LAYOUT = 0x70616e01 };

/* Offsets count bytes from the start of the region. */
struct kvs_table {
    uint32_t layout;
    uint32_t capacity;
    uint32_t used;
    _Atomic uint32_t index;
    _Atomic uint32_t values_from;   /* values before this offset are stale */
    _Atomic uint32_t absences_from; /* and so are absences before this one */
    _Atomic uint32_t complete;      /* whether a key that is not here does not exist */

    /* The rest is the writer's own, and no part of the layout. */
    uint32_t compact_at;
    bool has_garbage;
};

struct kvs_index {
    uint32_t mask, keys;
    _Atomic uint32_t slots[]; /* offsets of records, by linear probing; 0 is free */
};

#define KVS_ABSENCE UINT32_MAX
#define KVS_UNLOGGED UINT32_MAX

struct kvs_record {
    uint32_t hash;
    uint32_t key_size;
    uint32_t value_size; /* or KVS_ABSENCE, which records that the key does not exist */
    uint32_t position;   /* in the root's log, or KVS_UNLOGGED */
    char text[];         /* the key, the value and a NUL */
};

enum kvs_presence { KVS_FOUND, KVS_ABSENT, KVS_UNKNOWN };

/* A value that is found stays where it is until the next fence, and is followed by a NUL. */
enum kvs_presence kvs_table_get(const struct kvs_table *table, struct bytes key,
                                struct bytes *value);

/* The rest is shared with the writer. */

uint32_t kvs_table_hash(struct bytes key);

/* The key's newest record, stale or not, or NULL. `slot` is where it is or would go. */
const struct kvs_record *kvs_table_probe(const struct kvs_table *table, struct bytes key,
                                         uint32_t hash, uint32_t *slot);

/* The key's record unless that is stale, or NULL. */
const struct kvs_record *kvs_table_find(const struct kvs_table *table, struct bytes key);

static inline struct bytes kvs_record_key(const struct kvs_record *record)
{
    return (struct bytes){record->text, record->key_size};
}

static inline struct bytes kvs_record_value(const struct kvs_record *record)
{
    return (struct bytes){record->text + record->key_size, record->value_size};
}

#endif
