/* A rank sends to itself, through a shared-memory transport that is made to register memory. */
#include "client/channel/engine/internal.h"
#include "tests/unit/channel_rig.h"
#include "tests/unit/unit.h"

enum { COPY_LIMIT = 40 << 10, SEGMENT = 48 << 10, LARGEST = 70 * SEGMENT };

static struct {
    struct transport_ops ops;
    const struct transport_ops *real;
    int registrations, registered_now, accesses;
    int refused; /* the number of a registration that fails, from 1 */
} device;

static void *register_memory(struct transport *transport, struct region *region, size_t size,
                             bool is_writable)
{
    if (++device.registrations == device.refused)
        return NULL;
    device.registered_now++;
    region->has_key = true;
    region->key = region->address + size;
    return &device;
}

static void deregister_memory(struct transport *transport, void *registration)
{
    device.registered_now--;
}

static enum access_result access_registered(struct transport *transport, struct transfer *transfer)
{
    if (!transfer->remote.has_key)
        return ACCESS_UNABLE;
    assert_true(transfer->remote.address + transfer->wanted <= transfer->remote.key);
    device.accesses++;
    return device.real->access(transport, transfer);
}

static void open_with_device(struct end *end)
{
    end_open(end, "only");
    struct transport *transport = end->channel->transports[SHM];
    device.real = transport->ops;
    device.ops = *transport->ops;
    device.ops.register_memory = register_memory;
    device.ops.deregister_memory = deregister_memory;
    device.ops.access = access_registered;
    device.ops.send_in_place = NULL;
    transport->ops = &device.ops;
    transport->eager_limit = transport->part_size;
    transport->copy_limit = COPY_LIMIT;
    transport->segment_size = SEGMENT;
}

static unsigned char out[LARGEST], in[LARGEST + 1];

static void pack(struct transfer *send, size_t offset, void *bytes, size_t size)
{
    assert_true(offset + size <= send->size);
    memcpy(bytes, out + offset, size);
}

static void unpack(struct transfer *receive, size_t offset, void *bytes, size_t size)
{
    memcpy(in + offset, bytes, size);
}

enum variant { IS_EXPECTED = 1, SEND_CONVERTS = 2, RECEIVE_CONVERTS = 4, VARIANTS = 8 };

static void move(struct end *end, size_t size, size_t room, unsigned variant)
{
    struct transfer send = {.size = size}, receive = {.size = room};
    if (variant & SEND_CONVERTS)
        send.convert = pack;
    else
        send.buffer = out;
    if (variant & RECEIVE_CONVERTS)
        receive.convert = unpack;
    else
        receive.buffer = in;
    for (size_t i = 0; i < size; i++)
        out[i] = (unsigned char)(1 + (i + variant) % 251);
    memset(in, 0, size + 1);
    device.registrations = device.accesses = 0;

    if (variant & IS_EXPECTED)
        end_receive(end, &receive);
    end_send(end, &send, end, false);
    end_poll(end);
    if (!(variant & IS_EXPECTED))
        end_receive(end, &receive);
    ends_finish(end, end, &receive);
    ends_finish(end, end, &send);
    assert_int_equal(receive.message_size, size);
    assert_int_equal(memcmp(in, out, MIN(size, room)), 0);
    assert_int_equal(in[MIN(size, room)], 0);
    assert_int_equal(device.registered_now, 0);
}

TEST(middle_sizes_register_nothing_and_large_ones_each_segment)
{
    static const struct {
        size_t size;
        int registrations;
    } cases[] = {{100, 0},         {COPY_LIMIT, 0},      {COPY_LIMIT + 1, 1}, {SEGMENT, 1},
                 {SEGMENT + 1, 2}, {64UL * SEGMENT, 64}, {LARGEST, 35}};
    struct end end;
    open_with_device(&end);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (unsigned variant = 0; variant < VARIANTS; variant++) {
            move(&end, cases[i].size, cases[i].size, variant);
            assert_int_equal(device.registrations, cases[i].registrations);
            assert_int_equal(device.accesses, cases[i].registrations);
        }
    }
    end_close(&end);
}

TEST(a_receive_with_too_little_room_gets_the_first_segments)
{
    struct end end;
    open_with_device(&end);
    for (unsigned variant = 0; variant < VARIANTS; variant++) {
        move(&end, 5UL * SEGMENT, SEGMENT + 7, variant);
        assert_int_equal(device.accesses, 2);
        move(&end, 5UL * SEGMENT, 0, variant);
    }
    end_close(&end);
}

TEST(a_segment_that_cannot_be_registered_makes_the_message_go_in_packets)
{
    struct end end;
    open_with_device(&end);
    for (device.refused = 1; device.refused <= 3; device.refused++)
        for (unsigned variant = 0; variant < VARIANTS; variant++)
            move(&end, 3UL * SEGMENT, 3UL * SEGMENT, variant);
    device.refused = 0;
    end_close(&end);
}

TEST(an_eager_message_in_parts_is_cut_to_its_receive)
{
    struct end end;
    end_open(&end, "only");
    size_t part = end.channel->transports[SHM]->part_size, size = 3 * part + 5;
    for (unsigned variant = 0; variant < VARIANTS; variant++)
        for (size_t room = 0; room <= size + 1; room += (size + 1) / 7)
            move(&end, size, room, variant);
    assert_int_equal(end.channel->transports[SHM]->bytes_pulled, 0);
    end_close(&end);
}

TEST(a_receive_that_is_posted_between_two_parts_gets_them_all)
{
    struct end end;
    end_open(&end, "only");
    struct transport_host *host = &end.channel->host;
    struct transfer receive = {.buffer = in, .size = 6};
    host->deliver(host, NULL, &(struct packet){PACKET_PARTS, sizeof(struct rendezvous)},
                  &(struct rendezvous){.size = 6});
    host->deliver(host, NULL, &(struct packet){PACKET_PART, 2}, "ab");
    end_receive(&end, &receive);
    host->deliver(host, NULL, &(struct packet){PACKET_PART, 2}, "cd");
    assert_false(receive.done);
    host->deliver(host, NULL, &(struct packet){PACKET_PART, 2}, "ef");
    assert_true(receive.done);
    assert_memory_equal(in, "abcdef", 6);
    end_close(&end);
}

TEST(a_cancelled_send_lets_go_of_its_segments)
{
    struct end end;
    struct error error;
    struct transfer send = {.size = LARGEST, .convert = pack};
    open_with_device(&end);
    end_send(&end, &send, &end, false);
    assert_true(device.registered_now > 1);
    assert_works(channel_cancel(end.channel, &send, &error), error);
    ends_finish(&end, &end, &send);
    assert_true(send.cancelled);
    assert_int_equal(device.registered_now, 0);
    end_close(&end);
}
