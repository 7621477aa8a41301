/* Preloaded into a job, it gives one host a fault in the probes of `pando check --network`.
 * FAULT is the host's name, a colon, and one of:
 *
 *   corrupt   one bit of each large read from the network changes
 *   hang      a large read never returns
 *   crash     a large read is fatal
 *   stuck     listening never returns
 *   escapes   its interfaces have a terminal's escape sequences for names
 *   freeze    the probe stops its rank at the first large read
 */
#include <dlfcn.h>
#include <errno.h>
#include <ifaddrs.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { LARGE = 1000, VICTIM = 900 };

static bool has_fault(const char *kind)
{
    char own[128] = "";
    const char *fault = getenv("FAULT");
    if (!fault || strcmp(program_invocation_short_name, "pando-probe") != 0 ||
        gethostname(own, sizeof own - 1) < 0)
        return false;
    size_t length = strlen(own);
    return strncmp(fault, own, length) == 0 && fault[length] == ':' &&
           strcmp(fault + length + 1, kind) == 0;
}

static bool is_network(int fd)
{
    int domain = AF_UNIX;
    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) == 0 &&
           domain != AF_UNIX;
}

static ssize_t meddle(int fd, const struct iovec *first, ssize_t got)
{
    if (got < LARGE || first->iov_len < LARGE || !is_network(fd))
        return got;
    if (has_fault("corrupt"))
        ((char *)first->iov_base)[VICTIM] ^= 4;
    if (has_fault("crash"))
        raise(SIGKILL);
    if (has_fault("freeze"))
        kill(getppid(), SIGSTOP);
    while (has_fault("hang"))
        pause();
    return got;
}

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    return meddle(fd, &(struct iovec){buf, n}, REAL(recv)(fd, buf, n, flags));
}

ssize_t readv(int fd, const struct iovec *iovec, int count)
{
    return meddle(fd, iovec, REAL(readv)(fd, iovec, count));
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return meddle(fd, message->msg_iov, REAL(recvmsg)(fd, message, flags));
}

int listen(int fd, int n)
{
    while (is_network(fd) && has_fault("stuck"))
        pause();
    return REAL(listen)(fd, n);
}

int getifaddrs(struct ifaddrs **ifap)
{
    int result = REAL(getifaddrs)(ifap);
    for (struct ifaddrs *each = result == 0 && has_fault("escapes") ? *ifap : NULL; each;
         each = each->ifa_next)
        each->ifa_name = "\033[2J\xc2\x9b\a\n";
    return result;
}
