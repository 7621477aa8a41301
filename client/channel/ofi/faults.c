/* Finding out that a peer is out of reach, where no connection closes to say so.
 *
 * A link that is silent while we depend on it gets a probe, which the peer answers when it is in
 * MPI. Most providers fail a send that cannot arrive. For the others, silence counts against the
 * link only while the peer is answering through the daemons, so one that computes is no fault.
 * Where no daemon can ask, probes go on until the provider fails them, or stops taking them. */
#include "client/channel/ofi/internal.h"

enum { STALL_MS = 2000, BROKEN_MS = 1000, SILENCE_PER_PROBE = 4 };

void ofi_note_fault(struct link *link, int fault)
{
    if (!link->fault && !link->has_ended)
        link->fault = fault;
    link->ofi->has_faults = true;
}

static struct phrase describe(const struct link *link, int fault)
{
    struct phrase why =
        phrase_format("over %s: %s", link->ofi->name,
                      fault == FI_ESHUTDOWN   ? "it has closed its end"
                      : fault == FI_EAGAIN    ? "the provider takes nothing more for it"
                      : fault == FI_ETIMEDOUT ? "it does not answer"
                      : fault == FI_ENOMSG    ? "the provider has lost a packet"
                                              : fi_strerror(fault));
    if (fault == FI_ETIMEDOUT && link->was_pinged)
        why = phrase_format("%s after %g s (PANDO_LINK_TIMEOUT), and that rank is alive", why.text,
                            (double)link->unreached_ms / 1000);
    return why;
}

static void report(struct link *link)
{
    struct transport_host *host = link->ofi->transport.host;
    struct peer *peer = link->peer;
    struct phrase why = describe(link, link->fault);
    bool is_broken =
        link->fault == FI_ENOMSG || link->unreached_ms >= (uint64_t)host->settings->link_timeout_ms;
    link->fault = 0;
    link->owed = 0;
    link->has_ended = link->is_open;
    if (!peer || peer->link != link)
        return;
    if (link->is_open) {
        (is_broken ? host->broken : host->closed)(host, peer, why.text);
    } else if (peer->state == PEER_CONNECTING) {
        peer->epoch++; /* the peer may yet accept the hello, and must prefer what follows */
        host->unreachable(host, peer, why.text, true);
    } else {
        host->lapsed(host, peer);
    }
}

bool ofi_report_faults(struct ofi *ofi)
{
    bool any = false;
    ofi->has_faults = false;
    for (struct link *link = ofi->links; link; link = link->hh.next) {
        any |= link->fault != 0;
        if (link->fault)
            report(link);
    }
    return any;
}

static bool is_depended_on(const struct link *link)
{
    const struct peer *peer = link->peer;
    if (peer_is_foreign(link->ofi->transport.host, peer))
        return true;
    return link->is_open && (link->sent != link->acknowledged || peer->queue ||
                             peer->unanswered_rts || link->accesses_in_flight || link->accesses);
}

static void probe_again(struct link *link, uint64_t timeout_ms)
{
    const struct ofi *ofi = link->ofi;
    bool is_quick = ofi->provider->has_connections || link->peer->said_goodbye;
    if (link->in_flight)
        return;
    if (link->is_refused) {
        /* A full queue refuses everything. */
        link->refused_ms += ofi->in_flight < ofi->info->tx_attr->size / 2 ? TICK_MS : 0;
        if (link->refused_ms >= (is_quick ? BROKEN_MS : timeout_ms))
            ofi_note_fault(link, FI_EAGAIN);
    } else if (link->silent_ms >= link->probe_due_ms &&
               link->probes != ofi->provider->most_probes) {
        link->probes++;
        link->probe_due_ms = link->silent_ms + MIN(link->silent_ms / SILENCE_PER_PROBE, timeout_ms);
        ofi_owe(link, FRAME_PROBE);
    }
}

static void check_silence(struct link *link)
{
    struct transport_host *host = link->ofi->transport.host;
    uint64_t timeout_ms = (uint64_t)host->settings->link_timeout_ms;
    /* A probe is answered at most every second tick. */
    link->behind_ms += link->was_behind ? 2 * TICK_MS : 0;
    link->was_behind = false;
    if (link->behind_ms > MAX(timeout_ms, BROKEN_MS))
        ofi_note_fault(link, FI_ENOMSG);
    if (link->was_heard || !is_depended_on(link)) {
        link->was_heard = link->was_pinged = false;
        link->probes = 0;
        link->silent_ms = link->probe_due_ms = link->unreached_ms = link->refused_ms = 0;
        return;
    }
    link->silent_ms += TICK_MS;
    if (!link->probes) {
        link->probes++;
        ofi_owe(link, FRAME_PROBE);
        return;
    }
    if (link->peer->is_pinged)
        return;
    link->unreached_ms += link->was_pinged ? TICK_MS : 0;
    if (link->unreached_ms >= timeout_ms)
        ofi_note_fault(link, FI_ETIMEDOUT);
    else if (!(link->was_pinged = host->ping(host, link->peer)))
        probe_again(link, timeout_ms);
}

/* From here the channel times the call, repeats it, and may turn to TCP. */
static void check_call(struct link *link)
{
    struct transport_host *host = link->ofi->transport.host;
    link->silent_ms += TICK_MS;
    if (link->silent_ms < STALL_MS || link->peer->outage)
        return;
    link->owed = 0;
    host->interrupted(host, link->peer, describe(link, FI_ETIMEDOUT).text);
}

static void check_forgotten(struct link *link)
{
    link->silent_ms += TICK_MS;
    if (link->silent_ms >= BROKEN_MS)
        link->owed = 0;
    if (!link->owed && !link->in_flight)
        ofi_free_link(link);
}

void ofi_check_links(struct ofi *ofi)
{
    for (struct link *link = ofi->links, *next; link; link = next) {
        next = link->hh.next;
        if (!link->peer)
            check_forgotten(link);
        else if (link->peer->state == PEER_GONE)
            link->owed = 0;
        else if (link->peer->link == link && link->peer->state == PEER_CONNECTING)
            check_call(link);
        else if (link->peer->link == link && !link->has_ended)
            check_silence(link);
    }
}
