/* Sends, receives, reads and writes. Some posts are refused, and completions come out of order. */
#include "tests/programs/posing_fabric/pose.h"

enum { MOST = 2048 };

static struct fi_ops_msg real_msg;
static struct fi_ops_rma real_rma;
static struct fi_ops_cq real_cq;

static struct posted {
    void *context;
    bool is_receive;
    const struct iovec *part; /* the caller's, and what it held */
    struct iovec was;
} posted[MOST];
static size_t posted_count, receives, sends;

static struct fi_cq_msg_entry held[MOST];
static size_t held_count;
static void *failed; /* the context of a send */

static bool is_past(const char *variable)
{
    const char *limit = getenv(variable);
    return limit && sends >= strtoul(limit, NULL, 10);
}

static void check_buffer(const char *buffer, size_t size, const struct posed_mr *region,
                         uint64_t rights)
{
    DEMAND(size <= pose->largest_message);
    DEMAND(region || !(pose->mr_mode & FI_MR_LOCAL));
    if (region)
        DEMAND(region->is_enabled && (region->rights & rights) && buffer >= region->memory &&
               buffer + size <= region->memory + region->size);
}

static bool must_wait(bool is_receive)
{
    static unsigned seed = 1;
    return (is_receive ? receives : posted_count - receives) >= pose->queue_size ||
           rand_r(&seed) % 16 == 0;
}

static ssize_t note(ssize_t result, struct posted operation)
{
    if (result)
        return result;
    for (size_t i = 0; i < posted_count; i++)
        DEMAND(posted[i].context != operation.context);
    if (pose->mode & FI_CONTEXT2)
        memset(operation.context, 0xa5, sizeof(struct fi_context2));
    posted[posted_count++] = operation;
    receives += operation.is_receive;
    return 0;
}

static void note_completion(void *context)
{
    struct posted *operation = posted;
    while (operation->context != context)
        operation++;
    for (size_t i = 0; (pose->mode & FI_CONTEXT2) && i < sizeof(struct fi_context2); i++)
        DEMAND(((unsigned char *)context)[i] == 0xa5);
    if (operation->part && (pose->mode & FI_ASYNC_IOV))
        DEMAND(!memcmp(operation->part, &operation->was, sizeof operation->was));
    receives -= operation->is_receive;
    *operation = posted[--posted_count];
}

static ssize_t post_receive(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor,
                            fi_addr_t from, void *context)
{
    check_buffer(buffer, size, descriptor, FI_RECV);
    if (must_wait(true))
        return -FI_EAGAIN;
    return note(real_msg.recv(endpoint, buffer, size, NULL, from, context),
                (struct posted){context, true});
}

static void forge(struct fid_ep *endpoint, struct frame_header *header, size_t size, fi_addr_t to)
{
    if (getenv("POSE_BAD_PASSWORD") && header->kind == FRAME_HELLO)
        ((struct greeting *)(header + 1))->hello.password[15] ^= 1;
    if (!getenv("POSE_STRANGER") || header->kind != FRAME_PACKET)
        return;
    struct frame_header forgery = {header->token ^ UINT64_C(1) << sends % 64, header->sequence,
                                   header->received, FRAME_CLOSE};
    (void)real_msg.inject(endpoint, &forgery, sizeof forgery, to); /* most get through */
    (void)real_msg.inject(endpoint, "?", 1, to);
}

static bool is_lost(const struct frame_header *header)
{
    return getenv("POSE_LOSS") && header->kind == FRAME_PACKET && header->sequence == 20;
}

static ssize_t post_send(struct fid_ep *endpoint, const void *buffer, size_t size, void *descriptor,
                         fi_addr_t to, void *context)
{
    ssize_t result = 0;
    check_buffer(buffer, size, descriptor, FI_SEND);
    if (must_wait(false) || failed)
        return -FI_EAGAIN;
    forge(endpoint, (struct frame_header *)buffer, size, to);
    if (is_past("POSE_FAIL_AFTER"))
        failed = context;
    else if (is_past("POSE_MUTE_AFTER") || is_lost(buffer))
        held[held_count++] = (struct fi_cq_msg_entry){context, FI_SEND};
    else
        result = real_msg.send(endpoint, buffer, size, NULL, to, context);
    sends += !result;
    return note(result, (struct posted){context});
}

static ssize_t post_access(struct fid_ep *endpoint, const struct fi_msg_rma *message,
                           uint64_t flags, bool writes)
{
    const struct iovec *part = message->msg_iov;
    DEMAND(message->iov_count == 1 && message->rma_iov_count == 1 && !(flags & FI_INJECT));
    DEMAND(!writes || (flags & FI_DELIVERY_COMPLETE));
    DEMAND(message->rma_iov->key != FI_KEY_NOTAVAIL);
    check_buffer(part->iov_base, part->iov_len, message->desc ? *message->desc : NULL,
                 writes ? FI_WRITE : FI_READ);
    if (must_wait(false))
        return -FI_EAGAIN;
    struct fi_msg_rma plain = *message;
    struct fi_rma_iov remote = *message->rma_iov;
    if (pose->mr_mode & FI_MR_VIRT_ADDR)
        remote.addr -= remote.key & BASE_IN_KEY;
    plain.desc = NULL;
    plain.rma_iov = &remote;
    return note((writes ? real_rma.writemsg : real_rma.readmsg)(endpoint, &plain, flags),
                (struct posted){message->context, false, part, *part});
}

static ssize_t post_read(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags)
{
    return post_access(endpoint, message, flags, false);
}

static ssize_t post_write(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags)
{
    return post_access(endpoint, message, flags, true);
}

/* Any other call is unchecked, and so crashes. */
void pose_transfers(struct fid_ep *endpoint)
{
    TAKE_OVER(endpoint->msg, real_msg);
    TAKE_OVER(endpoint->rma, real_rma);
    *endpoint->msg = (struct fi_ops_msg){sizeof real_msg, .recv = post_receive, .send = post_send};
    *endpoint->rma =
        (struct fi_ops_rma){sizeof real_rma, .readmsg = post_read, .writemsg = post_write};
}

/* All that is there is gathered, and handed out with the latest first. */
static ssize_t read_completions(struct fid_cq *queue, void *entries, size_t room)
{
    ssize_t count, given = 0;
    while ((count = real_cq.read(queue, held + held_count, MOST - held_count)) > 0)
        held_count += (size_t)count;
    for (; held_count && (size_t)given < room; given++) {
        note_completion(held[--held_count].op_context);
        ((struct fi_cq_msg_entry *)entries)[given] = held[held_count];
    }
    return given ? given : failed ? -FI_EAVAIL : count;
}

static ssize_t read_error(struct fid_cq *queue, struct fi_cq_err_entry *entry, uint64_t flags)
{
    ssize_t count = 1;
    if (failed)
        *entry = (struct fi_cq_err_entry){.op_context = failed, .err = FI_EHOSTUNREACH};
    else
        count = real_cq.readerr(queue, entry, flags);
    failed = NULL;
    if (count == 1 && entry->op_context)
        note_completion(entry->op_context);
    return count;
}

void pose_completions(struct fid_cq *queue)
{
    TAKE_OVER(queue->ops, real_cq);
    queue->ops->read = read_completions;
    queue->ops->readerr = read_error;
}
