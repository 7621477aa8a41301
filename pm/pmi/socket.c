/* A wire client makes one round trip a get, a million in a large job. So the common case here is
 * one recv and one send, with no copy, allocation or change to the loop. */
#include "pm/pmi/socket.h"

#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "common/wire/pmi2_message.h"

enum { FIRST_CAPACITY = 512, DRAIN_READS = 64, TURNS_BEFORE_A_RUN = 16, LONGEST_TURN = 256 };

struct pmi_socket {
    struct event_base *loop;
    int fd;
    struct pmi_engine *engine;
    pmi_socket_fault_fn *fault;
    void *context;
    struct event *readable, *writable;
    bool reading, at_end, failed, handling;
    uint64_t turns;
    pid_t sender;
    bool tracks_sender;

    char *input;
    size_t size, capacity;
    struct evbuffer *unsent; /* NULL until the rank falls behind */
};

static bool is_behind(const struct pmi_socket *self)
{
    return self->unsent && evbuffer_get_length(self->unsent);
}

static bool can_handle(const struct pmi_socket *self)
{
    return !self->failed && pmi_engine_wait(self->engine) == PMI_WAIT_NONE && !is_behind(self);
}

static void fail(struct pmi_socket *self, const char *fault)
{
    self->failed = true;
    self->fault(self->context, fault);
}

static void handle_requests(struct pmi_socket *self)
{
    struct error error;
    size_t done = 0;
    self->handling = true;
    for (int taken = 1; taken > 0 && done < self->size && !self->failed;
         done += (size_t)MAX(taken, 0))
        if ((taken = pmi_engine_take(self->engine, self->input + done, self->size - done,
                                     !can_handle(self), &error)) < 0)
            fail(self, error.text);
    self->handling = false;
    self->size -= done;
    if (self->size)
        memmove(self->input, self->input + done, self->size);

    bool wanted = !self->at_end && !self->failed && (can_handle(self) || !self->size);
    if (wanted && !self->reading)
        loop_resume(self->readable);
    else if (!wanted && self->reading)
        loop_pause(self->readable);
    self->reading = wanted;
}

static ssize_t receive(struct pmi_socket *self)
{
    struct iovec room = {self->input + self->size, self->capacity - self->size};
    if (!self->tracks_sender && pmi_engine_is_unfinished(self->engine))
        return recv(self->fd, room.iov_base, room.iov_len, MSG_DONTWAIT);
    struct ucred sender;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sender)];
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(self->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_CREDENTIALS) {
        memcpy(&sender, CMSG_DATA(header), sizeof sender);
        self->sender = sender.pid;
    }
    return got;
}

pid_t pmi_socket_sender(const struct pmi_socket *self)
{
    return self->sender;
}

void pmi_socket_assume_sender(struct pmi_socket *self, pid_t sender)
{
    self->sender = sender;
}

bool pmi_socket_is_at_end(const struct pmi_socket *self)
{
    return self->at_end;
}

void pmi_socket_track_sender(struct pmi_socket *self)
{
    self->tracks_sender = true;
}

static bool read_more(struct pmi_socket *self)
{
    if (self->size == PMI2_MAX_MESSAGE)
        return false;
    if (self->size == self->capacity) {
        self->capacity = PMI2_MAX_MESSAGE;
        self->input = mem_resize(self->input, self->capacity);
    }
    ssize_t got = receive(self);
    /* Whether the rank has left too early is judged when it exits. */
    self->at_end = got == 0 || (got < 0 && !loop_would_block());
    self->size += (size_t)MAX(got, 0);
    return got > 0;
}

/* Where ranks outnumber cores, switching among them costs more than their gets do, because each
 * finds the caches cold. So while others are waiting anyway, stay with a rank that is in a run of
 * requests, and lend it the core. With cores to spare, its next request is not there yet and this
 * ends at once. */
static void follow_run_of_requests(struct pmi_socket *self)
{
    for (int i = 0; i < LONGEST_TURN && can_handle(self) && !self->at_end; i++) {
        if (!read_more(self) && (sched_yield() < 0 || !read_more(self)))
            return;
        handle_requests(self);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct pmi_socket *self = context;
    if (what & EV_READ)
        read_more(self);
    handle_requests(self);
    if (++self->turns > TURNS_BEFORE_A_RUN &&
        event_base_get_num_events(self->loop, EVENT_BASE_COUNT_ACTIVE) > 0)
        follow_run_of_requests(self);
}

void pmi_socket_drain(struct pmi_socket *self)
{
    for (int i = 0; i < DRAIN_READS && !self->at_end && read_more(self); i++)
        handle_requests(self);
}

/* Returns how much is dealt with. A rank that has gone needs no reply. */
static size_t send_some(struct pmi_socket *self, struct bytes bytes, int passed_fd)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof passed_fd)] = {0};
    struct iovec part = {(void *)bytes.data, bytes.size};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t sent;
    if (passed_fd < 0) {
        sent = send(self->fd, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    } else {
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof passed_fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &passed_fd, sizeof passed_fd);
        sent = sendmsg(self->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
        /* The kernel limits the descriptors in flight. The client can do without. */
        if (sent < 0)
            return send_some(self, bytes, -1);
    }
    return sent >= 0 ? (size_t)sent : loop_would_block() ? 0 : bytes.size;
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct pmi_socket *self = context;
    size_t size = evbuffer_get_contiguous_space(self->unsent);
    struct bytes first = {(char *)evbuffer_pullup(self->unsent, (ev_ssize_t)size), size};
    evbuffer_drain(self->unsent, send_some(self, first, -1));
    if (is_behind(self))
        return;
    loop_pause(self->writable);
    handle_requests(self);
}

void pmi_socket_reply(struct pmi_socket *self, struct bytes line, int passed_fd)
{
    size_t sent = is_behind(self) ? 0 : send_some(self, line, passed_fd);
    if (sent < line.size) {
        if (!self->unsent) {
            self->unsent = evbuffer_new();
            self->writable = loop_watch(self->loop, self->fd, EV_WRITE, on_writable, self);
        }
        evbuffer_add(self->unsent, line.data + sent, line.size - sent);
        loop_resume(self->writable);
    } else if (self->size && !self->handling) {
        loop_soon(self->readable);
    }
}

int pmi_socket_prepare(int fd, struct error *error)
{
    if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0)
        return error_errno(error, "cannot set up a PMI socket");
    return 0;
}

struct pmi_socket *pmi_socket_create(struct event_base *loop, int fd, struct pmi_engine *engine,
                                     pmi_socket_fault_fn *fault, void *context)
{
    struct pmi_socket *self = mem_new(struct pmi_socket);
    *self = (struct pmi_socket){.loop = loop,
                                .fd = fd,
                                .engine = engine,
                                .fault = fault,
                                .context = context,
                                .readable = loop_watch(loop, fd, EV_READ, on_readable, self),
                                .reading = true,
                                .input = mem_resize(NULL, FIRST_CAPACITY),
                                .capacity = FIRST_CAPACITY};
    loop_resume(self->readable);
    return self;
}

int pmi_socket_dismantle(struct pmi_socket *self)
{
    int fd = self->fd;
    loop_free(&self->readable);
    loop_free(&self->writable);
    if (self->unsent)
        evbuffer_free(self->unsent);
    free(self->input);
    free(self);
    return fd;
}

void pmi_socket_destroy(struct pmi_socket *self)
{
    int fd = self ? pmi_socket_dismantle(self) : -1;
    fd_close(&fd);
}
