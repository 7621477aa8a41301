/* Starting one child: by our own login, by the root's in our place, or through Slurm. */
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/containers.h"
#include "pm/process/scratch.h"
#include "pm/tree/internal.h"
#include "pm/tree/listener.h"
#include "pm/tree/login_command.h"
#include "pm/tree/tunnel.h"

/* The nearest ones, and always the root. */
enum { MOST_ANCESTORS = 16 };

/* How long a daemon lets ssh try to connect, where the root could try instead. */
enum { CONNECT_MS = 4000 };

void start_fail(struct peer *child, const char *why)
{
    const struct orders *orders = child->tree->orders;
    bool is_ours = orders->id && !child->is_proxied;
    tree_lose(child,
              mem_format("cannot start a daemon on %s%s%s: %s", child->name,
                         is_ours ? " from " : "", is_ours ? orders->hosts[0].name : "", why));
}

void start_tell_root(const struct peer *child, enum proxy_step step, struct bytes body)
{
    if (child->is_proxied)
        proxy_login_send(child->tree,
                         &(struct proxy_note){step, child->tree->orders->id, child->first, body});
}

void start_close_tunnel(struct peer *child)
{
    tunnel_destroy(child->tunnel);
    child->tunnel = NULL;
}

static void forget_login(struct peer *child)
{
    login_destroy(child->login);
    child->login = NULL;
    child->tree->logins--;
    peer_drop(child);
}

/* A keeper that is killed cannot do this. */
static void clean_up_below(const struct peer *child)
{
    for (uint32_t id = child->first; id < child->end; id++)
        scratch_remove_all(child->tree->orders, id);
}

/* With the local starter the login is the daemon itself, which in a booted tree may live on. */
void start_dismiss_login(struct peer *child)
{
    const struct orders *orders = child->tree->orders;
    if (!child->login)
        return;
    bool is_keeper = child->was_linked && orders->settings.starter == STARTER_LOCAL;
    if (is_keeper && orders_are_booted(orders)) {
        forget_login(child);
        return;
    }
    login_signal(child->login, SIGKILL);
    if (is_keeper)
        clean_up_below(child);
}

void start_let_login_end(struct peer *child)
{
    const struct orders *orders = child->tree->orders;
    if (child->login && !(orders->settings.starter == STARTER_LOCAL && orders_are_booted(orders)))
        login_kill_soon(child->login);
}

static void on_stream_offered(void *context, int fd)
{
    struct peer *child = context;
    if (child_is_awaited(child))
        listener_admit(child->tree->listener, fd);
    else
        fd_close(&fd);
}

static void on_tunnel_read(void *child, struct bytes bytes)
{
    start_tell_root(child, PROXY_TO_CHILD, bytes);
}

static void open_tunnel(struct peer *child)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0) {
        start_fail(child, strerror(errno));
        return;
    }
    child->tunnel = tunnel_create(child->tree->loop, pair[0], on_tunnel_read, child);
    listener_admit(child->tree->listener, pair[1]);
}

void start_hear_of_proxy_login(struct tree *tree, const struct proxy_note *note)
{
    if (note->is_probe) {
        probes_hear(tree, note->child, PROBE_ENDED_AT_ROOT, note->body);
        return;
    }
    struct peer *child = children_find(tree, note->child);
    if (!child)
        return;
    if (note->step == PROXY_BEGUN) {
        probes_expect(child);
    } else if (child->tunnel && note->step == PROXY_FROM_CHILD) {
        tunnel_write(child->tunnel, note->body);
    } else if (child_is_awaited(child) && note->step == PROXY_ENDED) {
        char *how = mem_copy(note->body.data, note->body.size);
        start_fail(child, how);
        free(how);
    } else if (child_is_awaited(child) && note->step == PROXY_OFFERED && !child->tunnel) {
        open_tunnel(child);
    } else if (child->tunnel) {
        tunnel_write(child->tunnel, bytes_of(""));
    }
}

bool start_root_may_stand_in(const struct tree *tree)
{
    enum starter starter = tree->orders->settings.starter;
    return tree->orders->id && (starter == STARTER_SSH || starter_is_batch_tool(starter));
}

static uint32_t list_ancestors(const struct tree *tree, struct contact ancestors[MOST_ANCESTORS])
{
    const struct orders *own = tree->orders;
    uint32_t count = 0;
    ancestors[count++] = listener_contact(tree->listener);
    for (uint32_t i = 0; tree->heals && i < own->ancestor_count; i++) {
        count = MIN(count, MOST_ANCESTORS - 1);
        ancestors[count++] = own->ancestors[i];
    }
    return count;
}

static struct msg write_orders(const struct peer *child)
{
    const struct orders *own = child->tree->orders;
    struct contact ancestors[MOST_ANCESTORS];
    return orders_encode(&(struct orders){.settings = own->settings,
                                          .id = child->first,
                                          .ancestors = ancestors,
                                          .ancestor_count = list_ancestors(child->tree, ancestors),
                                          .hosts = own->hosts + (child->first - own->id),
                                          .host_count = child->end - child->first});
}

static void send_request(const struct peer *child)
{
    struct msg orders = write_orders(child);
    start_tell_root(child, PROXY_ASKED, msg_bytes(&orders));
    msg_release(&orders);
}

static void ask_root(struct peer *child)
{
    child->is_proxied = true;
    log_add(child->tree->log, LOG_STEP, LOG_OF_LOGIN, "asks the root to log in to %s instead",
            child->name);
    loop_free(&child->deadline);
    probes_put_off(child);
    send_request(child);
}

