#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "client/channel/engine/internal.h"
#include "client/channel/tcp/internal.h"
#include "tests/unit/channel_rig.h"
#include "tests/unit/unit.h"

enum { MESSAGES = 3, TURNS = 6 };

static void open_pair(struct end ends[2])
{
    end_open(&ends[0], "one");
    end_open(&ends[1], "other");
    ends_introduce(&ends[0], &ends[1]);
}

static void close_after_one_connection(struct end *end)
{
    struct phrase counters = channel_counters(end->channel);
    assert_contains(counters.text, " connections=1 rebuilds=0 ");
    end_close(end);
}

/* An end would otherwise always read a hello that has come before it sends its own. */
static void say_hello_unheeding(struct end *end)
{
    struct tcp *tcp = tcp_of(end->channel->transports[TCP]);
    assert_int_equal(progress_watch(&end->channel->host, &tcp->listener, 0, false), 0);
    end_poll(end);
    assert_int_equal(progress_watch(&end->channel->host, &tcp->listener, EPOLLIN, true), 0);
}

/* Bit i of `order` says which end has turn i. An end sends before its first. */
static void cross(unsigned order, bool hellos_cross)
{
    struct end ends[2];
    struct transfer sends[2][MESSAGES];
    bool has_sent[2] = {false, false};
    open_pair(ends);
    for (unsigned turn = 0; turn < TURNS + 2; turn++) {
        unsigned side = turn < TURNS ? order >> turn & 1 : turn - TURNS;
        if (has_sent[side]) {
            end_poll(&ends[side]);
            continue;
        }
        for (int i = 0; i < MESSAGES; i++) {
            sends[side][i] = (struct transfer){.envelope.tag = i};
            end_send(&ends[side], &sends[side][i], &ends[!side], false);
        }
        has_sent[side] = true;
        if (hellos_cross)
            say_hello_unheeding(&ends[side]);
    }
    for (int i = 0; i < 2 * MESSAGES; i++) {
        struct transfer receive = {.envelope.tag = CHANNEL_ANY};
        end_receive(&ends[i % 2], &receive);
        ends_finish(&ends[0], &ends[1], &receive);
        assert_int_equal(receive.envelope.tag, i / 2);
    }
    close_after_one_connection(&ends[0]);
    close_after_one_connection(&ends[1]);
}

TEST(calls_that_cross_in_any_order_make_one_connection_and_lose_nothing)
{
    for (unsigned order = 0; order < 1 << TURNS; order++) {
        cross(order, false);
        cross(order, true);
    }
}

static void *pause_and_exit(void *context)
{
    struct end *end = context;
    struct error error;
    int result = channel_pause(end->channel, &error);
    end_close(end);
    return result < 0 ? NULL : end;
}

/* A packet for a closed socket makes the kernel drop all that the socket still had to send. */
TEST(what_was_sent_before_a_pause_arrives_even_if_the_receiver_is_slow_and_writes)
{
    enum { COUNT = 32, SIZE = 16 << 10, HEAD_START_NS = 200000000 };
    static char bytes[SIZE];
    struct end ends[2];
    struct transfer sends[COUNT], late = {0};
    open_pair(ends);
    for (int i = 0; i < COUNT; i++) {
        sends[i] = (struct transfer){.buffer = bytes, .size = SIZE};
        end_send(&ends[0], &sends[i], &ends[1], false);
        ends_finish(&ends[0], &ends[1], &sends[0]);
    }

    pthread_t thread;
    void *result = NULL;
    struct timespec limit;
    assert_int_equal(pthread_create(&thread, NULL, pause_and_exit, &ends[0]), 0);
    assert_int_equal(clock_gettime(CLOCK_REALTIME, &limit), 0);
    limit.tv_sec += (limit.tv_nsec + HEAD_START_NS) / 1000000000;
    limit.tv_nsec = (limit.tv_nsec + HEAD_START_NS) % 1000000000;
    bool has_exited = pthread_timedjoin_np(thread, &result, &limit) == 0;

    end_send(&ends[1], &late, &ends[0], false);
    for (int i = 0; i < COUNT; i++) {
        struct transfer receive = {0};
        end_receive(&ends[1], &receive);
        ends_finish(&ends[1], &ends[1], &receive);
        assert_int_equal(receive.message_size, SIZE);
    }
    assert_true(has_exited || pthread_join(thread, &result) == 0);
    assert_non_null(result);
    end_close(&ends[1]);
}

TEST(a_channel_that_has_failed_does_not_sleep)
{
    struct end end;
    struct error error;
    struct rlimit limit;
    end_open(&end, "one");
    end.channel->has_own_core = false; /* so it does not spin first */
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
    channel_set_lock(end.channel, &(struct channel_lock){0});
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(channel_progress(end.channel, true, &error), -1);
    assert_contains(error.text, "ulimit -n");
    end_close(&end);
}
