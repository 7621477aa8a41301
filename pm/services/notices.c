#include "pm/services/notices.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"

struct notices {
    char *topics[64];
    size_t count;
};

void notices_add(struct job *job, const char *topic, const char *text)
{
    struct notices *seen = job_state(job, &notices_service);
    if (seen->count == COUNT_OF(seen->topics))
        return;
    for (size_t i = 0; i < seen->count; i++)
        if (text_is(seen->topics[i], topic))
            return;
    seen->topics[seen->count++] = mem_string(topic);

    struct msg msg = msg_begin(MSG_NOTICE, job_spec(job)->id);
    notice_put(&msg, &(struct notice){topic, text});
    route_post(job_route(job), EDGE_UP, &msg);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct notice notice = notice_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    notices_add(job, notice.topic, notice.text);
    return 0;
}

static void release(struct job *job)
{
    struct notices *seen = job_state(job, &notices_service);
    while (seen->count)
        free(seen->topics[--seen->count]);
}

static const struct job_handler handlers[] = {{MSG_NOTICE, FROM_BRANCH, receive}, {0}};

const struct job_service notices_service = {
    .state_size = sizeof(struct notices),
    .handlers = handlers,
    .release = release,
};
