/* This daemon's prefix of the root's log, kept in step with its table. */
#include "common/memory.h"
#include "kvs/internal.h"

bool kvs_log_is_whole(const struct kvs *kvs)
{
    return kvs->log.held == kvs->log.length;
}

void kvs_log_set_length(struct kvs *kvs, uint32_t length)
{
    kvs->log.length = length;
    kvs_table_set_complete(kvs->config.table, kvs_log_is_whole(kvs));
}

int kvs_log_extend(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error)
{
    struct kvs_log *log = &kvs->log;
    const struct kvs_record *record =
        kvs_table_add(kvs->config.table, key, &value, log->held, error);
    if (!record)
        return -1;
    log->records = mem_grow(log->records, log->held, sizeof(struct kvs_record *));
    log->records[log->held++] = record;
    kvs_log_set_length(kvs, MAX(log->length, log->held));
    return 0;
}

void kvs_log_compact(struct kvs *kvs, size_t more)
{
    kvs_table_compact(kvs->config.table, more, kvs->log.records);
}

static bool has_value(const struct kvs_record *record, struct bytes value)
{
    return record->value_size == value.size &&
           memcmp(kvs_record_value(record).data, value.data, value.size) == 0;
}

int kvs_log_apply(struct kvs *kvs, struct bytes key, struct bytes value, bool *overwrote,
                  struct error *error)
{
    kvs_log_compact(kvs, key.size + value.size);
    const struct kvs_record *record = kvs_table_find(kvs->config.table, key);
    /* A log that is not whole cannot tell where a pair belongs, so it only caches it. */
    if (!kvs_log_is_whole(kvs))
        return (record && has_value(record, value)) ||
                       kvs_table_add(kvs->config.table, key, &value, KVS_UNLOGGED, error)
                   ? 0
                   : -1;
    if (!record || record->position == KVS_UNLOGGED)
        return kvs_log_extend(kvs, key, value, error);
    if (has_value(record, value))
        return 0;
    *overwrote = true;
    record = kvs_table_add(kvs->config.table, key, &value, record->position, error);
    if (!record)
        return -1;
    kvs->log.records[record->position] = record;
    return 0;
}

void kvs_log_drop(struct kvs *kvs)
{
    kvs_table_set_complete(kvs->config.table, false);
    kvs_table_expire_values(kvs->config.table);
    kvs->log.held = 0;
}

int kvs_preset(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error)
{
    return kvs_log_extend(kvs, key, value, error);
}
