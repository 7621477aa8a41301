#include "launcher/root_daemon.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/loop.h"
#include "common/memory.h"
#include "common/wire/orders.h"

static void list_hosts(struct orders *orders, const struct host_list *list, uint32_t count)
{
    orders->hosts = mem_array(count + 1, sizeof *orders->hosts);
    orders->hosts[orders->host_count++] = (struct orders_host){list->own_name, "", 0};
    for (const struct host *host = list->hosts; host < list->hosts + count; host++) {
        uint32_t id = host->is_this_machine ? 0 : orders->host_count++;
        orders->hosts[id] =
            (struct orders_host){host->name, host->user ? host->user : "", host->port};
    }
}

/* Daemons on other hosts run it too, from other directories. */
static char *anchored(const char *program)
{
    char *directory = strchr(program, '/') && *program != '/' ? getcwd(NULL, 0) : NULL;
    char *path = directory ? mem_format("%s/%s", directory, program) : mem_string(program);
    free(directory);
    return path;
}

static int write_orders(struct msg *msg, const struct tree_options *options, const char *own_daemon,
                        const struct host_list *hosts, uint32_t host_count, struct error *error)
{
    struct orders orders = {.settings = {.starter = (enum starter)options->starter,
                                         .fanout = (uint32_t)options->fanout,
                                         .timeout_ms = (uint32_t)options->timeout_ms}};
    if (getrandom(orders.settings.secret, ORDERS_SECRET_SIZE, 0) != ORDERS_SECRET_SIZE)
        return error_errno(error, "cannot make the tree's secret");
    char *remote_shell = anchored(options->remote_shell);
    char *daemon = options->remote_prefix
                       ? mem_format("%s/%s", options->remote_prefix, DAEMON_FROM_PREFIX)
                       : mem_string(own_daemon);
    orders.settings.remote_shell = remote_shell;
    orders.settings.daemon_path = daemon;
    list_hosts(&orders, hosts, host_count);
    *msg = orders_encode(&orders);
    orders_release(&orders);
    free(remote_shell);
    free(daemon);
    return 0;
}

/* In a session of its own, so that the terminal's signals reach the ranks only through us. */
static int spawn(pid_t *pid, char *path, int socket, struct error *error)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID) ||
        posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO))
        mem_exhausted();
    int cause = posix_spawn(pid, path, &actions, &attributes, (char *[]){path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = cause;
    return cause ? error_errno(error, "cannot run %s", path) : 0;
}

static int connect_and_spawn(struct root_daemon *root, char *path, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(error, "cannot make a socket");
    root->socket = pair[0];
    int result =
        loop_make_nonblocking(pair[0], error) < 0 ? -1 : spawn(&root->keeper, path, pair[1], error);
    fd_close(&pair[1]);
    return result;
}

int root_daemon_start(struct root_daemon *root, const struct tree_options *options,
                      const struct host_list *hosts, uint32_t host_count, struct error *error)
{
    *root = (struct root_daemon){.socket = -1};
    char *path = install_path(DAEMON_FROM_BIN, error);
    bool started = path &&
                   write_orders(&root->orders, options, path, hosts, host_count, error) == 0 &&
                   connect_and_spawn(root, path, error) == 0;
    free(path);
    if (started)
        return 0;
    fd_close(&root->socket);
    msg_release(&root->orders);
    return -1;
}

void root_daemon_await(struct root_daemon *root, uint64_t ms)
{
    msg_release(&root->orders);
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    if (sigprocmask(SIG_BLOCK, &exits, NULL) < 0)
        return;
    struct timespec patience = {(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};
    while (waitpid(root->keeper, NULL, WNOHANG) == 0 && sigtimedwait(&exits, NULL, &patience) > 0)
        continue;
}
