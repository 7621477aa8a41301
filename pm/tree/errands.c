/* Logins that the root makes for a parent which cannot log in to its child. The child still links
 * to that parent. If it can do so only over its login, the root tunnels that stream through the
 * tree, so the tree keeps its shape wherever ssh from the launch host works. */
#include <signal.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/internal.h"
#include "pm/tree/login_command.h"
#include "pm/tree/tunnel.h"

enum { LOGINS_AT_ONCE = 32 };

struct errand {
    struct tree *tree;
    uint32_t child, parent;
    struct msg orders;
    struct login *login;    /* NULL while it waits its turn */
    struct event *deadline; /* from then until the child has linked */
    struct tunnel *tunnel;
    UT_hash_handle hh;
};

void errand_send(struct tree *tree, const struct errand_note *note)
{
    struct peer *peer =
        tree_toward(tree, note->step < ERRAND_ENDED ? 0 : note->parent, &(uint32_t){0});
    if (!peer)
        return;
    struct msg msg = msg_begin(MSG_ERRAND, 0);
    errand_note_put(&msg, note);
    peer_post(peer, &msg);
}

static void tell_parent(const struct errand *errand, enum errand_step step, struct bytes body)
{
    errand_send(errand->tree, &(struct errand_note){step, errand->parent, errand->child, body});
}

static void leave_flight(struct errand *errand)
{
    errand->tree->errands_in_flight -= errand->deadline != NULL;
    loop_free(&errand->deadline);
    loop_soon(errand->tree->grow);
}

static void discard(struct errand *errand)
{
    struct tree *tree = errand->tree;
    leave_flight(errand);
    tree->logins -= errand->login != NULL;
    TABLE_REMOVE(tree->errands, errand);
    login_destroy(errand->login);
    tunnel_destroy(errand->tunnel);
    msg_release(&errand->orders);
    free(errand);
}

static void dismiss(struct errand *errand)
{
    if (errand->login)
        login_signal(errand->login, SIGKILL);
    else
        discard(errand);
}

static void on_stream_read(void *errand, struct bytes bytes)
{
    tell_parent(errand, ERRAND_FROM_CHILD, bytes);
}

static void on_stream_offered(void *context, int fd)
{
    struct errand *errand = context;
    errand->tunnel = tunnel_create(errand->tree->loop, fd, on_stream_read, errand);
    tell_parent(errand, ERRAND_OFFERED, bytes_of(""));
}

static void on_login_ended(void *context, const char *how)
{
    struct errand *errand = context;
    struct tree *tree = errand->tree;
    tell_parent(errand, ERRAND_ENDED, bytes_of(how));
    discard(errand);
    tree->ops->login_ended(tree->context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct errand *errand = context;
    struct error why = start_describe_silence(errand->tree, login_last_words(errand->login));
    tell_parent(errand, ERRAND_ENDED, bytes_of(why.text));
    dismiss(errand);
}

static void log_in(struct errand *errand)
{
    static const struct login_ops ops = {on_stream_offered, on_login_ended};
    struct tree *tree = errand->tree;
    const struct orders *orders = tree->orders;
    struct error error;
    errand->login = login_start(tree->loop, tree->spawner,
                                login_command(&orders->settings, &orders->hosts[errand->child], 0),
                                msg_bytes(&errand->orders), &ops, errand, &error);
    msg_release(&errand->orders);
    if (!errand->login) {
        tell_parent(errand, ERRAND_ENDED, bytes_of(error.text));
        discard(errand);
        return;
    }
    tree->logins++;
    tree->errands_in_flight++;
    errand->deadline = loop_timer(tree->loop, on_deadline, errand);
    loop_after(errand->deadline, orders->settings.timeout_ms);
}

void errands_advance(struct tree *tree)
{
    for (struct errand *errand = tree->errands, *next;
         errand && tree->errands_in_flight < LOGINS_AT_ONCE; errand = next) {
        next = errand->hh.next;
        if (!errand->login)
            log_in(errand);
    }
}

static void receive_at_root(struct tree *tree, const struct errand_note *note)
{
    struct errand *errand;
    HASH_FIND(hh, tree->errands, &note->child, sizeof note->child, errand);
    if (!errand && note->step == ERRAND_ASKED) {
        errand = mem_new(struct errand);
        *errand = (struct errand){tree, note->child, note->parent};
        msg_put_fields(&errand->orders, note->body);
        HASH_ADD(hh, tree->errands, child, sizeof errand->child, errand);
        loop_soon(tree->grow);
    } else if (errand && note->step == ERRAND_LINKED) {
        leave_flight(errand);
    } else if (errand && note->step == ERRAND_DISMISSED) {
        dismiss(errand);
    } else if (errand && note->step == ERRAND_TO_CHILD && errand->tunnel) {
        tunnel_write(errand->tunnel, note->body);
    }
}

int errands_receive(struct peer *from, struct msg_reader *msg, struct error *error)
{
    struct tree *tree = from->tree;
    const struct orders *orders = tree->orders;
    struct errand_note note = errand_note_get(msg);
    msg->malformed |= note.child >= orders->id + orders->host_count;
    if (msg_end(msg, error) < 0)
        return -1;
    if (note.step < ERRAND_ENDED && !orders->id)
        receive_at_root(tree, &note);
    else if (note.step >= ERRAND_ENDED && note.parent == orders->id)
        start_hear_of_errand(tree, &note);
    else if (note.step < ERRAND_ENDED || tree_toward(tree, note.parent, &(uint32_t){0}) != from)
        errand_send(tree, &note);
    return 0;
}

void errands_halt(struct tree *tree, bool by_force)
{
    for (struct errand *errand = tree->errands, *next; errand; errand = next) {
        next = errand->hh.next;
        if (errand->tunnel)
            tunnel_write(errand->tunnel, bytes_of(""));
        if (by_force || !errand->login || errand->deadline)
            dismiss(errand);
    }
}
