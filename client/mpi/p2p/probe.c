/* Probes, matched probes, and the receiving of what those have matched. */
#include "client/mpi/p2p/message.h"
#include "client/mpi/p2p/operation.h"
#include "client/mpi/p2p/p2p.h"

struct message *message_no_proc(void)
{
    static const struct message no_proc = {PREDEFINED_OBJECT(OBJECT_MESSAGE, MESSAGE_NO_PROC)};
    return (struct message *)&no_proc;
}

static bool look(struct channel *channel, struct envelope *envelope, size_t *size,
                 struct unexpected **matched)
{
    return matched ? (*matched = channel_match(channel, envelope, size)) != NULL
                   : channel_probe(channel, envelope, size);
}

/* It sets the message aside if there is a place for it in `matched`. */
static int probe(struct comm *comm, int source, int tag, bool *flag, struct unexpected **matched,
                 struct status *status, struct error *error)
{
    struct world *world = comm->world;
    struct envelope envelope = envelope_in(comm, source, source == RANK_NULL ? TAG_ANY : tag);
    size_t size = 0;
    bool is_found = source == RANK_NULL || look(world->channel, &envelope, &size, matched);
    object_hold(comm); /* another thread may free it during the wait */
    for (bool again = true; !is_found && again; again = !flag) {
        struct wait wait = {wait_describe_probe, comm, NULL, source, tag};
        if ((flag ? progress_poll(world, error) : progress_wait_for(world, NULL, &wait, error)) <
            0) {
            object_drop(comm);
            return -1;
        }
        is_found = look(world->channel, &envelope, &size, matched);
    }
    object_drop(comm);
    if (is_found && status)
        *status = (struct status){envelope.source, envelope.tag, STATUS_KEEPS_ERROR, false, size};
    if (flag)
        *flag = is_found;
    return 0;
}

int p2p_probe(struct comm *comm, int source, int tag, bool *flag, struct status *status,
              struct error *error)
{
    return probe(comm, source, tag, flag, NULL, status, error);
}

static void destroy(struct object *object)
{
    object_drop(((struct message *)object)->comm);
}

int message_probe(struct comm *comm, int source, int tag, bool *flag, struct message **message,
                  struct status *status, struct error *error)
{
    struct unexpected *matched = NULL;
    *message = source == RANK_NULL ? message_no_proc() : NULL;
    object_hold(comm); /* another thread may free it during the wait */
    int result = probe(comm, source, tag, flag, &matched, status, error);
    if (!matched) {
        object_drop(comm);
        return result;
    }
    *message = object_create(OBJECT_MESSAGE, sizeof **message, destroy, error);
    if (!*message)
        return error_set(error, "out of memory for a message that has been matched");
    (*message)->comm = comm;
    (*message)->unexpected = matched;
    return 0;
}

int message_start_receive(struct message **message, struct operation *receive, struct data data,
                          struct error *error)
{
    const struct message *matched = *message;
    if (operation_stage(receive, data, STAGE_TO_WRITE, error) < 0)
        return -1;
    *message = NULL;
    if (matched->comm)
        return channel_receive_matched(matched->comm->world->channel, &receive->transfer,
                                       matched->unexpected, error);
    receive->transfer.envelope = (struct envelope){.source = RANK_NULL, .tag = TAG_ANY};
    receive->transfer.done = true;
    return 0;
}

int message_receive(struct world *world, struct message **message, struct data data,
                    struct status *status, struct error *error)
{
    struct operation receive;
    if (message_start_receive(message, &receive, data, error) < 0)
        return -1;
    return operation_await(&receive, world, NULL, status, error);
}
