/* Active messages. Each is copied out of its transport, and handled when channel_progress is about
 * to return, so a handler is free to call the channel. */
#include <stdalign.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/engine/internal.h"

struct active {
    struct active *prev, *next;
    struct active_message message;
    alignas(max_align_t) char data[];
};

void active_take_packet(struct channel *channel, struct peer *peer, const struct packet *packet,
                        const void *payload)
{
    bool is_last = packet->kind == PACKET_ACTIVE;
    struct active *active = peer->partial;
    if (!active) {
        active = channel_allocate(channel,
                                  sizeof *active + (is_last ? packet->size : CHANNEL_MAX_ACTIVE));
        if (!active)
            return;
        active->message = (struct active_message){peer->process, packet->envelope, active->data};
    }
    peer->partial = active;
    if (active->message.size + packet->size > CHANNEL_MAX_ACTIVE) {
        channel_fail(&channel->host, "a malformed active message came");
        return;
    }
    memcpy(active->data + active->message.size, payload, packet->size);
    active->message.size += packet->size;
    if (is_last) {
        peer->partial = NULL;
        DL_APPEND(channel->due, active);
    }
}

static struct queue_key key_of(uint64_t context)
{
    return (struct queue_key){context};
}

void active_handle_due(struct channel *channel)
{
    while (channel->due && !channel->failed) {
        struct active *active = channel->due;
        struct error error;
        DL_DELETE(channel->due, active);
        const struct queue *queue =
            queue_table_find(&channel->listeners, key_of(active->message.envelope.context));
        if (!queue) {
            DL_APPEND(channel->unheard, active);
            continue;
        }
        struct listener *listener = queue->listeners;
        if (listener->handle(listener, &active->message, &error) < 0)
            channel_fail(&channel->host, error.text);
        free(active);
    }
}

void active_release(struct channel *channel)
{
    struct active *active, *next;
    DL_CONCAT(channel->unheard, channel->due);
    DL_FOREACH_SAFE (channel->unheard, active, next) {
        free(active);
    }
    queue_table_release(&channel->listeners);
}

void channel_listen(struct channel *channel, struct listener *listener)
{
    struct queue *queue = queue_table_add(&channel->listeners, key_of(listener->context));
    listener->prev = NULL;
    if (!queue) {
        channel_fail(&channel->host, "out of memory");
        return;
    }
    DL_PREPEND(queue->listeners, listener);
    /* Those that have waited are older than any that are due. */
    DL_CONCAT(channel->unheard, channel->due);
    channel->due = channel->unheard;
    channel->unheard = NULL;
    if (channel->due)
        channel_wake(channel);
}

void channel_unlisten(struct channel *channel, struct listener *listener)
{
    struct queue *queue = queue_table_find(&channel->listeners, key_of(listener->context));
    if (!queue || !listener->prev)
        return;
    DL_DELETE(queue->listeners, listener);
    if (!queue->listeners)
        queue_table_remove(&channel->listeners, queue);
}

int channel_send_active(struct channel *channel, struct process to, struct envelope envelope,
                        struct bytes header, struct bytes data, struct error *error)
{
    if (header.size + data.size > CHANNEL_MAX_ACTIVE)
        return error_set(error, "an active message has %zu bytes, and at most %d fit",
                         header.size + data.size, CHANNEL_MAX_ACTIVE);
    struct peer *peer = peer_named(channel, to);
    if (peer)
        outbox_send_active(channel, peer, envelope, header, data);
    return channel_result(channel, error);
}

size_t channel_active_backlog(const struct channel *channel)
{
    return channel->active_backlog;
}
