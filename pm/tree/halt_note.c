#include "pm/tree/halt_note.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/tree/dialer.h"

enum { CONNECT_MS = 1000 };

/* One for each of the root's addresses. */
struct copy {
    struct halt_note *note;
    struct link_fds fds;
    struct event *connected;
};

struct halt_note {
    const struct orders *orders;
    struct copy *copies;
    size_t count, open;
    struct event *deadline;
    halt_note_ended_fn *ended;
    void *context;
};

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct halt_note *note = context;
    note->ended(note->context);
}

static void on_connected(evutil_socket_t fd, short what, void *context)
{
    struct copy *copy = context;
    handshake_write_halt(fd, copy->note->orders);
    loop_pause(copy->connected);
    if (!--copy->note->open)
        loop_soon(copy->note->deadline);
}

struct halt_note *halt_note_leave(struct event_base *loop, const struct orders *orders,
                                  halt_note_ended_fn *ended, void *context)
{
    const struct contact *root = &orders->ancestors[orders->ancestor_count - 1];
    struct halt_note *note = mem_new(struct halt_note);
    *note = (struct halt_note){orders, .deadline = loop_timer(loop, on_deadline, note),
                               .ended = ended, .context = context};
    while (root->addresses[note->count])
        note->count++;
    note->copies = mem_array(note->count, sizeof *note->copies);
    for (size_t i = 0; i < note->count; i++) {
        struct copy *copy = &note->copies[i];
        struct error unused;
        *copy = (struct copy){note, {-1, -1}};
        if (dialer_connect(root->addresses[i], root->port, &copy->fds, &unused) < 0)
            continue;
        copy->connected = loop_watch(loop, copy->fds.out, EV_WRITE, on_connected, copy);
        loop_resume(copy->connected);
        note->open++;
    }
    loop_after(note->deadline, note->open ? CONNECT_MS : 0);
    return note;
}

void halt_note_destroy(struct halt_note *note)
{
    if (!note)
        return;
    for (size_t i = 0; i < note->count; i++) {
        loop_free(&note->copies[i].connected);
        link_fds_close(&note->copies[i].fds);
    }
    loop_free(&note->deadline);
    free(note->copies);
    free(note);
}
