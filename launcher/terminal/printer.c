#include "launcher/terminal/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "launcher/terminal/descriptor.h"

enum { WRITES_PER_TURN = 64 };

#define NO_RANK UINT32_MAX

struct outlet {
    struct printer *printer;
    int descriptor, reopened;
    bool is_open, is_file, broken;
    struct event *writable;
    struct evbuffer *queue;
    size_t cost; /* of what is queued */

    /* Who has written the start of a line, and not yet its end. */
    uint32_t line_rank;
    int line_descriptor;
};

struct printer {
    const struct printer_ops *ops;
    void *context;
    const char *label;
    bool is_one_file;
    struct outlet outlets[2];
};

static struct outlet *outlet_for(struct printer *printer, int descriptor)
{
    struct outlet *outlet = &printer->outlets[descriptor == STDERR_FILENO && !printer->is_one_file];
    if (!outlet->is_open)
        outlet->reopened = descriptor_reopen(outlet->descriptor, O_WRONLY);
    outlet->is_open = true;
    if (evbuffer_get_length(outlet->queue) == 0)
        loop_resume(outlet->writable);
    return outlet;
}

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

static bool write_some(struct outlet *outlet)
{
    int fd = outlet->reopened >= 0 ? outlet->reopened : outlet->descriptor;
    bool may_block = !outlet->is_file && outlet->reopened < 0;
    if (outlet->broken || !evbuffer_get_length(outlet->queue) ||
        (may_block && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) <= 0))
        return false;
    if (evbuffer_write_atmost(outlet->queue, fd,
                              outlet->is_file ? -1 : atomic_size(outlet->queue)) >= 0)
        return true;
    outlet->broken = !loop_would_block();
    if (outlet->broken)
        outlet->printer->ops->broke(outlet->printer->context, outlet->descriptor, errno);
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
    if (!left)
        loop_pause(outlet->writable);
    outlet->printer->ops->progressed(outlet->printer->context, paid);
}

static void end_open_line(struct outlet *outlet)
{
    if (outlet->line_rank != NO_RANK)
        evbuffer_add(outlet->queue, "\n", 1);
    outlet->line_rank = NO_RANK;
}

static void add_labelled(struct outlet *outlet, const struct speaker *speaker, struct bytes text)
{
    struct phrase label = pattern_expand(outlet->printer->label, speaker);
    if (outlet->line_rank != speaker->rank || outlet->line_descriptor != speaker->descriptor)
        end_open_line(outlet);
    bool continues = outlet->line_rank != NO_RANK;
    for (const char *at = text.data, *limit = at + text.size; at < limit; continues = false) {
        const char *end = memchr(at, '\n', (size_t)(limit - at));
        end = end ? end + 1 : limit;
        if (!continues)
            evbuffer_add(outlet->queue, label.text, strlen(label.text));
        evbuffer_add(outlet->queue, at, (size_t)(end - at));
        at = end;
    }
}

void printer_add(struct printer *printer, const struct speaker *speaker, struct bytes text,
                 size_t cost)
{
    struct outlet *outlet = outlet_for(printer, speaker->descriptor);
    if (printer->label)
        add_labelled(outlet, speaker, text);
    else
        evbuffer_add(outlet->queue, text.data, text.size);
    outlet->cost += cost;
    outlet->line_rank = text.data[text.size - 1] == '\n' ? NO_RANK : speaker->rank;
    outlet->line_descriptor = speaker->descriptor;
}

void printer_show(struct printer *printer, const char *lines)
{
    struct outlet *outlet = outlet_for(printer, STDERR_FILENO);
    end_open_line(outlet);
    evbuffer_add(outlet->queue, lines, strlen(lines));
}

void printer_say(struct printer *printer, const char *message)
{
    char *line = mem_format("pando: %s\n", error_one_line(message).text);
    printer_show(printer, line);
    free(line);
}

struct printer *printer_create(struct event_base *loop, const char *label,
                               const struct printer_ops *ops, void *context)
{
    struct printer *printer = mem_new(struct printer);
    *printer = (struct printer){.ops = ops, .context = context, .label = label};
    struct stat files[2] = {0};
    for (int i = 0; i < 2; i++) {
        struct outlet *outlet = &printer->outlets[i];
        int fd = STDOUT_FILENO + i;
        *outlet = (struct outlet){.printer = printer,
                                  .descriptor = fd,
                                  .reopened = -1,
                                  .is_file = fstat(fd, &files[i]) == 0 && S_ISREG(files[i].st_mode),
                                  .writable = loop_watch(loop, fd, EV_WRITE, on_writable, outlet),
                                  .queue = evbuffer_new(),
                                  .line_rank = NO_RANK};
    }
    printer->is_one_file = files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    return printer;
}

void printer_flush(struct printer *printer)
{
    for (int i = 0; i < 2; i++)
        while (write_some(&printer->outlets[i]))
            continue;
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    for (struct outlet *outlet = printer->outlets; outlet < printer->outlets + 2; outlet++) {
        loop_free(&outlet->writable);
        evbuffer_free(outlet->queue);
        fd_close(&outlet->reopened);
    }
    free(printer);
}

bool printer_is_idle(const struct printer *printer)
{
    return !evbuffer_get_length(printer->outlets[0].queue) &&
           !evbuffer_get_length(printer->outlets[1].queue);
}
