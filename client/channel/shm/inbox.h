/* A rank's inbox in shared memory: a ring that every rank of the host writes and its owner reads.
 * One ring a rank, not one a pair, keeps the memory linear. Zeroed memory is an empty inbox, so a
 * rank can be sent to before it has started.
 *
 * A writer claims cache lines by advancing `claimed`, fills them, and stores the record's stamp
 * last. The stamp is the position with a salt, so that old payload is never taken for a record and
 * the reader need not clear what it has read. */
#ifndef PANDO_CLIENT_CHANNEL_SHM_INBOX_H
#define PANDO_CLIENT_CHANNEL_SHM_INBOX_H

#include <stdalign.h>
#include <stdatomic.h>

#include "client/channel/shm/cells.h"
#include "client/channel/shm/doorbell.h"
#include "client/channel/transport.h"
#include "common/call_slot.h"

enum { CACHE_LINE = 64, INBOX_RING_SIZE = 256 << 10, INBOX_MAX_PAYLOAD = 32 << 10 };
enum { INBOX_HALVES = 4 };

struct inbox_record {
    _Atomic uint64_t stamp;
    struct packet packet; /* PACKET_NONE pads out the end of the ring */
    char payload[];
};

struct inbox {
    struct call_slot call; /* first, where the daemon looks for it */
    alignas(2 * CACHE_LINE) _Atomic uint64_t claimed;
    alignas(2 * CACHE_LINE) _Atomic uint64_t consumed;
    alignas(2 * CACHE_LINE) _Atomic uint64_t halves[INBOX_HALVES]; /* see single_copy.c */
    alignas(2 * CACHE_LINE) _Atomic uint32_t asleep, awaits_room;  /* its owner's state */
    _Atomic uint32_t has_waiting_writers;

    /* Set by the owner before it first sends or sleeps. */
    pid_t pid;
    uint64_t cookie, cookie_address;
    struct doorbell_address doorbell;

    alignas(2 * CACHE_LINE) char ring[INBOX_RING_SIZE];
    struct cell_home home;
};

/* A writer's view, which spares it reading `consumed` each time. */
struct inbox_writer {
    struct inbox *inbox;
    uint64_t salt, consumed;
    uint64_t claimed; /* the position of its latest record */
};

/* NULL if there is no room. Fill in the payload, and publish the record before the next claim. */
struct inbox_record *inbox_claim(struct inbox_writer *writer, uint32_t payload_size);
void inbox_publish(const struct inbox_writer *writer, struct inbox_record *record,
                   const struct packet *packet);
/* All three steps. False if there is no room. */
bool inbox_write(struct inbox_writer *writer, const struct packet *packet, const void *payload);

/* NULL if it is empty. The record stays until inbox_consume. */
const struct inbox_record *inbox_peek(struct inbox *inbox, uint64_t salt);
void inbox_consume(struct inbox *inbox, const struct inbox_record *record);

#endif
