/* Memory that peers read and write, and memory that they share. */
#include <sys/mman.h>

#include "client/channel/engine/internal.h"

int channel_register(struct channel *channel, struct registration *registration, void *memory,
                     size_t size, struct error *error)
{
    *registration = (struct registration){{(uintptr_t)memory}};
    /* The key must come from the device, even if no peer has called yet. */
    if (size && channel->addresses_are_posted)
        peers_open_network(channel);
    struct transport *rdma = rdma_transport(channel);
    if (size && rdma)
        registration->handle = rdma->ops->register_memory(rdma, &registration->region, size, true);
    return channel_result(channel, error);
}

void channel_deregister(struct channel *channel, struct registration *registration)
{
    struct transport *rdma = rdma_transport(channel);
    if (registration->handle)
        rdma->ops->deregister_memory(rdma, registration->handle);
    *registration = (struct registration){0};
}

static int start_access(struct channel *channel, struct transfer *transfer, enum access access,
                        struct process process, struct region region, struct error *error)
{
    struct peer *peer = peer_named(channel, process);
    /* Until a connection has opened, there is no telling which transport it will have. */
    if (!peer || (peer->state != PEER_OPEN && !peer->was_open) || peer->state == PEER_GONE ||
        !peer->transport->ops->access)
        return channel_result(channel, error);
    transfer->access = (uint8_t)access;
    transfer->peer = peer;
    transfer->remote = region;
    transfer->wanted = transfer->size;
    enum access_result result =
        transfer->size ? peer->transport->ops->access(peer->transport, transfer) : ACCESS_DONE;
    if (result == ACCESS_DONE)
        channel->host.accessed(&channel->host, transfer);
    if (result == ACCESS_UNABLE)
        *transfer = (struct transfer){transfer->envelope, .buffer = transfer->buffer,
                                      .size = transfer->size, .finished = transfer->finished};
    return channel_result(channel, error) < 0 ? -1 : result != ACCESS_UNABLE;
}

int channel_read(struct channel *channel, struct transfer *read, struct process from,
                 struct region region, struct error *error)
{
    return start_access(channel, read, ACCESS_READ, from, region, error);
}

int channel_write(struct channel *channel, struct transfer *write, struct process to,
                  struct region region, struct error *error)
{
    return start_access(channel, write, ACCESS_WRITE, to, region, error);
}

void *channel_map_shared(struct channel *channel, uint64_t key, size_t size, uint32_t count,
                         struct error *error)
{
    int fd = count > 1 ? pmi_client_memory(channel->pmi, key, size, count, error) : -1;
    if (count > 1 && fd < 0)
        return NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        error_format_errno(error, "cannot map %zu bytes of shared memory", size);
    fd_close(&fd);
    return memory == MAP_FAILED ? NULL : memory;
}
