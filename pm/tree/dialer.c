#include "pm/tree/dialer.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "pm/log/relay.h"

enum { NEXT_ADDRESS_MS = 100, LOGIN_STREAMS_MS = 1000, MAX_ADDRESSES = 32 };

struct attempt {
    struct dialer *dialer;
    const char *address; /* NULL for the login's streams, which come last */
    struct handshake *handshake;
    char *fault;
    int cause; /* of that, as handshake_cause has it */
    bool is_overdue;
};

struct dialer {
    struct event_base *loop;
    const struct orders *orders;
    struct dial_plan plan;
    dialer_ended_fn *ended;
    void *context;
    struct event *next, *deadline;
    struct attempt attempts[MAX_ADDRESSES + 1];
    unsigned address_count, started, open;
};

static bool has_tried_all(const struct dialer *dialer)
{
    return dialer->started == dialer->address_count + dialer->plan.may_use_login;
}

static void log_fault(const struct attempt *attempt, const char *fault)
{
    const struct dial_plan *plan = &attempt->dialer->plan;
    struct phrase text;
    if (attempt->address)
        text = phrase_format("cannot reach daemon %u at %s port %u: %s", plan->target->id,
                             attempt->address, plan->target->port, fault);
    else
        text =
            phrase_format("cannot reach daemon %u through the login: %s", plan->target->id, fault);
    struct log_event event = {LOG_STEP, LOG_OF_LINK, .host = plan->speaker, .text = text.text};
    if (plan->speaker)
        relay_send(&event);
    else if (plan->log)
        log_add_event(plan->log, event);
}

static void log_silences(struct dialer *dialer)
{
    for (struct attempt *each = dialer->attempts; each < dialer->attempts + dialer->started;
         each++) {
        if (!each->fault && !each->is_overdue)
            log_fault(each,
                      each->address
                          ? "no answer, as from behind a firewall (see --port-range and -iface)"
                          : "no answer");
        each->is_overdue = true;
    }
}

static void give_up(struct dialer *dialer)
{
    log_silences(dialer);
    struct error report = {"cannot reach the parent daemon"};
    for (unsigned i = 0; i < dialer->started; i++) {
        const struct attempt *attempt = &dialer->attempts[i];
        error_format(&report, "%s; %s: %s", report.text,
                     attempt->address ? attempt->address : "through the login",
                     attempt->fault ? attempt->fault : "no answer");
    }
    dialer->ended(dialer->context, NULL, report.text);
}

static void note_failure(struct attempt *attempt, const char *fault, int cause)
{
    struct dialer *dialer = attempt->dialer;
    log_fault(attempt, fault);
    attempt->fault = mem_string(fault);
    attempt->cause = cause;
    handshake_destroy(attempt->handshake);
    attempt->handshake = NULL;
    dialer->open--;
    /* The parent also refuses the losers of a race, so the winner may still be on its way. */
    if (!dialer->open && has_tried_all(dialer))
        give_up(dialer);
    else if (!dialer->open)
        loop_soon(dialer->next);
}

static void on_handshake_ended(void *context, struct handshake *handshake, const char *fault)
{
    struct attempt *attempt = context;
    if (fault)
        note_failure(attempt, fault, handshake_cause(handshake));
    else
        attempt->dialer->ended(attempt->dialer->context, handshake, NULL);
}

int dialer_connect(const char *address, uint16_t port, struct link_fds *fds, struct error *error)
{
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                     .ai_socktype = SOCK_STREAM};
    struct addrinfo *target;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", port);
    int cause = getaddrinfo(address, service, &numeric, &target);
    if (cause)
        return error_set(error, "%s", gai_strerror(cause));
    int result = 0, on = 1;
    int fd = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        (connect(fd, target->ai_addr, target->ai_addrlen) < 0 && errno != EINPROGRESS))
        result = error_errno(error, "no connection");
    freeaddrinfo(target);
    *fds = (struct link_fds){fd, fd};
    return result;
}

int dialer_copy_streams(struct link_fds *fds, struct error *error)
{
    *fds = (struct link_fds){fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3),
                             fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
    if (fds->in < 0 || fds->out < 0)
        return error_errno(error, "cannot copy the standard streams");
    return loop_make_nonblocking(fds->in, error) < 0 ? -1 : loop_make_nonblocking(fds->out, error);
}

