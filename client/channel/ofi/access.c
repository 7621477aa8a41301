/* Reads and writes of a peer's memory, a piece at a time. */
#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/channel/ofi/internal.h"

enum { LARGEST_PIECE = 4 << 20, ACCESSES_IN_FLIGHT = 8 /* on a link */ };

struct rma {
    struct operation operation;
    struct fi_rma_iov remote;
    struct transfer *transfer;
    struct fid_mr *registration; /* of our own buffer; NULL unless the provider needs one */
    struct rma *prev, *next;
};

static void free_access(struct ofi *ofi, struct rma *access)
{
    if (access->registration)
        ofi_deregister_memory(&ofi->transport, access->registration);
    free(access);
}

static bool post_piece(struct link *link, struct rma *access)
{
    struct ofi *ofi = link->ofi;
    struct operation *operation = &access->operation;
    const struct transfer *transfer = access->transfer;
    const struct region *region = &transfer->remote;
    size_t size = MIN(transfer->wanted - transfer->moved,
                      MIN(ofi->info->ep_attr->max_msg_size, LARGEST_PIECE));
    operation->part = (struct iovec){(char *)transfer->buffer + transfer->moved, size};
    access->remote =
        (struct fi_rma_iov){region->address - region->origin + transfer->moved, size, region->key};
    struct fi_msg_rma message = {.msg_iov = &operation->part,
                                 .desc = &operation->descriptor,
                                 .iov_count = 1,
                                 .addr = link->address,
                                 .rma_iov = &access->remote,
                                 .rma_iov_count = 1,
                                 .context = operation};
    return ofi_note_post(
        link, transfer->access == ACCESS_WRITE
                  ? fi_writemsg(ofi->endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                  : fi_readmsg(ofi->endpoint, &message, FI_COMPLETION));
}

bool ofi_post_accesses(struct link *link)
{
    while (link->accesses && link->accesses_in_flight < ACCESSES_IN_FLIGHT) {
        struct rma *access = link->accesses;
        if (!post_piece(link, access))
            return false;
        DL_DELETE(link->accesses, access);
        link->accesses_in_flight++;
    }
    return true;
}

/* A provider may serve an access in the peer's software, with no completion there. So a peer that
 * only naps is sent a frame, to keep it awake. */
static void carry_on(struct link *link)
{
    if (link->accesses && link->ofi->watch.fd < 0)
        link->owed |= 1U << FRAME_ACK;
    ofi_attend(link);
}

void ofi_complete_access(struct operation *operation, bool has_failed)
{
    struct rma *access = CONTAINER_OF(operation, struct rma, operation);
    struct link *link = operation->link;
    struct transport_host *host = link->ofi->transport.host;
    struct transfer *transfer = access->transfer;
    link->accesses_in_flight--;
    if (has_failed || !link->peer) {
        free_access(link->ofi, access);
        return;
    }
    link->was_heard = true;
    transfer->moved += operation->part.iov_len;
    if (transfer->moved < transfer->wanted) {
        DL_PREPEND(link->accesses, access);
    } else {
        free_access(link->ofi, access);
        host->accessed(host, transfer);
    }
    carry_on(link);
}

void ofi_drop_accesses(struct link *link)
{
    for (struct rma *access = link->accesses, *next; access; access = next) {
        next = access->next;
        free_access(link->ofi, access);
    }
    link->accesses = NULL;
}

enum access_result ofi_access(struct transport *transport, struct transfer *transfer)
{
    struct ofi *ofi = ofi_of(transport);
    struct link *link = transfer->peer->transport_state;
    struct rma *access = link && transfer->remote.has_key ? malloc(sizeof *access) : NULL;
    if (!access)
        return ACCESS_UNABLE;
    *access =
        (struct rma){.operation = {.kind = OPERATION_ACCESS, .link = link}, .transfer = transfer};
    if (ofi_requires(ofi, FI_MR_LOCAL)) {
        access->registration =
            ofi_try_to_register(ofi, transfer->buffer, transfer->wanted,
                                transfer->access == ACCESS_WRITE ? FI_WRITE : FI_READ);
        if (!access->registration) {
            free(access);
            return ACCESS_UNABLE;
        }
        access->operation.descriptor = fi_mr_desc(access->registration);
    }
    DL_APPEND(link->accesses, access);
    carry_on(link);
    return ACCESS_STARTED;
}
