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

void kvs_table_expire_values(struct kvs_table *table);
void kvs_table_expire_absences(struct kvs_table *table);
void kvs_table_set_complete(struct kvs_table *table, bool complete);

#endif
