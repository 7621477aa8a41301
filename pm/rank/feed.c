#include "pm/rank/feed.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/protocol.h"

struct feed {
    int pipe;
    feed_wanted_fn *wanted;
    void *context;
    struct event *writable;
    struct evbuffer *input;
    bool at_end;
};

static void close_pipe(struct feed *feed)
{
    loop_free(&feed->writable);
    fd_close(&feed->pipe);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct feed *feed = context;
    int written = evbuffer_get_length(feed->input) ? evbuffer_write(feed->input, fd) : 0;
    bool empty = evbuffer_get_length(feed->input) == 0;
    bool is_refused = written < 0 && !loop_would_block();
    if (is_refused || (empty && feed->at_end)) {
        close_pipe(feed);
        if (is_refused)
            feed->wanted(feed->context, 0);
        return;
    }
    if (empty)
        loop_pause(feed->writable);
    if (written > 0)
        feed->wanted(feed->context, (size_t)written);
}

void feed_add(struct feed *feed, struct bytes input)
{
    if (feed->pipe < 0)
        return;
    feed->at_end |= input.size == 0;
    evbuffer_add(feed->input, input.data, input.size);
    loop_resume(feed->writable);
}

struct feed *feed_create(struct event_base *loop, int pipe, feed_wanted_fn *wanted, void *context)
{
    struct feed *feed = mem_new(struct feed);
    *feed = (struct feed){.pipe = pipe,
                          .wanted = wanted,
                          .context = context,
                          .writable = loop_watch(loop, pipe, EV_WRITE, on_writable, feed),
                          .input = evbuffer_new()};
    wanted(context, PROTOCOL_INPUT_WINDOW);
    return feed;
}

void feed_destroy(struct feed *feed)
{
    if (!feed)
        return;
    close_pipe(feed);
    evbuffer_free(feed->input);
    free(feed);
}
