/* The role of pbs.h that stands where ssh would. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "common/network.h"
#include "pm/tree/listener.h"
#include "pm/tree/pbs.h"
#include "pm/tree/pbs_command.h"

/* The ticket is no secret, so others may call too. Each costs a task, and there is one at a time.
 */
enum { MOST_CALLERS = 16, PORT_PAUSE_MS = 50 };

struct caller {
    struct pbs_login *login;
    struct link *link;
    unsigned char key[crypto_box_PUBLICKEYBYTES];
    bool has_key, was_tried;
};

struct pbs_login {
    struct bytes message;
    struct orders orders, open; /* the child's, and those that the ticket's holders may know */
    struct pbs_node node;
    struct pbs_keys keys;
    struct event_base *loop;
    struct listener *listener;
    struct caller callers[MOST_CALLERS], *vouched_for, *served;
    unsigned calls;
    pid_t task_tool, vouch_tool;
    int status, vouch_output;
    struct phrase ports, refusal;
};

static void hang_up(struct caller *caller)
{
    link_destroy(caller->link);
    caller->link = NULL;
}

static void end_if_done(struct pbs_login *login)
{
    if (!login->task_tool && !login->vouch_tool && !(login->served && login->served->link))
        event_base_loopbreak(login->loop);
}

static pid_t run_tool(struct pbs_login *login, const char *role, const char *argument, int output,
                      struct error *error)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0)
        return error_errno(error, "cannot open /dev/null");
    char **argv = pbs_command(&login->orders.settings, &login->node, role, argument);
    pid_t pid = pbs_spawn(argv, (int[]){nothing, output, output}, error);
    mem_free_strings(argv);
    fd_close(&nothing);
    return pid;
}

static int start_vouch(struct pbs_login *login, struct caller *caller, struct error *error)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC | O_NONBLOCK) < 0)
        return error_errno(error, "cannot make a pipe");
    pid_t pid = run_tool(login, PBS_ROLE_VOUCH,
                         pbs_socket_name(login->keys.public, caller->key).text, output[1], error);
    fd_close(&output[1]);
    fd_close(&login->vouch_output);
    login->vouch_output = output[0];
    login->vouch_tool = MAX(pid, 0);
    login->vouched_for = caller;
    return pid < 0 ? -1 : 0;
}

static void try_next_caller(struct pbs_login *login)
{
    for (struct caller *caller = login->callers; caller < login->callers + MOST_CALLERS; caller++) {
        struct error error;
        if (login->vouch_tool || login->served || !caller->link || !caller->has_key ||
            caller->was_tried)
            continue;
        caller->was_tried = true;
        if (start_vouch(login, caller, &error) < 0) {
            login->refusal = phrase_format("%s", error.text);
            hang_up(caller);
        }
    }
}

static void serve(struct pbs_login *login, struct caller *caller)
{
    static const unsigned char nonce[crypto_box_NONCEBYTES];
    size_t size = login->message.size + crypto_box_MACBYTES;
    unsigned char *box = mem_array(size, 1);
    if (crypto_box_easy(box, (const unsigned char *)login->message.data, login->message.size, nonce,
                        caller->key, login->keys.private) == 0) {
        pbs_send(caller->link, (struct bytes){(char *)box, size});
        login->served = caller;
        link_keep_alive(caller->link, 0, login->orders.settings.timeout_ms);
        listener_destroy(login->listener);
        login->listener = NULL;
    }
    free(box);
}

/* pbs_tmrsh exits with the task's status, and pbsdsh prints it. */
static void judge(struct pbs_login *login, int status)
{
    char words[4096] = "";
    if (read(login->vouch_output, words, sizeof words - 1) < 0)
        *words = '\0';
    struct caller *caller = login->vouched_for;
    bool is_ours = (WIFEXITED(status) && WEXITSTATUS(status) == PBS_VOUCHED) ||
                   strstr(words, phrase_format(" exit status %d\n", PBS_VOUCHED).text);
    login->vouch_tool = 0;
    if (is_ours && caller->link)
        serve(login, caller);
    if (login->served != caller) {
        login->refusal = phrase_format("a second task did not vouch for the first%s%s",
                                       *words ? ": " : "", error_one_line(words).text);
        hang_up(caller);
    }
    try_next_caller(login);
}

static void on_tool_ended(evutil_socket_t fd, short what, void *context)
{
    struct pbs_login *login = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == login->vouch_tool) {
            judge(login, status);
        } else if (pid == login->task_tool) {
            login->task_tool = 0;
            login->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    end_if_done(login);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct caller *caller = context;
    struct bytes bytes = msg_get_bytes(msg);
    if (msg->type == MSG_PBS && caller == caller->login->served)
        return write(STDERR_FILENO, bytes.data, bytes.size) < 0
                   ? error_errno(error, "cannot pass on the daemon's words")
                   : 0;
    if (msg->type != MSG_PBS || caller->has_key || bytes.size != sizeof caller->key)
        return msg_refuse(msg, error);
    memcpy(caller->key, bytes.data, bytes.size);
    caller->has_key = true;
    try_next_caller(caller->login);
    return 0;
}

