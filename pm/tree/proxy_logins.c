/* Logins that the root makes for a parent which cannot log in to its child. The child still links
 * to that parent. If it can do so only over its login, the root tunnels that stream through the
 * tree, so the tree keeps its shape wherever ssh from the launch host works.
 *
 * Any daemon's probes wait for their turn here too. Logins that are slow make room for others, so
 * dead hosts time out together. */
#include <signal.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/process/descriptors.h"
#include "pm/tree/internal.h"
#include "pm/tree/tunnel.h"

enum { LOGINS_AT_ONCE = 32, MOST_LOGINS = 1024 };
/* A login is slow after this part of the time-out. */
enum { SLOW_PART = 8 };

struct proxy_key {
    uint32_t child, parent, is_probe;
};

struct proxy_login {
    struct tree *tree;
    struct proxy_key key;
    struct msg orders;
    struct login *login;    /* NULL while it waits its turn */
    struct event *deadline; /* from then until the child has linked */
    bool is_slow;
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
    struct proxy_key key = proxy->key;
    proxy_login_send(proxy->tree,
                     &(struct proxy_note){step, key.parent, key.child, body, key.is_probe});
}

static void tell_of_end(const struct proxy_login *proxy, enum probe_news news, const char *how)
{
    if (proxy->key.parent == proxy->tree->orders->id)
        probes_hear(proxy->tree, proxy->key.child, news, bytes_of(how));
    else
        tell_parent(proxy, PROXY_ENDED, bytes_of(how));
}

static void leave_flight(struct proxy_login *proxy)
{
    proxy->tree->proxy_logins_in_flight -= proxy->deadline != NULL;
    proxy->tree->proxy_logins_slow -= proxy->is_slow;
    proxy->is_slow = false;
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
    if (proxy->login && proxy->key.is_probe)
        login_cancel(proxy->login);
    else if (proxy->login)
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
    tell_of_end(proxy, PROBE_ENDED_HERE, how);
    discard(proxy);
    tree->ops->login_ended(tree->context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct proxy_login *proxy = context;
    uint32_t timeout_ms = proxy->tree->orders->settings.timeout_ms;
    if (!proxy->is_slow) {
        proxy->is_slow = true;
        proxy->tree->proxy_logins_slow++;
        loop_soon(proxy->tree->grow);
        loop_after(proxy->deadline, timeout_ms - timeout_ms / SLOW_PART);
        if (proxy->key.parent == proxy->tree->orders->id)
            probes_hear(proxy->tree, proxy->key.child, PROBE_SLOW_HERE, bytes_of(""));
        return;
    }
    if (login_hurry(proxy->login)) {
        loop_after(proxy->deadline, timeout_ms);
        return;
    }
    struct phrase why =
        login_describe_silence(&proxy->tree->orders->settings, login_last_words(proxy->login));
    tell_of_end(proxy, PROBE_SILENT_HERE, why.text);
    dismiss(proxy);
}

static void log_in(struct proxy_login *proxy)
{
    static const struct login_ops ops = {on_stream_offered, on_login_ended};
    struct tree *tree = proxy->tree;
    const struct orders *orders = tree->orders;
    struct error error;
    struct login_plan plan = {tree->loop,
                              tree->spawner,
                              tree->log,
                              orders,
                              tree_host(tree, proxy->key.child)->name,
                              start_command(tree, proxy->key.child),
                              msg_bytes(&proxy->orders),
                              .parcel = &tree->parcel};
    proxy->login = login_start(&plan, &ops, proxy, &error);
    msg_release(&proxy->orders);
    if (!proxy->login) {
        tell_of_end(proxy, PROBE_ENDED_HERE, error.text);
        discard(proxy);
        return;
    }
    tree->logins++;
    tree->proxy_logins_in_flight++;
    proxy->deadline = loop_timer(tree->loop, on_deadline, proxy);
    loop_after(proxy->deadline, orders->settings.timeout_ms / SLOW_PART);
    if (!proxy->key.is_probe)
        tell_parent(proxy, PROXY_BEGUN, bytes_of(""));
}

static bool has_room(const struct tree *tree)
{
    unsigned in_flight = tree->proxy_logins_in_flight;
    return in_flight < LOGINS_AT_ONCE ||
           (in_flight < MIN(LOGINS_AT_ONCE + 4 * tree->proxy_logins_slow, MOST_LOGINS) &&
            in_flight < descriptors_for_logins());
}

void proxy_logins_advance(struct tree *tree)
{
    for (struct proxy_login *proxy = tree->proxy_logins, *next; proxy && has_room(tree);
         proxy = next) {
        next = proxy->hh.next;
        if (!proxy->login)
            log_in(proxy);
    }
}

void proxy_logins_handle(struct tree *tree, const struct proxy_note *note)
{
    struct proxy_login *proxy;
    struct proxy_key key;
    memset(&key, 0, sizeof key);
    key = (struct proxy_key){note->child, note->parent, note->is_probe};
    HASH_FIND(hh, tree->proxy_logins, &key, sizeof key, proxy);
    if (!proxy && note->step == PROXY_ASKED) {
        proxy = mem_new(struct proxy_login);
        *proxy = (struct proxy_login){tree, key};
        msg_put_fields(&proxy->orders, note->body);
        HASH_ADD(hh, tree->proxy_logins, key, sizeof key, proxy);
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
        proxy_logins_handle(tree, &note);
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
