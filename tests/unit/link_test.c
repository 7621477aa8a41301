/* Links and their handshake, over socket pairs. The test sits in the middle and carries the bytes.
 */
#include <signal.h>
#include <sodium.h>
#include <sys/socket.h>

#include "pm/tree/handshake.h"
#include "tests/unit/unit.h"

static struct error error;

struct end {
    struct orders orders;
    int tap; /* the test's side of its stream */
    struct handshake *handshake;
    struct link *link;
    unsigned received;
    struct error last, fault;
};

struct pair {
    struct event_base *loop;
    struct end parent, child;
    struct contact contact;
};

static int on_received(void *context, struct msg_reader *msg, struct error *fault)
{
    struct end *end = context;
    end->received++;
    error_format(&end->last, "%s", msg_get_text(msg));
    return msg_end(msg, fault);
}

static void on_closed(void *context, const char *why)
{
    struct end *end = context;
    error_format(&end->fault, "%s", why);
}

static void on_handshake_ended(void *context, struct handshake *handshake, const char *fault)
{
    static const struct link_ops ops = {on_received, on_closed};
    struct end *end = context;
    if (fault)
        on_closed(end, fault);
    else
        end->link = handshake_accept(handshake, &ops, end);
    handshake_destroy(handshake);
    end->handshake = NULL;
}

static void open_end(struct pair *pair, struct end *end, const struct contact *parent)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    end->tap = fds[1];
    end->handshake = handshake_start(pair->loop, (struct link_fds){fds[0], fds[0]}, parent,
                                     &end->orders, on_handshake_ended, end);
}

static void turn(struct pair *pair)
{
    assert_true(event_base_loop(pair->loop, EVLOOP_NONBLOCK) >= 0);
}

struct chunk {
    char data[512];
    size_t size;
};

static struct chunk take(struct pair *pair, struct end *from)
{
    struct chunk chunk;
    turn(pair);
    ssize_t got = read(from->tap, chunk.data, sizeof chunk.data);
    chunk.size = (size_t)MAX(got, 0);
    return chunk;
}

static void give(struct pair *pair, struct end *to, struct chunk chunk)
{
    if (chunk.size)
        assert_int_equal(write(to->tap, chunk.data, chunk.size), chunk.size);
    turn(pair);
}

