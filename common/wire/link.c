#include "common/wire/link.h"

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>

#include "common/memory.h"

enum {
    HEADER_SIZE = 4,
    TAG_SIZE = crypto_aead_chacha20poly1305_ietf_ABYTES,
    LEAST_INPUT = 2 << 10,
    USUAL_INPUT = 128 << 10,
    LARGE_MESSAGE = 16 << 10,
    BEATS_PER_TIMEOUT = 5,
};

_Static_assert(LINK_MAX_MESSAGE + TAG_SIZE == PROTOCOL_MAX_FRAME, "a sealed message fits a frame");

struct link {
    struct link_fds fds;
    const struct link_ops *ops;
    void *context;
    struct event *readable, *writable, *beat;
    struct evbuffer *output;
    /* Frames are read, opened and handled in one place. Each fresh page costs more than its bytes
     * do. */
    unsigned char *input;
    size_t input_size, input_capacity;

    bool sealed;
    struct link_keys keys;
    uint64_t frames_sent, frames_received;

    int roles;
    uint32_t timeout_ms;
    /* Counted in our own ticks, so that time in which we were stopped is not held against a peer.
     */
    unsigned silent_ticks;

    size_t oversize; /* of a message that could not be sent */
    bool closed, unwritable, dispatching, destroyed;
};

struct nonce {
    unsigned char bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

static struct nonce nonce_of(uint64_t serial)
{
    struct nonce nonce = {{0}};
    uint64_t ordered = htobe64(serial);
    memcpy(nonce.bytes, &ordered, sizeof ordered);
    return nonce;
}

static int frame_size(uint32_t header, size_t *size, struct error *error)
{
    *size = be32toh(header);
    if (*size > PROTOCOL_MAX_FRAME)
        return error_set(error, "a frame claims %zu bytes, and the limit is %d", *size,
                         PROTOCOL_MAX_FRAME);
    return 0;
}

void link_add_frame(struct evbuffer *buffer, struct bytes message)
{
    uint32_t header = htobe32((uint32_t)message.size);
    evbuffer_add(buffer, &header, sizeof header);
    evbuffer_add(buffer, message.data, message.size);
}

static int read_exactly(int fd, void *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
        if (got < 0)
            return error_errno(error, "cannot read a frame");
        if (got == 0)
            return error_set(error, "the stream ended before a whole frame");
        done += (size_t)got;
    }
    return 0;
}

char *link_read_frame(int fd, size_t *size, struct error *error)
{
    uint32_t header;
    if (read_exactly(fd, &header, sizeof header, error) < 0 || frame_size(header, size, error) < 0)
        return NULL;
    char *message = mem_resize(NULL, *size);
    if (read_exactly(fd, message, *size, error) < 0) {
        free(message);
        return NULL;
    }
    return message;
}

static void add_sealed_frame(struct link *link, struct bytes message)
{
    struct evbuffer_iovec space;
    size_t size = HEADER_SIZE + message.size + TAG_SIZE;
    uint32_t header = htobe32((uint32_t)(size - HEADER_SIZE));
    evbuffer_reserve_space(link->output, (ev_ssize_t)size, &space, 1);
    unsigned char *frame = memcpy(space.iov_base, &header, sizeof header);
    crypto_aead_chacha20poly1305_ietf_encrypt(frame + HEADER_SIZE, NULL, (const void *)message.data,
                                              message.size, frame, HEADER_SIZE, NULL,
                                              nonce_of(link->frames_sent++).bytes, link->keys.send);
    space.iov_len = size;
    evbuffer_commit_space(link->output, &space, 1);
}

void link_send(struct link *link, struct bytes message)
{
    if (link->closed || link->unwritable || link->oversize)
        return;
    if (message.size > LINK_MAX_MESSAGE) {
        link->oversize = message.size;
        loop_soon(link->beat);
        return;
    }
    if (evbuffer_get_length(link->output) == 0)
        loop_soon(link->writable);
    if (link->sealed)
        add_sealed_frame(link, message);
    else
        link_add_frame(link->output, message);
    /* So that the same memory serves the next link. */
    if (message.size >= LARGE_MESSAGE)
        link_flush(link);
}

void link_flush(struct link *link)
{
    if (link->closed || link->unwritable)
        return;
    /* The reading side reports a broken stream, after the peer's last words. */
    if (evbuffer_get_length(link->output) && evbuffer_write(link->output, link->fds.out) < 0)
        link->unwritable = !loop_would_block();
    if (evbuffer_get_length(link->output) && !link->unwritable)
        loop_resume(link->writable);
    else
        loop_pause(link->writable);
}

static void on_writable(evutil_socket_t fd, short what, void *link)
{
    link_flush(link);
}

static void report_closed(struct link *link, const char *why)
{
    link->closed = true;
    loop_pause(link->readable);
    loop_pause(link->writable);
    loop_pause(link->beat);
    link->ops->closed(link->context, why);
}

static int deliver(struct link *link, unsigned char *frame, size_t size, struct error *error)
{
    unsigned char *body = frame + HEADER_SIZE;
    if (link->sealed) {
        if (crypto_aead_chacha20poly1305_ietf_decrypt(
                body, NULL, NULL, body, size, frame, HEADER_SIZE,
                nonce_of(link->frames_received++).bytes, link->keys.receive) < 0)
            return error_set(error, "a frame was altered or replayed");
        size -= TAG_SIZE;
    }
    struct msg_reader msg;
    if (msg_open(&msg, (struct bytes){(const char *)body, size}, error) < 0)
        return -1;
    return msg.type == MSG_HEARTBEAT ? 0 : link->ops->received(link->context, &msg, error);
}

