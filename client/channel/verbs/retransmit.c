#include "client/channel/verbs/retransmit.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_SPARES = 64 };

static const uint32_t room_of_class[FRAME_CLASSES] = {128, 1152, FRAME_ROOM};

static struct frame *take_frame(struct frame_pool *pool, size_t room)
{
    uint32_t size_class = 0;
    while (size_class + 1 < FRAME_CLASSES && room_of_class[size_class] < room)
        size_class++;
    struct frame *frame = pool->spare[size_class];
    if (frame) {
        pool->spare[size_class] = frame->next;
        pool->counts[size_class]--;
    } else if (!(frame = malloc(sizeof *frame + room_of_class[size_class]))) {
        return NULL;
    }
    *frame = (struct frame){.room = (uint32_t)room, .size_class = size_class};
    return frame;
}

static void give_back(struct frame_pool *pool, struct frame *frame)
{
    if (pool->counts[frame->size_class] == MOST_SPARES) {
        free(frame);
        return;
    }
    LL_PREPEND(pool->spare[frame->size_class], frame);
    pool->counts[frame->size_class]++;
}

void frame_pool_release(struct frame_pool *pool)
{
    for (size_t i = 0; i < FRAME_CLASSES; i++)
        for (struct frame *frame; (frame = pool->spare[i]); free(frame))
            pool->spare[i] = frame->next;
    *pool = (struct frame_pool){0};
}

static size_t space_for(const struct packet *packet)
{
    return roundup(sizeof *packet + packet->size, _Alignof(struct packet));
}

bool retransmit_append(struct retransmit_queue *queue, const struct packet *packet,
                       const void *payload)
{
    struct frame *last = queue->unsent ? queue->kept->prev : NULL;
    if (!last || space_for(packet) > last->room - last->size)
        return false;
    char *at = last->packets + last->size;
    memset(at + space_for(packet) - _Alignof(struct packet), 0, _Alignof(struct packet));
    memcpy(at, packet, sizeof *packet);
    if (packet->size)
        memcpy(at + sizeof *packet, payload, packet->size);
    last->size += (uint32_t)space_for(packet);
    return true;
}

bool retransmit_write(struct retransmit_queue *queue, const struct packet *packet,
                      const void *payload, bool is_open)
{
    struct frame *frame = take_frame(queue->pool, is_open ? FRAME_ROOM : space_for(packet));
    if (!frame)
        return false;
    frame->number = queue->written++;
    DL_APPEND(queue->kept, frame);
    queue->unsent = queue->unsent ? queue->unsent : frame;
    return retransmit_append(queue, packet, payload);
}

void retransmit_note_sent(struct retransmit_queue *queue)
{
    queue->unsent->room = queue->unsent->size;
    queue->unsent = queue->unsent->next;
}

void retransmit_rewind(struct retransmit_queue *queue)
{
    queue->unsent = queue->kept;
}

static void drop_oldest(struct retransmit_queue *queue)
{
    struct frame *oldest = queue->kept;
    queue->unsent = queue->unsent == oldest ? oldest->next : queue->unsent;
    DL_DELETE(queue->kept, oldest);
    give_back(queue->pool, oldest);
}

void retransmit_release(struct retransmit_queue *queue)
{
    while (queue->kept)
        drop_oldest(queue);
}

/* The numbers wrap round. */
static bool precedes(uint32_t one, uint32_t other)
{
    return (int32_t)(one - other) < 0;
}

bool retransmit_take(struct retransmit_queue *queue, const char *whole, size_t size,
                     retransmit_deliver_fn *deliver, struct transport_host *host, struct peer *peer)
{
    const struct frame_header *header = (const struct frame_header *)whole;
    if (size < sizeof *header)
        return false;
    while (queue->kept && precedes(queue->kept->number, header->acknowledged))
        drop_oldest(queue);
    if (size == sizeof *header || precedes(header->number, queue->taken))
        return true;
    if (header->number != queue->taken++)
        return false;
    for (size_t at = sizeof *header; at < size;) {
        const struct packet *packet = (const struct packet *)(whole + at);
        if (size - at < sizeof *packet || size - at < space_for(packet))
            return false;
        deliver(host, peer, packet, packet + 1);
        at += space_for(packet);
    }
    return true;
}
