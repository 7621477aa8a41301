#include "pm/booted/console.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/console_address.h"
#include "common/memory.h"
#include "common/wire/query.h"
#include "pm/tree/acceptor.h"

enum { DIRECTORY_TRIES = 8 };

struct console {
    struct console_address address;
    int socket;
    /* A shared lock on the directory also keeps systemd-tmpfiles from clearing it out. */
    int directory;
    struct acceptor *acceptor;
    console_accepted_fn *accepted;
    void *context;
};

static void on_accepted(void *context, int fd)
{
    struct console *console = context;
    struct error unused;
    if (console_check_peer(fd, &unused) == 0)
        console->accepted(console->context, fd);
    else
        fd_close(&fd);
}

static bool is_stale(const struct sockaddr_un *address)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool refused =
        probe >= 0 && connect(probe, address, sizeof *address) < 0 && errno == ECONNREFUSED;
    fd_close(&probe);
    return refused;
}

static int claim(struct console *console, const char *name, struct error *error)
{
    const struct sockaddr_un *address = &console->address.socket;
    if (mkdir(console->address.directory, S_IRWXU) < 0 && errno != EEXIST)
        return error_errno(error, "cannot make %s", console->address.directory);
    fd_close(&console->directory);
    console->directory = console_address_open_directory(&console->address, error);
    if (console->directory < 0)
        return -1;
    if (flock(console->directory, LOCK_SH) < 0 ||
        (is_stale(address) && unlink(address->sun_path) < 0))
        return error_errno(error, "cannot prepare %s", address->sun_path);
    if (bind(console->socket, address, sizeof *address) == 0 &&
        listen(console->socket, SOMAXCONN) == 0)
        return 0;
    if (errno == EADDRINUSE)
        return error_set(
            error, "a tree named '%s' runs on this host already; halt it, or choose another --name",
            name);
    return error_errno(error, "cannot listen at %s", address->sun_path);
}

static int claim_status_socket(struct console *console, struct error *error)
{
    struct sockaddr_un address;
    char *name = mem_format("%s%x%x", status_socket_prefix().text, randombytes_random(),
                            randombytes_random());
    socklen_t size = status_socket_address(&address, name);
    free(name);
    if (bind(console->socket, &address, size) < 0 || listen(console->socket, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen for 'pando status'");
    return 0;
}

static int open_socket(struct console *console, const struct tree_settings *settings,
                       struct error *error)
{
    console->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (console->socket < 0)
        return error_errno(error, "cannot make a socket");
    if (!*settings->name)
        return claim_status_socket(console, error);
    if (console_address_make(&console->address, settings->console_base, settings->name,
                             settings->allocation, error) < 0)
        return -1;
    /* Another tree that is halting may remove the empty directory under us. */
    int result = -1;
    for (int i = 0; i < DIRECTORY_TRIES && result < 0 && (i == 0 || errno == ENOENT); i++)
        result = claim(console, settings->name, error);
    return result;
}

struct console *console_create(struct event_base *loop, const struct tree_settings *settings,
                               console_accepted_fn *accepted, void *context, struct error *error)
{
    struct console *console = mem_new(struct console);
    *console =
        (struct console){.socket = -1, .directory = -1, .accepted = accepted, .context = context};
    if (open_socket(console, settings, error) < 0) {
        console_destroy(console);
        return NULL;
    }
    console->acceptor = acceptor_create(loop, console->socket, on_accepted, console);
    return console;
}

void console_destroy(struct console *console)
{
    if (!console)
        return;
    /* A socket that stays is only stale, and the directory stays while other trees use it. */
    if (console->acceptor && console->directory >= 0 &&
        unlink(console->address.socket.sun_path) == 0)
        (void)rmdir(console->address.directory);
    acceptor_destroy(console->acceptor);
    fd_close(&console->socket);
    fd_close(&console->directory);
    free(console);
}

/* The reply goes out either way, so that the launcher can name both versions. */
int console_greet(const struct orders *orders, struct peer *launcher, struct msg_reader *msg,
                  struct error *error)
{
    struct msg hello = msg_begin(MSG_HELLO, 0);
    msg_put_number(&hello, PROTOCOL_VERSION);
    greeting_put(&hello, &(struct greeting){orders->id, orders->settings.timeout_ms});
    peer_post(launcher, &hello);
    link_flush(launcher->link);
    launcher->is_greeted = msg->type == MSG_HELLO && msg_get_u32(msg) == PROTOCOL_VERSION;
    return launcher->is_greeted ? 0 : error_set(error, "it speaks another protocol");
}
