/* A ring holds records of any length: a heading, the host's name if it is another's, and the text.
 * Offsets only grow, and a record may wrap. Room is made before a record is written, and it counts
 * only afterwards, so the ring is sound wherever the daemon is killed. */
#include "pm/log/log.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/containers.h"

enum { MOST_CRASH_EVENTS = 200 };

struct heading {
    uint64_t time_ns;
    uint32_t job, spawn;
    uint16_t host_size, text_size;
    uint8_t topic, has_crashed;
};

struct ring {
    _Atomic uint64_t first, end;
    uint64_t overwritten;
    char bytes[LOG_RING_SIZE];
};

/* Its pages cost nothing until they are written. */
struct shared {
    uint64_t clock_offset_ns, latest_ns;
    bool is_closed;
    struct ring rings[LOG_DETAIL]; /* by level, less one */
};

struct log {
    struct shared *shared;
    const char *host;
    struct log_watcher *watchers;
    bool was_watched;
    unsigned crash_events;
};

struct log *log_create(const char *host, struct error *error)
{
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        error_format_errno(error, "cannot map memory for the log");
        return NULL;
    }
    struct log *log = mem_new(struct log);
    *log = (struct log){shared, host};
    return log;
}

void log_destroy(struct log *log)
{
    if (log)
        (void)munmap(log->shared, sizeof *log->shared); /* it fails only for a bad range */
    free(log);
}

void log_reserve(struct log *log)
{
    memset(log->shared->rings, 0, sizeof log->shared->rings);
}

uint64_t log_now(const struct log *log)
{
    uint64_t now = clock_ns() + log->shared->clock_offset_ns;
    return MAX(now, log->shared->latest_ns + 1);
}

uint64_t log_latest(const struct log *log)
{
    return log->shared->latest_ns;
}

void log_witness(struct log *log, uint64_t time_ns)
{
    struct shared *shared = log->shared;
    if (time_ns <= shared->latest_ns)
        return;
    uint64_t now = clock_ns() + shared->clock_offset_ns;
    shared->clock_offset_ns += time_ns - MIN(now, time_ns);
    shared->latest_ns = time_ns;
}

/* Both return the offset after the bytes. */
static uint64_t copy_in(struct ring *ring, uint64_t offset, const void *data, size_t size)
{
    size_t at = offset % LOG_RING_SIZE, before_wrap = MIN(size, LOG_RING_SIZE - at);
    memcpy(ring->bytes + at, data, before_wrap);
    memcpy(ring->bytes, (const char *)data + before_wrap, size - before_wrap);
    return offset + size;
}

static uint64_t copy_out(const struct ring *ring, uint64_t offset, void *data, size_t size)
{
    size_t at = offset % LOG_RING_SIZE, before_wrap = MIN(size, LOG_RING_SIZE - at);
    memcpy(data, ring->bytes + at, before_wrap);
    memcpy((char *)data + before_wrap, ring->bytes, size - before_wrap);
    return offset + size;
}

static size_t size_of(const struct heading *heading)
{
    return sizeof *heading + heading->host_size + heading->text_size;
}

