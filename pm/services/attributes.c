/* PMI-2's node attributes, which the job's ranks on this host see at once. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/services/pmi.h"

extern const struct job_service attributes_service;

struct attribute {
    char *key, *value;
    UT_hash_handle hh;
};

struct attributes {
    struct attribute *table;
    uint32_t waiters;
};

struct reader {
    char *awaited_key;
};

static struct attributes *state_of(const struct job *job)
{
    return job_state(job, &attributes_service);
}

static struct reader *reader_of(const struct member *member)
{
    return member_state(member, &attributes_service);
}

static void answer(const struct member *member, const char *value)
{
    struct bytes bytes = bytes_of(value ? value : "");
    pmi_engine_answer(pmi_service_engine(member), value ? &bytes : NULL);
}

static void on_put(void *context, const char *key, const char *value)
{
    const struct member *putter = context;
    const struct job_share *share = job_share(putter->job);
    struct attributes *attributes = state_of(putter->job);
    struct attribute *attribute;
    HASH_FIND_STR(attributes->table, key, attribute);
    if (!attribute) {
        attribute = mem_new(struct attribute);
        attribute->key = mem_string(key);
        HASH_ADD_KEYPTR(hh, attributes->table, attribute->key, strlen(key), attribute);
    }
    free(attribute->value);
    attribute->value = mem_string(value);

    for (uint32_t i = 0; i < share->count && attributes->waiters; i++) {
        struct reader *reader = reader_of(&share->members[i]);
        if (reader->awaited_key && text_is(reader->awaited_key, key)) {
            free(reader->awaited_key);
            reader->awaited_key = NULL;
            attributes->waiters--;
            answer(&share->members[i], value);
        }
    }
}

/* If a rank waits for one, and all the others here are gone or wait too. */
static void fail_if_stuck(struct job *job)
{
    const struct member *waiter = NULL;
    if (!state_of(job)->waiters)
        return;
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        const struct member *member = &job_share(job)->members[i];
        enum pmi_wait wait = pmi_engine_wait(pmi_service_engine(member));
        if (member_has_exited(member))
            continue;
        if (wait != PMI_WAIT_ATTRIBUTE && wait != PMI_WAIT_BARRIER && wait != PMI_WAIT_RING)
            return;
        waiter = waiter || !reader_of(member)->awaited_key ? waiter : member;
    }
    if (waiter)
        job_fail(
            job, EXIT_FAILURE,
            "rank %u on %s waits for the node attribute '%s', and no rank there can put it any "
            "more",
            waiter->rank, job_host(job), error_excerpt(reader_of(waiter)->awaited_key).text);
}

static void on_get(void *context, const char *key, bool waits)
{
    const struct member *member = context;
    struct attributes *attributes = state_of(member->job);
    struct attribute *attribute;
    HASH_FIND_STR(attributes->table, key, attribute);
    if (attribute || !waits) {
        answer(member, attribute ? attribute->value : NULL);
        return;
    }
    reader_of(member)->awaited_key = mem_string(key);
    attributes->waiters++;
    fail_if_stuck(member->job);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_FENCED || event == RANK_EXITED)
        fail_if_stuck(member->job);
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->put_attribute = on_put;
    pmi_service_ops(job)->get_attribute = on_get;
    return 0;
}

static void release(struct job *job)
{
    struct attributes *attributes = state_of(job);
    while (attributes->table) {
        struct attribute *attribute = attributes->table;
        TABLE_REMOVE(attributes->table, attribute);
        free(attribute->key);
        free(attribute->value);
        free(attribute);
    }
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        free(reader_of(&job_share(job)->members[i])->awaited_key);
}

const struct job_service attributes_service = {
    .state_size = sizeof(struct attributes),
    .rank_state_size = sizeof(struct reader),
    .start = start,
    .rank_changed = on_rank_changed,
    .release = release,
};
