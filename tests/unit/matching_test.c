#include "tests/unit/channel_rig.h"
#include "tests/unit/unit.h"

enum { MESSAGES = 60, LARGE = 300 << 10, UNMATCHED = -1, MARKER_CONTEXT = 99 };

/* Sends and receives in the order of their calls, and what the standard's rule pairs them with. */
struct model {
    struct end *sender, *receiver;
    struct transfer sends[MESSAGES], receives[2 * MESSAGES];
    struct envelope wanted[2 * MESSAGES];
    int send_count, receive_count, send_of[2 * MESSAGES];
    bool is_taken[MESSAGES];
};

static bool fits(struct envelope wanted, struct envelope sent)
{
    return wanted.context == sent.context && (wanted.source < 0 || wanted.source == sent.source) &&
           (wanted.tag < 0 || wanted.tag == sent.tag);
}

static struct envelope roll_envelope(uint64_t *seed)
{
    return (struct envelope){(uint64_t)roll(seed, 2) << 40, (int32_t)roll(seed, 3) * 64,
                             (int32_t)roll(seed, 2)};
}

static size_t roll_size(uint64_t *seed)
{
    static const size_t sizes[] = {0, 1, 100, 16 << 10, (16 << 10) + 1, (32 << 10) + 1, LARGE};
    return sizes[roll(seed, COUNT_OF(sizes))];
}

/* Messages keep their order, so all that were sent have arrived when this one has. */
static void let_all_arrive(struct end *sender, struct end *receiver)
{
    struct transfer send = {{MARKER_CONTEXT}}, receive = send;
    end_send(sender, &send, receiver, false);
    end_receive(receiver, &receive);
    ends_finish(sender, receiver, &receive);
}

static void add_send(struct model *model, uint64_t *seed)
{
    int number = model->send_count++;
    struct transfer *send = &model->sends[number];
    *send = (struct transfer){roll_envelope(seed)};
    send->size = roll_size(seed);
    send->buffer = memset(test_malloc(send->size), number + 1, send->size);
    for (int i = 0; i < model->receive_count && !model->is_taken[number]; i++)
        if (model->send_of[i] == UNMATCHED && fits(model->wanted[i], send->envelope)) {
            model->send_of[i] = number;
            model->is_taken[number] = true;
        }
    end_send(model->sender, send, model->receiver, roll(seed, 4) == 0);
}

static void add_receive(struct model *model, struct envelope wanted, uint64_t *seed)
{
    int number = model->receive_count++, match = 0;
    while (match < model->send_count &&
           (model->is_taken[match] || !fits(wanted, model->sends[match].envelope)))
        match++;
    bool has_match = match < model->send_count;
    model->wanted[number] = wanted;
    model->send_of[number] = has_match ? match : UNMATCHED;
    if (has_match)
        model->is_taken[match] = true;
    if (roll(seed, 2)) {
        struct envelope found = wanted;
        size_t size;
        let_all_arrive(model->sender, model->receiver);
        assert_int_equal(channel_probe(model->receiver->channel, &found, &size), has_match);
        assert_true(!has_match || (size == model->sends[match].size &&
                                   fits(model->sends[match].envelope, found)));
    }
    struct transfer *receive = &model->receives[number];
    *receive = (struct transfer){wanted, .size = roll(seed, 4) ? LARGE : roll_size(seed)};
    receive->buffer = test_calloc(1, receive->size);
    end_receive(model->receiver, receive);
}

static void check_receive(struct model *model, int number)
{
    struct error error;
    struct transfer *receive = &model->receives[number];
    if (model->send_of[number] == UNMATCHED) {
        assert_false(receive->done);
        assert_works(channel_cancel(model->receiver->channel, receive, &error), error);
        assert_true(receive->done && receive->cancelled);
    } else {
        struct transfer *send = &model->sends[model->send_of[number]];
        ends_finish(model->sender, model->receiver, receive);
        ends_finish(model->sender, model->receiver, send);
        assert_true(fits(send->envelope, receive->envelope));
        assert_int_equal(receive->message_size, send->size);
        assert_int_equal(memcmp(receive->buffer, send->buffer, MIN(send->size, receive->size)), 0);
        test_free(send->buffer);
    }
    test_free(receive->buffer); /* which also finds a write beyond it */
}

