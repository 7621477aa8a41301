/* A daemon's last events. Steps and details have a ring each, so that a flood of requests cannot
 * push out a login. The rings are in shared memory, for the keeper to read after a crash.
 *
 * Times are on the tree's clock, which is a hybrid logical clock. It starts from the launcher's
 * time of day and runs with each host's monotonic clock. Messages carry the time of their sender's
 * latest event, and a receiver that is behind jumps ahead. So an effect is always later than its
 * cause, whatever the hosts' own clocks say. */
#ifndef PANDO_PM_LOG_LOG_H
#define PANDO_PM_LOG_LOG_H

#include <stdarg.h>

#include "common/wire/log_event.h"

enum { LOG_RING_SIZE = 128 << 10 };

struct log;

/* The host's name must outlive the log. */
struct log *log_create(const char *host, struct error *error);
void log_destroy(struct log *log);
/* Takes the rings' memory now, and not as they fill. The log must be empty. */
void log_reserve(struct log *log);

/* Adds an event of the tree. As a value may follow a `=` outside a path, the text is cut there. */
void log_add(struct log *log, enum log_level level, enum log_topic topic, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* The same, with the level, topic and job of `event`. */
void log_add_formatted(struct log *log, struct log_event event, const char *format,
                       va_list arguments) PRINTF_LIKE(3, 0);
/* The text stays whole, so it must hold no value. With no time it is now, and with no host here. */
void log_add_event(struct log *log, struct log_event event);

uint64_t log_now(const struct log *log);
/* The time of the latest event that this daemon knows of. It reads no clock. */
uint64_t log_latest(const struct log *log);
/* Another daemon has had an event at this time. */
void log_witness(struct log *log, uint64_t time_ns);

/* A zeroed one is at the beginning. */
struct log_cursor {
    struct {
        uint64_t offset, count;
    } rings[LOG_DETAIL];
    uint64_t missed; /* events that were overwritten before it reached them */
};

/* At the oldest event that is kept, with none missed. */
struct log_cursor log_oldest(const struct log *log);

struct log_entry {
    struct log_event event; /* its texts point into the entry, or at the log's host */
    char host[LOG_MAX_HOST], text[LOG_MAX_TEXT];
};

/* The next event up to that level. False if there is none. */
bool log_read(const struct log *log, struct log_cursor *cursor, enum log_level level,
              struct log_entry *entry);

/* `added` is called for each new event up to the level, and must not touch the log. */
struct log_watcher {
    enum log_level level;
    uint32_t job;
    void (*added)(void *context);
    void *context;
    struct log_watcher *prev, *next;
};

/* Returns whether the log has never had a watcher before. */
bool log_watch(struct log *log, struct log_watcher *watcher);
void log_unwatch(struct log *log, struct log_watcher *watcher);
/* Whether it has watched for longest among those of its job's number. */
bool log_is_eldest(const struct log *log, const struct log_watcher *watcher);

/* A daemon that ends without this has crashed. */
void log_close(struct log *log);
bool log_is_closed(const struct log *log);

/* Counts an event of another daemon's crash. False once there have been too many to pass on. */
bool log_admits_crash_event(struct log *log);

#endif
