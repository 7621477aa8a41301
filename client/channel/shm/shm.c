/* Packets go through inboxes and cells, and large messages straight from one rank to another.
 *
 * A rank that sleeps says so in its inbox, and whoever then gives it a reason to wake rings its
 * doorbell. Both sides store, fence and then load, so one always sees the other.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "client/channel/shm/internal.h"

/* docs/performance.md has the measurements behind the sizes. */
enum { EAGER_LIMIT = 64 << 10, PART_SIZE = CELL_SIZE, SMALLEST_IN_A_CELL = 1 << 10 };
enum { RECORDS_PER_POLL = 64 };

/* The payload of PACKET_CELL. */
struct cell_note {
    struct packet packet;
    struct cell_loan loan;
};

static inline struct inbox_record *claim(struct shm *shm, struct inbox_writer *writer,
                                         uint32_t size)
{
    struct inbox_record *record = inbox_claim(writer, size);
    if (record || !shm->said_asleep)
        return record;
    atomic_store(&writer->inbox->has_waiting_writers, 1);
    return inbox_claim(writer, size);
}

static char *cell_at(const struct shm *shm, uint32_t cell)
{
    return shm->inboxes[cell / CELLS].home.cells[cell % CELLS];
}

/* The payload is `bytes`, or else what `send` packs from `offset`. */
struct payload {
    const void *bytes;
    struct transfer *send;
    size_t offset;
};

static inline void fill(void *place, struct payload payload, size_t size)
{
    if (payload.send)
        payload.send->convert(payload.send, payload.offset, place, size);
    else if (size)
        memcpy(place, payload.bytes, size);
}

static bool write_cell(struct shm *shm, struct inbox_writer *writer, const struct packet *packet,
                       struct payload payload)
{
    struct inbox_record *record = claim(shm, writer, sizeof(struct cell_note));
    if (!record)
        return false;
    struct cell_note note = {*packet, cell_pool_lend(&shm->cells, writer)};
    fill(cell_at(shm, note.loan.cell), payload, packet->size);
    memcpy(record->payload, &note, sizeof note);
    inbox_publish(writer, record, &(struct packet){PACKET_CELL, sizeof note});
    shm_wake(shm, writer->inbox);
    return true;
}

static inline bool write_packet(struct shm *shm, const struct peer *peer,
                                const struct packet *packet, struct payload payload)
{
    struct inbox_writer *writer = &((struct neighbour *)peer->link)->writer;
    if (packet->size >= SMALLEST_IN_A_CELL && packet->size <= CELL_SIZE) {
        if (cell_pool_has_one(&shm->cells))
            return write_cell(shm, writer, packet, payload);
        /* A receiver that has asked for data will soon repay. But that wakes nobody. */
        if (packet->kind == PACKET_DATA && !shm->said_asleep &&
            cell_pool_has_lent_to(&shm->cells, writer))
            return false;
    }
    struct inbox_record *record = claim(shm, writer, packet->size);
    if (!record)
        return false;
    fill(record->payload, payload, packet->size);
    inbox_publish(writer, record, packet);
    shm_wake(shm, writer->inbox);
    return true;
}

static bool shm_send(struct transport *transport, struct peer *peer, struct packet *packet,
                     const void *payload)
{
    return write_packet(shm_of(transport), peer, packet, (struct payload){payload});
}

static bool shm_send_in_place(struct transport *transport, struct packet *packet,
                              struct transfer *send, size_t offset)
{
    return write_packet(shm_of(transport), send->peer, packet,
                        (struct payload){.send = send, .offset = offset});
}

static void deliver_cell(struct shm *shm, const struct inbox_record *record)
{
    const struct cell_note *note = (const struct cell_note *)record->payload;
    struct transport_host *host = shm->transport.host;
    host->deliver(host, NULL, &note->packet, cell_at(shm, note->loan.cell));
    cell_pool_repay(&shm->cells, &shm->inboxes[note->loan.repayment / CELLS].home, note->loan);
}

static void wake_waiting_writers(struct shm *shm)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (!atomic_load_explicit(&shm->own->has_waiting_writers, memory_order_relaxed))
        return;
    atomic_store(&shm->own->has_waiting_writers, 0);
    for (uint32_t i = 0; i < shm->count; i++)
        if (atomic_load(&shm->inboxes[i].awaits_room))
            shm_wake(shm, &shm->inboxes[i]);
}

