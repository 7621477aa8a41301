/* Connections that we make. A peer's addresses are raced, a little apart, those on one of our
 * subnets first. An attempt is never given up for being unanswered, since the peer may be
 * computing. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <utlist.h>

#include "client/channel/tcp/internal.h"

enum {
    NEXT_ADDRESS_MS = 250,
    SYN_RETRIES = 4, /* about 30 s, if nothing at all answers */
    REDIALS = 3, /* a peer that is swamped by strangers drops those that are slow to say hello */
};

struct dial {
    struct peer *peer;
    struct dial *prev, *next;
    uint64_t next_due_ns;
    uint32_t count, started, redials;
    struct {
        struct in6_addr ip;
        struct tcp_socket *socket;
        int cause;
        bool is_peer; /* it refused us, and another connection is the one */
    } candidates[ADDRESS_MAX_IPS];
};

static void end_dial(struct tcp *tcp, struct dial *dial)
{
    for (uint32_t i = 0; i < dial->started; i++)
        if (dial->candidates[i].socket)
            tcp_socket_close(dial->candidates[i].socket);
    dial->peer->link = NULL;
    DL_DELETE(tcp->dials, dial);
    free(dial);
}

static bool comes_from_dead_link(int cause)
{
    return cause == EHOSTUNREACH || cause == ENETUNREACH || cause == ETIMEDOUT;
}

static void report_unreachable(struct tcp *tcp, struct dial *dial)
{
    struct error why = {"it has no TCP address that leads there from here"};
    for (uint32_t i = 0; i < dial->count; i++)
        error_format(&why, "%s%s%s: %s", i ? why.text : "",
                     i ? "; " : "over TCP: ", ip_text(&dial->candidates[i].ip).text,
                     strerror(dial->candidates[i].cause));
    bool may_pass = false;
    for (uint32_t i = 0; i < dial->count; i++)
        may_pass |= comes_from_dead_link(dial->candidates[i].cause);
    struct peer *peer = dial->peer;
    end_dial(tcp, dial);
    tcp->transport.host->unreachable(tcp->transport.host, peer, why.text, may_pass);
}

static void on_connected(struct watch *watch, uint32_t events);

static void start_attempt(struct tcp *tcp, struct dial *dial, uint32_t index)
{
    union ip_endpoint target =
        ip_endpoint_of(&dial->candidates[index].ip, dial->peer->address->tcp_port);
    int retries = SYN_RETRIES, fd = tcp_make_descriptor(target.any.sa_family);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &retries, sizeof retries) < 0 ||
        (connect(fd, &target.any, sizeof target) < 0 && errno != EINPROGRESS)) {
        dial->candidates[index].cause = errno;
        fd_close(&fd);
        return;
    }
    struct tcp_socket *socket = tcp_socket_create(tcp, fd, EPOLLOUT, on_connected);
    dial->candidates[index].socket = socket;
    if (socket) {
        socket->dial = dial;
        socket->candidate = index;
    }
}

/* Keeps an attempt going while there are addresses left, and ends the dial when there is none. */
static void carry_on(struct tcp *tcp, struct dial *dial)
{
    for (;;) {
        bool refused = false;
        for (uint32_t i = 0; i < dial->started; i++) {
            if (dial->candidates[i].socket)
                return;
            refused |= dial->candidates[i].is_peer;
        }
        if (refused) {
            struct peer *peer = dial->peer;
            end_dial(tcp, dial);
            tcp->transport.host->refused(tcp->transport.host, peer);
            return;
        }
        if (dial->started == dial->count) {
            report_unreachable(tcp, dial);
            return;
        }
        dial->next_due_ns = clock_ns() + NEXT_ADDRESS_MS * UINT64_C(1000000);
        start_attempt(tcp, dial, dial->started++);
    }
}

static void end_attempt(struct tcp_socket *socket, int cause)
{
    struct dial *dial = socket->dial;
    dial->candidates[socket->candidate].socket = NULL;
    dial->candidates[socket->candidate].cause = cause;
    tcp_socket_close(socket);
    if ((cause == ECONNRESET || cause == EPIPE) && dial->redials++ < REDIALS)
        start_attempt(socket->tcp, dial, socket->candidate);
    carry_on(socket->tcp, dial);
}

