#include "launcher/terminal/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "launcher/terminal/descriptor.h"
#include "launcher/terminal/label.h"

enum { WRITES_PER_TURN = 64, FIRST_RETRY_MS = 10, LONGEST_RETRY_MS = 250 };

struct outlet {
    const struct outlet_owner *owner;
    char *name;
    int standard; /* the stream's own descriptor, which may block, or -1 */
    int fd;       /* one that does not, or -1 */
    bool is_used, is_file, broken;
    struct event *writable, *retry; /* a named pipe has only the second until it has a reader */
    uint32_t retry_ms;
    struct evbuffer *queue;
    size_t cost; /* of what is queued */
    struct open_line line;
};

/* A pipe takes this much whole or not at all. It ends with a line if there is one, so that other
 * writers to the same pipe cannot tear lines. */
static ev_ssize_t atomic_size(struct evbuffer *text)
{
    size_t size = evbuffer_get_length(text);
    if (size <= PIPE_BUF)
        return (ev_ssize_t)size;
    unsigned char *start = evbuffer_pullup(text, PIPE_BUF), *end = memrchr(start, '\n', PIPE_BUF);
    return end ? end + 1 - start : PIPE_BUF;
}

static void report_broken(struct outlet *outlet, const struct error *error)
{
    outlet->broken = true;
    outlet->owner->ops->broke(outlet->owner->context, error);
}

static bool write_some(struct outlet *outlet)
{
    int fd = outlet->fd >= 0 ? outlet->fd : outlet->standard;
    bool may_block = !outlet->is_file && outlet->fd < 0;
    if (fd < 0 || outlet->broken || outlet_is_idle(outlet) ||
        (may_block && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) <= 0))
        return false;
    if (evbuffer_write_atmost(outlet->queue, fd,
                              outlet->is_file ? -1 : atomic_size(outlet->queue)) >= 0)
        return true;
    if (!loop_would_block()) {
        struct error error;
        error_format_code(&error, outlet->standard >= 0 ? errno : 0, "cannot write to %s: %s",
                          outlet->name, strerror(errno));
        report_broken(outlet, &error);
    }
    return false;
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct outlet *outlet = context;
    size_t before = evbuffer_get_length(outlet->queue);
    for (int i = 0; i < WRITES_PER_TURN && write_some(outlet); i++)
        continue;
    if (outlet->broken)
        evbuffer_drain(outlet->queue, SIZE_MAX);
    size_t left = evbuffer_get_length(outlet->queue);
    size_t paid = left ? outlet->cost * (before - MIN(left, before)) / before : outlet->cost;
    outlet->cost -= paid;
    if (!left && outlet->writable)
        loop_pause(outlet->writable);
    outlet->owner->ops->progressed(outlet->owner->context, paid);
}

static bool is_pipe(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

/* Nothing tells of a named pipe's first reader, short of an `open` that blocks. */
static void on_retry(evutil_socket_t fd, short what, void *context)
{
    struct outlet *outlet = context;
    struct error error;
    if (!outlet->broken) {
        outlet->fd = descriptor_open_output(outlet->name, 0, &error);
        if (outlet->fd >= 0) {
            outlet->writable =
                loop_watch(outlet->owner->loop, outlet->fd, EV_WRITE, on_writable, outlet);
            loop_resume(outlet->writable);
            return;
        }
        if (error.code == ENXIO && is_pipe(outlet->name)) {
            outlet->retry_ms = MIN(2 * outlet->retry_ms + FIRST_RETRY_MS, LONGEST_RETRY_MS);
            loop_after(outlet->retry, outlet->retry_ms);
            return;
        }
        report_broken(outlet, &error);
    }
    on_writable(-1, EV_WRITE, outlet);
}

static struct outlet *create(const struct outlet_owner *owner, const char *name, int standard)
{
    struct outlet *outlet = mem_new(struct outlet);
    *outlet = (struct outlet){.owner = owner,
                              .name = mem_string(name),
                              .standard = standard,
                              .fd = -1,
                              .queue = evbuffer_new()};
    return outlet;
}

struct outlet *outlet_create_standard(const struct outlet_owner *owner, int descriptor)
{
    struct stat file;
    struct outlet *outlet = create(
        owner, descriptor == STDOUT_FILENO ? "standard output" : "standard error", descriptor);
    outlet->is_file = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
    outlet->writable = loop_watch(owner->loop, descriptor, EV_WRITE, on_writable, outlet);
    return outlet;
}

struct outlet *outlet_open(const struct outlet_owner *owner, const char *path)
{
    struct outlet *outlet = create(owner, path, -1);
    outlet->retry = loop_timer(owner->loop, on_retry, outlet);
    return outlet;
}

void outlet_destroy(struct outlet *outlet)
{
    if (!outlet)
        return;
    loop_free(&outlet->writable);
    loop_free(&outlet->retry);
    evbuffer_free(outlet->queue);
    fd_close(&outlet->fd);
    free(outlet->name);
    free(outlet);
}

static void wake(struct outlet *outlet)
{
    if (!outlet->is_used && outlet->standard >= 0)
        outlet->fd = descriptor_reopen(outlet->standard, O_WRONLY);
    outlet->is_used = true;
    if (outlet_is_idle(outlet) && outlet->writable)
        loop_resume(outlet->writable);
    else if (outlet_is_idle(outlet))
        loop_soon(outlet->retry);
}

void outlet_add(struct outlet *outlet, const struct speaker *speaker, const char *label,
                struct bytes text, size_t cost)
{
    wake(outlet);
    label_add(&outlet->line, speaker, label, text, outlet->queue);
    outlet->cost += cost;
}

void outlet_add_lines(struct outlet *outlet, const char *lines)
{
    wake(outlet);
    label_end_line(&outlet->line, outlet->queue);
    evbuffer_add(outlet->queue, lines, strlen(lines));
}

void outlet_flush(struct outlet *outlet)
{
    while (write_some(outlet))
        continue;
}

bool outlet_is_idle(const struct outlet *outlet)
{
    return !evbuffer_get_length(outlet->queue);
}

const char *outlet_unread_pipe(const struct outlet *outlet)
{
    return outlet->retry_ms && !outlet->writable && !outlet->broken ? outlet->name : NULL;
}
