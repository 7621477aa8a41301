/* The roles of pbs.h that PBS starts. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "pm/tree/dialer.h"
#include "pm/tree/pbs.h"

struct task {
    struct event_base *loop;
    struct orders ticket;
    struct pbs_keys keys;
    struct dialer *dialer;
    struct link *link;
    char *orders;
    size_t orders_size;
    struct error *error;
};

struct pbs_socket_name pbs_socket_name(const unsigned char *login_key,
                                       const unsigned char *task_key)
{
    unsigned char hash[crypto_generichash_BYTES];
    struct pbs_socket_name name;
    crypto_generichash(hash, sizeof hash, task_key, crypto_box_PUBLICKEYBYTES, login_key,
                       crypto_box_PUBLICKEYBYTES);
    sodium_bin2hex(name.text, sizeof name.text, hash, sizeof hash);
    return name;
}

void pbs_send(struct link *link, struct bytes bytes)
{
    struct msg msg = msg_begin(MSG_PBS, 0);
    msg_put_bytes(&msg, bytes);
    link_send(link, msg_bytes(&msg));
    link_flush(link);
    msg_release(&msg);
}

pid_t pbs_spawn(char *const *argv, const int streams[3], struct error *error)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    sigemptyset(&none);
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK) ||
        posix_spawnattr_setsigmask(&attributes, &none))
        mem_exhausted();
    for (int fd = 0; fd < 3; fd++)
        if (streams[fd] >= 0 && posix_spawn_file_actions_adddup2(&actions, streams[fd], fd))
            mem_exhausted();
    pid_t pid;
    int cause = posix_spawnp(&pid, *argv, &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = cause;
    return cause ? error_errno(error, "cannot run %s", *argv) : pid;
}

/* The name is abstract, and padded with zeros. */
static struct sockaddr_un address_of(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "pando-pbs-%s", name);
    return address;
}

int pbs_vouch(const char *socket_name, struct error *error)
{
    struct sockaddr_un address = address_of(socket_name);
    struct ucred owner;
    int result = PBS_VOUCHED, fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner}) < 0)
        result = error_errno(error, "what has asked for a daemon's orders is not on its host");
    else if (owner.uid != geteuid())
        result = error_set(error, "user %u has asked for a daemon's orders", owner.uid);
    fd_close(&fd);
    return result;
}

static int on_box(void *context, struct msg_reader *msg, struct error *error)
{
    static const unsigned char nonce[crypto_box_NONCEBYTES];
    struct task *task = context;
    struct bytes box = msg_get_bytes(msg);
    if (msg->type != MSG_PBS || task->orders || box.size <= crypto_box_MACBYTES)
        return msg_refuse(msg, error);
    char *orders = mem_array(box.size, 1);
    if (crypto_box_open_easy((unsigned char *)orders, (const unsigned char *)box.data, box.size,
                             nonce, task->ticket.settings.secret, task->keys.private) < 0) {
        free(orders);
        return error_set(error, "its answer is forged");
    }
    task->orders = orders;
    task->orders_size = box.size - crypto_box_MACBYTES;
    return event_base_loopbreak(task->loop);
}

static void on_failed(void *context, const char *why)
{
    struct task *task = context;
    error_format(task->error, "%s gets no orders from %s: %s", task->ticket.hosts->name,
                 task->ticket.ancestors->name, why);
    event_base_loopbreak(task->loop);
}

static void on_dialed(void *context, struct handshake *handshake, const char *fault)
{
    static const struct link_ops ops = {on_box, on_failed};
    struct task *task = context;
    if (fault) {
        on_failed(task, fault);
    } else {
        task->link = handshake_accept(handshake, &ops, task);
        link_keep_alive(task->link, LINK_EXPECT_BEATS, task->ticket.settings.timeout_ms);
        pbs_send(task->link, (struct bytes){(char *)task->keys.public, sizeof task->keys.public});
    }
    dialer_destroy(task->dialer);
}

static int fetch_orders(struct task *task, struct error *error)
{
    crypto_box_keypair(task->keys.public, task->keys.private);
    struct sockaddr_un address =
        address_of(pbs_socket_name(task->ticket.settings.secret, task->keys.public).text);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        error_format_errno(error, "cannot make a socket");
    } else if ((task->loop = loop_create(false, error))) {
        /* With a log the dialer keeps quiet, as it must: our standard error is the job's. */
        struct dial_plan plan = {task->ticket.ancestors,
                                 .timeout_ms = task->ticket.settings.timeout_ms,
                                 .log = log_create(task->ticket.hosts->name, error)};
        if (plan.log) {
            task->dialer = dialer_start(task->loop, &task->ticket, &plan, on_dialed, task);
            if (event_base_dispatch(task->loop) < 0)
                mem_exhausted();
            log_destroy(plan.log);
        }
    }
    fd_close(&fd);
    return task->orders ? 0 : -1;
}

/* Returns when the daemon has closed the stream. If it takes no orders, its words tell why. */
static void attend(struct task *task, int stream)
{
    struct evbuffer *frame = evbuffer_new();
    link_add_frame(frame, (struct bytes){task->orders, task->orders_size});
    while (evbuffer_get_length(frame) && evbuffer_write(frame, stream) > 0)
        continue;
    evbuffer_free(frame);
    char words[4096];
    for (ssize_t got; (got = read(stream, words, sizeof words)) > 0;)
        if (task->link)
            pbs_send(task->link, (struct bytes){words, (size_t)got});
}

static int run_daemon(struct task *task, struct error *error)
{
    /* The connection would hold a port of the range, which the launch host's ranks may need. */
    if (*task->ticket.settings.ports) {
        link_destroy(task->link);
        task->link = NULL;
    }
    int pair[2], status;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(error, "cannot make a socket");
    pid_t pid = pbs_spawn((char *[]){(char *)task->ticket.settings.daemon_path, NULL},
                          (int[]){pair[1], pair[1], pair[1]}, error);
    fd_close(&pair[1]);
    if (pid > 0)
        attend(task, pair[0]);
    fd_close(&pair[0]);
    if (pid < 0)
        return -1;
    if (waitpid(pid, &status, 0) < 0)
        return error_errno(error, "cannot wait for the daemon");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int pbs_task(const char *ticket, struct error *error)
{
    struct task task = {.error = error};
    struct msg_reader msg;
    size_t size = strlen(ticket) / 2;
    char *bytes = mem_array(size + 1, 1);
    int result = -1;
    if (sodium_hex2bin((unsigned char *)bytes, size, ticket, strlen(ticket), NULL, &size, NULL) < 0)
        error_format(error, "pandod is started by pando, not by hand; see 'pando --help'");
    else if (msg_open(&msg, (struct bytes){bytes, size}, error) == 0 &&
             orders_decode(&task.ticket, &msg, error) == 0 &&
             (task.ticket.id || msg_refuse(&msg, error) == 0) && fetch_orders(&task, error) == 0)
        result = run_daemon(&task, error);
    link_destroy(task.link);
    if (task.loop)
        event_base_free(task.loop);
    orders_release(&task.ticket);
    free(task.orders);
    free(bytes);
    return result;
}
