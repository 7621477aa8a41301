#include "common/wire/query.h"

#include <signal.h>

void query_put(struct msg *msg, const struct query *query)
{
    msg_put_number(msg, query->kind);
    msg_put_number(msg, query->subject);
    msg_put_number(msg, (uint64_t)query->signal);
    msg_put_number(msg, query->with_stacks);
    const char *texts[] = {query->alias, query->directory, query->program, query->search,
                           query->version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        msg_put_text(msg, texts[i] ? texts[i] : "");
}

struct query query_get(struct msg_reader *msg)
{
    struct query query = {.id = msg->job};
    query.kind = (enum query_kind)msg_get_number(msg, QUERY_KIND_COUNT - 1);
    query.subject = msg_get_u32(msg);
    query.signal = (int)msg_get_number(msg, NSIG - 1);
    query.with_stacks = msg_get_flag(msg);
    const char **texts[] = {&query.alias, &query.directory, &query.program, &query.search,
                            &query.version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = msg_get_text(msg);
    return query;
}

void host_record_put(struct msg *msg, const struct host_record *record)
{
    msg_put_number(msg, record->id);
    msg_put_number(msg, record->parent);
    msg_put_number(msg, record->state);
    msg_put_text(msg, record->reason);
    msg_put_text(msg, record->name);
    msg_put_number(msg, record->slots);
    msg_put_number(msg, record->max_slots);
    msg_put_number(msg, record->position);
}

struct host_record host_record_get(struct msg_reader *msg)
{
    struct host_record record;
    record.id = msg_get_u32(msg);
    record.parent = msg_get_u32(msg);
    record.state = (enum host_state)msg_get_number(msg, HOST_STATE_COUNT - 1);
    record.reason = msg_get_text(msg);
    record.name = msg_get_text(msg);
    record.slots = msg_get_u32(msg);
    record.max_slots = msg_get_u32(msg);
    record.position = msg_get_u32(msg);
    return record;
}

void status_record_put(struct msg *msg, const struct status_record *record)
{
    msg_put_number(msg, record->id);
    msg_put_number(msg, record->pid);
    msg_put_number(msg, record->cpus);
    msg_put_number(msg, record->load_percent);
    msg_put_number(msg, record->jobs);
    msg_put_number(msg, record->ranks);
}

struct status_record status_record_get(struct msg_reader *msg)
{
    struct status_record record;
    record.id = msg_get_u32(msg);
    record.pid = msg_get_u32(msg);
    record.cpus = msg_get_u32(msg);
    record.load_percent = msg_get_u32(msg);
    record.jobs = msg_get_u32(msg);
    record.ranks = msg_get_u32(msg);
    return record;
}

void job_record_put(struct msg *msg, const struct job_record *record)
{
    msg_put_number(msg, record->number);
    msg_put_number(msg, record->spawn);
    msg_put_number(msg, record->daemon);
    msg_put_number(msg, record->size);
    msg_put_number(msg, record->age_s);
    msg_put_number(msg, record->is_root);
    msg_put_text(msg, record->alias);
    msg_put_text(msg, record->command);
    msg_put_bytes(msg, record->ranks);
}

struct job_record job_record_get(struct msg_reader *msg)
{
    struct job_record record;
    record.number = msg_get_u32(msg);
    record.spawn = msg_get_u32(msg);
    record.daemon = msg_get_u32(msg);
    record.size = msg_get_u32(msg);
    record.age_s = msg_get_u32(msg);
    record.is_root = msg_get_flag(msg);
    record.alias = msg_get_text(msg);
    record.command = msg_get_text(msg);
    record.ranks = msg_get_bytes(msg);
    return record;
}

void check_record_put(struct msg *msg, const struct check_record *record)
{
    msg_put_number(msg, record->id);
    msg_put_number(msg, record->topic);
    msg_put_text(msg, record->text);
    msg_put_text(msg, record->remedy);
}

struct check_record check_record_get(struct msg_reader *msg)
{
    struct check_record record;
    record.id = msg_get_u32(msg);
    record.topic = (enum check_topic)msg_get_number(msg, CHECK_TOPIC_COUNT - 1);
    record.text = msg_get_text(msg);
    record.remedy = msg_get_text(msg);
    return record;
}
