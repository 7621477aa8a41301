#include "pm/slots/relay.h"

#include <stdlib.h>

#include "common/loop.h"

struct slot_relay {
    struct tree *tree;
    uint32_t own_id;
    slot_deliver_fn *deliver;
    void *context;
    struct msg inbox; /* the messages that this daemon has sent to itself */
    struct event *has_mail;
};

static bool is_ours(const struct slot_relay *relay, const struct slot_note *note)
{
    return relay->own_id == (slot_note_is_for_root(note) ? 0 : note->daemon);
}

static void pass_on(struct slot_relay *relay, const struct slot_note *note, struct bytes message)
{
    bool goes_up = slot_note_is_for_root(note);
    struct peer *peer = goes_up ? tree_parent(relay->tree)
                                : tree_onward(relay->tree, NULL, note->daemon, &(uint32_t){0});
    if (peer && (goes_up || peer->kind == PEER_CHILD))
        peer_send(peer, message);
}

int slot_relay_receive(struct slot_relay *relay, struct msg_reader *msg, struct error *error)
{
    struct slot_note note = slot_note_get(msg);
    note.job = msg->job;
    if (msg_end(msg, error) < 0)
        return -1;
    if (is_ours(relay, &note))
        relay->deliver(relay->context, &note);
    else
        pass_on(relay, &note, msg->whole);
    return 0;
}

static void on_mail(evutil_socket_t fd, short what, void *context)
{
    struct slot_relay *relay = context;
    struct msg inbox = relay->inbox;
    relay->inbox = (struct msg){0};
    struct msg_reader messages = msg_open_fields(msg_bytes(&inbox)), msg;
    struct error unused;
    while (msg_has_more(&messages) && msg_open(&msg, msg_get_bytes(&messages), &unused) == 0)
        (void)slot_relay_receive(relay, &msg, &unused); /* we have written it */
    msg_release(&inbox);
}

void slot_relay_send(struct slot_relay *relay, const struct slot_note *note)
{
    struct msg msg = slot_note_encode(note);
    if (is_ours(relay, note)) {
        msg_put_bytes(&relay->inbox, msg_bytes(&msg));
        loop_soon(relay->has_mail);
    } else {
        pass_on(relay, note, msg_bytes(&msg));
    }
    msg_release(&msg);
}

struct slot_relay *slot_relay_create(struct event_base *loop, struct tree *tree, uint32_t own_id,
                                     slot_deliver_fn *deliver, void *context)
{
    struct slot_relay *relay = mem_new(struct slot_relay);
    *relay = (struct slot_relay){tree, own_id, deliver, context,
                                 .has_mail = loop_timer(loop, on_mail, relay)};
    return relay;
}

void slot_relay_destroy(struct slot_relay *relay)
{
    if (!relay)
        return;
    msg_release(&relay->inbox);
    loop_free(&relay->has_mail);
    free(relay);
}
