/* Meetings: named fences over some of the ranks. The first arrival tells a daemon who takes part,
 * and so which edges to await. One message goes up each of those edges, and one comes down. */
#include <stdlib.h>

#include "common/containers.h"
#include "kvs/internal.h"

enum attendance { ABSENT, AWAITED, ARRIVED };

struct kvs_pending_meeting {
    uint64_t name;
    struct msg payload;
    uint32_t awaited;
    bool takes_all;
    UT_hash_handle hh;
    unsigned char edges[]; /* an attendance for each branch, and then for this daemon's clients */
};

static unsigned char *attendance_of(const struct kvs *kvs, struct kvs_pending_meeting *pending,
                                    int edge)
{
    return &pending->edges[edge == KVS_HERE ? kvs->config.branches : (uint32_t)edge];
}

static void await_edge(const struct kvs *kvs, struct kvs_pending_meeting *pending, int edge)
{
    if (edge != KVS_UP && *attendance_of(kvs, pending, edge) == ABSENT) {
        *attendance_of(kvs, pending, edge) = AWAITED;
        pending->awaited++;
    }
}

static struct kvs_pending_meeting *find(const struct kvs *kvs, uint64_t name)
{
    struct kvs_pending_meeting *pending;
    HASH_FIND(hh, kvs->meetings, &name, sizeof name, pending);
    return pending;
}

static struct kvs_pending_meeting *open_meeting(struct kvs *kvs, const struct kvs_meeting *meeting)
{
    struct kvs_pending_meeting *pending = mem_array(1, sizeof *pending + kvs->config.branches + 1);
    pending->name = meeting->name;
    pending->takes_all = !meeting->ranks.size;
    HASH_ADD(hh, kvs->meetings, name, sizeof pending->name, pending);
    for (struct msg_reader ranks = msg_open_fields(meeting->ranks); msg_has_more(&ranks);) {
        uint32_t rank = (uint32_t)msg_get_number(&ranks, kvs->config.size - 1);
        await_edge(kvs, pending, kvs->ops->edge_toward(kvs->context, rank));
    }
    for (uint32_t branch = 0; pending->takes_all && branch < kvs->config.branches; branch++)
        await_edge(kvs, pending, (int)branch);
    if (pending->takes_all && kvs->config.clients)
        await_edge(kvs, pending, KVS_HERE);
    return pending;
}

static void discard(struct kvs *kvs, struct kvs_pending_meeting *pending)
{
    TABLE_REMOVE(kvs->meetings, pending);
    msg_release(&pending->payload);
    free(pending);
}

static void end_meeting(struct kvs *kvs, struct kvs_pending_meeting *pending, struct bytes payload)
{
    struct msg msg = kvs_meeting_encode(kvs->config.job,
                                        &(struct kvs_meeting){pending->name, .payload = payload});
    for (uint32_t branch = 0; branch < kvs->config.branches; branch++)
        if (pending->edges[branch] == ARRIVED)
            kvs->ops->send(kvs->context, (int)branch, msg_bytes(&msg));
    if (*attendance_of(kvs, pending, KVS_HERE) == ARRIVED)
        kvs->ops->meeting_ended(kvs->context, msg_bytes(&msg));
    msg_release(&msg);
    discard(kvs, pending);
}

void kvs_end_meeting(struct kvs *kvs, uint64_t name)
{
    struct kvs_pending_meeting *pending = find(kvs, name);
    if (pending)
        end_meeting(kvs, pending, msg_bytes(&pending->payload));
}

static void pass_on(struct kvs *kvs, struct kvs_pending_meeting *pending,
                    struct kvs_meeting meeting)
{
    meeting.payload = msg_bytes(&pending->payload);
    if (!kvs->config.is_root) {
        struct msg msg = kvs_meeting_encode(kvs->config.job, &meeting);
        kvs_send(kvs, KVS_UP, &msg);
    } else if (!meeting.other_jobs.size || kvs->ops->may_end_meeting(kvs->context, &meeting)) {
        end_meeting(kvs, pending, meeting.payload);
    }
}

int kvs_receive_meeting(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error)
{
    struct kvs_meeting meeting;
    if (kvs_meeting_decode(&meeting, msg, error) < 0)
        return -1;
    struct kvs_pending_meeting *pending = find(kvs, meeting.name);
    if (edge == KVS_UP) {
        if (!pending || pending->awaited)
            return msg_refuse(msg, error);
        end_meeting(kvs, pending, meeting.payload);
        return 0;
    }
    if (!pending)
        pending = open_meeting(kvs, &meeting);
    if (*attendance_of(kvs, pending, edge) != AWAITED)
        return msg_refuse(msg, error);
    *attendance_of(kvs, pending, edge) = ARRIVED;
    if (pending->payload.size + meeting.payload.size <= kvs->config.threshold)
        msg_put_fields(&pending->payload, meeting.payload);
    if (--pending->awaited == 0)
        pass_on(kvs, pending, meeting);
    return 0;
}

bool kvs_meeting_awaits_all(const struct kvs *kvs)
{
    const struct kvs_pending_meeting *pending = kvs->meetings;
    while (pending && !pending->takes_all)
        pending = pending->hh.next;
    return pending != NULL;
}

void kvs_meetings_release(struct kvs *kvs)
{
    while (kvs->meetings)
        discard(kvs, kvs->meetings);
}

struct msg kvs_meeting_encode(uint64_t job, const struct kvs_meeting *meeting)
{
    struct msg msg = msg_begin(MSG_KVS_MEETING, job);
    kvs_meeting_put(&msg, meeting);
    return msg;
}

int kvs_meeting_decode(struct kvs_meeting *meeting, struct msg_reader *msg, struct error *error)
{
    *meeting = kvs_meeting_get(msg);
    return msg_end(msg, error);
}