static bool shm_poll(struct transport *transport)
{
    struct shm *shm = shm_of(transport);
    const struct inbox_record *record;
    bool has_collected = shm->halved_count && single_copy_collect(shm);
    int count = 0;
    transport->host->is_sated = false;
    for (; count < RECORDS_PER_POLL && !transport->host->is_sated &&
           (record = inbox_peek(shm->own, shm->salt));
         count++) {
        if (record->packet.kind == PACKET_CELL)
            deliver_cell(shm, record);
        else if (record->packet.kind == PACKET_HALF)
            single_copy_help(shm, record);
        else if (record->packet.kind != PACKET_NONE)
            transport->host->deliver(transport->host, NULL, &record->packet, record->payload);
        inbox_consume(shm->own, record);
    }
    if (count)
        wake_waiting_writers(shm);
    return count > 0 || has_collected;
}

static int shm_prepare_to_sleep(struct transport *transport, bool blocked)
{
    struct shm *shm = shm_of(transport);
    shm->said_asleep = true;
    atomic_store(&shm->own->awaits_room, blocked);
    atomic_store(&shm->own->asleep, 1);
    atomic_thread_fence(memory_order_seq_cst);
    return -1;
}

static void shm_woke(struct transport *transport)
{
    struct shm *shm = shm_of(transport);
    shm->said_asleep = false;
    if (!atomic_exchange(&shm->own->asleep, 0))
        doorbell_drain(&shm->doorbell);
}

static void shm_close(struct transport *transport)
{
    struct shm *shm = shm_of(transport);
    if (shm->inboxes)
        (void)munmap(shm->inboxes, shm->count * sizeof *shm->inboxes); /* a whole mapping unmaps */
    doorbell_close(&shm->doorbell);
    free(shm->neighbours);
    free(shm->ranks);
    free(shm);
}

static int compare_ranks(const void *one, const void *other)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) -
           (*(const uint32_t *)one < *(const uint32_t *)other);
}

void *shm_link_to(struct transport *transport, uint32_t rank)
{
    struct shm *shm = shm_of(transport);
    const uint32_t *found = bsearch(&rank, shm->ranks, shm->count, sizeof rank, compare_ranks);
    if (!found)
        return NULL;
    struct neighbour *neighbour = &shm->neighbours[found - shm->ranks];
    neighbour->writer.inbox = &shm->inboxes[found - shm->ranks];
    neighbour->writer.salt = shm->salt;
    return neighbour;
}

void shm_wake_rank(struct transport *transport, uint32_t rank)
{
    struct neighbour *neighbour = shm_link_to(transport, rank);
    shm_wake(shm_of(transport), neighbour->writer.inbox);
}

struct call_slot *shm_call_slot(struct transport *transport)
{
    return &shm_of(transport)->own->call;
}

static int map_inboxes(struct shm *shm, struct pmi_client *pmi, struct error *error)
{
    size_t size = shm->count * sizeof *shm->inboxes;
    bool is_shared = pmi->launcher == PMI_LAUNCHER_PANDO;
    int fd = is_shared ? pmi_client_segment(pmi, sizeof *shm->inboxes, error) : -1;
    if (is_shared && fd < 0)
        return -1;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        error_format_errno(error, "cannot map %zu bytes of shared memory", size);
    else
        shm->inboxes = memory;
    fd_close(&fd);
    return shm->inboxes ? 0 : -1;
}

static int set_up(struct shm *shm, struct pmi_client *pmi, struct error *error)
{
    if (!shm->neighbours)
        return error_set(error, "out of memory");
    if (map_inboxes(shm, pmi, error) < 0)
        return -1;
    shm->salt = shm->transport.host->self.job;
    shm->own =
        ((struct neighbour *)shm_link_to(&shm->transport, (uint32_t)pmi->rank))->writer.inbox;
    cell_pool_open(&shm->cells, &shm->own->home, (uint32_t)(shm->own - shm->inboxes));
    single_copy_open(shm, pmi);
    return doorbell_open(&shm->doorbell, shm->transport.host, pmi, &shm->own->doorbell, error);
}

struct transport *shm_open_transport(struct transport_host *host, struct pmi_client *pmi,
                                     uint32_t *ranks, uint32_t count, struct error *error)
{
    static const struct transport_ops ops = {.send = shm_send,
                                             .send_in_place = shm_send_in_place,
                                             .poll = shm_poll,
                                             .prepare_to_sleep = shm_prepare_to_sleep,
                                             .woke = shm_woke,
                                             .close = shm_close,
                                             .access = single_copy_access};
    struct shm *shm = malloc(sizeof *shm);
    if (!shm) {
        error_format(error, "out of memory");
        free(ranks);
        return NULL;
    }
    *shm = (struct shm){.transport = {&ops, host, EAGER_LIMIT, INBOX_MAX_PAYLOAD, PART_SIZE},
                        .ranks = ranks,
                        .count = count,
                        .neighbours = calloc(count, sizeof *shm->neighbours),
                        .doorbell.watch.fd = -1};
    if (set_up(shm, pmi, error) == 0)
        return &shm->transport;
    shm_close(&shm->transport);
    return NULL;
}