static void compare_with_model(struct end *sender, struct end *receiver)
{
    for (uint64_t round = 0; round < 10; round++) {
        struct model model = {sender, receiver};
        uint64_t seed = round;
        while (model.send_count < MESSAGES) {
            struct envelope wanted = roll_envelope(&seed);
            wanted.source = roll(&seed, 3) ? wanted.source : CHANNEL_ANY;
            wanted.tag = roll(&seed, 3) ? wanted.tag : CHANNEL_ANY;
            if (roll(&seed, 2) && model.receive_count < MESSAGES)
                add_receive(&model, wanted, &seed);
            else
                add_send(&model, &seed);
        }
        for (int i = 0; i < MESSAGES; i++)
            if (!model.is_taken[i])
                add_receive(&model, model.sends[i].envelope, &seed);
        let_all_arrive(sender, receiver);
        for (int i = 0; i < model.receive_count; i++)
            check_receive(&model, i);
    }
}

TEST(matching_in_shared_memory_follows_the_model_with_and_without_single_copy)
{
    struct end end;
    end_open(&end, "one");
    for (end.settings.single_copy = 0; end.settings.single_copy < 2; end.settings.single_copy++)
        compare_with_model(&end, &end);
    end_close(&end);
}

TEST(matching_over_tcp_follows_the_model)
{
    struct end one, other;
    end_open(&one, "one");
    end_open(&other, "other");
    ends_introduce(&one, &other);
    compare_with_model(&one, &other);
    end_close(&one);
    end_close(&other);
}

TEST(a_synchronous_send_can_be_cancelled_until_it_is_matched)
{
    struct end end;
    struct error error;
    struct envelope envelope = {0};
    size_t size;
    int sent = 7, got = 0;
    end_open(&end, "one");
    struct transfer first = {.buffer = &sent, .size = sizeof sent}, second = first;
    end_send(&end, &first, &end, true);
    end_send(&end, &second, &end, true);
    let_all_arrive(&end, &end);
    struct unexpected *message = channel_match(end.channel, &envelope, &size);
    assert_non_null(message);

    assert_works(channel_cancel(end.channel, &first, &error), error);
    assert_works(channel_cancel(end.channel, &second, &error), error);
    ends_finish(&end, &end, &second);
    assert_true(second.cancelled && !first.done);
    assert_false(channel_probe(end.channel, &envelope, &size));

    struct transfer receive = {.buffer = &got, .size = sizeof got};
    assert_works(channel_receive_matched(end.channel, &receive, message, &error), error);
    ends_finish(&end, &end, &receive);
    assert_true(first.done && !first.cancelled && got == sent);
    end_close(&end);
}

struct counting_listener {
    struct listener listener;
    int heard;
};

static int count_message(struct listener *listener, const struct active_message *message,
                         struct error *error)
{
    assert_int_equal(message->envelope.context, listener->context);
    CONTAINER_OF(listener, struct counting_listener, listener)->heard++;
    return 0;
}

TEST(an_active_message_finds_its_listener_among_many_or_waits_for_it)
{
    enum { LISTENERS = 200 };
    static struct counting_listener all[LISTENERS];
    struct end end;
    struct error error;
    end_open(&end, "one");
    for (int i = 0; i < LISTENERS; i++) {
        all[i].listener = (struct listener){(uint64_t)i << 8, count_message};
        channel_listen(end.channel, &all[i].listener);
    }
    for (int i = 1; i < LISTENERS; i += 2)
        channel_unlisten(end.channel, &all[i].listener);
    for (int i = 0; i < LISTENERS; i++)
        assert_works(channel_send_active(end.channel, end.self,
                                         (struct envelope){all[i].listener.context}, bytes_of(""),
                                         bytes_of(""), &error),
                     error);
    let_all_arrive(&end, &end);
    for (int i = 0; i < LISTENERS; i++)
        assert_int_equal(all[i].heard, i % 2 == 0);
    for (int i = 1; i < LISTENERS; i += 2)
        channel_listen(end.channel, &all[i].listener);
    let_all_arrive(&end, &end);
    for (int i = 0; i < LISTENERS; i++)
        assert_int_equal(all[i].heard, 1);
    end_close(&end);
}
