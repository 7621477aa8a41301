/* Running a schedule: in the caller for a blocking collective, and otherwise as a request's task.
 *
 * Each collective has a tag of its own, so any number may be under way. A rank that gets a message
 * of the wrong size ends the job if its error handler would. Otherwise it goes through the rest of
 * its steps, so that nobody waits in vain, and sends notices in place of data, so that every rank
 * whose result depends on it returns an error too. */
#include "client/mpi/collective/schedule.h"
#include "client/mpi/core/errhandler.h"
#include "client/mpi/core/world.h"

enum {
    TAG_PERSISTENT = 1 << 30, /* such a tag may be in use for longer than the count takes to wrap */
    TAG_REMOTE = 1 << 29,     /* both groups of an intercommunicator have a rank 0 */
    TAG_COUNT_MASK = TAG_REMOTE - 1,
};

enum { SIGNATURE_SHIFT = 32 };

/* A context is a hash, and so is as good with the signature in it. */
static uint64_t context_of(const struct schedule *schedule)
{
    return (schedule->comm->context + CONTEXT_COLLECTIVE) ^ (uint64_t)schedule->call.signature
                                                                << SIGNATURE_SHIFT;
}

static void add_to_note(const struct schedule *schedule, struct wait_note *note)
{
    struct process from = {0};
    struct envelope wanted = {context_of(schedule), .tag = schedule->tag};
    uint32_t difference = (uint32_t)(channel_find_stray(schedule->comm->world->channel, wanted,
                                                        UINT64_MAX << SIGNATURE_SHIFT, &from) >>
                                     SIGNATURE_SHIFT);
    wait_add_collective(note, schedule->whole, schedule->call,
                        difference ? schedule->call.signature ^ difference : 0, from);
}

static void describe_wait(const struct wait *wait, struct wait_note *note)
{
    add_to_note(wait->subject, note);
}

static int rank_of(int peer)
{
    return peer_is_remote(peer) ? remote_peer(peer) : peer;
}

static const char *group_of(int peer)
{
    return peer_is_remote(peer) ? "remote " : "";
}

int sizes_differ(const struct comm *comm, int peer, size_t theirs, size_t ours, struct error *error)
{
    int code = theirs > ours ? ERR_TRUNCATE : ERR_COUNT;
    if (peer == comm->rank)
        return error_raise(error, code, "this rank sends itself %zu bytes, and expects %zu", theirs,
                           ours);
    return error_raise(error, code,
                       "%srank %d has %zu bytes in this collective, and rank %d has %zu",
                       group_of(peer), rank_of(peer), theirs, comm->rank, ours);
}

int others_disagree(const struct comm *comm, int peer, struct error *error)
{
    return error_raise(error, ERR_OTHER,
                       "%srank %d disagrees with rank %d or another about the sizes in this "
                       "collective",
                       group_of(peer), rank_of(peer), comm->rank);
}

static int describe(const struct schedule *schedule, struct error *error)
{
    struct disagreement found = schedule->disagreement;
    const struct comm *comm = schedule->whole;
    bool has_marks =
        !schedule->admits_marks && (found.theirs == MARK_SIZE || found.ours == MARK_SIZE);
    if (found.peer != comm->rank && found.theirs == NOTICE_SIZE)
        return others_disagree(comm, found.peer, error);
    if (found.peer == comm->rank || !has_marks)
        return sizes_differ(comm, found.peer, found.theirs, found.ours, error);
    return error_raise(error, found.ours == MARK_SIZE ? ERR_COUNT : ERR_TRUNCATE,
                       "%srank %d has %s bytes in this collective than rank %d",
                       group_of(found.peer), rank_of(found.peer),
                       found.ours == MARK_SIZE ? "fewer" : "more", comm->rank);
}

/* Others are waiting for the rest of this rank's steps, so the job cannot go on. */
static int end_the_job(struct error *error)
{
    error->code = ERR_NONE;
    return -1;
}

static int check_agreement(const struct schedule *schedule, struct error *error)
{
    if (!schedule_has_disagreed(schedule) || schedule->is_trial)
        return 0;
    uint32_t handler = errhandler_of(&schedule->whole->object)->object.index;
    if (!schedule->is_strict && handler != ERRORS_ARE_FATAL && handler != ERRORS_ABORT)
        return 0;
    describe(schedule, error);
    return end_the_job(error);
}

