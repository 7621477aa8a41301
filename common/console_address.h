/* Where a booted tree's daemon on this host takes commands: BASE/pando-UID/NAME@HOST. The directory
 * is private to its user. It is not under XDG_RUNTIME_DIR, which goes at logout. A tree that
 * was booted inside a batch allocation is NAME+ALLOCATION@HOST, and is found only from there. */
#ifndef PANDO_COMMON_CONSOLE_ADDRESS_H
#define PANDO_COMMON_CONSOLE_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/error.h"

struct console_address {
    char directory[sizeof(struct sockaddr_un)];
    struct sockaddr_un socket;
};

int console_address_make(struct console_address *address, const char *base, const char *name,
                         const char *allocation, struct error *error);

/* The file beside the socket, in which the daemon's keeper leaves the last events of a crash. */
struct phrase console_address_crash_path(const struct console_address *address);

/* Opens the directory, unless it is not this user's alone. errno is ENOENT if there is none. */
int console_address_open_directory(const struct console_address *address, struct error *error);

/* The root of a job's own tree listens at an abstract name instead, which leaves no file. It is
 * this and a random number. */
struct excerpt status_socket_prefix(void);
/* Returns the size of the address. */
socklen_t status_socket_address(struct sockaddr_un *address, const char *name);

/* Fails unless the other end of the socket runs as this user. */
int console_check_peer(int socket, struct error *error);

#endif
