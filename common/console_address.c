#include "common/console_address.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/basics.h"

int console_address_make(struct console_address *address, const char *base, const char *name,
                         const char *allocation, struct error *error)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    struct utsname machine;
    if (!*name || name[strspn(name, allowed)])
        return error_set(error, "a tree's name has letters, digits, '.', '_' and '-', unlike '%s'",
                         error_excerpt(name).text);
    if (*base != '/')
        return error_set(error, "PANDO_TMPDIR must be an absolute path, not '%s'",
                         error_excerpt(base).text);
    if (uname(&machine) < 0)
        return error_errno(error, "cannot read this machine's name");
    address->socket = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->directory, sizeof address->directory, "%s/pando-%u", base, geteuid());
    int length = snprintf(address->socket.sun_path, sizeof address->socket.sun_path,
                          "%s/%s%s%s@%.*s", address->directory, name, *allocation ? "+" : "",
                          allocation, (int)strcspn(machine.nodename, "."), machine.nodename);
    if ((size_t)length >= sizeof address->socket.sun_path)
        return error_set(error,
                         "the path of the tree's socket under %s would be longer than %zu bytes",
                         error_excerpt(base).text, sizeof address->socket.sun_path - 1);
    return 0;
}

struct phrase console_address_crash_path(const struct console_address *address)
{
    return phrase_format("%s/crash:%s", address->directory, basename(address->socket.sun_path));
}

int console_address_open_directory(const struct console_address *address, struct error *error)
{
    struct stat found;
    if (lstat(address->directory, &found) < 0)
        return error_errno(error, "cannot use %s", address->directory);
    errno = EPERM;
    if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() ||
        (found.st_mode & (S_IRWXG | S_IRWXO)))
        return error_set(
            error,
            "refusing %s, which is not a directory of yours alone (owner %u, mode %03o); "
            "remove it, or set PANDO_TMPDIR",
            address->directory, found.st_uid, found.st_mode & 0777);
    int fd = open(address->directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? error_errno(error, "cannot open %s", address->directory) : fd;
}

int console_check_peer(int socket, struct error *error)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return error_errno(error, "cannot tell who is at the other end of the console");
    return peer.uid == geteuid()
               ? 0
               : error_set(error, "the other end of the console is user %u", peer.uid);
}

struct excerpt status_socket_prefix(void)
{
    struct excerpt prefix;
    snprintf(prefix.text, sizeof prefix.text, "pando-job.%u.", geteuid());
    return prefix;
}

socklen_t status_socket_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}
