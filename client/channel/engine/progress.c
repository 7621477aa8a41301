/* Polling, sleeping and faults. This uses epoll directly: an event library inside every MPI program
 * would cost start-up time, and could clash with the program's own. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "client/channel/engine/internal.h"

enum {
    EVENTS_AT_ONCE = 64,
    /* Shared memory and verbs are polled without a system call, so descriptors can wait their turn.
     */
    TURNS_PER_DESCRIPTOR_POLL = 256,
    TURNS_PER_POLL_OF_ALL_SOCKETS = 8,
    SPIN_NS = 2000000,
    TURNS_PER_CLOCK_READING = 64,
    TIMER_MS = 100,
    /* Other threads may give a transport something to time while this one sleeps. */
    THREADED_SLEEP_MS = 1000,
    /* When a rank dies, its peers' connections break. The launcher knows the cause and ends the
     * job, so we give it time to, which is more than the 2 s that a daemon gives a dead process's
     * wrapper. In the last barrier, a peer that has left it breaks them too. */
    ECHO_MS = 4000,
    LAST_BARRIER_ECHO_MS = 20000,
};

void channel_fail(struct transport_host *host, const char *why)
{
    struct channel *channel = channel_of(host);
    if (!channel->failed)
        error_format(&channel->failure, "%s", why);
    channel->failed = true;
    channel_wake(channel);
}

void channel_fail_later(struct channel *channel, const char *why)
{
    if (channel->failed || channel->failure_due_ns)
        return;
    error_format(&channel->failure, "%s", why);
    uint64_t ms = channel->host.in_last_barrier ? LAST_BARRIER_ECHO_MS : ECHO_MS;
    channel->failure_due_ns = clock_ns() + ms * 1000000;
}

void channel_notice(struct transport_host *host, const char *topic, const char *text)
{
    struct error error;
    if (pmi_client_notice(channel_of(host)->pmi, topic, text, &error) < 0)
        channel_fail(host, error.text);
}

void *channel_allocate(struct channel *channel, size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        channel_fail(&channel->host, "out of memory");
    return memory;
}

int progress_watch(struct transport_host *host, struct watch *watch, uint32_t events, bool is_new)
{
    int operation = is_new ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    struct epoll_event event = {.events = events, .data.ptr = watch};
    if (epoll_ctl(channel_of(host)->epoll, operation, watch->fd, &event) == 0)
        return 0;
    struct error error;
    error_format_errno(&error, "cannot watch a descriptor");
    channel_fail(host, error.text);
    return -1;
}

void progress_heed_launcher(struct channel *channel)
{
    struct error error;
    bool released = false;
    if (pmi_client_dispatch(channel->pmi, &released, &error) < 0)
        channel_fail(&channel->host, error.text);
    channel->awaits_release &= !released;
    if (channel->pmi->wire.is_awaited && channel->addresses_are_posted)
        peers_open_network(channel);
    channel->pmi->wire.is_awaited = false;
}

static void on_launcher_ready(struct watch *watch, uint32_t events)
{
    struct channel *channel = CONTAINER_OF(watch, struct channel, pmi_watch);
    if (channel->pmi->has_left)
        progress_watch(&channel->host, watch, 0, false);
    else
        progress_heed_launcher(channel);
}

int progress_open(struct channel *channel, struct error *error)
{
    channel->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (channel->epoll < 0)
        return error_errno(error, "cannot make an epoll descriptor");
    channel->pmi_watch = (struct watch){channel->pmi->wire.fd, on_launcher_ready};
    if (channel->pmi->launcher != PMI_LAUNCHER_NONE)
        progress_watch(&channel->host, &channel->pmi_watch, EPOLLIN, true);
    return channel_result(channel, error);
}

static void on_woken(struct watch *watch, uint32_t events)
{
    eventfd_t count;
    /* The thread that sleeps must see it too. */
    if (!CONTAINER_OF(watch, struct channel, waker)->is_asleep)
        (void)eventfd_read(watch->fd, &count); /* it fails only if it is clear already */
}

void channel_set_lock(struct channel *channel, const struct channel_lock *lock)
{
    channel->lock = lock ? *lock : (struct channel_lock){0};
    if (!lock || channel->waker.fd >= 0)
        return;
    channel->waker = (struct watch){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), on_woken};
    if (channel->waker.fd < 0)
        channel_fail(&channel->host, "cannot make a descriptor for threads; check ulimit -n");
    else
        progress_watch(&channel->host, &channel->waker, EPOLLIN, true);
}