static void wake(struct transfer *transfer)
{
    struct request *request = CONTAINER_OF(transfer, struct slot, transfer)->request;
    task_wake(request->world, &request->task);
}

static int start_transfer(struct schedule *schedule, const struct step *step, struct error *error)
{
    static const char notice[NOTICE_SIZE];
    const struct comm *comm = schedule->comm;
    bool sends = step->kind == STEP_SEND, is_remote = peer_is_remote(step->number);
    int rank = rank_of(step->number);
    struct data data = step->data;
    if (sends && schedule_has_disagreed(schedule))
        data = data_of_bytes(notice, data_size(data) == NOTICE_SIZE ? 0 : NOTICE_SIZE);

    struct slot *slot = &schedule->slots[schedule->started++];
    if (data_stage(&slot->staged, data, sends ? STAGE_TO_READ : STAGE_TO_WRITE, error) < 0)
        return end_the_job(error);
    slot->from = sends ? RANK_NULL : step->number;
    slot->request = schedule->request;
    slot->transfer = (struct transfer){
        .envelope = {context_of(schedule), sends ? comm->rank : rank,
                     schedule->tag | (is_remote ? TAG_REMOTE : 0)},
        .buffer = slot->staged.bytes,
        .size = data_size(data),
    };
    int result =
        sends ? channel_send(comm->world->channel, &slot->transfer,
                             group_at(is_remote ? comm->remote : comm->group, rank), false, error)
              : channel_receive(comm->world->channel, &slot->transfer, error);
    if (slot->request && !slot->transfer.done)
        slot->transfer.finished = wake;
    return result;
}

/* 1 if all transfers are done, and 0 if the one numbered `settled` is not. */
static int settle(struct schedule *schedule, struct error *error)
{
    for (; schedule->settled < schedule->started; schedule->settled++) {
        struct slot *slot = &schedule->slots[schedule->settled];
        const struct transfer *transfer = &slot->transfer;
        if (!transfer->done)
            return 0;
        bool has_come = slot->from != RANK_NULL;
        data_unstage(&slot->staged, has_come ? MIN(transfer->message_size, transfer->size) : 0);
        if (!has_come)
            continue;
        bool is_mark = transfer->message_size == MARK_SIZE;
        schedule->marks = schedule->marks << 1 | is_mark;
        if (transfer->message_size != transfer->size && !(is_mark && schedule->admits_marks)) {
            schedule_compare(schedule, slot->from, transfer->message_size, transfer->size);
            if (check_agreement(schedule, error) < 0)
                return -1;
        }
    }
    schedule->settled = schedule->started = 0;
    return 1;
}

static int no_memory(struct error *error)
{
    return error_raise(error, ERR_NO_MEM, "cannot allocate the buffers of this collective");
}

static int plan(struct schedule *schedule, struct step *step, struct error *error)
{
    struct step copy = *step; /* appending may move the steps */
    step->kind = STEP_WAIT;
    copy.function(schedule, &copy);
    schedule_wait(schedule);
    if (schedule_reserve(schedule))
        return check_agreement(schedule, error);
    no_memory(error);
    return end_the_job(error);
}

/* Any step but a wait. */
static int take_step(struct schedule *schedule, struct step *step, struct error *error)
{
    switch (step->kind) {
    case STEP_COPY:
        data_copy(step->data, step->from);
        schedule_compare(schedule, schedule->comm->rank, data_size(step->from),
                         data_size(step->data));
        return check_agreement(schedule, error);
    case STEP_COMBINE:
        if (!schedule_has_disagreed(schedule))
            combine_bytes(&schedule->reduction, (void *)step->left, (void *)step->right,
                          data_bytes(step->data), step->data.count);
        return 0;
    case STEP_CALL:
        step->function(schedule, step);
        return 0;
    case STEP_PLAN:
        return plan(schedule, step, error);
    case STEP_GATE:
        if (schedule_has_disagreed(schedule))
            schedule->next = schedule->step_count - 1;
        return 0;
    default:
        return start_transfer(schedule, step, error);
    }
}

