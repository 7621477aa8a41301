#include "client/channel/engine/internal.h"
#include "tests/unit/channel_rig.h"
#include "tests/unit/unit.h"

enum { LIMIT = 1 << 20, SIZE = 8000, FLOOD = 4000 };

struct flood {
    struct end sender, receiver;
    struct transfer sends[FLOOD];
    int numbers[FLOOD][SIZE / sizeof(int)];
};

static struct flood *flood_open(void)
{
    struct flood *flood = calloc(1, sizeof *flood);
    assert_non_null(flood);
    end_open(&flood->sender, "sender");
    end_open(&flood->receiver, "receiver");
    flood->receiver.settings.unexpected_limit_mb = LIMIT >> 20;
    ends_introduce(&flood->sender, &flood->receiver);
    return flood;
}

static void flood_close(struct flood *flood)
{
    for (int i = 0; i < FLOOD; i++)
        if (flood->sends[i].peer)
            ends_finish(&flood->sender, &flood->receiver, &flood->sends[i]);
    assert_int_equal(flood->receiver.channel->flow.backlog, 0);
    end_close(&flood->sender);
    end_close(&flood->receiver);
    free(flood);
}

static void send_numbered(struct flood *flood, int number)
{
    flood->numbers[number][SIZE / sizeof(int) - 1] = number;
    flood->sends[number] =
        (struct transfer){{.tag = number}, .buffer = flood->numbers[number], .size = SIZE};
    end_send(&flood->sender, &flood->sends[number], &flood->receiver, false);
}

static void receive_numbered(struct flood *flood, int number, int tag)
{
    int numbers[SIZE / sizeof(int)];
    struct transfer receive = {{.tag = tag}, .buffer = numbers, .size = SIZE};
    end_receive(&flood->receiver, &receive);
    ends_finish(&flood->sender, &flood->receiver, &receive);
    assert_int_equal(numbers[SIZE / sizeof(int) - 1], number);
}

/* The sender makes no call but its sends, once it is connected. */
static void send_all(struct flood *flood)
{
    struct envelope last = {.tag = FLOOD - 1};
    size_t size;
    for (int i = 0; i < FLOOD; i++) {
        send_numbered(flood, i);
        if (i == 0)
            ends_finish(&flood->sender, &flood->receiver, &flood->sends[0]);
        end_poll(&flood->receiver);
    }
    while (!channel_probe(flood->receiver.channel, &last, &size)) {
        end_poll(&flood->sender);
        end_poll(&flood->receiver);
    }
    assert_in_range(flood->receiver.channel->flow.backlog, LIMIT, 8 * LIMIT);
    assert_false(flood->sends[FLOOD - 1].done);
}

TEST(a_flood_is_held_back_and_arrives_in_order)
{
    struct flood *flood = flood_open();
    send_all(flood);
    size_t most = flood->receiver.channel->flow.backlog;
    for (int i = 0; i < FLOOD; i++) {
        receive_numbered(flood, i, CHANNEL_ANY);
        assert_true(flood->receiver.channel->flow.backlog <= most);
    }
    flood_close(flood);
}

TEST(the_last_of_a_flood_can_be_received_first)
{
    struct flood *flood = flood_open();
    send_all(flood);
    for (int i = FLOOD; i--;)
        receive_numbered(flood, i, i);
    flood_close(flood);
}

TEST(a_send_that_was_held_back_ends_without_its_receive_once_there_is_room)
{
    struct flood *flood = flood_open();
    send_all(flood);
    for (int i = 0; i < FLOOD - 1; i++)
        receive_numbered(flood, i, i);
    ends_finish(&flood->sender, &flood->receiver, &flood->sends[FLOOD - 1]);
    receive_numbered(flood, FLOOD - 1, FLOOD - 1);

    send_numbered(flood, 0);
    assert_true(flood->sends[0].done);
    receive_numbered(flood, 0, 0);
    flood_close(flood);
}

TEST(a_sender_is_let_go_though_it_has_held_nothing_back)
{
    struct flood *flood = flood_open();
    struct end *sender = &flood->sender, *receiver = &flood->receiver;
    int count = 0;
    do {
        size_t before = receiver->channel->flow.backlog;
        send_numbered(flood, count++);
        while (receiver->channel->flow.backlog == before) {
            end_poll(sender);
            end_poll(receiver);
        }
    } while (!receiver->channel->flow.throttled);
    for (int i = 0; i < count; i++)
        receive_numbered(flood, i, i);
    struct transfer thanks = {0}, heard = {0};
    end_send(receiver, &thanks, sender, false);
    end_receive(sender, &heard);
    ends_finish(sender, receiver, &heard);

    send_numbered(flood, 0);
    assert_true(flood->sends[0].done);
    receive_numbered(flood, 0, 0);
    flood_close(flood);
}

TEST(a_send_that_is_held_back_can_be_cancelled)
{
    struct error error;
    struct flood *flood = flood_open();
    struct transfer *last = &flood->sends[FLOOD - 1];
    send_all(flood);
    assert_works(channel_cancel(flood->sender.channel, last, &error), error);
    ends_finish(&flood->sender, &flood->receiver, last);
    assert_true(last->cancelled);
    for (int i = 0; i < FLOOD - 1; i++)
        receive_numbered(flood, i, CHANNEL_ANY);
    flood_close(flood);
}

TEST(a_rank_does_not_hold_back_what_it_sends_itself)
{
    struct flood *flood = flood_open();
    struct end *end = &flood->receiver;
    for (int i = 0; i < FLOOD; i++) {
        struct transfer send = {.buffer = flood->numbers[i], .size = SIZE};
        end_send(end, &send, end, false);
        ends_finish(end, end, &send);
    }
    for (int i = 0; i < FLOOD; i++)
        receive_numbered(flood, 0, 0);
    flood_close(flood);
}
