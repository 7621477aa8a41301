/* Warnings for the user. Each daemon passes on only the first on a topic, so a thousand ranks that
 * notice the same thing cause one message. */
#include <stdlib.h>

#include "common/containers.h"
#include "pm/job/internal.h"

enum { MOST_TOPICS = 64 };

struct notice_topic {
    struct notice_topic *next;
    char *name;
};

void notices_add(struct job *job, const char *topic, const char *text)
{
    struct notice_topic *seen;
    unsigned count = 0;
    LL_FOREACH (job->topics, seen) {
        if (text_is(seen->name, topic) || ++count == MOST_TOPICS)
            return;
    }
    seen = mem_new(struct notice_topic);
    seen->name = mem_string(topic);
    LL_PREPEND(job->topics, seen);

    struct msg msg = msg_begin(MSG_NOTICE, job->spec.id);
    msg_put_text(&msg, topic);
    msg_put_text(&msg, text);
    route_post(job, KVS_UP, &msg);
}

int notices_receive(struct job *job, struct msg_reader *msg, struct error *error)
{
    const char *topic = msg_get_text(msg);
    const char *text = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    notices_add(job, topic, text);
    return 0;
}

void notices_release(struct job *job)
{
    struct notice_topic *topic, *next;
    LL_FOREACH_SAFE (job->topics, topic, next) {
        free(topic->name);
        free(topic);
    }
}
