/* MPI_Comm_join. Each end opens a port and sends its name over the socket. The end whose name sorts
 * first accepts, and the other connects. */
#include <errno.h>
#include <sys/socket.h>

#include "client/mpi/dynamic/internal.h"

/* The channel does not watch the program's socket, so it is tried at growing intervals. */
enum { FIRST_PAUSE_NS = 100000, LONGEST_PAUSE_NS = 100000000 };

/* Adds what a send or recv has moved. */
static int count(ssize_t moved, size_t *total, int fd, struct error *error)
{
    if (moved == 0)
        return error_raise(error, ERR_OTHER, "the other end has closed socket %d", fd);
    if (moved < 0 && errno != EAGAIN && errno != EINTR)
        return error_raise(
            error, errno == EBADF || errno == ENOTSOCK || errno == ENOTCONN ? ERR_ARG : ERR_OTHER,
            "cannot use descriptor %d as a connected socket: %s", fd, strerror(errno));
    *total += (size_t)MAX(moved, 0);
    return 0;
}

/* It reads no byte beyond the name, since what follows is the program's. */
static int swap_names(struct world *world, int fd, const char *ours, char *theirs,
                      struct error *error)
{
    size_t sent = 0, got = 0;
    for (uint64_t pause = FIRST_PAUSE_NS;; pause = MIN(2 * pause, LONGEST_PAUSE_NS)) {
        if ((sent < PORT_NAME_SIZE &&
             count(send(fd, ours + sent, PORT_NAME_SIZE - sent, MSG_DONTWAIT | MSG_NOSIGNAL), &sent,
                   fd, error) < 0) ||
            (got < PORT_NAME_SIZE &&
             count(recv(fd, theirs + got, PORT_NAME_SIZE - got, MSG_DONTWAIT), &got, fd, error) <
                 0))
            return -1;
        if (sent == PORT_NAME_SIZE && got == PORT_NAME_SIZE)
            return 0;
        channel_set_alarm(world->channel, clock_ns() + pause);
        if (progress_wait(world, error) < 0)
            return -1;
    }
}

/* The end that accepts waits without limit, so it must hear if the other is lost. */
static int accept_from(struct world *world, const char *ours, const char *theirs,
                       struct agreement *agreement, struct error *error)
{
    struct process other;
    if (port_greet_owner(world, theirs, &other, error) < 0)
        return -1;
    int result = port_accept(world, ours, agreement, error);
    channel_release(world->channel, other, HOLD_FIRM);
    return result;
}

static struct comm *connect_alone(struct world *world, const struct agreement *agreement,
                                  struct error *error)
{
    if (world->phase == INITIALIZED)
        return dynamic_connect_sides(&world->self, 0, 0, agreement, error);
    struct group *group = group_of_range(world->process, 1, error);
    struct comm *self = group ? comm_create(world, group, NULL, agreement->seed, error) : NULL;
    struct comm *made = self ? dynamic_connect_sides(self, 0, 0, agreement, error) : NULL;
    object_drop(self);
    object_drop(group);
    return made;
}

struct comm *dynamic_join(struct world *world, int fd, struct error *error)
{
    char ours[PORT_NAME_SIZE] = "", theirs[PORT_NAME_SIZE + 1] = "";
    struct agreement agreement = {0};
    struct error unused;
    if (port_open(world, ours, error) < 0)
        return NULL;
    int result = swap_names(world, fd, ours, theirs, error);
    if (result == 0 && strcmp(ours, theirs) < 0)
        result = accept_from(world, ours, theirs, &agreement, error);
    else if (result == 0)
        result = port_connect(world, theirs, world->settings.connect_timeout_ms, &agreement, error);
    if (port_close(world, ours, result < 0 ? &unused : error) < 0 || result < 0)
        return NULL;
    return connect_alone(world, &agreement, error);
}
