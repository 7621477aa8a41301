#include "pm/tree/tunnel.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "common/memory.h"

enum { READ_SIZE = 60 << 10 };

struct tunnel {
    int fd;
    struct event *readable, *writable;
    struct evbuffer *unwritten;
    bool is_ending;
    tunnel_read_fn *read;
    void *context;
};

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct tunnel *tunnel = context;
    char chunk[READ_SIZE];
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got < 0 && loop_would_block())
        return;
    if (got <= 0)
        loop_pause(tunnel->readable);
    tunnel->read(tunnel->context, (struct bytes){chunk, (size_t)MAX(got, 0)});
}

/* The reading side reports a broken stream. */
static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct tunnel *tunnel = context;
    if (evbuffer_write(tunnel->unwritten, fd) < 0 && !loop_would_block())
        evbuffer_drain(tunnel->unwritten, evbuffer_get_length(tunnel->unwritten));
    if (evbuffer_get_length(tunnel->unwritten))
        return;
    loop_pause(tunnel->writable);
    if (tunnel->is_ending)
        (void)shutdown(fd, SHUT_WR);
}

void tunnel_write(struct tunnel *tunnel, struct bytes bytes)
{
    tunnel->is_ending |= !bytes.size;
    evbuffer_add(tunnel->unwritten, bytes.data, bytes.size);
    loop_resume(tunnel->writable);
}

struct tunnel *tunnel_create(struct event_base *loop, int fd, tunnel_read_fn *read, void *context)
{
    struct tunnel *tunnel = mem_new(struct tunnel);
    *tunnel = (struct tunnel){.fd = fd,
                              .readable = loop_watch(loop, fd, EV_READ, on_readable, tunnel),
                              .writable = loop_watch(loop, fd, EV_WRITE, on_writable, tunnel),
                              .unwritten = evbuffer_new(),
                              .read = read,
                              .context = context};
    loop_resume(tunnel->readable);
    return tunnel;
}

void tunnel_destroy(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    loop_free(&tunnel->readable);
    loop_free(&tunnel->writable);
    evbuffer_free(tunnel->unwritten);
    fd_close(&tunnel->fd);
    free(tunnel);
}
