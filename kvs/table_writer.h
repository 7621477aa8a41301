/* The daemon's side of kvs/table.h. A table has one writer. */
#ifndef PANDO_KVS_TABLE_WRITER_H
#define PANDO_KVS_TABLE_WRITER_H

#include "common/error.h"
#include "kvs/table.h"

enum { KVS_TABLE_MIN_CAPACITY = 512 };

/* Makes an empty, complete table in zeroed memory. Only the part in use is ever touched. */
struct kvs_table *kvs_table_format(void *memory, uint32_t capacity);

/* With no value, it records that the key is absent. Fails when the region is full. */
const struct kvs_record *kvs_table_add(struct kvs_table *table, struct bytes key,
                                       const struct bytes *value, uint32_t position,
                                       struct error *error);

/* Drops what is stale, replaced or absent, if enough of that has gathered once `more` bytes are
 * added. Nobody may be reading. Records move, and `log` is told where those with a position go. */
void kvs_table_compact(struct kvs_table *table, size_t more, const struct kvs_record **log);

/* The size at which to compact again, after `kept` bytes were left: twice that, and sooner near the
 * capacity. So compacting costs a constant for each byte that is added. */
static inline size_t kvs_next_compaction(size_t kept, size_t least_gain, size_t capacity)
{
    return kept + MIN(MAX(kept, least_gain), (capacity - kept) / 4);
}

void kvs_table_expire_values(struct kvs_table *table);
void kvs_table_expire_absences(struct kvs_table *table);
void kvs_table_set_complete(struct kvs_table *table, bool complete);

#endif
