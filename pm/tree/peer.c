#include "pm/tree/peer.h"

#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/remnant.h"

/* Rather than be copied, a longer message follows an empty stamp. */
enum { LONGEST_WRAPPED = 32 << 10 };

struct held_message {
    struct held_message *prev, *next;
    size_t size;
    char data[];
};

static void send_stamp(struct peer *peer, struct bytes message)
{
    peer->stamp = log_latest(peer->log);
    struct msg wrapped = msg_begin(MSG_STAMP, peer->stamp);
    msg_put_fields(&wrapped, message);
    link_send(peer->link, msg_bytes(&wrapped));
    msg_release(&wrapped);
}

static void transmit(struct peer *peer, struct bytes message)
{
    bool needs_stamp = peer->log && peer->stamp != log_latest(peer->log);
    bool is_wrapped = needs_stamp && message.size <= LONGEST_WRAPPED;
    if (needs_stamp)
        send_stamp(peer, is_wrapped ? message : bytes_of(""));
    if (!is_wrapped)
        link_send(peer->link, message);
}

bool peer_unwrap(struct msg_reader *msg, uint64_t *stamp)
{
    struct error unused;
    if (msg->type != MSG_STAMP)
        return true;
    *stamp = msg->job;
    if (!msg_has_more(msg))
        return false;
    bool opens = msg_open(msg, msg_rest(msg), &unused) == 0;
    msg->malformed |= !opens;
    return opens;
}

static struct held_message *hold(struct bytes message)
{
    struct held_message *held = mem_resize(NULL, sizeof *held + message.size);
    held->size = message.size;
    memcpy(held->data, message.data, message.size);
    return held;
}

void peer_send(struct peer *peer, struct bytes message)
{
    if (peer->link) {
        transmit(peer, message);
    } else if (!peer->loss) {
        struct held_message *held = hold(message);
        DL_APPEND(peer->backlog, held);
    }
}

void peer_put_first(struct peer *peer, struct bytes message)
{
    struct held_message *held = hold(message);
    DL_PREPEND(peer->backlog, held);
}

void peer_post(struct peer *peer, struct msg *msg)
{
    peer_send(peer, msg_bytes(msg));
    msg_release(msg);
}

static void drop(struct peer *peer, struct held_message *held)
{
    DL_DELETE(peer->backlog, held);
    free(held);
}

bool peer_withdraw(struct peer *peer, uint64_t job)
{
    struct held_message *held, *next;
    DL_FOREACH_SAFE (peer->backlog, held, next) {
        struct msg_reader msg;
        struct error unused;
        if (msg_open(&msg, (struct bytes){held->data, held->size}, &unused) == 0 && msg.job == job)
            drop(peer, held);
    }
    return !peer->link && !peer->loss;
}

void peer_attach(struct peer *peer, struct link *link)
{
    peer->link = link;
    peer->was_linked = true;
    peer->linked_ns = clock_ns();
    /* Its clock is behind by as long as its login took. */
    if (peer->kind == PEER_CHILD && !peer->backlog)
        send_stamp(peer, bytes_of(""));
    while (peer->backlog) {
        transmit(peer, (struct bytes){peer->backlog->data, peer->backlog->size});
        drop(peer, peer->backlog);
    }
}

void peer_detach(struct peer *peer)
{
    link_destroy(peer->link);
    peer->link = NULL;
    while (peer->backlog)
        drop(peer, peer->backlog);
}

struct peer *peer_hold(struct peer *peer)
{
    peer->holders++;
    return peer;
}

void peer_drop(struct peer *peer)
{
    if (--peer->holders)
        return;
    peer_detach(peer);
    remnant_destroy(peer->remnant);
    free(peer->reach.list);
    free(peer->obstacle);
    free(peer->loss);
    free(peer);
}