void channel_wake(struct channel *channel)
{
    if (!channel->has_waiter || channel->is_woken)
        return;
    channel->is_woken = true;
    if (channel->is_asleep)
        (void)eventfd_write(channel->waker.fd, 1); /* the count cannot overflow */
}

/* A request that blocks may have read more than its reply. */
static bool heed_what_was_read(struct channel *channel)
{
    bool has_news = pmi_wire_has_news(&channel->pmi->wire);
    if (has_news)
        progress_heed_launcher(channel);
    return has_news;
}

static bool poll_descriptors(struct channel *channel, int timeout_ms)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    if (heed_what_was_read(channel))
        return true;
    int count = epoll_wait(channel->epoll, events, EVENTS_AT_ONCE, timeout_ms);
    if (count < 0 && errno != EINTR)
        channel_fail(&channel->host, "the program has closed one of MPI's descriptors");
    for (int i = 0; i < count; i++) {
        struct watch *watch = events[i].data.ptr;
        if (watch->fd >= 0)
            watch->ready(watch, events[i].events);
    }
    recovery_advance(channel);
    if (channel->failure_due_ns && clock_ns() >= channel->failure_due_ns)
        channel->failed = true;
    channel->slept_in_vain &= count <= 0;
    return count > 0;
}

static bool poll_transports(struct channel *channel)
{
    bool happened = channel->blocked && outbox_flush(channel);
    channel->flow.unpolled = 0;
    happened |= channel->counter_waits && counter_waits_poll(channel);
    happened |= channel->transports[SHM]->ops->poll(channel->transports[SHM]);
    for (int i = SHM + 1; channel->has_network && i < TRANSPORT_COUNT; i++)
        if (channel->transports[i])
            happened |= channel->transports[i]->ops->poll(channel->transports[i]);
    channel->slept_in_vain &= !happened;
    return happened;
}

/* To read a socket directly saves the system call that would only say that it is ready. */
static bool poll_sockets(struct channel *channel, struct transport *tcp)
{
    return tcp->likeliest && channel->has_own_core && channel->turns % TURNS_PER_POLL_OF_ALL_SOCKETS
               ? tcp->ops->read_likeliest(tcp)
               : poll_descriptors(channel, 0);
}

static bool take_turn(struct channel *channel)
{
    bool happened = poll_transports(channel);
    if (++channel->turns % TURNS_PER_DESCRIPTOR_POLL == 0)
        happened |= poll_descriptors(channel, 0);
    else if (!happened && channel->transports[TCP] && !rdma_transport(channel))
        happened = poll_sockets(channel, channel->transports[TCP]);
    channel->slept_in_vain &= !happened;
    return happened || channel->failed;
}

void progress_glance(struct channel *channel, bool at_descriptors)
{
    bool happened = poll_transports(channel);
    if ((at_descriptors && poll_descriptors(channel, 0)) || happened)
        channel_wake(channel);
}

/* Returns whether one of them has ended the wait. */
static bool let_other_threads_in(struct channel *channel, bool yields)
{
    struct channel_lock lock = channel->lock;
    if (lock.release)
        lock.release(lock.context);
    if (yields)
        (void)sched_yield(); /* it always succeeds on Linux */
    if (lock.acquire)
        lock.acquire(lock.context);
    return channel->is_woken;
}

static bool spin(struct channel *channel)
{
    for (uint64_t deadline = 0;;) {
        for (int i = 0; i < TURNS_PER_CLOCK_READING; i++)
            if (take_turn(channel) || (channel->has_waiter && let_other_threads_in(channel, false)))
                return true;
        uint64_t now = clock_ns();
        if (!deadline)
            deadline = now + SPIN_NS;
        if (now >= deadline)
            return false;
        /* The kernel may have put the rank that we await on this very core. */
        if (let_other_threads_in(channel, true))
            return true;
    }
}

/* Events are taken only with the lock, since another thread may free what they point to. */
static void sleep_on_descriptors(struct channel *channel, int timeout_ms, bool releases_lock)
{
    if (!releases_lock) {
        poll_descriptors(channel, timeout_ms);
        return;
    }
    struct channel_lock lock = channel->lock;
    struct pollfd any = {channel->epoll, POLLIN};
    if (!channel->is_woken && !pmi_wire_has_news(&channel->pmi->wire)) {
        channel->is_asleep = true;
        lock.release(lock.context);
        /* epoll_wait reports whatever has made this fail. */
        (void)poll(&any, 1, timeout_ms < 0 ? THREADED_SLEEP_MS : timeout_ms);
        lock.acquire(lock.context);
        channel->is_asleep = false;
    }
    poll_descriptors(channel, 0);
}