static void append(struct ring *ring, const struct heading *heading, const char *host,
                   const char *text)
{
    uint64_t first = ring->first, end = ring->end;
    for (struct heading oldest; end + size_of(heading) - first > LOG_RING_SIZE;
         ring->overwritten++) {
        copy_out(ring, first, &oldest, sizeof oldest);
        first += size_of(&oldest);
    }
    atomic_store_explicit(&ring->first, first, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    end = copy_in(ring, end, heading, sizeof *heading);
    end = copy_in(ring, end, host, heading->host_size);
    end = copy_in(ring, end, text, heading->text_size);
    atomic_store_explicit(&ring->end, end, memory_order_release);
}

void log_add_event(struct log *log, struct log_event event)
{
    char host[LOG_MAX_HOST], text[LOG_MAX_TEXT];
    if (event.time_ns)
        log_witness(log, event.time_ns);
    else
        event.time_ns = log->shared->latest_ns = log_now(log);
    struct heading heading = {event.time_ns,
                              event.job,
                              event.spawn,
                              (uint16_t)log_escape(host, sizeof host, event.host ? event.host : ""),
                              (uint16_t)log_escape(text, sizeof text, event.text),
                              (uint8_t)event.topic,
                              event.has_crashed};
    append(&log->shared->rings[event.level == LOG_DETAIL], &heading, host, text);
    for (struct log_watcher *watcher = log->watchers; watcher; watcher = watcher->next)
        if (event.level <= watcher->level)
            watcher->added(watcher->context);
}

/* The first `=` that is not in a path. */
static char *find_assignment(char *text)
{
    for (char *word = text; *(word += strspn(word, " ")); word += strcspn(word, " ")) {
        char *sign = memchr(word, '=', strcspn(word, " "));
        if (sign && *word != '/' && !text_starts(word, "./"))
            return sign;
    }
    return NULL;
}

void log_add_formatted(struct log *log, struct log_event event, const char *format,
                       va_list arguments)
{
    char text[LOG_MAX_TEXT + sizeof "..."];
    vsnprintf(text, LOG_MAX_TEXT, format, arguments);
    char *sign = find_assignment(text);
    if (sign)
        memcpy(sign + 1, "...", sizeof "...");
    event.text = text;
    log_add_event(log, event);
}

void log_add(struct log *log, enum log_level level, enum log_topic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_add_formatted(log, (struct log_event){level, topic}, format, arguments);
    va_end(arguments);
}

struct log_cursor log_oldest(const struct log *log)
{
    const struct ring *rings = log->shared->rings;
    return (struct log_cursor){
        {{rings[0].first, rings[0].overwritten}, {rings[1].first, rings[1].overwritten}}};
}

/* The daemon that has crashed may have written anywhere, so nothing in a ring is trusted. */
static bool peek(const struct log *log, struct log_cursor *cursor, size_t index,
                 struct heading *heading)
{
    const struct ring *ring = &log->shared->rings[index];
    uint64_t first = ring->first, end = ring->end, *offset = &cursor->rings[index].offset;
    if (*offset < first) {
        cursor->missed += ring->overwritten - cursor->rings[index].count;
        cursor->rings[index].count = ring->overwritten;
        *offset = first;
    }
    if (*offset >= end || end - *offset > LOG_RING_SIZE)
        return false;
    copy_out(ring, *offset, heading, sizeof *heading);
    return size_of(heading) <= end - *offset && heading->host_size < LOG_MAX_HOST &&
           heading->text_size < LOG_MAX_TEXT && heading->topic < LOG_TOPIC_COUNT;
}

bool log_read(const struct log *log, struct log_cursor *cursor, enum log_level level,
              struct log_entry *entry)
{
    struct heading step, detail;
    bool has_step = peek(log, cursor, 0, &step);
    bool is_detail = level == LOG_DETAIL && peek(log, cursor, 1, &detail) &&
                     (!has_step || detail.time_ns < step.time_ns);
    if (!has_step && !is_detail)
        return false;
    const struct heading *heading = is_detail ? &detail : &step;
    const struct ring *ring = &log->shared->rings[is_detail];
    uint64_t *offset = &cursor->rings[is_detail].offset;
    *offset = copy_out(ring, *offset + sizeof *heading, entry->host, heading->host_size);
    *offset = copy_out(ring, *offset, entry->text, heading->text_size);
    cursor->rings[is_detail].count++;
    entry->host[heading->host_size] = entry->text[heading->text_size] = '\0';
    entry->event = (struct log_event){is_detail ? LOG_DETAIL : LOG_STEP,
                                      (enum log_topic)heading->topic,
                                      heading->job,
                                      heading->spawn,
                                      heading->has_crashed,
                                      heading->time_ns,
                                      heading->host_size ? entry->host : log->host,
                                      entry->text};
    return true;
}

bool log_watch(struct log *log, struct log_watcher *watcher)
{
    bool is_first = !log->was_watched;
    log->was_watched = true;
    DL_APPEND(log->watchers, watcher);
    return is_first;
}

void log_unwatch(struct log *log, struct log_watcher *watcher)
{
    CHAIN_REMOVE(log->watchers, watcher);
}

bool log_is_eldest(const struct log *log, const struct log_watcher *watcher)
{
    const struct log_watcher *eldest = log->watchers;
    while (eldest && eldest->job != watcher->job)
        eldest = eldest->next;
    return eldest == watcher;
}

void log_close(struct log *log)
{
    log->shared->is_closed = true;
}

bool log_is_closed(const struct log *log)
{
    return log->shared->is_closed;
}

bool log_admits_crash_event(struct log *log)
{
    log->crash_events += log->crash_events <= MOST_CRASH_EVENTS;
    return log->crash_events <= MOST_CRASH_EVENTS;
}
