#include "pm/rank/stream.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "common/containers.h"
#include "pm/rank/pty.h"

enum {
    READ_SIZE = 64 << 10,
    LONGEST_WHOLE_LINE = 256 << 10,
    /* A partial line goes out when it has not grown for one pause, or is this many pauses old. */
    PAUSE_MS = 500,
    MOST_PAUSES = 4,
    /* What continues a line that has gone out in part, such as a progress bar, need not wait. */
    CONTINUATION_MS = 20,
    /* Whole blocks are stdio flushing a full buffer in mid-line. That is no prompt, and can wait.
     */
    STDIO_BLOCK = 4096,
    MOST_PAUSES_IN_A_BLOCK = 600,
};

struct stream {
    struct event_base *loop;
    struct stream_source source;
    struct stream_sink *sink;
    void (*at_end)(void *context);
    void *context;
    struct event *readable, *pause;
    uint64_t bytes_read, last_byte; /* the latter once it is cut off */
    bool held, was_held;
    struct stream *prev, *next;

    char *partial;
    size_t partial_size;
    bool grown, continues_line, ends_block;
    unsigned pauses;
};

static void pass_on(struct stream *stream, struct bytes text)
{
    stream->continues_line = text.data[text.size - 1] != '\n';
    stream->sink->take(stream->sink->context, stream->source.rank, stream->source.descriptor, text);
}

static void pass_on_partial(struct stream *stream)
{
    if (!stream->partial_size)
        return;
    pass_on(stream, (struct bytes){stream->partial, stream->partial_size});
    free(stream->partial);
    stream->partial = NULL;
    stream->partial_size = 0;
    if (stream->pause)
        loop_pause(stream->pause);
}

static void on_pause(evutil_socket_t fd, short what, void *context)
{
    struct stream *stream = context;
    int unread = 0;
    bool more_is_written = ioctl(stream->source.pipe, FIONREAD, &unread) == 0 && unread > 0;
    unsigned patience = stream->ends_block                         ? MOST_PAUSES_IN_A_BLOCK
                        : stream->grown && !stream->continues_line ? MOST_PAUSES
                                                                   : 0;
    if (more_is_written || ++stream->pauses < patience)
        loop_after(stream->pause, PAUSE_MS);
    else
        pass_on_partial(stream);
    stream->grown = false;
}

static void extend_partial(struct stream *stream, const char *text, size_t size)
{
    stream->partial = mem_resize(stream->partial, stream->partial_size + size);
    memcpy(stream->partial + stream->partial_size, text, size);
    stream->partial_size += size;
}

static void keep_partial(struct stream *stream, const char *text, size_t size)
{
    stream->grown = stream->partial_size > 0;
    if (!stream->grown) {
        if (!stream->pause)
            stream->pause = loop_timer(stream->loop, on_pause, stream);
        stream->pauses = 0;
        loop_after(stream->pause, stream->continues_line ? CONTINUATION_MS : PAUSE_MS);
    }
    extend_partial(stream, text, size);
    if (stream->partial_size > LONGEST_WHOLE_LINE)
        pass_on_partial(stream);
}

static void split_lines(struct stream *stream, const char *text, size_t size)
{
    const char *last_end = memrchr(text, '\n', size);
    size_t whole = last_end ? (size_t)(last_end + 1 - text) : 0;
    if (whole && stream->partial_size) {
        extend_partial(stream, text, whole);
        pass_on_partial(stream);
    } else if (whole) {
        pass_on(stream, (struct bytes){text, whole});
    }
    if (whole < size)
        keep_partial(stream, text + whole, size - whole);
}

static void close_pipe(struct stream *stream)
{
    if (stream->held)
        DL_DELETE(stream->sink->held, stream);
    stream->held = false;
    loop_free(&stream->readable);
    loop_free(&stream->pause);
    fd_close(&stream->source.pipe);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct stream *stream = context;
    if (stream->held)
        return;
    if (stream->sink->full) {
        loop_pause(stream->readable);
        stream->held = stream->was_held = true;
        DL_APPEND(stream->sink->held, stream);
        return;
    }
    char text[READ_SIZE];
    ssize_t got = read(fd, text, MIN(sizeof text, stream->last_byte - stream->bytes_read));
    if (got > 0) {
        stream->bytes_read += (size_t)got;
        stream->ends_block = got % STDIO_BLOCK == 0;
        split_lines(stream, text, (size_t)got);
    }
    bool is_cut_off = stream->last_byte != UINT64_MAX;
    if (got < 0 && loop_would_block() && !is_cut_off)
        return;
    if (got > 0 && stream->bytes_read < stream->last_byte) {
        if (is_cut_off)
            loop_soon(stream->readable); /* to find it empty */
        return;
    }
    pass_on_partial(stream);
    close_pipe(stream);
    stream->at_end(stream->context);
}

void stream_sink_set_full(struct stream_sink *sink, bool full)
{
    sink->full = full;
    while (!full && sink->held) {
        struct stream *stream = sink->held;
        DL_DELETE(sink->held, stream);
        stream->held = false;
        loop_resume(stream->readable);
        loop_soon(stream->readable); /* in turn, the longest held first */
    }
}

void stream_cut_off(struct stream *stream)
{
    int unread;
    if (stream_is_at_end(stream))
        return;
    /* A pseudo-terminal counts only the first 4 KiB that it holds. */
    if (isatty(stream->source.pipe))
        unread = PTY_MOST_UNREAD;
    else if (ioctl(stream->source.pipe, FIONREAD, &unread) < 0)
        unread = 0;
    stream->last_byte = stream->bytes_read + (uint64_t)unread;
    loop_soon(stream->readable);
}

struct stream *stream_create(struct event_base *loop, struct stream_source source,
                             struct stream_sink *sink, void (*at_end)(void *context), void *context)
{
    struct stream *stream = mem_new(struct stream);
    *stream =
        (struct stream){.loop = loop,
                        .source = source,
                        .sink = sink,
                        .at_end = at_end,
                        .context = context,
                        .readable = loop_watch(loop, source.pipe, EV_READ, on_readable, stream),
                        .last_byte = UINT64_MAX};
    loop_resume(stream->readable);
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    close_pipe(stream);
    free(stream->partial);
    free(stream);
}

bool stream_is_at_end(const struct stream *stream)
{
    return stream->source.pipe < 0;
}

bool stream_was_held(struct stream *stream)
{
    bool was_held = stream->was_held;
    stream->was_held = stream->held;
    return was_held;
}

uint64_t stream_bytes_read(const struct stream *stream)
{
    return stream->bytes_read;
}
