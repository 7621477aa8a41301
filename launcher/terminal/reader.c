#include "launcher/terminal/reader.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/terminal/descriptor.h"

/* A shell's `fg` sends no signal to a job that is running, so we have to look again. */
enum { READ_SIZE = 32 << 10, BACKGROUND_CHECK_MS = 200 };

struct reader {
    reader_got_fn *got;
    void *context;
    struct event *readable, *recheck;
    int reopened; /* so that we do not block if another program takes the input first */
    size_t allowed;
    bool at_end;
};

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct reader *reader = context;
    if (is_in_background()) {
        loop_pause(reader->readable);
        loop_after(reader->recheck, BACKGROUND_CHECK_MS);
        return;
    }
    char input[READ_SIZE];
    ssize_t got = read(reader->reopened >= 0 ? reader->reopened : fd, input,
                       MIN(sizeof input, reader->allowed));
    if (got < 0 && (loop_would_block() || is_in_background()))
        return;
    /* An unreadable input, such as nohup leaves, is an empty one. */
    size_t size = (size_t)MAX(got, 0);
    reader->at_end = size == 0;
    reader->allowed -= size;
    if (reader->at_end || !reader->allowed)
        loop_pause(reader->readable);
    reader->got(reader->context, (struct bytes){input, size});
}

static void on_recheck(evutil_socket_t fd, short what, void *reader)
{
    reader_allow(reader, 0);
}

void reader_allow(struct reader *reader, size_t bytes)
{
    reader->allowed += bytes;
    if (reader->allowed && !reader->at_end)
        loop_resume(reader->readable);
}

struct reader *reader_create(struct event_base *loop, reader_got_fn *got, void *context)
{
    struct reader *reader = mem_new(struct reader);
    *reader =
        (struct reader){.got = got,
                        .context = context,
                        .reopened = descriptor_reopen(STDIN_FILENO, O_RDONLY),
                        .readable = loop_watch(loop, STDIN_FILENO, EV_READ, on_readable, reader),
                        .recheck = loop_timer(loop, on_recheck, reader)};
    return reader;
}

void reader_destroy(struct reader *reader)
{
    if (!reader)
        return;
    loop_free(&reader->readable);
    loop_free(&reader->recheck);
    fd_close(&reader->reopened);
    free(reader);
}
