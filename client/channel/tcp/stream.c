/* Packets on an open connection. All sockets read into one buffer, so a connection costs memory
 * only while it has part of a packet. */
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "client/channel/tcp/internal.h"

enum { CHECK_MS = 1000, SHORT_PACKET = 4200 };

static void break_off(struct tcp_socket *socket, const char *why, bool by_peer)
{
    struct transport_host *host = socket->tcp->transport.host;
    struct phrase text = phrase_format("over TCP: %s", why);
    host->watch(host, &socket->watch, 0, false);
    fd_close(&socket->watch.fd);
    (by_peer ? host->closed : host->broken)(host, socket->peer, text.text);
}

/* How much a send or recv has moved. */
static size_t outcome(struct tcp_socket *socket, ssize_t result)
{
    if (result == 0)
        break_off(socket,
                  socket->send_errno ? strerror(socket->send_errno) : "it has closed its end",
                  true);
    else if (result < 0 && errno != EAGAIN && errno != EINTR)
        break_off(socket, strerror(errno), errno == ECONNRESET || errno == EPIPE);
    return (size_t)MAX(result, 0);
}

/* The kernel rides out an outage by itself, but for a quarter of an hour. TCP_USER_TIMEOUT would
 * also count the time in which a peer is too busy to read, and retransmissions do not. */
static void check_link(struct tcp_socket *socket)
{
    struct tcp_info info;
    int unsent;
    if (getsockopt(socket->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0 ||
        ioctl(socket->watch.fd, SIOCOUTQ, &unsent) < 0) {
        socket->may_be_unacknowledged = false; /* it is broken already */
        return;
    }
    bool is_stalled = unsent && (info.tcpi_retransmits || info.tcpi_probes > 1);
    socket->may_be_unacknowledged = unsent;
    socket->stalled_ms =
        is_stalled ? MIN(socket->stalled_ms + CHECK_MS, info.tcpi_last_ack_recv) : 0;
    if (socket->stalled_ms >= socket->tcp->transport.host->settings->link_timeout_ms)
        break_off(socket, "the link is still down after PANDO_LINK_TIMEOUT", false);
}

int tcp_check_links(struct tcp *tcp)
{
    if (tcp->next_check_ns && clock_ns() >= tcp->next_check_ns) {
        tcp->next_check_ns = 0;
        for (struct tcp_socket *socket = tcp->open; socket; socket = socket->next) {
            if (socket->may_be_unacknowledged)
                check_link(socket);
            if (socket->may_be_unacknowledged)
                tcp->next_check_ns = clock_ns() + CHECK_MS * UINT64_C(1000000);
        }
    }
    return tcp->next_check_ns ? CHECK_MS : -1;
}

static char *make_leftover(struct tcp_socket *socket, struct leftover *leftover, size_t size)
{
    *leftover = (struct leftover){.data = malloc(size), .end = size};
    if (!leftover->data)
        socket->tcp->transport.host->fail(socket->tcp->transport.host, "out of memory");
    return leftover->data;
}

static void drop_leftover(struct leftover *leftover)
{
    free(leftover->data);
    *leftover = (struct leftover){0};
}

/* To join a short packet's two parts costs less than to have the kernel gather them. */
static ssize_t send_rest(const struct tcp_socket *socket, const struct packet *packet,
                         const void *payload)
{
    char whole[SHORT_PACKET];
    if (!socket->sent && sizeof *packet + packet->size <= sizeof whole) {
        memcpy(whole, packet, sizeof *packet);
        if (packet->size)
            memcpy(whole + sizeof *packet, payload, packet->size);
        return send(socket->watch.fd, whole, sizeof *packet + packet->size, MSG_NOSIGNAL);
    }
    size_t of_header = MIN(socket->sent, sizeof *packet), of_payload = socket->sent - of_header;
    struct iovec parts[] = {
        {(char *)packet + of_header, sizeof *packet - of_header},
        {of_payload ? (char *)payload + of_payload : (void *)payload, packet->size - of_payload}};
    return sendmsg(socket->watch.fd,
                   &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)}, MSG_NOSIGNAL);
}

/* The channel passes the same packet again until all of it is with the kernel. So a send that is
 * done needs no further call to arrive. */
