/* The buffers in which frames come and go. Nothing is injected, which not every provider offers, so
 * each send has a completion. */
#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

#include "client/channel/ofi/internal.h"

enum { RECEIVES = 32, SLAB_FRAMES = 16, SMALLEST_FRAME = 1024 };

struct slab {
    struct slab *next;
    char *memory;
    struct fid_mr *registration; /* NULL unless the provider needs one */
    struct operation frames[SLAB_FRAMES];
};

static int add_slab(struct ofi *ofi, struct error *error)
{
    size_t size = SLAB_FRAMES * ofi->frame_size;
    struct slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return error_set(error, "out of memory");
    slab->memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab->memory == MAP_FAILED) {
        error_format_errno(error, "cannot map %zu bytes for libfabric", size);
        free(slab);
        return -1;
    }
    LL_PREPEND(ofi->slabs, slab);
    int result = ofi_requires(ofi, FI_MR_LOCAL)
                     ? ofi_register(ofi, slab->memory, size, FI_SEND | FI_RECV, &slab->registration)
                     : 0;
    if (result)
        return error_set(error, "cannot register %zu bytes with %s: %s (see ulimit -l)", size,
                         ofi->name, fi_strerror(-result));
    for (size_t i = 0; i < SLAB_FRAMES; i++) {
        struct operation *frame = &slab->frames[i];
        frame->part.iov_base = slab->memory + i * ofi->frame_size;
        frame->descriptor = slab->registration ? fi_mr_desc(slab->registration) : NULL;
        LL_PREPEND(ofi->free_frames, frame);
    }
    return 0;
}

static struct operation *take_frame(struct ofi *ofi, struct error *error)
{
    if (!ofi->free_frames && add_slab(ofi, error) < 0)
        return NULL;
    struct operation *frame = ofi->free_frames;
    ofi->free_frames = frame->next;
    return frame;
}

int ofi_open_frames(struct ofi *ofi, struct error *error)
{
    ofi->frame_size = MIN(ofi->info->ep_attr->max_msg_size, FRAME_SIZE) / 64 * 64;
    if (ofi->frame_size < SMALLEST_FRAME)
        return error_set(error, "%s carries no message of %d bytes", ofi->name, SMALLEST_FRAME);
    for (size_t i = 0; i < MIN(ofi->info->rx_attr->size, RECEIVES); i++) {
        struct operation *frame = take_frame(ofi, error);
        if (!frame)
            return -1;
        frame->kind = OPERATION_RECEIVE;
        LL_PREPEND(ofi->unposted_receives, frame);
    }
    ofi_post_receives(ofi);
    /* Now, so that a lack of locked memory shows while TCP can still take over. */
    return add_slab(ofi, error);
}

void ofi_post_receives(struct ofi *ofi)
{
    for (struct operation *frame; (frame = ofi->unposted_receives);) {
        ssize_t result = fi_recv(ofi->endpoint, frame->part.iov_base, ofi->frame_size,
                                 frame->descriptor, FI_ADDR_UNSPEC, frame);
        if (result && result != -FI_EAGAIN)
            ofi_fail(ofi, "cannot post a receive", result);
        if (result)
            return;
        ofi->unposted_receives = frame->next;
    }
}

bool ofi_note_post(struct link *link, ssize_t result)
{
    link->is_refused = result == -FI_EAGAIN;
    link->ofi->was_refused |= link->is_refused;
    if (result && !link->is_refused)
        ofi_note_fault(link, (int)-result);
    if (result)
        return false;
    link->refused_ms = 0;
    link->in_flight++;
    link->ofi->in_flight++;
    return true;
}

bool ofi_post_frame(struct link *link, enum frame_kind kind, struct bytes first,
                    struct bytes second)
{
    struct ofi *ofi = link->ofi;
    struct error error;
    struct operation *frame = take_frame(ofi, &error);
    if (!frame) {
        if (!ofi->in_flight)
            ofi->transport.host->fail(ofi->transport.host, error.text);
        return false;
    }
    struct frame_header *header = frame->part.iov_base;
    *header = (struct frame_header){link->their_token, link->sent, link->received, kind};
    if (first.size)
        memcpy(header + 1, first.data, first.size);
    if (second.size)
        memcpy((char *)(header + 1) + first.size, second.data, second.size);
    frame->kind = OPERATION_SEND;
    frame->link = link;
    if (!ofi_note_post(link,
                       fi_send(ofi->endpoint, header, sizeof *header + first.size + second.size,
                               frame->descriptor, link->address, frame))) {
        LL_PREPEND(ofi->free_frames, frame);
        return false;
    }
    link->reported = link->received;
    link->sent += kind == FRAME_PACKET || kind == FRAME_CLOSE;
    return true;
}

void ofi_deregister_frames(struct ofi *ofi)
{
    for (struct slab *slab = ofi->slabs; slab; slab = slab->next)
        if (slab->registration && fi_close(&slab->registration->fid) == 0)
            slab->registration = NULL;
}

void ofi_free_frames(struct ofi *ofi)
{
    for (struct slab *slab; (slab = ofi->slabs); free(slab)) {
        ofi->slabs = slab->next;
        (void)munmap(slab->memory, SLAB_FRAMES * ofi->frame_size); /* a whole mapping unmaps */
    }
}
