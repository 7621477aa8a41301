#include "pm/booted/console.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/console_address.h"
#include "common/memory.h"
#include "common/wire/query.h"
#include "pm/tree/acceptor.h"

enum { DIRECTORY_TRIES = 8, RUSH = 64, DESCRIPTOR_BATCH = 2048 };

struct console {
    struct console_address address;
    int socket;
    /* A shared lock on the directory also keeps systemd-tmpfiles from clearing it out. */
    int directory;
    struct stat file; /* of the socket, which a successor may replace */
    struct acceptor *acceptor;
    struct event_base *loop;
    int prepared; /* see prepare_descriptors */
    console_accepted_fn *accepted;
    void *context;
};

static void on_nothing(evutil_socket_t fd, short what, void *context)
{
}

/* libevent keeps a few bytes for each descriptor that it has ever watched. Made one by one in a
 * rush of launchers, each would pin a page of memory that is otherwise free afterwards. */
static void prepare_descriptors(struct console *console, int fd)
{
    if (fd < MAX(console->prepared, RUSH))
        return;
    for (console->prepared = fd; console->prepared < fd + DESCRIPTOR_BATCH;) {
        int copy = fcntl(fd, F_DUPFD_CLOEXEC, console->prepared + 1);
        if (copy < 0)
            return;
        console->prepared = copy;
        struct event *watch = loop_watch(console->loop, copy, EV_READ, on_nothing, NULL);
        loop_resume(watch);
        loop_free(&watch);
        fd_close(&copy);
    }
}

static void on_accepted(void *context, int fd)
{
    struct console *console = context;
    struct error unused;
    prepare_descriptors(console, fd);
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

/* A stalled daemon cannot be asked who it is. So each locks one byte of the directory, at an offset
 * that tells its tree and socket, its host's position, and the addition that brought it. */
enum { FIELD_BITS = 18, TAG_BITS = 26 };

static off_t mark_of_tree(const struct console *console, const struct orders *orders)
{
    const char *path = console->address.socket.sun_path;
    uint64_t tag[2];
    crypto_generichash((unsigned char *)tag, sizeof tag, (const unsigned char *)path, strlen(path),
                       orders->settings.secret, ORDERS_SECRET_SIZE);
    return (off_t)(tag[0] >> (64 - TAG_BITS) << 2 * FIELD_BITS);
}

static bool is_marked(const struct console *console, off_t start, off_t length)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return length && fcntl(console->directory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int claim(struct console *console, const struct orders *orders, struct error *error)
{
    const struct orders_host *host = orders->hosts;
    off_t of_tree = mark_of_tree(console, orders),
          of_host = of_tree + ((off_t)host->position << FIELD_BITS);
    const struct sockaddr_un *address = &console->address.socket;
    if (mkdir(console->address.directory, S_IRWXU) < 0 && errno != EEXIST)
        return error_errno(error, "cannot make %s", console->address.directory);
    fd_close(&console->directory);
    console->directory = console_address_open_directory(&console->address, error);
    if (console->directory < 0)
        return -1;
    struct flock mark = {.l_type = F_RDLCK, .l_start = of_host + host->addition, .l_len = 1};
    bool succeeds = is_marked(console, of_host, host->addition) &&
                    !is_marked(console, mark.l_start, (1 << FIELD_BITS) - (off_t)host->addition);
    if (flock(console->directory, LOCK_SH) < 0 ||
        fcntl(console->directory, F_OFD_SETLK, &mark) < 0 ||
        ((succeeds || is_stale(address)) && unlink(address->sun_path) < 0 && errno != ENOENT))
        return error_errno(error, "cannot prepare %s", address->sun_path);
    if (bind(console->socket, address, sizeof *address) == 0 &&
        listen(console->socket, SOMAXCONN) == 0 && stat(address->sun_path, &console->file) == 0)
        return 0;
    if (errno != EADDRINUSE)
        return error_errno(error, "cannot listen at %s", address->sun_path);
    if (is_marked(console, of_tree, (off_t)1 << 2 * FIELD_BITS))
        return error_set(error, "this host is in the tree already, under another name");
    return error_set(
        error, "a tree named '%s' runs on this host already; halt it, or choose another --name",
        orders->settings.name);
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

static int open_socket(struct console *console, const struct orders *orders, struct error *error)
{
    const struct tree_settings *settings = &orders->settings;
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
        result = claim(console, orders, error);
    return result;
}

struct console *console_create(struct event_base *loop, const struct orders *orders,
                               console_accepted_fn *accepted, void *context, struct error *error)
{
    struct console *console = mem_new(struct console);
    *console = (struct console){
        .socket = -1, .directory = -1, .loop = loop, .accepted = accepted, .context = context};
    if (open_socket(console, orders, error) < 0) {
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
    struct stat file;
    if (console->acceptor && console->directory >= 0 &&
        stat(console->address.socket.sun_path, &file) == 0 && file.st_ino == console->file.st_ino &&
        unlink(console->address.socket.sun_path) == 0)
        (void)rmdir(console->address.directory);
    acceptor_destroy(console->acceptor);
    fd_close(&console->socket);
    fd_close(&console->directory);
    free(console);
}

bool console_is_lost(const struct console *console)
{
    const struct sockaddr_un *address = &console->address.socket;
    struct stat file;
    return stat(address->sun_path, &file) < 0
               ? errno == ENOENT
               : file.st_ino != console->file.st_ino && is_stale(address);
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
