#include "pm/rank/task_claims.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/basics.h"
#include "common/memory.h"

/* Each takes a descriptor, and more ranks than this share their GPUs anyway. */
enum { MOST_CLAIMS = 16, MOST_TASKS = 1024 };

struct task_claims {
    const char *allocation, *host;
    int sockets[MOST_CLAIMS];
    uint32_t count, next;
};

struct task_claims *task_claims_create(const char *allocation, const char *host)
{
    struct task_claims *claims = mem_new(struct task_claims);
    *claims = (struct task_claims){allocation ? allocation : "", host};
    return claims;
}

void task_claims_destroy(struct task_claims *claims)
{
    while (claims->count)
        fd_close(&claims->sockets[--claims->count]);
    free(claims);
}

static int claim(const struct task_claims *claims, int fd, uint32_t task)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "pando-task-%u-%.20s-%.64s", task,
             claims->allocation, claims->host);
    return bind(fd, (struct sockaddr *)&address, sizeof address);
}

uint32_t task_claims_take(struct task_claims *claims, uint32_t otherwise)
{
    int fd = claims->count < MOST_CLAIMS ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    for (; fd >= 0 && claims->next < MOST_TASKS; claims->next++) {
        if (claim(claims, fd, claims->next) == 0) {
            claims->sockets[claims->count++] = fd;
            return claims->next++;
        }
        if (errno != EADDRINUSE)
            break;
    }
    fd_close(&fd);
    return otherwise;
}
