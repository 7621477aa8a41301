/* A new PMI connection for a rank whose own has been shut down. MPICH and its kin do that as they
 * finalize, and it holds for the rank's script and all its later programs too.
 *
 * So once such a client has finalized, the daemon listens at an abstract socket. One of Pando's
 * clients calls from a socket with the same name and its rank after that. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/wire/pmi_address.h"
#include "pm/services/pmi.h"
#include "pm/services/ranks.h"

extern const struct job_service reconnect_service;

struct reconnect {
    struct event *acceptable; /* NULL unless it listens */
};

static struct reconnect *state_of(const struct job *job)
{
    return job_state(job, &reconnect_service);
}

static void stop_listening(struct job *job)
{
    struct reconnect *reconnect = state_of(job);
    int fd = reconnect->acceptable ? event_get_fd(reconnect->acceptable) : -1;
    loop_free(&reconnect->acceptable);
    fd_close(&fd);
}

/* NULL unless it is a running rank, of this user. */
static struct rank *caller_of(const struct job *job, int fd, const char *name)
{
    struct ucred caller;
    struct error unused;
    int64_t rank;
    const char *number = strrchr(name, '-');
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) < 0 ||
        caller.uid != geteuid() || !number ||
        number_parse(number + 1, 0, INT32_MAX, &rank, &unused) < 0)
        return NULL;
    const struct member *member = job_find_member(job, (uint64_t)rank);
    return member && !member_has_exited(member) ? ranks_process(member) : NULL;
}

static void on_acceptable(evutil_socket_t listener, short what, void *job)
{
    struct sockaddr_un from = {0};
    int fd = accept4(listener, &from, &(socklen_t){sizeof from - 1}, SOCK_CLOEXEC);
    if (fd < 0 && !loop_would_block())
        stop_listening(job); /* so the caller hears of it */
    struct rank *process = fd < 0 ? NULL : caller_of(job, fd, from.sun_path + 1);
    if (process)
        rank_reconnect(process, fd);
    else
        fd_close(&fd);
}

/* Most jobs never need it, so a failure is for a caller to report. */
static void start_listening(struct job *job)
{
    char *name = environment_socket_name(job_spec(job));
    struct pmi_address address = pmi_address_of(name, -1);
    free(name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct error unused;
    if (fd < 0 || pmi_socket_prepare(fd, &unused) < 0 ||
        bind(fd, &address.name, address.size) < 0 || listen(fd, SOMAXCONN) < 0) {
        fd_close(&fd);
        return;
    }
    state_of(job)->acceptable = loop_watch(job_site(job)->loop, fd, EV_READ, on_acceptable, job);
    loop_resume(state_of(job)->acceptable);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_FINALIZED && !state_of(member->job)->acceptable &&
        pmi_engine_has_joined(pmi_service_engine(member)) &&
        !pmi_engine_has_used_extensions(pmi_service_engine(member)))
        start_listening(member->job);
}

const struct job_service reconnect_service = {
    .state_size = sizeof(struct reconnect),
    .rank_changed = on_rank_changed,
    .release = stop_listening,
};
