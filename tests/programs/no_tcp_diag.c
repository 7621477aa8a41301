/* Preloaded into a daemon, it hides whose a TCP socket is: from netlink, and with HIDE_PROC_NET
 * also from /proc. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int socket(int domain, int type, int protocol)
{
    if (domain != AF_NETLINK)
        return REAL(socket)(domain, type, protocol);
    errno = EPROTONOSUPPORT;
    return -1;
}

FILE *fopen(const char *filename, const char *modes)
{
    if (!getenv("HIDE_PROC_NET") || strcmp(filename, "/proc/net/tcp") != 0)
        return REAL(fopen)(filename, modes);
    errno = ENOENT;
    return NULL;
}
