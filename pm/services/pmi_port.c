/* A caller sends `cmd=initack pmiid=RANK`, hears who it is, and then speaks PMI as on any socket.
 * MPICH's PMI-2 client begins with `init` instead. Neither carries a secret, so the kernel is asked
 * whose the connection is, and who holds it. */
#include "pm/services/pmi_port.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "common/containers.h"
#include "common/memory.h"
#include "common/socket_owner.h"
#include "pm/process/descendants.h"
#include "pm/services/notices.h"
#include "pm/services/pmi.h"
#include "pm/tree/acceptor.h"

/* One of this user, until it has named its rank. */
struct caller {
    struct job *job;
    struct event *readable;
    struct rank_call call;
    char line[128];
    size_t size;
    struct caller *prev, *next;
};

struct pmi_port {
    uint16_t number;
    int listener;
    struct acceptor *acceptor; /* NULL unless it listens */
    struct caller *callers;
};

static struct pmi_port *state_of(const struct job *job)
{
    return job_state(job, &pmi_port_service);
}

uint16_t pmi_port_number(const struct job *job)
{
    return state_of(job)->number;
}

static void forget(struct caller *caller)
{
    DL_DELETE(state_of(caller->job)->callers, caller);
    loop_free(&caller->readable);
    fd_close(&caller->call.fd);
    free(caller);
}

static struct member *read_greeting(struct caller *caller, struct error *error)
{
    struct pmi_line line;
    const char *command;
    int rank;
    if (caller->line[caller->size - 1] != '\n') {
        error_format(error, "its first line is too long");
        return NULL;
    }
    caller->line[caller->size - 1] = '\0';
    if (pmi_line_parse(&line, caller->line, error) < 0 ||
        pmi_line_text(&line, "cmd", &command, error) < 0 ||
        (!text_is(command, "initack") && error_set(error, "it did not begin with initack") < 0) ||
        pmi_line_number(&line, "pmiid", 0, INT32_MAX, &rank, error) < 0)
        return NULL;
    struct member *member = job_find_member(caller->job, (uint64_t)rank);
    if (!member)
        error_format(error, "rank %d is not on this host", rank);
    return member;
}

static pid_t find_holder(const struct member *member, ino_t inode)
{
    pid_t rank = pmi_service_rank_pid(member);
    return rank ? process_find_socket(rank, inode) : 0;
}

static struct rank_call hand_over(struct caller *caller)
{
    struct rank_call call = caller->call;
    caller->call.fd = -1;
    forget(caller);
    return call;
}

static void admit(struct caller *caller, struct member *member)
{
    struct rank_call call = hand_over(caller);
    call.pid = find_holder(member, call.inode);
    call.pid = call.pid ? call.pid : process_find_socket(getpid(), call.inode);
    if (!pmi_service_take_call(member, call))
        return;
    struct phrase reply =
        phrase_format("cmd=initack\ncmd=set size=%u\ncmd=set rank=%u\ncmd=set debug=0\n",
                      job_spec(member->job)->placement.size, member->rank);
    pmi_service_reply(member, reply.text, -1);
}

/* Leaves the line for the engine. */
static bool begins_with_init(int fd)
{
    char start[sizeof "cmd=init "] = "";
    return recv(fd, start, sizeof start - 1, MSG_PEEK) > 0 && text_is(start, "cmd=init ");
}

static void refuse(struct caller *caller, const char *why)
{
    struct phrase text =
        phrase_format("a caller of PMI_PORT on %s is refused: %s", job_host(caller->job), why);
    notices_add(caller->job, "pmi-port", text.text);
    forget(caller);
}

static void admit_as_holder(struct caller *caller)
{
    const struct job_share *share = job_share(caller->job);
    for (uint32_t i = 0; i < share->count; i++) {
        if ((caller->call.pid = find_holder(&share->members[i], caller->call.inode))) {
            pmi_service_take_call(&share->members[i], hand_over(caller));
            return;
        }
    }
    refuse(caller, "it names no rank, and is no rank's process");
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct caller *caller = context;
    struct error error;
    if (!caller->size && begins_with_init(fd)) {
        admit_as_holder(caller);
        return;
    }
    ssize_t got = recv(fd, caller->line + caller->size, sizeof caller->line - caller->size, 0);
    if (got <= 0) {
        if (!got || !loop_would_block())
            forget(caller);
        return;
    }
    caller->size += (size_t)got;
    if (caller->line[caller->size - 1] != '\n' && caller->size < sizeof caller->line)
        return;
    struct member *member = read_greeting(caller, &error);
    if (member)
        admit(caller, member);
    else
        refuse(caller, error.text);
}

static void on_accepted(void *context, int fd)
{
    struct job *job = context;
    struct error error;
    uint32_t inode;
    int verdict = socket_peer_is_ours(fd, &inode, &error);
    if (verdict == 1 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0)
        verdict = error_errno(&error, "cannot set up a connection");
    if (verdict < 0)
        job_fail(job, EXIT_FAILURE, "--pmi-port on %s: %s", job_host(job), error.text);
    if (verdict == 0)
        job_log(job, LOG_DETAIL, LOG_OF_PMI, "refuses another user at its PMI port");
    if (verdict != 1) {
        fd_close(&fd);
        return;
    }
    struct caller *caller = mem_new(struct caller);
    *caller = (struct caller){job,
                              loop_watch(job_site(job)->loop, fd, EV_READ, on_readable, caller),
                              {.fd = fd, .inode = inode}};
    loop_resume(caller->readable);
    DL_APPEND(state_of(job)->callers, caller);
}

static int start(struct job *job, struct error *error)
{
    struct pmi_port *port = state_of(job);
    if (!job_spec(job)->has_pmi_port || !job_share(job)->count)
        return 0;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    port->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (port->listener < 0 || bind(port->listener, &address, sizeof address) < 0 ||
        listen(port->listener, SOMAXCONN) < 0 ||
        getsockname(port->listener, &address, &(socklen_t){sizeof address}) < 0) {
        error_format_errno(error, "--pmi-port cannot listen on loopback");
        fd_close(&port->listener);
        return -1;
    }
    port->number = ntohs(address.sin_port);
    port->acceptor = acceptor_create(job_site(job)->loop, port->listener, on_accepted, job);
    return 0;
}

static void release(struct job *job)
{
    struct pmi_port *port = state_of(job);
    if (!port->acceptor)
        return;
    for (struct caller *caller = port->callers, *next; caller; caller = next) {
        next = caller->next;
        forget(caller);
    }
    acceptor_destroy(port->acceptor);
    fd_close(&port->listener);
}

const struct job_service pmi_port_service = {
    .state_size = sizeof(struct pmi_port),
    .start = start,
    .release = release,
};
