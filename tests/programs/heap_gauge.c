/* Preloaded into Pando's programs. Whenever one waits for events, this overwrites the value of
 * HEAP_IN_USE with its bytes of allocated heap, for census.bash to read in /proc/PID/environ.
 * The resident size would not do: it stays at the mark of the most jobs that ever overlapped. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

static void update_gauge(void)
{
    char *digits = getenv("HEAP_IN_USE");
    if (!digits || strncmp(program_invocation_short_name, "pando", strlen("pando")) != 0)
        return;
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    size_t bytes = (size_t)heap.uordblks + (size_t)heap.hblkhd;
    for (size_t i = strlen(digits); i > 0; bytes /= 10)
        digits[--i] = (char)('0' + bytes % 10);
}

int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
    update_gauge();
    return ((__typeof__(epoll_wait) *)dlsym(RTLD_NEXT, "epoll_wait"))(epfd, events, maxevents,
                                                                      timeout);
}

int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    update_gauge();
    return ((__typeof__(poll) *)dlsym(RTLD_NEXT, "poll"))(fds, nfds, timeout);
}