static struct pair *open_pair(void)
{
    assert_true(sodium_init() >= 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    struct pair *pair = mem_new(struct pair);
    pair->loop = loop_create(false, &error);
    pair->parent.orders = (struct orders){.settings = {.secret = {42}}, .id = 3};
    pair->child.orders = (struct orders){.settings = {.secret = {42}}, .id = 4};
    pair->contact.id = 3;
    open_end(pair, &pair->parent, NULL);
    open_end(pair, &pair->child, &pair->contact);
    return pair;
}

static struct pair *shake_hands(struct pair *pair)
{
    give(pair, &pair->child, take(pair, &pair->parent));
    give(pair, &pair->parent, take(pair, &pair->child));
    give(pair, &pair->child, take(pair, &pair->parent));
    return pair;
}

static void close_pair(struct pair *pair)
{
    for (struct end *end = &pair->parent; end; end = end == &pair->parent ? &pair->child : NULL) {
        handshake_destroy(end->handshake);
        link_destroy(end->link);
        fd_close(&end->tap);
    }
    event_base_free(pair->loop);
    free(pair);
}

static struct chunk sealed(struct pair *pair, const char *text)
{
    struct msg msg = msg_begin(MSG_DEPARTED, 1);
    msg_put_text(&msg, text);
    link_send(pair->parent.link, msg_bytes(&msg));
    msg_release(&msg);
    return take(pair, &pair->parent);
}

TEST(a_message_arrives_byte_by_byte_and_is_unreadable_on_the_way)
{
    struct pair *pair = shake_hands(open_pair());
    struct chunk frame = sealed(pair, "TOKEN=hunter2");
    assert_null(memmem(frame.data, frame.size, "hunter2", 7));
    for (size_t i = 0; i < frame.size; i++) {
        assert_int_equal(pair->child.received, 0);
        give(pair, &pair->child, (struct chunk){{frame.data[i]}, 1});
    }
    assert_string_equal(pair->child.last.text, "TOKEN=hunter2");
    close_pair(pair);
}

TEST(any_altered_byte_closes_the_link)
{
    for (size_t at = 4, size = 5; at < size; at++) {
        struct pair *pair = shake_hands(open_pair());
        struct chunk frame = sealed(pair, "hello");
        size = frame.size;
        frame.data[at] ^= 1;
        give(pair, &pair->child, frame);
        assert_int_equal(pair->child.received, 0);
        assert_contains(pair->child.fault.text, "altered or replayed");
        close_pair(pair);
    }
}

TEST(a_replayed_or_reflected_frame_closes_the_link)
{
    struct pair *pair = shake_hands(open_pair());
    struct chunk frame = sealed(pair, "once");
    give(pair, &pair->child, frame);
    give(pair, &pair->child, frame);
    give(pair, &pair->parent, frame);
    assert_int_equal(pair->child.received, 1);
    assert_contains(pair->child.fault.text, "altered or replayed");
    assert_contains(pair->parent.fault.text, "altered or replayed");
    close_pair(pair);
}

TEST(an_oversized_message_is_refused_by_its_sender)
{
    struct pair *pair = shake_hands(open_pair());
    struct bytes message = {mem_array(LINK_MAX_MESSAGE + 1, 1), LINK_MAX_MESSAGE + 1};
    link_send(pair->parent.link, message);
    assert_int_equal(take(pair, &pair->parent).size, 0);
    assert_contains(pair->parent.fault.text, "a message has 67108849 bytes");
    free((char *)message.data);
    close_pair(pair);
}

TEST(an_oversized_or_undersized_frame_is_refused_at_once)
{
    struct pair *pair = shake_hands(open_pair());
    give(pair, &pair->child, (struct chunk){"\x7f\xff\xff\xff", 4});
    give(pair, &pair->parent, (struct chunk){"\0\0\0\1x", 5});
    assert_contains(pair->child.fault.text, "the limit is");
    assert_contains(pair->parent.fault.text, "altered");
    close_pair(pair);
}

TEST(a_child_without_the_secret_gets_no_link)
{
    struct pair *pair = open_pair();
    pair->child.orders.settings.secret[31] = 1;
    shake_hands(pair);
    assert_null(pair->parent.link);
    assert_contains(pair->parent.fault.text, "does not hold this tree's secret");
    close_pair(pair);
}

TEST(a_parent_without_the_secret_cannot_echo_the_childs_proof)
{
    struct pair *pair = open_pair();
    struct chunk opening = take(pair, &pair->parent);
    give(pair, &pair->child, opening);
    struct chunk proof = take(pair, &pair->child);
    memcpy(opening.data + opening.size - 32, proof.data + proof.size - 32, 32);
    give(pair, &pair->child, opening);
    assert_null(pair->child.link);
    assert_contains(pair->child.fault.text, "does not hold this tree's secret");
    close_pair(pair);
}

TEST(a_recorded_proof_is_useless_later)
{
    struct pair *first = open_pair(), *second = open_pair();
    give(first, &first->child, take(first, &first->parent));
    give(second, &second->parent, take(first, &first->child));
    assert_contains(second->parent.fault.text, "secret");
    close_pair(first);
    close_pair(second);
}

TEST(a_child_knows_the_wrong_daemon_and_the_wrong_version)
{
    struct pair *pair = open_pair();
    pair->contact.id = 2;
    struct chunk opening = take(pair, &pair->parent);
    give(pair, &pair->child, opening);
    assert_contains(pair->child.fault.text, "another daemon answered");
    opening.data[11] = 9;
    give(pair, &pair->parent, opening);
    char *both = mem_format("speaks protocol 9, and this daemon protocol %d", PROTOCOL_VERSION);
    assert_contains(pair->parent.fault.text, both);
    free(both);
    close_pair(pair);
}

TEST(silence_closes_a_link_that_expects_heartbeats)
{
    struct pair *pair = shake_hands(open_pair());
    link_keep_alive(pair->child.link, LINK_EXPECT_BEATS, 50);
    while (!*pair->child.fault.text)
        assert_int_equal(event_base_loop(pair->loop, EVLOOP_ONCE), 0);
    assert_string_equal(pair->child.fault.text, "nothing was heard for 0.05 s");
    close_pair(pair);
}