/* Leaves the start of the next frame, with room for the rest of it. */
static void keep_rest(struct link *link, size_t done, size_t next_frame)
{
    size_t capacity =
        link->input_size == link->input_capacity ? 2 * link->input_capacity : link->input_capacity;
    capacity = MAX(MIN(capacity, USUAL_INPUT), next_frame);
    link->input_size -= done;
    memmove(link->input, link->input + done, link->input_size);
    if (capacity != link->input_capacity)
        link->input = mem_resize(link->input, link->input_capacity = capacity);
}

static int deliver_whole_frames(struct link *link, struct error *error)
{
    size_t done = 0, size = 0;
    for (uint32_t header; !link->destroyed && link->input_size - done >= HEADER_SIZE; size = 0) {
        memcpy(&header, link->input + done, HEADER_SIZE);
        if (frame_size(header, &size, error) < 0)
            return -1;
        if (link->input_size - done < HEADER_SIZE + size)
            break;
        if (deliver(link, link->input + done, size, error) < 0)
            return -1;
        done += HEADER_SIZE + size;
    }
    if (!link->destroyed)
        keep_rest(link, done, HEADER_SIZE + size);
    return 0;
}

static int fill_input(struct link *link, struct error *error)
{
    ssize_t got =
        read(link->fds.in, link->input + link->input_size, link->input_capacity - link->input_size);
    if (got == 0 || (got < 0 && errno == ECONNRESET))
        return error_set(error, "the connection closed");
    if (got < 0)
        return loop_would_block() ? 0 : error_errno(error, "the connection broke");
    link->silent_ticks = 0;
    link->input_size += (size_t)got;
    return 0;
}

static void release(struct link *link)
{
    free(link->input);
    evbuffer_free(link->output);
    sodium_memzero(&link->keys, sizeof link->keys);
    free(link);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct link *link = context;
    struct error error;
    link->dispatching = true;
    bool failed = fill_input(link, &error) < 0 || deliver_whole_frames(link, &error) < 0;
    link->dispatching = false;
    if (link->destroyed)
        release(link);
    else if (failed)
        report_closed(link, error.text);
}

static void on_beat(evutil_socket_t fd, short what, void *context)
{
    struct link *link = context;
    struct error error;
    if (link->oversize) {
        error_format(&error, "a message has %zu bytes, and the limit is %d", link->oversize,
                     LINK_MAX_MESSAGE);
        report_closed(link, error.text);
        return;
    }
    if ((link->roles & LINK_EXPECT_BEATS) && ++link->silent_ticks > BEATS_PER_TIMEOUT) {
        error_format(&error, "nothing was heard for %g s", link->timeout_ms / 1000.0);
        report_closed(link, error.text);
        return;
    }
    if ((link->roles & LINK_SEND_BEATS) && evbuffer_get_length(link->output) == 0) {
        struct msg beat = msg_begin(MSG_HEARTBEAT, 0);
        link_send(link, msg_bytes(&beat));
        msg_release(&beat);
    }
    loop_after(link->beat, link->timeout_ms / BEATS_PER_TIMEOUT);
}

void link_keep_alive(struct link *link, int roles, uint32_t timeout_ms)
{
    link->roles = roles;
    link->timeout_ms = timeout_ms;
    loop_after(link->beat, timeout_ms / BEATS_PER_TIMEOUT);
}

struct link *link_create(struct event_base *loop, struct link_fds fds, const struct link_keys *keys,
                         const struct link_ops *ops, void *context)
{
    struct link *link = mem_new(struct link);
    *link = (struct link){.fds = fds,
                          .ops = ops,
                          .context = context,
                          .readable = loop_watch(loop, fds.in, EV_READ, on_readable, link),
                          .writable = loop_watch(loop, fds.out, EV_WRITE, on_writable, link),
                          .beat = loop_timer(loop, on_beat, link),
                          .input = mem_resize(NULL, LEAST_INPUT),
                          .input_capacity = LEAST_INPUT,
                          .output = evbuffer_new(),
                          .sealed = keys != NULL};
    if (keys)
        link->keys = *keys;
    loop_resume(link->readable);
    return link;
}

void link_fds_close(struct link_fds *fds)
{
    if (fds->out == fds->in)
        fds->out = -1;
    fd_close(&fds->in);
    fd_close(&fds->out);
}

void link_destroy(struct link *link)
{
    if (!link)
        return;
    link_flush(link);
    loop_free(&link->readable);
    loop_free(&link->writable);
    loop_free(&link->beat);
    link_fds_close(&link->fds);
    link->destroyed = true;
    if (!link->dispatching)
        release(link);
}

int link_descriptor(const struct link *link)
{
    return link->fds.in;
}

bool link_is_over_tcp(const struct link *link)
{
    int protocol = 0;
    return getsockopt(link->fds.in, SOL_SOCKET, SO_PROTOCOL, &protocol,
                      &(socklen_t){sizeof protocol}) == 0 &&
           protocol == IPPROTO_TCP;
}