void channel_set_alarm(struct channel *channel, uint64_t at_ns)
{
    if (channel->alarm_ns && channel->alarm_ns <= at_ns)
        return;
    channel->alarm_ns = at_ns;
    channel_wake(channel);
}

static bool may_be_deadlocked(const struct channel *channel)
{
    return channel->flow.held && !channel->flow.has_given_notice;
}

/* In milliseconds, or -1 for no limit. */
static int longest_sleep(struct channel *channel)
{
    int limit = channel->failure_due_ns || channel->recovery.outages || may_be_deadlocked(channel)
                    ? TIMER_MS
                    : -1;
    if (!channel->alarm_ns)
        return limit;
    uint64_t now = clock_ns(), left = channel->alarm_ns - MIN(now, channel->alarm_ns);
    if (!left)
        channel->alarm_ns = 0;
    return (int)MIN(howmany(left, 1000000), limit < 0 ? INT32_MAX : (uint64_t)limit);
}

static void sleep_until_something_happens(struct channel *channel, bool releases_lock)
{
    int timeout_ms = longest_sleep(channel);
    uint64_t began_ns = may_be_deadlocked(channel) ? clock_ns() : 0;
    for (int i = 0; i < TRANSPORT_COUNT; i++) {
        struct transport *transport = channel->transports[i];
        int limit = transport ? transport->ops->prepare_to_sleep(transport, channel->blocked) : -1;
        if (limit >= 0 && (timeout_ms < 0 || limit < timeout_ms))
            timeout_ms = limit;
    }
    channel->has_news |= !channel->slept_in_vain;
    channel->slept_in_vain = true;
    /* What came before the transports were ready to wake us would not. */
    if (!poll_transports(channel) && !channel->failed) {
        channel_write_note(channel);
        sleep_on_descriptors(channel, timeout_ms, releases_lock);
        note_withdraw(channel);
    } else if (++channel->turns % TURNS_PER_DESCRIPTOR_POLL == 0) {
        poll_descriptors(channel, 0);
    }
    for (int i = 0; i < TRANSPORT_COUNT; i++)
        if (channel->transports[i] && channel->transports[i]->ops->woke)
            channel->transports[i]->ops->woke(channel->transports[i]);
    if (began_ns && may_be_deadlocked(channel))
        flow_note_sleep(channel, clock_ns() - began_ns);
}

static void wait_for_something(struct channel *channel)
{
    channel->has_waiter = channel->lock.release;
    if (!channel->has_own_core || channel->slept_in_vain || !spin(channel))
        sleep_until_something_happens(channel, channel->has_waiter);
    channel->has_waiter = channel->is_woken = false;
}

/* What must not be done inside a transport's callback. */
static inline void do_deferred_work(struct channel *channel)
{
    if (channel->due)
        active_handle_due(channel);
    if (channel->untidy)
        foreign_tidy(channel);
}

int channel_progress(struct channel *channel, bool wait, struct error *error)
{
    if (wait && !channel->due && !channel->untidy)
        wait_for_something(channel);
    else if (take_turn(channel) || channel->due || channel->untidy || poll_descriptors(channel, 0))
        channel_wake(channel);
    else if (!channel->has_own_core)
        (void)sched_yield(); /* it always succeeds on Linux */
    do_deferred_work(channel);
    return channel_result(channel, error);
}

void progress_sleep(struct channel *channel)
{
    sleep_until_something_happens(channel, false);
    do_deferred_work(channel);
    channel_wake(channel);
}

int progress_through_barrier(struct channel *channel, enum pmi_barrier kind, struct error *error)
{
    if (channel->pmi->launcher == PMI_LAUNCHER_NONE)
        return 0;
    if (pmi_client_enter_barrier(channel->pmi, kind, error) < 0)
        return -1;
    channel->awaits_release = true;
    channel->host.in_last_barrier = kind != PMI_BARRIER_PLAIN;
    while (channel->awaits_release && !channel->failed)
        progress_sleep(channel);
    channel->host.in_last_barrier = false;
    return channel_result(channel, error);
}
