/* Packets on an open link, one in each frame.
 *
 * No order is asked of the provider: even one that matches in order may complete in another. A
 * frame that comes before its turn is copied aside. The window bounds those copies, and what the
 * provider holds for a rank that is not receiving. */
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/ofi/internal.h"

enum {
    /* Beyond this many sends in flight, each link may have only one, so none can starve another. */
    CROWDED = 256,
    LINGER_MS = 250,
};

struct early_frame {
    struct early_frame *next;
    size_t size;
    struct frame_header header[];
};

static uint16_t unacknowledged(const struct link *link)
{
    return (uint16_t)(link->sent - link->acknowledged);
}

bool ofi_send(struct transport *transport, struct peer *peer, struct packet *packet,
              const void *payload)
{
    struct link *link = peer->link;
    if (link->has_ended || link->fault || unacknowledged(link) >= WINDOW ||
        (link->in_flight && link->ofi->in_flight >= CROWDED) ||
        !ofi_post_frame(link, FRAME_PACKET, (struct bytes){(const char *)packet, sizeof *packet},
                        (struct bytes){payload, packet->size}))
        return false;
    link->last_was_goodbye = packet->kind == PACKET_GOODBYE;
    link->leaves_at_ns = 0;
    return true;
}

/* A send that is complete has reached the peer's adapter with some providers, and with others only
 * our own kernel. So we wait for the peer's word, but not for long, as it may be computing,
 * unless data that was lost would need us to repeat it. */
bool ofi_is_drained(struct transport *transport, struct peer *peer)
{
    struct link *link = peer->link;
    if (link->has_ended || unacknowledged(link) <= (peer->said_goodbye && link->last_was_goodbye))
        return true;
    if (!link->leaves_at_ns) {
        link->leaves_at_ns = clock_ns() + LINGER_MS * UINT64_C(1000000);
        ofi_owe(link, FRAME_PROBE);
    }
    if (link->ofi->provider->repeats_in_software && unacknowledged(link) > link->last_was_goodbye)
        return false;
    return !link->in_flight && clock_ns() >= link->leaves_at_ns;
}

static void take_in_turn(struct link *link, const struct frame_header *header, size_t size)
{
    struct transport_host *host = link->ofi->transport.host;
    const struct packet *packet = (const struct packet *)(header + 1);
    link->received++;
    if (header->kind == FRAME_CLOSE)
        ofi_note_fault(link, FI_ESHUTDOWN);
    else if (size < sizeof *header + sizeof *packet ||
             size != sizeof *header + sizeof *packet + packet->size)
        host->fail(host, "a malformed packet came through libfabric");
    else
        host->deliver(host, link->peer, packet, packet + 1);
}

static uint16_t distance_of(const struct link *link, const struct frame_header *header)
{
    return (uint16_t)(header->sequence - link->received);
}

static void keep_early(struct link *link, const struct frame_header *header, size_t size)
{
    struct early_frame *frame = malloc(sizeof *frame + size), **place = &link->early;
    if (!frame) {
        ofi_fail(link->ofi, "cannot keep a packet", -FI_ENOMEM);
        return;
    }
    while (*place && distance_of(link, (*place)->header) < distance_of(link, header))
        place = &(*place)->next;
    *frame = (struct early_frame){*place, size};
    memcpy(frame->header, header, size);
    *place = frame;
}

static void take_numbered(struct link *link, const struct frame_header *header, size_t size)
{
    if (distance_of(link, header)) {
        keep_early(link, header, size);
        return;
    }
    take_in_turn(link, header, size);
    for (struct early_frame *frame; (frame = link->early) && !distance_of(link, frame->header);) {
        link->early = frame->next;
        take_in_turn(link, frame->header, frame->size);
        free(frame);
    }
    /* A probe may have overtaken the goodbye that it asks about. */
    if ((uint16_t)(link->received - link->reported) >= WINDOW / 2 || link->peer->said_goodbye)
        ofi_owe(link, FRAME_ACK);
}

/* Nothing repeats a frame that the provider has lost, and the peer would go on answering probes. */
static void take_acknowledgement(struct link *link, const struct frame_header *header)
{
    uint16_t gained = (uint16_t)(header->received - link->acknowledged);
    if (gained > unacknowledged(link))
        return;
    link->acknowledged = header->received;
    if (gained)
        link->behind_ms = 0;
    link->was_behind =
        !gained && (link->was_behind || (header->kind == FRAME_ACK && unacknowledged(link)));
}

/* A stranger's frame is dropped in silence. */
void ofi_take_frame(struct ofi *ofi, const char *frame, size_t size)
{
    const struct frame_header *header = (const struct frame_header *)frame;
    const struct greeting *greeting = (const struct greeting *)(header + 1);
    struct link *link;
    if (size < sizeof *header)
        return;
    bool greets = header->kind == FRAME_HELLO || header->kind == FRAME_WELCOME;
    if (greets && size != sizeof *header + sizeof *greeting)
        return;
    if (header->kind == FRAME_HELLO) {
        ofi_take_hello(ofi, greeting);
        return;
    }
    HASH_FIND(hh, ofi->links, &header->token, sizeof header->token, link);
    if (!link || !link->peer || link->has_ended)
        return;
    if (greets) {
        ofi_take_welcome(link, greeting);
        return;
    }
    /* The probe of a peer that has accepted us says nothing of what it has opened. */
    if (!link->is_open && (header->kind == FRAME_PROBE || !ofi_take_confirmation(link)))
        return;
    link->was_heard = true;
    take_acknowledgement(link, header);
    if (header->kind == FRAME_PROBE)
        ofi_owe(link, FRAME_ACK);
    else if (header->kind != FRAME_ACK)
        take_numbered(link, header, size);
}

void ofi_drop_early_frames(struct link *link)
{
    for (struct early_frame *frame; (frame = link->early); free(frame))
        link->early = frame->next;
}
