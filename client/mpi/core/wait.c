#include "client/mpi/core/wait.h"

#include "client/mpi/core/attribute.h"
#include "client/mpi/core/request.h"
#include "client/mpi/core/world.h"

/* Of a wait for all of many requests, so that each sleep takes bounded time. */
enum { MOST_REQUESTS_SEEN = 256 };

static int32_t rank_in_job(const struct world *world, struct process process)
{
    return process.job == world->process.job ? (int32_t)process.rank : WAIT_FOREIGN;
}

static int32_t peer_in_job(const struct comm *comm, int rank)
{
    return rank < 0 ? WAIT_ANYONE : rank_in_job(comm->world, group_at(comm->remote, rank));
}

static bool list_members(struct wait_item *item, const struct world *world,
                         const struct group *group)
{
    item->spans_jobs |= group_spans_jobs(group) || group->runs[0].job != world->process.job;
    if (item->spans_jobs || item->stride_count + (uint32_t)group->run_count > WAIT_STRIDES)
        return false;
    for (const struct rank_run *run = group->runs; run < group->runs + group->run_count; run++)
        item->members[item->stride_count++] =
            (struct wait_stride){run->first, run->stride, (uint32_t)run->count};
    return true;
}

static void name_scope(struct wait_item *item, const struct comm *comm)
{
    const struct world *world = comm->world;
    const struct object *owner = comm->owner ? comm->owner : &comm->object;
    const char *name = name_of(world, owner);
    if (!name && (comm == &world->all || comm == &world->self))
        name = comm == &world->all ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    text_give(item->name, sizeof item->name, name ? name : "");
    item->scope = owner->kind == OBJECT_WIN    ? SCOPE_WINDOW
                  : owner->kind == OBJECT_FILE ? SCOPE_FILE
                  : comm_is_inter(comm)        ? SCOPE_INTERCOMM
                                               : SCOPE_COMM;
}

/* NULL if the note is full. */
static struct wait_item *add_item(struct wait_note *note, enum wait_kind kind,
                                  const struct comm *comm)
{
    struct wait_terms *terms = &note->terms;
    terms->has_more = terms->count == WAIT_ITEMS;
    if (terms->has_more)
        return NULL;
    struct wait_item *item = &terms->items[terms->count++];
    *item = (struct wait_item){kind, .peer = WAIT_ANYONE, .tag = WAIT_ANYONE,
                               .collective.root = WAIT_ANYONE};
    if (!comm)
        return item;
    item->context = comm->context;
    item->number = comm->collective_calls;
    item->is_of_world = comm == &comm->world->all;
    name_scope(item, comm);
    bool needs_both = kind == WAIT_COLLECTIVE && comm_is_inter(comm);
    if (!list_members(item, comm->world, comm->remote) ||
        (needs_both && !list_members(item, comm->world, comm->group)))
        item->stride_count = 0;
    return item;
}

void wait_add_transfer(struct wait_note *note, const struct comm *comm,
                       const struct transfer *transfer, bool is_receive)
{
    enum wait_kind kind = !comm ? WAIT_OTHER : is_receive ? WAIT_RECEIVE : WAIT_SEND;
    struct wait_item *item = transfer->done ? NULL : add_item(note, kind, comm);
    if (!item || !comm)
        return;
    item->tag = transfer->envelope.tag;
    item->is_moving = is_receive && transfer->peer;
    item->peer = is_receive ? peer_in_job(comm, transfer->envelope.source)
                            : rank_in_job(comm->world, channel_peer_of(transfer));
}

static struct wait_call call_of(const struct comm *comm, uint32_t signature)
{
    int root = signature_root(signature);
    return (struct wait_call){signature_kind(signature),
                              root < comm->remote->size ? peer_in_job(comm, root) : WAIT_ANYONE};
}

void wait_add_collective(struct wait_note *note, const struct comm *comm,
                         struct collective_call call, uint32_t theirs, struct process from)
{
    struct wait_item *item = add_item(note, WAIT_COLLECTIVE, comm);
    if (!item)
        return;
    item->number = call.number;
    item->collective = call_of(comm, call.signature);
    if (theirs && from.job == comm->world->process.job)
        note->stray = (struct wait_stray){note->terms.count - 1, from.rank, call_of(comm, theirs)};
}

void wait_describe_send(const struct wait *wait, struct wait_note *note)
{
    wait_add_transfer(note, wait->comm, wait->subject, false);
}

void wait_describe_receive(const struct wait *wait, struct wait_note *note)
{
    wait_add_transfer(note, wait->comm, wait->subject, true);
}

static void add_requests(struct wait_note *note, struct request *const *requests, int count)
{
    for (int i = 0; i < count && !note->terms.has_more; i++) {
        const struct request *request = requests[i];
        if (!request || !request->is_active || request->is_done)
            continue;
        if (request->kind->describe)
            request->kind->describe(request, note);
        else
            add_item(note, WAIT_OTHER, NULL);
    }
}

void wait_describe_all(const struct wait *wait, struct wait_note *note)
{
    add_requests(note, wait->subject, MIN(wait->number, MOST_REQUESTS_SEEN));
}

/* Those that are left out are taken to be for any rank, so none may end without one. */
void wait_describe_any(const struct wait *wait, struct wait_note *note)
{
    struct request *const *requests = wait->subject;
    add_requests(note, requests, wait->number);
    note->terms.needs_one = true;
    for (int i = 0; note->terms.has_more && i < wait->number; i++) {
        const struct request *request = requests[i];
        if (!request || !request->is_active)
            continue;
        const struct comm *comm = (const struct comm *)request->owner;
        if (!request->kind->describe || !comm || group_spans_jobs(comm->remote) ||
            comm->remote->runs[0].job != comm->world->process.job)
            note->terms.items[0].spans_jobs = true;
    }
}

void wait_describe_probe(const struct wait *wait, struct wait_note *note)
{
    struct wait_item *item = add_item(note, WAIT_RECEIVE, wait->comm);
    item->peer = peer_in_job(wait->comm, wait->number);
    item->tag = wait->tag;
}

void wait_describe_window(const struct wait *wait, struct wait_note *note)
{
    add_item(note, (enum wait_kind)wait->tag, wait->comm)->peer =
        peer_in_job(wait->comm, wait->number);
}

void wait_describe_plain(const struct wait *wait, struct wait_note *note)
{
    add_item(note, (enum wait_kind)wait->tag, NULL);
}

void wait_write_note(void *context, struct wait_note *note)
{
    const struct world *world = context;
    const struct wait *wait = world->progress.wait;
    struct wait_terms *terms = &note->terms;
    terms->count = 0;
    terms->needs_one = terms->has_more = false;
    terms->has_threads = world->threads;
    terms->world_collectives = world->all.collective_calls;
    note->stray = (struct wait_stray){0};
    if (wait)
        wait->describe(wait, note);
}