static void on_closed(void *context, const char *why)
{
    struct caller *caller = context;
    hang_up(caller);
    end_if_done(caller->login);
}

/* Anyone who has seen the ticket can call, so a place is taken from one that has left or has said
 * nothing. Places are taken in turn, which leaves each caller time to send its key. */
static void on_called(void *context, struct handshake *handshake)
{
    static const struct link_ops ops = {on_received, on_closed};
    struct pbs_login *login = context;
    for (unsigned tries = 0; tries < MOST_CALLERS; tries++) {
        struct caller *caller = &login->callers[login->calls++ % MOST_CALLERS];
        if ((caller->link && caller->has_key) || caller == login->served ||
            (caller == login->vouched_for && login->vouch_tool))
            continue;
        hang_up(caller);
        *caller = (struct caller){login, handshake_accept(handshake, &ops, caller)};
        link_keep_alive(caller->link, LINK_SEND_BEATS, login->orders.settings.timeout_ms);
        return;
    }
    login->refusal = phrase_format("too many others called in place of the task");
}

/* Logins take turns with the last quarter of --port-range, and leave the rest to ranks. */
static int open_port(struct pbs_login *login, struct error *error)
{
    struct tree_settings *settings = &login->open.settings;
    struct port_range range;
    if (network_parse_ports(settings->ports, &range, error) < 0)
        return -1;
    if (range.first) {
        int share = MAX((range.last - range.first) / 4, 1);
        login->ports = phrase_format("%d:%d", MAX(range.last - share, range.first), range.last);
        settings->ports = login->ports.text;
    }
    for (uint32_t waited = 0;; waited += PORT_PAUSE_MS) {
        login->listener = listener_create(login->loop, &login->open, 1, on_called, login, error);
        if (login->listener)
            return 0;
        if (!*settings->ports || waited >= settings->timeout_ms / 2 ||
            usleep(PORT_PAUSE_MS * 1000) < 0)
            return -1;
    }
}

static int start_task(struct pbs_login *login, struct error *error)
{
    struct orders_host here = {"the launch host", ""};
    login->open = (struct orders){.settings = login->orders.settings, .hosts = &here};
    login->open.settings.login_options = "";
    login->open.host_count = 1;
    crypto_box_keypair(login->keys.public, login->keys.private);
    memcpy(login->open.settings.secret, login->keys.public, ORDERS_SECRET_SIZE);
    if (open_port(login, error) < 0)
        return -1;
    struct contact contact = listener_contact(login->listener);
    login->open.hosts = login->orders.hosts;
    struct orders ticket = login->open;
    ticket.id = login->orders.id;
    ticket.ancestors = &contact;
    ticket.ancestor_count = 1;
    struct msg msg = orders_encode(&ticket);
    char *text = mem_array(2 * msg.size + 1, 1);
    sodium_bin2hex(text, 2 * msg.size + 1, (unsigned char *)msg.data, msg.size);
    login->task_tool = run_tool(login, PBS_ROLE_TASK, text, STDERR_FILENO, error);
    free(text);
    msg_release(&msg);
    return login->task_tool < 0 ? -1 : 0;
}

static int see_through(struct pbs_login *login, struct error *error)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    int fd = signalfd(-1, &ended, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return error_errno(error, "cannot watch signals");
    struct event *watch = loop_watch(login->loop, fd, EV_READ, on_tool_ended, login);
    loop_resume(watch);
    int result = start_task(login, error);
    if (result == 0 && event_base_dispatch(login->loop) < 0)
        mem_exhausted();
    loop_free(&watch);
    fd_close(&fd);
    if (result < 0 || login->served)
        return result < 0 ? -1 : login->status;
    if (*login->refusal.text)
        return error_set(error, "%s", login->refusal.text);
    return error_set(error,
                     "%s ended with status %d before its task called; what the task said is in "
                     "the job's standard error. If the host lacks this Pando, install it there or "
                     "give --launcher ssh, as PBS's tools cannot carry a copy",
                     basename(login->orders.settings.remote_shell), login->status);
}

int pbs_login(struct bytes orders, struct error *error)
{
    struct pbs_login login = {.message = orders, .vouch_output = -1};
    struct msg_reader msg;
    int result = -1;
    if (msg_open(&msg, orders, error) == 0 && orders_decode(&login.orders, &msg, error) == 0 &&
        pbs_node_find(&login.node, login.orders.hosts->name, error) == 0 &&
        (login.loop = loop_create(false, error)))
        result = see_through(&login, error);
    for (size_t i = 0; i < MOST_CALLERS; i++)
        hang_up(&login.callers[i]);
    listener_destroy(login.listener);
    fd_close(&login.vouch_output);
    if (login.loop)
        event_base_free(login.loop);
    free(login.node.name);
    orders_release(&login.orders);
    return result;
}
