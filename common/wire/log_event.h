/* The events of the daemons' logs, as they travel and as users read them. */
#ifndef PANDO_COMMON_WIRE_LOG_EVENT_H
#define PANDO_COMMON_WIRE_LOG_EVENT_H

#include "common/wire/record.h"

/* Also how much --verbose shows. Whatever comes for each rank or request is a detail. */
enum log_level { LOG_NOTHING, LOG_STEP, LOG_DETAIL };

enum log_topic {
    LOG_OF_DAEMON,
    LOG_OF_LOGIN,
    LOG_OF_LINK,
    LOG_OF_LOSS,
    LOG_OF_SIGNAL,
    LOG_OF_JOB,
    LOG_OF_RANK,
    LOG_OF_PMI,
    LOG_OF_PMIX,
    LOG_OF_MAIL,
    LOG_OF_CRASH, /* the keeper's own event, after the daemon's last */
    LOG_OF_GAP,   /* events are missing here */
    LOG_TOPIC_COUNT
};

enum {
    LOG_MAX_HOST = 256,
    LOG_MAX_TEXT = 1024,
    /* Bytes of MSG_LOG that may be unacknowledged on one edge of one job. */
    LOG_WINDOW = 64 << 10,
    LOG_MAX_REPORT = 4 << 20,
};

struct log_event {
    enum log_level level;
    enum log_topic topic;
    uint32_t job, spawn; /* the job's number, or 0 for an event of the tree */
    bool has_crashed;    /* its daemon has, and this is one of the last events */
    uint64_t time_ns;    /* since 1970, on the tree's clock: see pm/log/log.h */
    const char *host, *text;
};

RECORD(log_event)
{
    CODEC_NUMBER(codec, &self->level, LOG_DETAIL);
    CODEC_NUMBER(codec, &self->topic, LOG_TOPIC_COUNT - 1);
    codec_u32(codec, &self->job);
    codec_u32(codec, &self->spawn);
    codec_flag(codec, &self->has_crashed);
    codec_u64(codec, &self->time_ns);
    codec_text(codec, &self->host);
    codec_text(codec, &self->text);
}

enum log_scope {
    LOG_ALL_KEPT,
    LOG_CRASHES,
    LOG_NEWS, /* what no such query has had yet; for the launcher that boots the tree */
};

struct log_query {
    enum log_scope scope;
    enum log_level level;
    const char *host;  /* empty for all */
    uint32_t job;      /* 0 for all */
    const char *alias; /* instead of that, unless it is empty */
};

RECORD(log_query)
{
    CODEC_NUMBER(codec, &self->scope, LOG_NEWS);
    CODEC_NUMBER(codec, &self->level, LOG_DETAIL);
    codec_text(codec, &self->host);
    codec_u32(codec, &self->job);
    codec_text(codec, &self->alias);
}

struct log_report {
    uint64_t now_ns;
    uint64_t omitted; /* older events that a ring or a report had no room for */
    struct bytes events;
};

RECORD(log_report)
{
    codec_u64(codec, &self->now_ns);
    codec_u64(codec, &self->omitted);
    codec_rest(codec, &self->events);
}

const char *log_topic_name(enum log_topic topic);

/* Copies as much as fits, with every byte but printable ASCII as \xNN. Returns the length. */
size_t log_escape(char *to, size_t capacity, const char *text);

struct log_line {
    char text[LOG_MAX_HOST + LOG_MAX_TEXT + 80];
};

/* In local time, escaped, and with its newline. */
struct log_line log_event_format(const struct log_event *event, bool with_date);

/* A row of events. The texts point into what they were read from. */
struct log_events {
    struct log_event *list; /* to be freed */
    size_t count;
};

/* Reads as far as the events are well formed, and sorts them by time. */
struct log_events log_events_sorted(struct bytes encoded);

/* Drops the oldest details and then the oldest steps, until the rest fit. They are in no order.
 * Returns how many it dropped. */
uint64_t log_events_trim(struct msg *encoded, size_t size);

/* How the failure of a job begins when a daemon has lost another. */
#define LOG_LOSS_OPENING "lost "

#endif
