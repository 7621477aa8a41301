#include "client/channel/verbs/retransmit.h"
#include "tests/unit/unit.h"

enum { IN_FLIGHT = 8 };

/* One side, and the frames on their way from it. Its packets are numbered in their tags. */
struct side {
    struct transport_host host;
    struct frame_pool pool;
    struct retransmit_queue queue;
    int32_t written, delivered;
    _Alignas(struct frame_header) char wire[IN_FLIGHT][FRAME_SIZE];
    size_t sizes[IN_FLIGHT], first, count;
};

static uint32_t size_of(int32_t number)
{
    return number % 11 ? (uint32_t)number % 90
                       : FRAME_ROOM - sizeof(struct packet) - (uint32_t)number % 3;
}

static void on_delivered(struct transport_host *host, struct peer *peer,
                         const struct packet *packet, const void *payload)
{
    struct side *side = CONTAINER_OF(host, struct side, host);
    assert_int_equal(packet->envelope.tag, side->delivered++);
    assert_int_equal(packet->size, size_of(packet->envelope.tag));
    for (uint32_t i = 0; i < packet->size; i++)
        assert_int_equal(((const unsigned char *)payload)[i], packet->envelope.tag & 0xff);
}

static void write_packet(struct side *side, bool packs)
{
    char payload[FRAME_SIZE];
    struct packet packet = {PACKET_EAGER, size_of(side->written), .envelope.tag = side->written};
    memset(payload, side->written++, packet.size);
    assert_true(retransmit_append(&side->queue, &packet, payload) ||
                retransmit_write(&side->queue, &packet, payload, packs));
}

static void post(struct side *side)
{
    const struct frame *frame = side->queue.unsent;
    if (side->count == IN_FLIGHT)
        return;
    size_t slot = (side->first + side->count++) % IN_FLIGHT;
    struct frame_header header = {frame ? frame->number : 0, side->queue.taken};
    memcpy(side->wire[slot], &header, sizeof header);
    side->sizes[slot] = sizeof header + (frame ? frame->size : 0);
    if (frame) {
        memcpy(side->wire[slot] + sizeof header, frame->packets, frame->size);
        retransmit_note_sent(&side->queue);
    }
}

static void arrive(struct side *from, struct side *to)
{
    if (!from->count)
        return;
    assert_true(retransmit_take(&to->queue, from->wire[from->first], from->sizes[from->first],
                                on_delivered, &to->host, NULL));
    from->first = (from->first + 1) % IN_FLIGHT;
    from->count--;
}

TEST(packets_arrive_once_and_in_order_however_often_the_connection_breaks)
{
    static struct side sides[2];
    uint64_t seed = 7;
    for (int i = 0; i < 2; i++)
        sides[i].queue = (struct retransmit_queue){&sides[i].pool, .written = UINT32_MAX - 500,
                                                   .taken = UINT32_MAX - 500};
    for (int step = 0; step < 60000; step++) {
        uint32_t who = roll(&seed, 2), action = roll(&seed, 100);
        if (action < 25)
            write_packet(&sides[who], action % 2);
        else if (action < 60)
            post(&sides[who]);
        else if (action < 98)
            arrive(&sides[who], &sides[!who]);
        for (int i = 0; action >= 98 && i < 2; i++) {
            sides[i].count = 0;
            retransmit_rewind(&sides[i].queue);
        }
    }
    for (int who = 0; sides[0].queue.kept || sides[1].queue.kept; who = !who) {
        post(&sides[who]);
        arrive(&sides[who], &sides[!who]);
    }
    assert_int_equal(sides[0].delivered, sides[1].written);
    assert_int_equal(sides[1].delivered, sides[0].written);
    assert_true(sides[0].queue.written + 501 < (uint32_t)sides[0].written);
}

static size_t allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

TEST(a_steady_stream_allocates_no_more_than_it_has_in_flight)
{
    static struct side from = {.queue.pool = &from.pool}, to;
    allocations = 0;
    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            write_packet(&from, false);
            post(&from);
        }
        while (from.count)
            arrive(&from, &to);
        post(&to);
        arrive(&to, &from);
    }
    assert_in_range(allocations, 1, FRAME_CLASSES * IN_FLIGHT);
    frame_pool_release(&from.pool);
}

TEST(a_frame_that_is_cut_short_or_skips_a_number_is_refused)
{
    static struct side from = {.queue.pool = &from.pool}, to;
    for (int i = 0; i < 2; i++) {
        write_packet(&from, false);
        post(&from);
    }
    assert_false(
        retransmit_take(&to.queue, from.wire[1], from.sizes[1], on_delivered, &to.host, NULL));
    to.queue.taken = 0;
    assert_false(
        retransmit_take(&to.queue, from.wire[0], from.sizes[0] - 1, on_delivered, &to.host, NULL));
    retransmit_release(&from.queue);
}
