/* A new PMI connection for a program that cannot use the rank's own: a wrapper has closed it, or
 * MPICH or its kin have shut it down as they finalized.
 *
 * The daemon listens at an abstract socket, and one of Pando's clients calls from a socket whose
 * name ends in its rank. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/wire/pmi_address.h"
#include "pm/services/pmi.h"

extern const struct job_service reconnect_service;

/* A short job is over by then and pays nothing, and a wrapper takes about as long to start. */
enum { DELAY_MS = 20 };

struct reconnect {
    struct event *delay;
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

/* The rank that it names, or NULL, also if the caller is another user. */
static struct member *read_call(const struct job *job, const char *name, struct rank_call *call)
{
    struct ucred caller;
    struct error unused;
    int64_t rank;
    const char *number = strrchr(name, '-');
    if (getsockopt(call->fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) < 0 ||
        caller.uid != geteuid() || !number ||
        number_parse(number + 1, 0, INT32_MAX, &rank, &unused) < 0)
        return NULL;
    call->pid = caller.pid;
    return job_find_member(job, (uint64_t)rank);
}

static void on_acceptable(evutil_socket_t listener, short what, void *job)
{
    struct sockaddr_un from = {0};
    struct rank_call call = {accept4(listener, &from, &(socklen_t){sizeof from - 1}, SOCK_CLOEXEC)};
    if (call.fd < 0 && !loop_would_block())
        stop_listening(job); /* so the caller hears of it */
    struct member *member = call.fd < 0 ? NULL : read_call(job, from.sun_path + 1, &call);
    if (member)
        pmi_service_take_call(member, call);
    else
        fd_close(&call.fd);
}

/* Most jobs never need it, so a failure is for a caller to report. */
static void start_listening(struct job *job)
{
    if (state_of(job)->acceptable)
        return;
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
    if (event == RANK_FINALIZED && pmi_engine_has_joined(pmi_service_engine(member)) &&
        !pmi_engine_has_used_extensions(pmi_service_engine(member)))
        start_listening(member->job);
}

static void on_delay_over(evutil_socket_t fd, short what, void *job)
{
    start_listening(job);
}

static int start(struct job *job, struct error *error)
{
    if (!job_share(job)->count || job_spec(job)->protocols == JOB_ONLY_PMIX)
        return 0;
    state_of(job)->delay = loop_timer(job_site(job)->loop, on_delay_over, job);
    loop_after(state_of(job)->delay, DELAY_MS);
    return 0;
}

static void release(struct job *job)
{
    loop_free(&state_of(job)->delay);
    stop_listening(job);
}

const struct job_service reconnect_service = {
    .state_size = sizeof(struct reconnect),
    .start = start,
    .rank_changed = on_rank_changed,
    .release = release,
};
