#include "launcher/tree/root_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "common/network.h"
#include "common/wire/orders.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/batch_tool.h"
#include "launcher/hosts/host_source.h"
#include "launcher/hosts/srun_options.h"
#include "launcher/tree/client.h"

static void list_hosts(struct orders *orders, const struct host_list *list, uint32_t awake)
{
    uint32_t count = list->count;
    orders->hosts = mem_array(count + 1, sizeof *orders->hosts);
    orders->hosts[orders->host_count++] =
        (struct orders_host){list->own_name, "", .position = count};
    for (uint32_t i = 0; i < count; i++) {
        const struct host *host = &list->hosts[i];
        uint32_t id = host->is_this_machine ? 0 : orders->host_count++;
        orders->dormant_count += id && i >= awake;
        orders->hosts[id] = (struct orders_host){id ? host->name : list->own_name,
                                                 host->user ? host->user : "",
                                                 host->port,
                                                 host->slots,
                                                 host->max_slots,
                                                 i};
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

static int write_orders(struct root_daemon *root, const struct tree_options *options,
                        const char *name, const char *own_daemon, const struct host_list *hosts,
                        uint32_t awake, struct error *error)
{
    struct allocation allocation = allocation_find();
    struct orders orders = {
        .anchor = !name                              ? 0
                  : allocation.system == BATCH_SLURM ? allocation_task()
                                                     : batch_tool_job_script(),
        .settings = {.starter = host_source_starter(options),
                     .allocation = allocation.tag,
                     .interface = options->interface ? options->interface : "",
                     .ports = options->ports ? options->ports : "",
                     .login_options = options->login_options ? options->login_options : "",
                     .name = name ? name : "",
                     .console_base =
                         name && text_is(name, ROOT_DAEMON_VISIT) ? "" : tree_console_base(),
                     .cache = options->cache,
                     .fanout = (uint32_t)options->fanout,
                     .timeout_ms = (uint32_t)options->timeout_ms}};
    if (options->cache && *options->cache && *options->cache != '/')
        return error_set(error, "--cache and PANDO_CACHE take an absolute path");
    if (network_parse_ports(options->ports, &(struct port_range){0}, error) < 0)
        return -1;
    if (getrandom(orders.settings.secret, ORDERS_SECRET_SIZE, 0) != ORDERS_SECRET_SIZE)
        return error_errno(error, "cannot make the tree's secret");
    struct batch_tool tool = {0};
    if (orders.settings.starter == STARTER_SSH &&
        batch_tool_choose(&tool, options, hosts, name != NULL, error) < 0)
        return -1;
    orders.settings.starter = tool.program ? tool.starter : orders.settings.starter;
    orders.settings.may_use_ssh = tool.may_use_ssh;
    char *remote_shell = anchored(tool.program                               ? tool.program
                                  : options->remote_shell                    ? options->remote_shell
                                  : orders.settings.starter == STARTER_SLURM ? "srun"
                                  : options->launcher == LAUNCHER_RSH        ? "rsh"
                                                                             : "ssh");
    char *daemon = options->remote_prefix
                       ? mem_format("%s/%s", options->remote_prefix, LIBEXEC_FROM_PREFIX "/pandod")
                       : mem_string(own_daemon);
    char *words = orders.settings.starter == STARTER_SLURM
                      ? mem_string(orders.settings.login_options)
                      : srun_options_strip(orders.settings.login_options, remote_shell);
    orders.settings.login_options = words;
    orders.settings.remote_shell = remote_shell;
    orders.settings.daemon_path = daemon;
    struct timespec now;
    if (timespec_get(&now, TIME_UTC))
        orders.time_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    list_hosts(&orders, hosts, awake);
    root->orders = orders_encode(&orders);
    root->daemon_count = orders.host_count;
    orders_release(&orders);
    free(words);
    free(tool.program);
    free(remote_shell);
    free(daemon);
    return 0;
}

/* In a session of its own, so that the terminal's signals reach the ranks only through us. But
 * PBS knows a job's processes by their session, so there it only gets a process group. */
static int spawn(pid_t *pid, char *path, int socket, int complaints, int lock, struct error *error)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    short apart = getenv("PBS_ENVIRONMENT") ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID;
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
        posix_spawnattr_setflags(&attributes, apart) ||
        posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) ||
        (complaints >= 0 &&
         posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO)) ||
        (lock >= 0 && posix_spawn_file_actions_adddup2(&actions, lock, ORDERS_LOCK_FD)))
        mem_exhausted();
    char *argv[] = {path, lock >= 0 ? ORDERS_ROLE_HEIR : NULL, NULL};
    int cause = posix_spawn(pid, path, &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = cause;
    return cause ? error_errno(error, "cannot run %s", path) : 0;
}

/* A booted root must not hold its caller's standard error, or whoever reads that would wait for
 * it. */
static int connect_and_spawn(struct root_daemon *root, char *path, bool is_booted, int lock,
                             struct error *error)
{
    int pair[2] = {-1, -1}, complaints[2] = {-1, -1}, result;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0 ||
        (is_booted && pipe2(complaints, O_CLOEXEC | O_NONBLOCK) < 0))
        result = error_errno(error, "cannot make a socket");
    else
        result = spawn(&root->keeper, path, pair[1], complaints[1], lock, error);
    root->socket = pair[0];
    root->complaints = complaints[0];
    fd_close(&pair[1]);
    fd_close(&complaints[1]);
    return result;
}

int root_daemon_start(struct root_daemon *root, const struct tree_options *options,
                      const char *name, const struct host_list *hosts, uint32_t awake, int lock,
                      struct error *error)
{
    *root = (struct root_daemon){.socket = -1, .complaints = -1};
    char *path = install_path(LIBEXEC_FROM_BIN "/pandod", error);
    bool started = path && write_orders(root, options, name, path, hosts, awake, error) == 0 &&
                   connect_and_spawn(root, path, name != NULL, lock, error) == 0;
    free(path);
    if (started)
        return 0;
    fd_close(&root->socket);
    fd_close(&root->complaints);
    msg_release(&root->orders);
    return -1;
}

int root_daemon_explain(struct root_daemon *root, struct error *error)
{
    struct error words = {""};
    if (read(root->complaints, words.text, sizeof words.text - 1) > 0)
        error_format(error, "%s",
                     words.text + (text_starts(words.text, "pando: ") ? strlen("pando: ") : 0));
    return -1;
}

void root_daemon_await(struct root_daemon *root, uint64_t ms)
{
    msg_release(&root->orders);
    fd_close(&root->complaints);
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    if (sigprocmask(SIG_BLOCK, &exits, NULL) < 0)
        return;
    struct timespec patience = {(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};
    while (waitpid(root->keeper, NULL, WNOHANG) == 0 && sigtimedwait(&exits, NULL, &patience) > 0)
        continue;
}
