/* A very large message is registered and pulled a segment at a time, so that pinning its pages
 * overlaps the transfer on both sides.
 *
 * The sender follows its RTS with the region of each segment, as soon as it has registered that, so
 * the receiver needs no later call of the sender's. The receiver answers only once it has all the
 * regions. If any segment is out of its reach, it asks for the whole message in packets. */
#include <stdlib.h>

#include "client/channel/engine/internal.h"

/* Segments of a larger message grow instead. */
enum { MOST_SEGMENTS = 64 };

/* The sender's. */
struct registrations {
    size_t segment_size, count;
    void *each[MOST_SEGMENTS];
};

/* The receiver's. */
struct segments {
    struct channel *channel;
    struct transfer *receive; /* NULL until one has matched */
    size_t segment_size;
    size_t count, known, begun; /* `known` of them have their regions */
    size_t under_way;
    bool is_in_reach;
    struct segment {
        struct transfer read;
        struct segments *all;
    } each[];
};

size_t segments_prepare(struct transfer *send)
{
    size_t least = send->peer->transport->segment_size;
    struct registrations *registrations;
    if (!least || send->size <= least || !(registrations = malloc(sizeof *registrations)))
        return 0;
    registrations->segment_size = least * howmany(send->size, least * MOST_SEGMENTS);
    registrations->count = 0;
    send->registration = registrations;
    send->is_segmented = true;
    return registrations->segment_size;
}

bool segments_register_next(struct transfer *send, struct region *region)
{
    struct transport *transport = send->peer->transport;
    struct registrations *registrations = send->registration;
    size_t offset = registrations->count * registrations->segment_size;
    if (offset >= send->size)
        return false;
    *region = (struct region){(uintptr_t)send->buffer + offset};
    registrations->each[registrations->count++] = transport->ops->register_memory(
        transport, region, MIN(registrations->segment_size, send->size - offset), false);
    return true;
}

void segments_deregister(struct transfer *send)
{
    struct transport *transport = send->peer->transport;
    struct registrations *registrations = send->registration;
    for (size_t i = 0; i < registrations->count; i++)
        if (registrations->each[i])
            transport->ops->deregister_memory(transport, registrations->each[i]);
    free(registrations);
}

struct segments *segments_expect(struct channel *channel, struct peer *peer,
                                 const struct rendezvous *rts)
{
    size_t count = howmany(rts->size, rts->segment_size);
    struct segments *all = channel_allocate(channel, sizeof *all + count * sizeof *all->each);
    if (all)
        *all = (struct segments){channel, .segment_size = rts->segment_size, .count = count};
    return peer->segments = all;
}

bool segments_are_known(const struct segments *all)
{
    return all->known == all->count;
}

static void answer_if_due(struct segments *all)
{
    if (all->under_way || !segments_are_known(all))
        return;
    if (all->is_in_reach || !all->receive->wanted)
        rendezvous_end_pull(all->channel, all->receive);
    else
        rendezvous_ask_for_data(all->channel, all->receive);
    free(all);
}

static void on_read(struct transfer *read)
{
    struct segments *all = CONTAINER_OF(read, struct segment, read)->all;
    all->under_way--;
    answer_if_due(all);
}

static void begin_known(struct segments *all)
{
    const struct transfer *receive = all->receive;
    struct transport *transport = receive->peer->transport;
    all->under_way++; /* so that no read which ends at once gives the answer */
    for (size_t offset; all->is_in_reach && all->begun < all->known &&
                        (offset = all->begun * all->segment_size) < receive->wanted;) {
        struct transfer *read = &all->each[all->begun++].read;
        read->buffer = (char *)receive->buffer + offset;
        read->size = read->wanted = MIN(all->segment_size, receive->wanted - offset);
        all->under_way++;
        enum access_result result = transport->ops->access(transport, read);
        if (result == ACCESS_DONE)
            transport->host->accessed(transport->host, read);
        if (result == ACCESS_UNABLE) {
            all->under_way--;
            all->is_in_reach = false;
        }
    }
    all->under_way--;
    answer_if_due(all);
}

void segments_pull(struct segments *all, struct transfer *receive, bool has_place)
{
    all->receive = receive;
    all->is_in_reach = has_place;
    begin_known(all);
}

void segments_take_region(struct channel *channel, struct peer *peer, struct region region)
{
    struct segments *all = peer->segments;
    if (!all) {
        channel_fail(&channel->host, "a segment came without its message");
        return;
    }
    all->each[all->known++] = (struct segment){
        {.access = ACCESS_READ, .finished = on_read, .peer = peer, .remote = region}, all};
    if (segments_are_known(all))
        peer->segments = NULL;
    if (all->receive)
        begin_known(all);
}
