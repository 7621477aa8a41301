#include "client/channel/shm/inbox.h"

static struct inbox_record *record_at(struct inbox *inbox, uint64_t position)
{
    return (struct inbox_record *)(inbox->ring + position % INBOX_RING_SIZE);
}

static uint64_t record_size(uint32_t payload_size)
{
    return roundup(sizeof(struct inbox_record) + payload_size, CACHE_LINE);
}

static uint64_t stamp_of(uint64_t position, uint64_t salt)
{
    return (position ^ salt) | 1;
}

void inbox_publish(const struct inbox_writer *writer, struct inbox_record *record,
                   const struct packet *packet)
{
    record->packet = *packet;
    atomic_store_explicit(&record->stamp, stamp_of(writer->claimed, writer->salt),
                          memory_order_release);
}

struct inbox_record *inbox_claim(struct inbox_writer *writer, uint32_t payload_size)
{
    struct inbox *inbox = writer->inbox;
    uint64_t size = record_size(payload_size), padding, end;
    uint64_t start = atomic_load_explicit(&inbox->claimed, memory_order_relaxed);
    do {
        uint64_t to_the_edge = INBOX_RING_SIZE - start % INBOX_RING_SIZE;
        padding = size > to_the_edge ? to_the_edge : 0;
        end = start + padding + size;
        if (end > writer->consumed + INBOX_RING_SIZE)
            writer->consumed = atomic_load(&inbox->consumed);
        if (end > writer->consumed + INBOX_RING_SIZE)
            return NULL;
    } while (!atomic_compare_exchange_weak(&inbox->claimed, &start, end));

    writer->claimed = start;
    if (padding)
        inbox_publish(writer, record_at(inbox, start),
                      &(struct packet){.size = (uint32_t)(padding - sizeof(struct inbox_record))});
    writer->claimed += padding;
    return record_at(inbox, writer->claimed);
}

bool inbox_write(struct inbox_writer *writer, const struct packet *packet, const void *payload)
{
    struct inbox_record *record = inbox_claim(writer, packet->size);
    if (!record)
        return false;
    if (payload)
        memcpy(record->payload, payload, packet->size);
    inbox_publish(writer, record, packet);
    return true;
}

const struct inbox_record *inbox_peek(struct inbox *inbox, uint64_t salt)
{
    uint64_t position = atomic_load_explicit(&inbox->consumed, memory_order_relaxed);
    const struct inbox_record *record = record_at(inbox, position);
    return atomic_load_explicit(&record->stamp, memory_order_acquire) == stamp_of(position, salt)
               ? record
               : NULL;
}

void inbox_consume(struct inbox *inbox, const struct inbox_record *record)
{
    uint64_t position = atomic_load_explicit(&inbox->consumed, memory_order_relaxed);
    atomic_store_explicit(&inbox->consumed, position + record_size(record->packet.size),
                          memory_order_release);
}
