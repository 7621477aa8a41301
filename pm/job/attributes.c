/* PMI-2's node attributes, which the job's ranks on this host see at once. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/internal.h"

struct attribute {
    char *key, *value;
    UT_hash_handle hh;
};

static void answer(struct member *member, const char *value)
{
    struct bytes bytes = bytes_of(value ? value : "");
    pmi_engine_answer(member->engine, value ? &bytes : NULL);
}

void attributes_put(struct job *job, const char *key, const char *value)
{
    struct attribute *attribute;
    HASH_FIND_STR(job->attributes, key, attribute);
    if (!attribute) {
        attribute = mem_new(struct attribute);
        attribute->key = mem_string(key);
        HASH_ADD_KEYPTR(hh, job->attributes, attribute->key, strlen(key), attribute);
    }
    free(attribute->value);
    attribute->value = mem_string(value);

    for (uint32_t i = 0; i < job->members.started; i++) {
        struct member *member = &job->members.list[i];
        if (member->awaited_attribute && text_is(member->awaited_attribute, key)) {
            free(member->awaited_attribute);
            member->awaited_attribute = NULL;
            job->attribute_waiters--;
            answer(member, value);
        }
    }
}

void attributes_get(struct member *member, const char *key, bool waits)
{
    struct attribute *attribute;
    HASH_FIND_STR(member->job->attributes, key, attribute);
    if (attribute || !waits) {
        answer(member, attribute ? attribute->value : NULL);
        return;
    }
    member->awaited_attribute = mem_string(key);
    member->job->attribute_waiters++;
    attributes_fail_if_stuck(member->job);
}

void attributes_fail_if_stuck(struct job *job)
{
    const struct member *waiter = NULL;
    if (!job->attribute_waiters || job->members.started < job->members.count)
        return;
    for (uint32_t i = 0; i < job->members.count; i++) {
        const struct member *member = &job->members.list[i];
        enum pmi_wait wait = pmi_engine_wait(member->engine);
        if (member->has_exited)
            continue;
        if (wait != PMI_WAIT_ATTRIBUTE && wait != PMI_WAIT_BARRIER && wait != PMI_WAIT_RING)
            return;
        waiter = waiter || !member->awaited_attribute ? waiter : member;
    }
    if (waiter)
        job_fail(
            job, EXIT_FAILURE,
            "rank %u on %s waits for the node attribute '%s', and no rank there can put it any "
            "more",
            waiter->rank, job_host(job), error_excerpt(waiter->awaited_attribute).text);
}

void attributes_release(struct job *job)
{
    while (job->attributes) {
        struct attribute *attribute = job->attributes;
        TABLE_REMOVE(job->attributes, attribute);
        free(attribute->key);
        free(attribute->value);
        free(attribute);
    }
    for (uint32_t i = 0; i < job->members.started; i++)
        free(job->members.list[i].awaited_attribute);
}