bool tcp_send(struct transport *transport, struct peer *peer, struct packet *packet,
              const void *payload)
{
    struct tcp_socket *socket = peer->link;
    if (socket->awaits_room || socket->send_errno || socket->watch.fd < 0)
        return false;
    socket->may_be_unacknowledged = true;
    if (!socket->tcp->next_check_ns)
        socket->tcp->next_check_ns = clock_ns() + CHECK_MS * UINT64_C(1000000);
    ssize_t sent = send_rest(socket, packet, payload);
    /* What the peer sent before it left is still to be read, and reading then meets the end. */
    if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
        socket->send_errno = errno;
    else
        socket->sent += outcome(socket, sent);
    if (socket->sent == sizeof *packet + packet->size) {
        socket->sent = 0;
        return true;
    }
    socket->awaits_room = true;
    if (socket->watch.fd >= 0)
        transport->host->watch(transport->host, &socket->watch, EPOLLIN | EPOLLOUT, false);
    return false;
}

/* Once the socket is closed, the kernel drops what it has not sent if a packet comes, or if the
 * peer reads nothing for some minutes. To await the acknowledgement too would cost every exit its
 * delay. */
bool tcp_is_drained(struct transport *transport, struct peer *peer)
{
    struct tcp_socket *socket = peer->link;
    int unsent;
    if (socket->watch.fd < 0 || ioctl(socket->watch.fd, SIOCOUTQNSD, &unsent) < 0 || !unsent)
        return true;
    socket->tcp->is_draining = true;
    return false;
}

static size_t place_more(struct tcp_socket *socket)
{
    struct transport_host *host = socket->tcp->transport.host;
    char *payload = host->destination(&socket->placing);
    char *gap = payload + socket->placing.size - socket->left_to_place;
    size_t got = outcome(socket, recv(socket->watch.fd, gap, socket->left_to_place, 0));
    socket->left_to_place -= got;
    if (!socket->left_to_place)
        host->deliver(host, socket->peer, &socket->placing, payload);
    return got;
}

/* Returns how many bytes it has dealt with. */
static size_t deliver_packets(struct tcp_socket *socket, const char *data, size_t size)
{
    struct transport_host *host = socket->tcp->transport.host;
    size_t used = 0;
    for (struct packet packet; size - used >= sizeof packet; used += sizeof packet + packet.size) {
        memcpy(&packet, data + used, sizeof packet);
        const char *payload = data + used + sizeof packet;
        size_t present = size - used - sizeof packet;
        if (packet.from != socket->peer->process.rank ||
            packet.size > (packet.kind == PACKET_DATA ? TCP_CHUNK_SIZE : TCP_EAGER_LIMIT)) {
            host->fail(host, "a malformed packet came over TCP");
            return size;
        }
        if (present < packet.size && packet.kind != PACKET_DATA)
            break;
        if (present < packet.size) {
            memcpy(host->destination(&packet), payload, present);
            socket->placing = packet;
            socket->left_to_place = packet.size - present;
            return size;
        }
        host->deliver(host, socket->peer, &packet, payload);
    }
    return used;
}

static size_t read_packets(struct tcp_socket *socket)
{
    char *data = socket->tcp->scratch;
    size_t size = socket->unparsed.end;
    size_t got = outcome(socket, recv(socket->watch.fd, data + size, TCP_READ_SIZE - size, 0));
    if (!got)
        return 0;
    if (size)
        memcpy(data, socket->unparsed.data, size);
    drop_leftover(&socket->unparsed);
    size += got;
    size_t used = deliver_packets(socket, data, size);
    if (used < size && make_leftover(socket, &socket->unparsed, size - used))
        memcpy(socket->unparsed.data, data + used, size - used);
    return got;
}

/* Returns whether anything has happened. */
static bool read_socket(struct tcp_socket *socket)
{
    if (socket->watch.fd < 0)
        return false;
    return (socket->left_to_place ? place_more(socket) : read_packets(socket)) ||
           socket->watch.fd < 0;
}

bool tcp_read_likeliest(struct transport *transport)
{
    return read_socket(CONTAINER_OF(transport->likeliest, struct tcp_socket, watch));
}

void tcp_stream_ready(struct watch *watch, uint32_t events)
{
    struct tcp_socket *socket = CONTAINER_OF(watch, struct tcp_socket, watch);
    struct tcp *tcp = socket->tcp;
    struct transport_host *host = tcp->transport.host;
    if (events & EPOLLOUT) {
        socket->awaits_room = false;
        host->watch(host, watch, EPOLLIN, false);
    }
    if (!(events & ~EPOLLOUT))
        return;
    tcp->transport.likeliest = socket == tcp->last_read ? watch : NULL;
    tcp->last_read = socket;
    read_socket(socket);
}