void start_ask_root_again(struct tree *tree)
{
    for (struct peer *peer = tree->peers; peer; peer = peer->next) {
        if (child_is_awaited(peer) && peer->is_proxied)
            send_request(peer);
        probes_ask_root_again(peer);
    }
}

static void on_login_ended(void *context, const char *how)
{
    struct peer *child = context;
    struct tree *tree = child->tree;
    if (child_is_awaited(child) && probes_fault_at_root(child)) {
        child->is_proxied = true;
        start_fail(child, probes_fault_at_root(child));
    } else if (child_is_awaited(child) && start_root_may_stand_in(tree)) {
        ask_root(child);
    } else if (child_is_awaited(child)) {
        start_fail(child, how);
    } else if (child->has_hung_up && tree->orders->settings.starter == STARTER_LOCAL &&
               !orders_are_booted(tree->orders)) {
        clean_up_below(child);
    }
    forget_login(child);
    tree->ops->login_ended(tree->context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct peer *child = context;
    if (child->login && login_hurry(child->login)) {
        loop_after(child->deadline, child->tree->orders->settings.timeout_ms);
        return;
    }
    struct slurm *slurm = child->tree->slurm;
    struct phrase words = child->login ? login_last_words(child->login)
                          : slurm      ? slurm_last_words(slurm, child->first)
                                       : (struct phrase){""};
    start_fail(child, login_describe_silence(&child->tree->orders->settings, words).text);
}

char **start_command(const struct tree *tree, uint32_t id)
{
    const struct orders *own = tree->orders;
    uint32_t connect_ms =
        start_root_may_stand_in(tree) ? MIN(CONNECT_MS, own->settings.timeout_ms / 2) : 0;
    return login_command(&own->settings, &own->hosts[id - own->id], connect_ms);
}

static int log_in(struct tree *tree, struct peer *child, struct bytes orders, struct error *error)
{
    static const struct login_ops ops = {on_stream_offered, on_login_ended};
    const struct orders *own = tree->orders;
    char **argv = start_command(tree, child->first);
    child->login =
        login_start(&(struct login_plan){tree->loop, tree->spawner, tree->log, own, child->name,
                                         argv, orders, .parcel = &tree->parcel},
                    &ops, child, error);
    if (!child->login)
        return -1;
    peer_hold(child);
    tree->logins++;
    probes_expect(child);
    return 0;
}

static int send_orders_to_root(struct tree *tree, uint32_t id, struct bytes orders,
                               struct error *error)
{
    if (tree->slurm)
        return slurm_start(tree->slurm, id, orders, error);
    struct msg msg = msg_begin(MSG_START, 0);
    start_request_put(&msg, &(struct start_request){id, orders});
    peer_post(tree->parent, &msg);
    return 0;
}

/* If srun cannot start that daemon, its parent's deadline will tell. */
int start_receive(struct tree *tree, struct msg_reader *msg, struct error *error)
{
    struct start_request request = start_request_get(msg);
    msg->malformed |= request.daemon >= tree->orders->id + tree->orders->host_count;
    if (msg_end(msg, error) < 0 || tree->orders->settings.starter != STARTER_SLURM)
        return msg_refuse(msg, error);
    (void)send_orders_to_root(tree, request.daemon, request.orders, error);
    return 0;
}

void start_note_step_ended(void *context, const char *how, bool ends_tree)
{
    struct tree *tree = context;
    if (how && ends_tree && tree->heals)
        tree->ops->cut_off(tree->context, how);
    for (struct peer *peer = tree->peers; how && peer; peer = peer->next) {
        if (peer->kind != PEER_CHILD || peer->loss || peer->is_dormant)
            continue;
        /* Or its parent, further down, would wait out its deadline and not know the reason. */
        const char *stranded = slurm_find_stranded(tree->slurm, peer->first, peer->end);
        if (child_is_awaited(peer) && slurm_has_ended(tree->slurm, peer->first))
            start_fail(peer, how);
        else if (stranded && !tree->heals)
            tree_lose(peer, mem_format("cannot start a daemon on %s: %s", stranded, how));
    }
    tree->ops->login_ended(tree->context);
}

/* The parent hears of it as of a proxy login that has failed. */
void start_note_refusal(void *context, struct bytes orders, const char *why)
{
    struct msg_reader msg;
    struct orders child = {0};
    struct error unused;
    if (msg_open(&msg, orders, &unused) == 0 && orders_decode(&child, &msg, &unused) == 0 &&
        child.id) {
        struct proxy_note note = {PROXY_ENDED, child.ancestors->id, child.id, bytes_of(why)};
        (note.parent ? proxy_login_send : start_hear_of_proxy_login)(context, &note);
    }
    orders_release(&child);
}

int start_child(struct tree *tree, struct peer *child, struct error *error)
{
    if (tree->orders->id && orders_leave_logins_to_root(tree->orders)) {
        ask_root(child);
        return 0;
    }
    struct msg orders = write_orders(child);
    int result = tree->orders->settings.starter == STARTER_SLURM
                     ? send_orders_to_root(tree, child->first, msg_bytes(&orders), error)
                     : log_in(tree, child, msg_bytes(&orders), error);
    msg_release(&orders);
    if (result < 0)
        return -1;
    child->deadline = loop_timer(tree->loop, on_deadline, child);
    loop_after(child->deadline, tree->orders->settings.timeout_ms);
    return 0;
}
