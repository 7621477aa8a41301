/* Messages over a byte stream. A frame is a 4-byte big-endian length and that many bytes. With
 * keys, those are a message sealed by ChaCha20-Poly1305 under the frame's serial number, so a frame
 * that is altered, dropped or replayed closes the link. */
#ifndef PANDO_COMMON_WIRE_LINK_H
#define PANDO_COMMON_WIRE_LINK_H

#include "common/loop.h"
#include "common/wire/msg.h"

enum { LINK_KEY_SIZE = 32 };

struct link_keys {
    unsigned char send[LINK_KEY_SIZE], receive[LINK_KEY_SIZE];
};

/* Non-blocking. They are the same descriptor for a socket. */
struct link_fds {
    int in, out;
};

void link_fds_close(struct link_fds *fds);

/* Both may destroy the link. */
struct link_ops {
    /* The message lasts for the call. Failing closes the link. */
    int (*received)(void *context, struct msg_reader *msg, struct error *error);
    /* Called at most once, and never from within link_send. */
    void (*closed)(void *context, const char *why);
};

/* A frame also holds a seal. A larger message closes the link, as the other end would. */
enum { LINK_MAX_MESSAGE = PROTOCOL_MAX_FRAME - 16 };

struct link;

/* Takes over the descriptors. `keys` is NULL on a Unix socket. The process must not die of
 * SIGPIPE. */
struct link *link_create(struct event_base *loop, struct link_fds fds, const struct link_keys *keys,
                         const struct link_ops *ops, void *context);
/* Writes what is queued, as far as the stream takes it at once. */
void link_destroy(struct link *link);

enum { LINK_SEND_BEATS = 1, LINK_EXPECT_BEATS = 2 };

/* A link that expects heartbeats closes when it has heard nothing for `timeout_ms`. */
void link_keep_alive(struct link *link, int roles, uint32_t timeout_ms);

/* Queues a message. All that one turn of the loop queues goes out in one write. */
void link_send(struct link *link, struct bytes message);
/* For a caller that will not return to the loop soon. */
void link_flush(struct link *link);

/* The one that it reads. */
int link_descriptor(const struct link *link);
bool link_is_over_tcp(const struct link *link);

/* Frames for a stream that is not a link yet. link_read_frame blocks, reads not a byte beyond the
 * frame, and returns its message for the caller to free. */
void link_add_frame(struct evbuffer *buffer, struct bytes message);
char *link_read_frame(int fd, size_t *size, struct error *error);

#endif
