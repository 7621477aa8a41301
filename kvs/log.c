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

int kvs_log_apply(struct kvs *kvs, struct bytes key, struct bytes value, bool *overwrote,
                  struct error *error)
{
    const struct kvs_record *record = kvs_table_find(kvs->config.table, key);
    if (!record || record->position == KVS_UNLOGGED)
        return kvs_log_extend(kvs, key, value, error);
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
