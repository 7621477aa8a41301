/* This follows MPICH's way, which launcher/compat/singleton.c serves, but at an abstract socket
 * instead of a TCP port, so that the kernel can say who has connected. */
#include "client/pmi/singleton.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { CHECK_MS = 100 };

static const char launcher_from_here[] = "../bin/mpiexec";

static int run_launcher(int listener, pid_t *launcher, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    /* Binding to no name takes a free abstract one. */
    if (listener < 0 || bind(listener, &address, sizeof address.sun_family) < 0 ||
        getsockname(listener, &address, &(socklen_t){sizeof address}) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return error_errno(error, "cannot make a socket for a launcher");
    address.sun_path[0] = '@';
    Dl_info self;
    char path[PATH_MAX] = "", pid[sizeof "-2147483648"];
    if (dladdr(launcher_from_here, &self))
        snprintf(path, sizeof path, "%.*s%s", (int)(basename(self.dli_fname) - self.dli_fname),
                 self.dli_fname, launcher_from_here);
    snprintf(pid, sizeof pid, "%d", getpid());
    char *words[] = {path, "-pmi_args", address.sun_path, "default_interface", "default_key",
                     pid,  NULL};
    errno = posix_spawn(launcher, path, NULL, NULL, words, environ);
    return errno ? error_errno(error, "cannot run %s as the launcher", path) : 0;
}

static int await_launcher(int listener, pid_t launcher, struct error *error)
{
    while (waitpid(launcher, NULL, WNOHANG) == 0) {
        if (poll(&(struct pollfd){listener, POLLIN}, 1, CHECK_MS) <= 0)
            continue;
        struct ucred caller;
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && errno != EINTR && errno != ECONNABORTED)
            return error_errno(error, "cannot accept the launcher's connection");
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) == 0 &&
            caller.uid == geteuid())
            return fd;
        fd_close(&fd);
    }
    return error_set(error, "the launcher has exited as it started");
}

static int greet(struct pmi_client *client, struct error *error)
{
    struct pmi_wire *wire = &client->wire;
    if (pmi_wire_expect(wire, "singinit", error) < 0 ||
        pmi_wire_send(wire, error, "cmd=singinit pmi_version=1 pmi_subversion=1") < 0 ||
        pmi_wire_expect(wire, "singinit_info", error) < 0)
        return -1;
    return pmi_client_rejoin(client, error);
}

struct pmi_client *pmi_client_start_launcher(struct error *error)
{
    struct pmi_client *client = calloc(1, sizeof *client);
    if (!client) {
        error_format(error, "out of memory");
        return NULL;
    }
    pid_t launcher = 0;
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int fd = run_launcher(listener, &launcher, error) < 0
                 ? -1
                 : await_launcher(listener, launcher, error);
    fd_close(&listener);
    pmi_wire_adopt(&client->wire, fd);
    client->wire.owns_fd = true;
    client->launcher = PMI_LAUNCHER_OTHER;
    client->is_own_launcher = true;
    client->size = 1;
    if (fd >= 0 && greet(client, error) == 0)
        return client;
    pmi_client_destroy(client);
    return NULL;
}
