#include "launcher/slots/tree_slots.h"

#include "common/wire/job_messages.h"

/* A job that gets its slots sooner has not waited, for its user. */
enum { ANNOUNCE_MS = 200 };

static int next_note(struct tree_client *client, struct waiting *waiting, uint32_t number,
                     uint64_t asked_ns, struct slot_note *note, struct error *error)
{
    struct msg_reader msg = {0};
    while (msg.type != MSG_SLOTS) {
        if (waiting->signal_fd >= 0) {
            bool may_announce = number && !waiting->is_announced;
            int ready = waiting_poll(waiting, client->socket,
                                     may_announce ? ANNOUNCE_MS : (int)client->timeout_ms, error);
            if (ready < 0)
                return -1;
            if (may_announce && (clock_ns() - asked_ns) / 1000000 >= ANNOUNCE_MS)
                waiting_announce(waiting, number);
            if (!ready && may_announce)
                continue;
            if (!ready)
                return tree_client_blame_silence(client, error);
        }
        if (tree_client_receive(client, &msg, error) < 0)
            return -1;
    }
    *note = slot_note_get(&msg);
    return msg_end(&msg, error);
}

int tree_slots_ask(struct tree_client *client, uint64_t job, uint32_t number,
                   const struct slot_request *request, struct waiting *waiting,
                   struct slot_grant *grant, struct error *error)
{
    struct slot_note note = {SLOTS_ASK, .number = number, .job = job};
    struct msg msg = slot_note_encode(&note);
    slot_request_put(&msg, request);
    if (tree_client_send(client, &msg, error) < 0)
        return -1;
    uint64_t asked_ns = clock_ns();
    while (note.step != SLOTS_GRANT && note.step != SLOTS_REFUSE)
        if (next_note(client, waiting, note.number, asked_ns, &note, error) < 0)
            return -1;
    struct msg_reader body = msg_open_fields(note.body);
    if (note.step == SLOTS_REFUSE) {
        struct failure failure = failure_get(&body);
        return error_raise(error, failure.status, "%s", failure.text);
    }
    *grant = slot_grant_get(&body);
    return msg_end(&body, error);
}
