/* Copies straight from one rank's memory to another's, where the kernel allows that.
 *
 * A sender that only waits for its message to be pulled is offered the second half to write, while
 * the receiver reads the first. Whichever comes to that half first takes it, so a receiver never
 * waits for a sender that has turned to something else. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "client/channel/shm/internal.h"

/* The receiver copies this much more than half, in the time that its offer takes to arrive. */
enum { HEAD_START = 1 << 10, SMALLEST_TO_HALVE = 16 << 10 };

/* Each of an inbox's `halves` is a ticket, which is a multiple of PHASES, plus one of these. */
enum phase { HALF_DONE, HALF_OFFERED, HALF_TAKEN, HALF_FAILED, PHASES };

struct half_offer {
    uint64_t from, to, size; /* addresses in the sender and in the receiver */
    uint64_t ticket;
    uint32_t slot;
};

/* Under Yama, only a process's ancestors may read it, unless it names another. This names the
 * daemon, and so its other ranks. Where it fails there is no Yama, or large messages are copied
 * twice. */
static void let_neighbours_read(const struct pmi_client *pmi)
{
    struct ucred daemon;
    socklen_t size = sizeof daemon;
    if (getsockopt(pmi->wire.fd, SOL_SOCKET, SO_PEERCRED, &daemon, &size) == 0)
        (void)prctl(PR_SET_PTRACER, daemon.pid);
}

void single_copy_open(struct shm *shm, const struct pmi_client *pmi)
{
    shm->own->pid = getpid();
    shm->own->cookie = shm->cookie = shm->salt + (uint32_t)pmi->rank;
    shm->own->cookie_address = (uintptr_t)&shm->cookie;
    if (shm->count > 1 && shm->transport.host->settings->single_copy)
        let_neighbours_read(pmi);
}