static int open_login_streams(struct link_fds *fds, struct error *error)
{
    if (write(STDOUT_FILENO, DIALER_STREAM_MARKER, strlen(DIALER_STREAM_MARKER)) < 0)
        return error_errno(error, "cannot write");
    return dialer_copy_streams(fds, error);
}

static void on_next(evutil_socket_t fd, short what, void *context)
{
    struct dialer *dialer = context;
    if (dialer->started == dialer->address_count)
        log_silences(dialer);
    if (has_tried_all(dialer))
        return;
    struct attempt *attempt = &dialer->attempts[dialer->started++];
    attempt->dialer = dialer;
    dialer->open++;
    if (attempt->address)
        loop_after(dialer->next,
                   dialer->started < dialer->address_count ? NEXT_ADDRESS_MS : LOGIN_STREAMS_MS);

    if (attempt->address && dialer->plan.log)
        log_add(dialer->plan.log, LOG_DETAIL, LOG_OF_LINK, "dials daemon %u at %s port %u",
                dialer->plan.target->id, attempt->address, dialer->plan.target->port);

    struct error error;
    struct link_fds fds = {-1, -1};
    if ((attempt->address
             ? dialer_connect(attempt->address, dialer->plan.target->port, &fds, &error)
             : open_login_streams(&fds, &error)) < 0) {
        int cause = errno == ECONNREFUSED ? ECONNREFUSED : ENETUNREACH;
        link_fds_close(&fds);
        note_failure(attempt, error.text, cause);
        return;
    }
    attempt->handshake = handshake_start(dialer->loop, fds, dialer->plan.target, dialer->orders,
                                         on_handshake_ended, attempt);
}

static void on_deadline(evutil_socket_t fd, short what, void *dialer)
{
    give_up(dialer);
}

static void add_address(struct dialer *dialer, const char *address)
{
    for (unsigned i = 0; i < dialer->address_count; i++)
        if (text_is(dialer->attempts[i].address, address))
            return;
    if (dialer->address_count < MAX_ADDRESSES)
        dialer->attempts[dialer->address_count++].address = address;
}

struct dialer *dialer_start(struct event_base *loop, const struct orders *orders,
                            const struct dial_plan *plan, dialer_ended_fn *ended, void *context)
{
    struct dialer *dialer = mem_new(struct dialer);
    *dialer = (struct dialer){.loop = loop,
                              .orders = orders,
                              .plan = *plan,
                              .ended = ended,
                              .context = context,
                              .next = loop_timer(loop, on_next, dialer),
                              .deadline = loop_timer(loop, on_deadline, dialer)};
    /* Behind a jump host, ssh comes from a machine that is not the parent. */
    const char *login = getenv("SSH_CONNECTION");
    for (const char **address = plan->target->addresses; login && *address; address++)
        if (text_starts(login, *address) && login[strlen(*address)] == ' ')
            add_address(dialer, *address);
    for (const char **address = plan->target->addresses; *address; address++)
        add_address(dialer, *address);
    loop_soon(dialer->next);
    loop_after(dialer->deadline, plan->timeout_ms);
    return dialer;
}

/* Some of a host's addresses may lead nowhere from here, or to other hosts. */
enum dial_verdict dialer_verdict(const struct dialer *dialer, const char *known)
{
    enum dial_verdict verdict = DIAL_SILENT;
    for (const struct attempt *each = dialer->attempts;
         each < dialer->attempts + dialer->address_count; each++) {
        if ((known && !text_is(each->address, known)) || each->cause == ENETUNREACH)
            continue;
        if (!each->fault || (each->cause && each->cause != ECONNREFUSED))
            return DIAL_SILENT;
        verdict = !each->cause || verdict == DIAL_HUNG_UP ? DIAL_HUNG_UP : DIAL_REFUSED;
    }
    return verdict;
}

const char *dialer_address_of(const struct dialer *dialer, const struct handshake *handshake)
{
    const struct attempt *winner = dialer->attempts;
    while (winner->handshake != handshake)
        winner++;
    return winner->address;
}

void dialer_destroy(struct dialer *dialer)
{
    if (!dialer)
        return;
    for (size_t i = 0; i < COUNT_OF(dialer->attempts); i++) {
        handshake_destroy(dialer->attempts[i].handshake);
        free(dialer->attempts[i].fault);
    }
    loop_free(&dialer->next);
    loop_free(&dialer->deadline);
    free(dialer);
}
