/* The descriptors are shared with other programs, so they cannot be made non-blocking. Instead, a
 * descriptor that polls writable gets no more than it is sure to take. */
#include "launcher/terminal/printer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/containers.h"

enum { PIECE_SIZE = 64 << 10, WRITES_PER_TURN = 64 };

#define NO_RANK UINT32_MAX

struct piece {
    struct piece *prev, *next;
    int descriptor;
    size_t cost;
    struct evbuffer *text;
};

struct outlet {
    struct event *writable;
    bool is_file, broken;
    struct open_line *line; /* shared by both outlets if they are one file */
};

/* Who has written the start of a line, and not yet its end. */
struct open_line {
    uint32_t rank;
    int descriptor;
};

struct printer {
    const struct printer_ops *ops;
    void *context;
    bool label;
    struct piece *queue;
    struct outlet outlets[STDERR_FILENO + 1];
    struct open_line lines[STDERR_FILENO + 1];
};

static struct evbuffer *queue_for(struct printer *printer, int descriptor, size_t cost)
{
    struct piece *last = printer->queue ? printer->queue->prev : NULL;
    if (!last)
        loop_resume(printer->outlets[descriptor].writable);
    if (!last || last->descriptor != descriptor || evbuffer_get_length(last->text) >= PIECE_SIZE) {
        last = mem_new(struct piece);
        *last = (struct piece){.descriptor = descriptor, .text = evbuffer_new()};
        DL_APPEND(printer->queue, last);
    }
    last->cost += cost;
    return last->text;
}

static void drop_first(struct printer *printer)
{
    struct piece *piece = printer->queue;
    DL_DELETE(printer->queue, piece);
    evbuffer_free(piece->text);
    free(piece);
}

/* Up to a line's end if there is one, so that other writers to the same pipe cannot tear lines. */
static ev_ssize_t safe_size(struct evbuffer *text)
{
    size_t size = evbuffer_get_length(text);
    if (size <= PIPE_BUF)
        return (ev_ssize_t)size;
    unsigned char *start = evbuffer_pullup(text, PIPE_BUF), *end = memrchr(start, '\n', PIPE_BUF);
    return end ? end + 1 - start : PIPE_BUF;
}

/* Returns whether the piece is dealt with. */
static bool write_some(struct printer *printer, struct piece *piece)
{
    struct outlet *outlet = &printer->outlets[piece->descriptor];
    if (outlet->broken)
        return true;
    ev_ssize_t size = outlet->is_file ? -1 : safe_size(piece->text);
    if (evbuffer_write_atmost(piece->text, piece->descriptor, size) < 0 && !loop_would_block()) {
        outlet->broken = true;
        printer->ops->broke(printer->context, piece->descriptor, errno);
    }
    return outlet->broken || evbuffer_get_length(piece->text) == 0;
}

static bool is_ready(const struct printer *printer, int descriptor)
{
    const struct outlet *outlet = &printer->outlets[descriptor];
    return outlet->is_file || outlet->broken ||
           poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, 0) > 0;
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct printer *printer = context;
    size_t cost = 0;
    for (int i = 0;
         i < WRITES_PER_TURN && printer->queue && is_ready(printer, printer->queue->descriptor);
         i++) {
        if (write_some(printer, printer->queue)) {
            cost += printer->queue->cost;
            drop_first(printer);
        }
    }
    loop_pause(printer->outlets[fd].writable);
    if (printer->queue)
        loop_resume(printer->outlets[printer->queue->descriptor].writable);
    printer->ops->progressed(printer->context, cost);
}

static void end_open_line(struct open_line *line, struct evbuffer *queue)
{
    if (line->rank != NO_RANK)
        evbuffer_add(queue, "\n", 1);
    line->rank = NO_RANK;
}

static void add_labelled(struct open_line *line, struct evbuffer *queue, uint32_t rank,
                         int descriptor, struct bytes text)
{
    if (line->rank != rank || line->descriptor != descriptor)
        end_open_line(line, queue);
    bool continues = line->rank != NO_RANK;
    for (const char *at = text.data, *limit = at + text.size; at < limit; continues = false) {
        const char *end = memchr(at, '\n', (size_t)(limit - at));
        end = end ? end + 1 : limit;
        if (!continues)
            evbuffer_add_printf(queue, "[%u] ", rank);
        evbuffer_add(queue, at, (size_t)(end - at));
        at = end;
    }
}

void printer_add(struct printer *printer, uint32_t rank, int descriptor, struct bytes text,
                 size_t cost)
{
    struct evbuffer *queue = queue_for(printer, descriptor, cost);
    struct open_line *line = printer->outlets[descriptor].line;
    if (printer->label)
        add_labelled(line, queue, rank, descriptor, text);
    else
        evbuffer_add(queue, text.data, text.size);
    *line = (struct open_line){text.data[text.size - 1] == '\n' ? NO_RANK : rank, descriptor};
}

void printer_say(struct printer *printer, const char *message)
{
    struct evbuffer *queue = queue_for(printer, STDERR_FILENO, 0);
    end_open_line(printer->outlets[STDERR_FILENO].line, queue);
    evbuffer_add_printf(queue, "pando: %s\n", error_one_line(message).text);
}

struct printer *printer_create(struct event_base *loop, bool label, const struct printer_ops *ops,
                               void *context)
{
    struct printer *printer = mem_new(struct printer);
    *printer = (struct printer){.ops = ops, .context = context, .label = label};
    struct stat files[STDERR_FILENO + 1] = {0};
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        printer->lines[fd].rank = NO_RANK;
        printer->outlets[fd] =
            (struct outlet){.writable = loop_watch(loop, fd, EV_WRITE, on_writable, printer),
                            .is_file = fstat(fd, &files[fd]) == 0 && S_ISREG(files[fd].st_mode),
                            .line = &printer->lines[fd]};
    }
    if (files[STDOUT_FILENO].st_dev == files[STDERR_FILENO].st_dev &&
        files[STDOUT_FILENO].st_ino == files[STDERR_FILENO].st_ino)
        printer->outlets[STDERR_FILENO].line = &printer->lines[STDOUT_FILENO];
    return printer;
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    while (printer->queue)
        drop_first(printer);
    loop_free(&printer->outlets[STDOUT_FILENO].writable);
    loop_free(&printer->outlets[STDERR_FILENO].writable);
    free(printer);
}

bool printer_is_idle(const struct printer *printer)
{
    return !printer->queue;
}
