/* Completions, and sleeping. Reading the completion queue is also what makes a provider move data,
 * even that of a peer's read or write (FI_PROGRESS_MANUAL). */
#include <sched.h>
#include <sys/epoll.h>
#include <utlist.h>

#include "client/channel/ofi/internal.h"

enum {
    COMPLETIONS_AT_ONCE = 16,
    POLLS_PER_CLOCK_READING = 256,
    /* Where nothing will wake the rank, it stays awake this long after the last sign of life, and
     * then naps for a share of the time that it has been idle. */
    AWAKE_NS = 500000,
    IDLE_TIME_PER_NAP = 64,
    LONGEST_NAP_MS = 8,
};

static void complete(struct ofi *ofi, struct operation *operation, size_t size, int fault)
{
    if (operation->kind == OPERATION_RECEIVE) {
        /* What fails is a stranger's, or has been cut short by its sender's end. */
        if (!fault)
            ofi_take_frame(ofi, operation->part.iov_base, size);
        LL_PREPEND(ofi->unposted_receives, operation);
        return;
    }
    operation->link->in_flight--;
    ofi->in_flight--;
    if (fault)
        ofi_note_fault(operation->link, fault);
    if (operation->kind == OPERATION_ACCESS)
        ofi_complete_access(operation, fault);
    else
        LL_PREPEND(ofi->free_frames, operation);
}

static void take_error(struct ofi *ofi)
{
    struct fi_cq_err_entry entry = {0};
    ssize_t count = fi_cq_readerr(ofi->completions, &entry, 0);
    int fault = entry.err ? MAX(entry.err, -entry.err) : FI_EOTHER; /* either sign is met */
    if (count == 1 && entry.op_context)
        complete(ofi, entry.op_context, 0, fault);
    else if (count != -FI_EAGAIN)
        ofi_fail(ofi, "the provider reports a fault", count < 0 ? count : -fault);
}

static bool take_completions(struct ofi *ofi)
{
    struct fi_cq_msg_entry entries[COMPLETIONS_AT_ONCE];
    ssize_t count = fi_cq_read(ofi->completions, entries, COUNT_OF(entries));
    if (count == -FI_EAVAIL)
        take_error(ofi);
    else if (count < 0 && count != -FI_EAGAIN)
        ofi_fail(ofi, "cannot read completions", count);
    for (ssize_t i = 0; i < count; i++)
        complete(ofi, entries[i].op_context, entries[i].len, 0);
    return count > 0 || count == -FI_EAVAIL;
}

static bool tick(struct ofi *ofi)
{
    uint64_t now = clock_ns();
    if (now < ofi->tick_due_ns)
        return false;
    ofi->tick_due_ns = now + TICK_MS * UINT64_C(1000000);
    ofi_check_links(ofi);
    return ofi->has_faults;
}

bool ofi_poll(struct transport *transport)
{
    struct ofi *ofi = ofi_of(transport);
    bool happened = take_completions(ofi);
    ofi->was_active |= happened;
    if (ofi->unposted_receives)
        ofi_post_receives(ofi);
    for (struct link *link = ofi->busy, *next; link; link = next) {
        next = link->next_busy;
        ofi_attend(link);
    }
    /* Only now, because what a peer sent before its end may include its goodbye. */
    if (ofi->has_faults && !happened)
        return ofi_report_faults(ofi);
    return (ofi->polls++ % POLLS_PER_CLOCK_READING == 0 && tick(ofi)) || happened;
}

/* The descriptor stays ready until the next fi_trywait, so it is watched for one event at a time.
 */
void ofi_on_completions(struct watch *watch, uint32_t events)
{
    CONTAINER_OF(watch, struct ofi, watch)->is_armed = false;
}

static int length_of_nap(struct ofi *ofi, bool may_stay_awake)
{
    uint64_t now = clock_ns();
    if (ofi->was_active)
        ofi->active_at_ns = now;
    ofi->was_active = false;
    uint64_t idle_ns = now - ofi->active_at_ns;
    if (idle_ns >= AWAKE_NS || !may_stay_awake)
        return (int)MIN(1 + idle_ns / IDLE_TIME_PER_NAP / 1000000, LONGEST_NAP_MS);
    (void)sched_yield(); /* it always succeeds on Linux */
    return 0;
}

int ofi_prepare_to_sleep(struct transport *transport, bool blocked)
{
    struct ofi *ofi = ofi_of(transport);
    /* No event says that a post which was refused would now succeed. */
    bool must_retry = ofi->was_refused || ofi->busy || ofi->unposted_receives;
    ofi->was_refused = false;
    ofi->polls = 0;
    if (ofi->watch.fd < 0)
        return length_of_nap(ofi, true);
    struct fid *queue = &ofi->completions->fid;
    int result = fi_trywait(ofi->fabric, &queue, 1);
    if (result == -FI_EAGAIN)
        return 0;
    if (result)
        return length_of_nap(ofi, true);
    if (!ofi->is_armed)
        transport->host->watch(transport->host, &ofi->watch, EPOLLIN | EPOLLONESHOT, false);
    ofi->is_armed = true;
    return must_retry ? length_of_nap(ofi, false) : TICK_MS;
}