static void on_welcome(struct watch *watch, uint32_t events)
{
    struct tcp_socket *socket = CONTAINER_OF(watch, struct tcp_socket, watch);
    struct dial *dial = socket->dial;
    struct peer *peer = dial->peer;
    const struct welcome *welcome = &socket->greeting.welcome;
    int state = tcp_socket_read_greeting(socket, sizeof *welcome);
    if (state < 0) {
        end_attempt(socket, errno);
    } else if (state > 0 &&
               memcmp(welcome->answer, peer->address->answer, sizeof welcome->answer) != 0) {
        end_attempt(socket, EPROTO);
    } else if (state > 0 && !welcome->accepted) {
        dial->candidates[socket->candidate].is_peer = true;
        end_attempt(socket, 0);
    } else if (state > 0) {
        dial->candidates[socket->candidate].socket = NULL;
        end_dial(socket->tcp, dial);
        tcp_socket_open(socket, peer);
    }
}

static void on_connected(struct watch *watch, uint32_t events)
{
    struct tcp_socket *socket = CONTAINER_OF(watch, struct tcp_socket, watch);
    struct transport_host *host = socket->tcp->transport.host;
    struct hello hello = host->hello(host, socket->dial->peer);
    if (send(watch->fd, &hello, sizeof hello, MSG_NOSIGNAL) != sizeof hello) {
        int cause = errno;
        /* An ICMP error that comes during connect itself leaves the socket connecting. */
        if (cause == EAGAIN &&
            getsockopt(watch->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) < 0)
            cause = errno;
        end_attempt(socket, cause);
        return;
    }
    watch->ready = on_welcome;
    host->watch(host, watch, EPOLLIN, false);
}

enum nearness { ON_OUR_SUBNET, ELSEWHERE, OUR_OWN };

/* An address that we have too, such as docker0's, leads back here. */
static enum nearness nearness_of(const struct tcp *tcp, const struct in6_addr *ip)
{
    const struct address *own = &tcp->transport.host->address;
    enum nearness nearness = ELSEWHERE;
    for (uint32_t i = 0; i < own->tcp_ip_count; i++) {
        uint32_t difference = 0;
        for (int word = 0; word < 4; word++)
            difference |= (ip->s6_addr32[word] ^ own->tcp_ips[i].s6_addr32[word]) &
                          tcp->masks[i].s6_addr32[word];
        if (IN6_ARE_ADDR_EQUAL(ip, &own->tcp_ips[i]))
            return OUR_OWN;
        nearness = difference ? nearness : ON_OUR_SUBNET;
    }
    return nearness;
}

static void list_candidates(const struct tcp *tcp, struct dial *dial)
{
    const struct address *address = dial->peer->address;
    if (address->network_stack == tcp->transport.host->address.network_stack) {
        struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
        dial->candidates[dial->count++].ip = ip_of((struct sockaddr *)&loopback);
        return;
    }
    for (enum nearness wanted = ON_OUR_SUBNET; wanted < OUR_OWN; wanted++)
        for (uint32_t i = 0; i < MIN(address->tcp_ip_count, ADDRESS_MAX_IPS); i++)
            if (nearness_of(tcp, &address->tcp_ips[i]) == wanted)
                dial->candidates[dial->count++].ip = address->tcp_ips[i];
}

void tcp_connect(struct transport *transport, struct peer *peer)
{
    struct tcp *tcp = tcp_of(transport);
    struct dial *dial = calloc(1, sizeof *dial);
    if (!dial) {
        transport->host->fail(transport->host, "out of memory");
        return;
    }
    dial->peer = peer;
    peer->link = dial;
    DL_APPEND(tcp->dials, dial);
    list_candidates(tcp, dial);
    carry_on(tcp, dial);
}

void tcp_abandon(struct transport *transport, struct peer *peer)
{
    if (peer->link)
        end_dial(tcp_of(transport), peer->link);
}

int tcp_advance_dials(struct tcp *tcp)
{
    int wait_ms = -1;
    for (struct dial *dial = tcp->dials; dial; dial = dial->next) {
        if (dial->started == dial->count)
            continue;
        wait_ms = NEXT_ADDRESS_MS / 2;
        if (clock_ns() >= dial->next_due_ns) {
            dial->next_due_ns = clock_ns() + NEXT_ADDRESS_MS * UINT64_C(1000000);
            start_attempt(tcp, dial, dial->started++);
        }
    }
    return wait_ms;
}

void tcp_release_dials(struct tcp *tcp)
{
    while (tcp->dials)
        end_dial(tcp, tcp->dials);
}