/* 1 at the end, and 0 at a wait that is not over. A failure is the job's. */
static int advance(struct schedule *schedule, struct error *error)
{
    for (; schedule->next < schedule->step_count; schedule->next++) {
        struct step *step = &schedule->steps[schedule->next];
        if (step->kind == STEP_WAIT) {
            int result = settle(schedule, error);
            if (result <= 0)
                return result;
        } else if (take_step(schedule, step, error) < 0) {
            return -1;
        }
    }
    return 1;
}

static void rewind_schedule(struct schedule *schedule)
{
    schedule->next = schedule->started = schedule->settled = 0;
    schedule->disagreement = schedule->objection;
}

static void take_a_tag(struct schedule *schedule)
{
    schedule->tag = (int32_t)(schedule->comm->collectives++ & TAG_COUNT_MASK) |
                    (schedule->form.kind == FORM_PERSISTENT ? TAG_PERSISTENT : 0);
}

static int run_to_the_end(struct schedule *schedule, struct error *error)
{
    struct comm *comm = object_hold(schedule->comm);
    int result;
    take_a_tag(schedule);
    rewind_schedule(schedule);
    if (check_agreement(schedule, error) < 0)
        return -1;
    while ((result = advance(schedule, error)) == 0)
        if (progress_wait_for(comm->world, &schedule->slots[schedule->settled].transfer.done,
                              &(struct wait){describe_wait, NULL, schedule}, error) < 0)
            return -1;
    if (result < 0)
        return -1; /* and the channel may still have the buffers */
    result = schedule_has_disagreed(schedule) ? describe(schedule, error) : 0;
    schedule_close(schedule);
    object_drop(comm);
    return result;
}

struct collective {
    struct request request;
    struct schedule schedule;
    bool is_advancing;
};

static struct schedule *schedule_of(struct request *request)
{
    return &CONTAINER_OF(request, struct collective, request)->schedule;
}

/* While the program's own operation runs without the lock, another thread may run the task. */
static int advance_request(struct request *request, struct error *error)
{
    struct collective *collective = CONTAINER_OF(request, struct collective, request);
    if (collective->is_advancing)
        return 0;
    collective->is_advancing = true;
    int result = advance(&collective->schedule, error);
    collective->is_advancing = false;
    if (result > 0)
        request_complete(request);
    return MIN(result, 0);
}

static int start_request(struct request *request, struct error *error)
{
    rewind_schedule(schedule_of(request));
    return advance_request(request, error);
}

static int query_request(struct request *request, struct error *error)
{
    return schedule_has_disagreed(schedule_of(request)) ? describe(schedule_of(request), error) : 0;
}

static void destroy_request(struct request *request)
{
    schedule_close(schedule_of(request));
}

static void describe_request(const struct request *request, struct wait_note *note)
{
    add_to_note(&((const struct collective *)request)->schedule, note);
}

static const struct request_kind collective_kind = {
    .describe = describe_request,
    .must_complete = true,
    .advance = advance_request,
    .start = start_request,
    .query = query_request,
    .destroy = destroy_request,
};

static int make_request(struct schedule *schedule, struct error *error)
{
    struct comm *comm = schedule->comm;
    bool is_persistent = schedule->form.kind == FORM_PERSISTENT;
    struct collective *made = request_create(comm->world, &collective_kind, sizeof *made,
                                             &comm->object, is_persistent, error);
    if (!made) {
        schedule_close(schedule);
        return -1;
    }
    take_a_tag(schedule);
    rewind_schedule(schedule);
    schedule->request = &made->request;
    made->schedule = *schedule;
    if (!is_persistent && advance_request(&made->request, error) < 0)
        return -1;
    *schedule->form.request = &made->request;
    return 0;
}

int schedule_submit(struct schedule *schedule, struct error *error)
{
    schedule_wait(schedule);
    if (!schedule_reserve(schedule)) {
        schedule_close(schedule);
        return no_memory(error);
    }
    return schedule->form.kind == FORM_BLOCKING ? run_to_the_end(schedule, error)
                                                : make_request(schedule, error);
}
