#include "common/wire/log_event.h"

#include <stdlib.h>

const char *log_topic_name(enum log_topic topic)
{
    static const char *const names[LOG_TOPIC_COUNT] = {
        [LOG_OF_DAEMON] = "daemon", [LOG_OF_LOGIN] = "login",   [LOG_OF_LINK] = "link",
        [LOG_OF_LOSS] = "loss",     [LOG_OF_SIGNAL] = "signal", [LOG_OF_JOB] = "job",
        [LOG_OF_RANK] = "rank",     [LOG_OF_PMI] = "pmi",       [LOG_OF_PMIX] = "pmix",
        [LOG_OF_MAIL] = "mail",     [LOG_OF_CRASH] = "crash",   [LOG_OF_GAP] = "gap"};
    return names[topic];
}

/* Valid UTF-8 is not enough: to a terminal in another encoding, some of its bytes are controls. */
size_t log_escape(char *to, size_t capacity, const char *text)
{
    size_t length = 0;
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        bool is_plain = byte >= ' ' && byte <= '~';
        if (length + (is_plain ? 1 : strlen("\\xNN")) >= capacity)
            break;
        if (is_plain)
            to[length++] = *text;
        else
            length += (size_t)snprintf(to + length, capacity - length, "\\x%02x", byte);
    }
    to[length] = '\0';
    return length;
}

struct log_line log_event_format(const struct log_event *event, bool with_date)
{
    char when[24] = "", job[32] = "", host[LOG_MAX_HOST], text[LOG_MAX_TEXT];
    struct tm local;
    if (!localtime_r(&(time_t){(time_t)(event->time_ns / 1000000000)}, &local) ||
        !strftime(when, sizeof when, with_date ? "%F %T" : "%T", &local))
        *when = '\0';
    if (event->spawn)
        snprintf(job, sizeof job, " job %u.%u", event->job, event->spawn);
    else if (event->job)
        snprintf(job, sizeof job, " job %u", event->job);
    log_escape(host, sizeof host, event->host);
    log_escape(text, sizeof text, event->text);
    struct log_line line;
    snprintf(line.text, sizeof line.text, "%s.%06u %s%s: %s\n", when,
             (unsigned)(event->time_ns % 1000000000 / 1000), host, job, text);
    return line;
}

static int by_time(const void *left, const void *right)
{
    const struct log_event *one = left, *other = right;
    return one->time_ns != other->time_ns ? (one->time_ns < other->time_ns ? -1 : 1)
                                          : strcmp(one->host, other->host);
}

struct log_events log_events_sorted(struct bytes encoded)
{
    struct log_events events = {0};
    struct msg_reader fields = msg_open_fields(encoded);
    while (msg_has_more(&fields)) {
        struct log_event event = log_event_get(&fields);
        if (fields.malformed)
            break;
        events.list = mem_grow(events.list, events.count, sizeof event);
        events.list[events.count++] = event;
    }
    if (events.count)
        qsort(events.list, events.count, sizeof *events.list, by_time);
    return events;
}

/* Moves the newest of a level, as far as `kept` stays within the size. Returns how many. */
static size_t keep_newest(struct msg *kept, size_t size, struct log_events events,
                          enum log_level level)
{
    size_t count = 0;
    for (size_t i = events.count; i--;) {
        if (events.list[i].level != level)
            continue;
        size_t before = kept->size;
        log_event_put(kept, &events.list[i]);
        if (kept->size > size) {
            kept->size = before;
            break;
        }
        count++;
    }
    return count;
}

uint64_t log_events_trim(struct msg *encoded, size_t size)
{
    if (encoded->size <= size)
        return 0;
    struct log_events events = log_events_sorted(msg_bytes(encoded));
    struct msg kept = {0};
    size_t count = keep_newest(&kept, size, events, LOG_STEP);
    count += keep_newest(&kept, size, events, LOG_DETAIL);
    free(events.list);
    msg_release(encoded);
    *encoded = kept;
    return events.count - count;
}
