/* Making and ending links.
 *
 * The caller's hello has the peer's password, and the welcome has its answer. Each also has a
 * random token, which all later frames to its sender must bear. The caller opens the link at the
 * welcome, and the peer at the first frame after that, since until then the caller may have turned
 * to TCP. A hello that loses to another gets no reply, because the winner is on its way.
 *
 * A link keeps its token from one attempt to the next, so one that either side has opened is
 * always known to the other. */
#include <stdlib.h>
#include <sys/random.h>
#include <utlist.h>

#include "client/channel/ofi/internal.h"

static struct link *make_link(struct ofi *ofi, struct peer *peer, fi_addr_t address)
{
    struct link *link = malloc(sizeof *link);
    if (!link)
        return NULL;
    *link = (struct link){.ofi = ofi, .peer = peer, .address = address};
    if (getrandom(&link->token, sizeof link->token, 0) == sizeof link->token)
        HASH_ADD(hh, ofi->links, token, sizeof link->token, link);
    if (link->hh.tbl)
        return peer->transport_state = link;
    free(link);
    return NULL;
}

/* NULL if the channel has failed. Addresses are never removed: not every provider can do that, and
 * a later process may have the same one. */
static struct link *link_to(struct ofi *ofi, struct peer *peer, const struct ofi_address *address)
{
    if (peer->transport_state)
        return peer->transport_state;
    fi_addr_t inserted = FI_ADDR_NOTAVAIL;
    int count = fi_av_insert(ofi->addresses, address->name, 1, &inserted, 0, NULL);
    struct link *link = count == 1 ? make_link(ofi, peer, inserted) : NULL;
    if (!link)
        ofi_fail(ofi, "cannot add a peer's address",
                 count < 0 ? count
                 : count   ? -FI_ENOMEM
                           : -FI_EADDRNOTAVAIL);
    return link;
}

static bool post_owed(struct link *link, enum frame_kind kind)
{
    struct transport_host *host = link->ofi->transport.host;
    if (kind != FRAME_HELLO && kind != FRAME_WELCOME)
        return ofi_post_frame(link, kind, (struct bytes){0}, (struct bytes){0});
    struct greeting greeting;
    memset(&greeting, 0, sizeof greeting); /* its padding is sent too */
    greeting.token = link->token;
    greeting.epoch = link->peer->epoch;
    greeting.address = host->address.ofi;
    if (kind == FRAME_HELLO)
        greeting.hello = host->hello(host, link->peer);
    else
        memcpy(greeting.welcome.answer, host->address.answer, sizeof greeting.welcome.answer);
    return ofi_post_frame(link, kind, (struct bytes){(const char *)&greeting, sizeof greeting},
                          (struct bytes){0});
}

static void set_busy(struct link *link, bool is_busy)
{
    if (is_busy && !link->is_busy)
        DL_APPEND2(link->ofi->busy, link, prev_busy, next_busy);
    else if (!is_busy && link->is_busy)
        DL_DELETE2(link->ofi->busy, link, prev_busy, next_busy);
    link->is_busy = is_busy;
}

void ofi_attend(struct link *link)
{
    if (link->has_ended)
        link->owed = 0;
    for (unsigned kind = 0; link->owed >> kind; kind++) {
        if (!(link->owed >> kind & 1))
            continue;
        if (!post_owed(link, kind))
            break;
        link->owed &= ~(1U << kind);
    }
    set_busy(link, !link->has_ended && (link->owed || !ofi_post_accesses(link)));
}

void ofi_owe(struct link *link, enum frame_kind kind)
{
    link->owed |= 1U << kind;
    ofi_attend(link);
}

void ofi_connect(struct transport *transport, struct peer *peer)
{
    struct link *link = link_to(ofi_of(transport), peer, &peer->address->ofi);
    if (!link)
        return;
    peer->link = link;
    link->silent_ms = 0;
    ofi_owe(link, FRAME_HELLO);
}

void ofi_abandon(struct transport *transport, struct peer *peer)
{
    struct link *link = peer->link;
    link->owed = 0;
    link->fault = 0;
    peer->link = NULL;
}

void ofi_take_hello(struct ofi *ofi, const struct greeting *greeting)
{
    struct transport_host *host = ofi->transport.host;
    struct welcome welcome;
    struct peer *peer = NULL;
    if (!host->admit(host, &ofi->transport, &greeting->hello, &welcome, &peer) || !peer)
        return;
    struct link *link = link_to(ofi, peer, &greeting->address);
    if (!link)
        return;
    peer->link = link;
    link->their_token = greeting->token;
    link->has_accepted = true;
    link->owed = 0;
    ofi_owe(link, FRAME_WELCOME);
}

static void open_link(struct link *link)
{
    struct transport *transport = &link->ofi->transport;
    link->is_open = true;
    link->owed = 0;
    link->peer->transport = transport;
    link->peer->link = link;
    transport->host->opened(transport->host, link->peer);
}

void ofi_take_welcome(struct link *link, const struct greeting *greeting)
{
    const struct peer *peer = link->peer;
    if (peer->link != link || peer->state != PEER_CONNECTING || greeting->epoch != peer->epoch ||
        memcmp(greeting->welcome.answer, peer->address->answer, sizeof peer->address->answer) != 0)
        return;
    link->their_token = greeting->token;
    open_link(link);
    ofi_owe(link, FRAME_ACK);
}

bool ofi_take_confirmation(struct link *link)
{
    struct peer *peer = link->peer;
    if (!link->has_accepted || peer->was_open || peer->state == PEER_GONE)
        return false;
    if (peer->link)
        peer->transport->ops->abandon(peer->transport, peer);
    open_link(link);
    return true;
}

/* The link itself lasts until nothing of it is in flight. */
void ofi_forget(struct transport *transport, struct peer *peer)
{
    struct link *link = peer->transport_state;
    if (!link)
        return;
    peer->transport_state = NULL;
    link->peer = NULL;
    link->silent_ms = 0;
    link->owed = link->is_open ? 1U << FRAME_CLOSE : 0;
    ofi_drop_accesses(link);
    ofi_attend(link);
}

void ofi_free_link(struct link *link)
{
    set_busy(link, false);
    ofi_drop_accesses(link);
    ofi_drop_early_frames(link);
    HASH_DELETE(hh, link->ofi->links, link);
    free(link);
}