static bool copy(__typeof__(process_vm_readv) *call, const struct neighbour *neighbour,
                 uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct iovec here = {(char *)buffer + done, size - done};
        struct iovec there = {(void *)(uintptr_t)(address + done), size - done};
        ssize_t moved = call(neighbour->writer.inbox->pid, &here, 1, &there, 1, 0);
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

/* The cookie also shows that the pid means the same process here, which in containers it may not.
 */
static bool is_readable(const struct shm *shm, struct neighbour *neighbour)
{
    const struct inbox *inbox = neighbour->writer.inbox;
    uint64_t cookie;
    if (!shm->transport.host->settings->single_copy)
        return false;
    if (neighbour->readability == UNTRIED)
        neighbour->readability =
            copy(process_vm_readv, neighbour, inbox->cookie_address, &cookie, sizeof cookie) &&
                    cookie == inbox->cookie
                ? READABLE
                : UNREADABLE;
    return neighbour->readability == READABLE;
}

static bool read_part(const struct transfer *pull, size_t begin, size_t end)
{
    return copy(process_vm_readv, pull->peer->link, pull->remote.address + begin,
                (char *)pull->buffer + begin, end - begin);
}

static size_t middle_of(const struct transfer *pull)
{
    uintptr_t middle = (uintptr_t)pull->buffer + pull->wanted / 2 + HEAD_START;
    return middle - middle % CACHE_LINE - (uintptr_t)pull->buffer;
}

/* Where this rank has large sends of its own, the others are likely to be busy with pulls too. */
static bool is_likely_to_help(const struct shm *shm, const struct neighbour *sender)
{
    const struct inbox *inbox = sender->writer.inbox;
    const struct transport_host *host = shm->transport.host;
    return host->settings->has_own_core > 0 && !host->unanswered_rts && !sender->cannot_help &&
           inbox != shm->own && !atomic_load_explicit(&inbox->asleep, memory_order_relaxed) &&
           atomic_load_explicit(&inbox->call.mark, memory_order_relaxed) == CALL_SLOT_WAITING;
}

/* False if no offer was made. */
static bool offer_half(struct shm *shm, const struct transfer *pull, struct half_offer *offer)
{
    struct neighbour *sender = pull->peer->link;
    if (pull->wanted < SMALLEST_TO_HALVE || shm->halved_count == INBOX_HALVES ||
        !is_likely_to_help(shm, sender))
        return false;
    uint32_t slot = 0;
    while (shm->halved[slot])
        slot++;
    size_t middle = middle_of(pull);
    uint64_t last = atomic_load_explicit(&shm->own->halves[slot], memory_order_relaxed);
    *offer = (struct half_offer){pull->remote.address + middle, (uintptr_t)pull->buffer + middle,
                                 pull->wanted - middle, last - last % PHASES + PHASES, slot};
    atomic_store_explicit(&shm->own->halves[slot], offer->ticket + HALF_OFFERED,
                          memory_order_release);
    struct packet packet = {PACKET_HALF, sizeof *offer, shm->transport.host->self.rank};
    return inbox_write(&sender->writer, &packet, offer);
}

static bool take_half(struct inbox *receiver, const struct half_offer *offer, enum phase phase)
{
    uint64_t offered = offer->ticket + HALF_OFFERED;
    return atomic_compare_exchange_strong(&receiver->halves[offer->slot], &offered,
                                          offer->ticket + phase);
}

void single_copy_help(struct shm *shm, const struct inbox_record *record)
{
    const struct half_offer *offer = (const struct half_offer *)record->payload;
    struct neighbour *receiver = shm_link_to(&shm->transport, record->packet.from);
    struct inbox *inbox = receiver->writer.inbox;
    if (!take_half(inbox, offer, HALF_TAKEN))
        return;
    bool is_written =
        is_readable(shm, receiver) &&
        copy(process_vm_writev, receiver, offer->to, (void *)(uintptr_t)offer->from, offer->size);
    atomic_store_explicit(&inbox->halves[offer->slot],
                          offer->ticket + (is_written ? HALF_DONE : HALF_FAILED),
                          memory_order_release);
    shm_wake(shm, inbox);
}

static enum phase phase_of(const struct shm *shm, uint32_t slot)
{
    return atomic_load_explicit(&shm->own->halves[slot], memory_order_acquire) % PHASES;
}

/* For a half that the sender has had and is through with. */
static bool make_whole(const struct shm *shm, const struct transfer *pull, uint32_t slot)
{
    if (phase_of(shm, slot) == HALF_DONE)
        return true;
    ((struct neighbour *)pull->peer->link)->cannot_help = true;
    return read_part(pull, middle_of(pull), pull->wanted);
}

bool single_copy_collect(struct shm *shm)
{
    struct transport_host *host = shm->transport.host;
    uint32_t before = shm->halved_count;
    for (uint32_t slot = 0; slot < INBOX_HALVES; slot++) {
        struct transfer *pull = shm->halved[slot];
        if (!pull || phase_of(shm, slot) == HALF_TAKEN)
            continue;
        shm->halved[slot] = NULL;
        shm->halved_count--;
        if (make_whole(shm, pull, slot)) {
            host->accessed(host, pull);
            continue;
        }
        struct error error;
        error_format_errno(&error, "cannot copy the second half of a message from rank %u",
                           pull->peer->process.rank);
        host->fail(host, error.text);
    }
    return shm->halved_count < before;
}

static enum access_result pull_in_halves(struct shm *shm, struct transfer *pull,
                                         const struct half_offer *offer)
{
    bool is_read = read_part(pull, 0, middle_of(pull));
    if (take_half(shm->own, offer, HALF_DONE))
        return is_read && read_part(pull, middle_of(pull), pull->wanted) ? ACCESS_DONE
                                                                         : ACCESS_UNABLE;
    /* Packets will bring all of it, which must not begin while the sender writes. */
    while (!is_read && phase_of(shm, offer->slot) == HALF_TAKEN)
        (void)sched_yield(); /* it always succeeds on Linux */
    if (phase_of(shm, offer->slot) != HALF_TAKEN)
        return is_read && make_whole(shm, pull, offer->slot) ? ACCESS_DONE : ACCESS_UNABLE;
    shm->halved[offer->slot] = pull;
    shm->halved_count++;
    return ACCESS_STARTED;
}

enum access_result single_copy_access(struct transport *transport, struct transfer *transfer)
{
    struct shm *shm = shm_of(transport);
    struct half_offer offer;
    if (!is_readable(shm, transfer->peer->link))
        return ACCESS_UNABLE;
    if (transfer->access == ACCESS_PULL && offer_half(shm, transfer, &offer))
        return pull_in_halves(shm, transfer, &offer);
    return copy(transfer->access == ACCESS_WRITE ? process_vm_writev : process_vm_readv,
                transfer->peer->link, transfer->remote.address, transfer->buffer, transfer->wanted)
               ? ACCESS_DONE
               : ACCESS_UNABLE;
}
