/* Preloaded, it fails one call for a descriptor, a thread or a process: the FAILING_CALL'th that
 * `pando` and its daemons make together. They list their calls in the file CALLS, a line each. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE = 32 };

static bool fails(const char *call)
{
    const char *program = program_invocation_short_name, *path = getenv("CALLS"),
               *failing = getenv("FAILING_CALL");
    if (!path || !failing || (strcmp(program, "pando") != 0 && strcmp(program, "pandod") != 0))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0 || dprintf(fd, "%-8s%-*s\n", program, LINE - 9, call) != LINE)
        abort();
    off_t count = lseek(fd, 0, SEEK_CUR) / LINE;
    close(fd);
    errno = ENOMEM;
    return count == strtol(failing, NULL, 10);
}

#define MAY_FAIL(call, failure, parameters, ...)                                           \
    int call parameters                                                                    \
    {                                                                                      \
        return fails(#call) ? (failure)                                                    \
                            : ((__typeof__(&(call)))dlsym(RTLD_NEXT, #call))(__VA_ARGS__); \
    }

MAY_FAIL(pipe2, -1, (int pipedes[2], int flags), pipedes, flags)
MAY_FAIL(socket, -1, (int domain, int type, int protocol), domain, type, protocol)
MAY_FAIL(socketpair, -1, (int domain, int type, int protocol, int fds[2]), domain, type, protocol,
         fds)
MAY_FAIL(listen, -1, (int fd, int n), fd, n)
MAY_FAIL(memfd_create, -1, (const char *name, unsigned flags), name, flags)
MAY_FAIL(eventfd, -1, (unsigned count, int flags), count, flags)
MAY_FAIL(signalfd, -1, (int fd, const sigset_t *mask, int flags), fd, mask, flags)
MAY_FAIL(fork, -1, (void))
MAY_FAIL(pthread_create, ENOMEM,
         (pthread_t * thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg),
         thread, attr, routine, arg)
