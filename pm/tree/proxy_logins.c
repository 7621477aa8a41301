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

struct proxy_login {
    struct tree *tree;
    uint32_t child, parent;
    struct msg orders;
    struct login *login;    /* NULL while it waits its turn */
    struct event *deadline; /* from then until the child has linked */
    struct tunnel *tunnel;
    UT_hash_handle hh;
};

static void send_onward(struct tree *tree, const struct peer *from, const struct proxy_note *note)
{
    struct peer *peer =
        tree_onward(tree, from, note->step < PROXY_ENDED ? 0 : note->parent, &(uint32_t){0});
    if (note->step == PROXY_TO_CHILD)
        tree->tunnelled_ns = clock_ns();
    if (!peer)
        return;
    struct msg msg = msg_begin(MSG_PROXY_LOGIN, 0);
    proxy_note_put(&msg, note);
    peer_post(peer, &msg);
}

void proxy_login_send(struct tree *tree, const struct proxy_note *note)
{
    send_onward(tree, NULL, note);
}

static void tell_parent(const struct proxy_login *proxy, enum proxy_step step, struct bytes body)
{
    proxy_login_send(proxy->tree, &(struct proxy_note){step, proxy->parent, proxy->child, body});
}

static void leave_flight(struct proxy_login *proxy)
{
    proxy->tree->proxy_logins_in_flight -= proxy->deadline != NULL;
    loop_free(&proxy->deadline);
    loop_soon(proxy->tree->grow);
}

static void discard(struct proxy_login *proxy)
{
    struct tree *tree = proxy->tree;
    leave_flight(proxy);
    tree->logins -= proxy->login != NULL;
    TABLE_REMOVE(tree->proxy_logins, proxy);
    login_destroy(proxy->login);
    tunnel_destroy(proxy->tunnel);
    msg_release(&proxy->orders);
    free(proxy);
}

static void dismiss(struct proxy_login *proxy)
{
    if (proxy->login)
        login_signal(proxy->login, SIGKILL);
    else
        discard(proxy);
}

static void on_stream_read(void *proxy, struct bytes bytes)
{
    tell_parent(proxy, PROXY_FROM_CHILD, bytes);
}

static void on_stream_offered(void *context, int fd)
{
    struct proxy_login *proxy = context;
    proxy->tunnel = tunnel_create(proxy->tree->loop, fd, on_stream_read, proxy);
    tell_parent(proxy, PROXY_OFFERED, bytes_of(""));
}

static void on_login_ended(void *context, const char *how)
{
    struct proxy_login *proxy = context;
    struct tree *tree = proxy->tree;
    tell_parent(proxy, PROXY_ENDED, bytes_of(how));
    discard(proxy);
    tree->ops->login_ended(tree->context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct proxy_login *proxy = context;
    if (login_hurry(proxy->login)) {
        loop_after(proxy->deadline, proxy->tree->orders->settings.timeout_ms);
        return;
    }
    struct phrase why = start_describe_silence(proxy->tree, login_last_words(proxy->login));
    tell_parent(proxy, PROXY_ENDED, bytes_of(why.text));
    dismiss(proxy);
}

static void log_in(struct proxy_login *proxy)
{
    static const struct login_ops ops = {on_stream_offered, on_login_ended};
    struct tree *tree = proxy->tree;
    const struct orders *orders = tree->orders;
    struct error error;
    const struct orders_host *host = &orders->hosts[proxy->child];
    struct login_plan plan = {tree->loop,
                              tree->spawner,
                              tree->log,
                              orders,
                              host->name,
                              login_command(&orders->settings, host, 0),
                              msg_bytes(&proxy->orders),
                              .parcel = &tree->parcel};
    proxy->login = login_start(&plan, &ops, proxy, &error);
    msg_release(&proxy->orders);
    if (!proxy->login) {
        tell_parent(proxy, PROXY_ENDED, bytes_of(error.text));
        discard(proxy);
        return;
    }
    tree->logins++;
    tree->proxy_logins_in_flight++;
    proxy->deadline = loop_timer(tree->loop, on_deadline, proxy);
    loop_after(proxy->deadline, orders->settings.timeout_ms);
}

void proxy_logins_advance(struct tree *tree)
{
    for (struct proxy_login *proxy = tree->proxy_logins, *next;
         proxy && tree->proxy_logins_in_flight < LOGINS_AT_ONCE; proxy = next) {
        next = proxy->hh.next;
        if (!proxy->login)
            log_in(proxy);
    }
}

static void receive_at_root(struct tree *tree, const struct proxy_note *note)
{
    struct proxy_login *proxy;
    HASH_FIND(hh, tree->proxy_logins, &note->child, sizeof note->child, proxy);
    if (!proxy && note->step == PROXY_ASKED) {
        proxy = mem_new(struct proxy_login);
        *proxy = (struct proxy_login){tree, note->child, note->parent};
        msg_put_fields(&proxy->orders, note->body);
        HASH_ADD(hh, tree->proxy_logins, child, sizeof proxy->child, proxy);
        loop_soon(tree->grow);
    } else if (proxy && note->step == PROXY_LINKED) {
        if (proxy->login)
            login_settle(proxy->login);
        leave_flight(proxy);
    } else if (proxy && note->step == PROXY_DISMISSED && proxy->login && !proxy->deadline) {
        login_kill_soon(proxy->login);
    } else if (proxy && note->step == PROXY_DISMISSED) {
        dismiss(proxy);
    } else if (proxy && note->step == PROXY_TO_CHILD && proxy->tunnel) {
        tunnel_write(proxy->tunnel, note->body);
    }
}

int proxy_logins_receive(struct peer *from, struct msg_reader *msg, struct error *error)
{
    struct tree *tree = from->tree;
    const struct orders *orders = tree->orders;
    struct proxy_note note = proxy_note_get(msg);
    msg->malformed |= note.child >= orders->id + orders->host_count;
    if (msg_end(msg, error) < 0)
        return -1;
    if (note.step < PROXY_ENDED && !orders->id)
        receive_at_root(tree, &note);
    else if (note.step >= PROXY_ENDED && note.parent == orders->id)
        start_hear_of_proxy_login(tree, &note);
    else
        send_onward(tree, from, &note);
    return 0;
}

void proxy_logins_halt(struct tree *tree, bool by_force)
{
    for (struct proxy_login *proxy = tree->proxy_logins, *next; proxy; proxy = next) {
        next = proxy->hh.next;
        if (proxy->tunnel)
            tunnel_write(proxy->tunnel, bytes_of(""));
        if (by_force || !proxy->login)
            dismiss(proxy);
        else if (proxy->deadline)
            login_cancel(proxy->login);
    }
}
