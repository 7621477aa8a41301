/* Sends, receives and probes. A ready send is a standard one. */
#include "client/mpi/subset/bindings/internal.h"

/* Completes a message that has its peer, tag and mode. */
static bool check_message(struct call *call, struct message *message, const void *buffer, int count,
                          MPI_Datatype type, MPI_Comm comm)
{
    if (!check_comm(call, comm) || !check_data(call, buffer, count, type, &message->data))
        return false;
    int size = call->communicator->comm.size, peer = message->peer;
    bool is_receive = message->mode == RECEIVE;
    if ((peer < 0 || peer >= size) && peer != MPI_PROC_NULL &&
        !(is_receive && peer == MPI_ANY_SOURCE))
        return call_refuse(call, MPI_ERR_RANK, "there is no rank %d among %d", peer, size);
    return message->tag >= 0 || (is_receive && message->tag == MPI_ANY_TAG) ||
           call_refuse(call, MPI_ERR_TAG, "the tag is %d", message->tag);
}

#define MESSAGE(mode_, peer_, tag_)                     \
    {                                                   \
        .peer = (peer_), .tag = (tag_), .mode = (mode_) \
    }

static struct envelope envelope_of(const struct comm *comm, const struct message *message)
{
    if (message->peer == MPI_PROC_NULL)
        return (struct envelope){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
    return (struct envelope){comm->context,
                             message->mode != RECEIVE          ? comm->rank
                             : message->peer == MPI_ANY_SOURCE ? CHANNEL_ANY
                                                               : message->peer,
                             message->tag == MPI_ANY_TAG ? CHANNEL_ANY : message->tag};
}

static int send_buffered(struct call *call, struct transfer *send, int destination)
{
    struct error error;
    bool fits;
    call_must(call,
              send_buffer_send(&library.send_buffer, &call->communicator->comm, send, destination,
                               &fits, &error),
              &error);
    send->done = true;
    return fits ? MPI_SUCCESS
                : call_raise(call, MPI_ERR_BUFFER,
                             "the attached buffer of %zu bytes has no room for %zu more",
                             library.send_buffer.size, send->size);
}

/* After an error, nothing is under way. */
static int start(struct call *call, struct passage *passage, const struct message *message,
                 enum staging staging)
{
    const struct comm *comm = &call->communicator->comm;
    struct error error;
    if (data_stage(&passage->staged, message->data, staging, &error) < 0)
        return call_raise(call, MPI_ERR_NO_MEM, "%s", error.text);
    struct transfer *transfer = &passage->transfer;
    *transfer =
        (struct transfer){envelope_of(comm, message), .done = message->peer == MPI_PROC_NULL,
                          .buffer = passage->staged.bytes, .size = data_size(message->data)};
    if (transfer->done)
        return MPI_SUCCESS;
    if (message->mode == BUFFERED) {
        int code = send_buffered(call, transfer, message->peer);
        data_unstage(&passage->staged, 0);
        return code;
    }
    return call_must(
        call,
        message->mode == RECEIVE
            ? channel_receive(library.world.channel, transfer, &error)
            : comm_send(comm, transfer, message->peer, message->mode == SYNCHRONOUS, &error),
        &error);
}

int passage_start(struct call *call, struct passage *passage, const struct message *message)
{
    return start(call, passage, message, message->mode == RECEIVE ? STAGE_TO_WRITE : STAGE_TO_READ);
}

static int await(struct call *call, struct passage *passage, bool is_receive, MPI_Status *status)
{
    struct error error;
    call_must(call, transfer_wait(library.world.channel, &passage->transfer, &error), &error);
    return passage_finish(call, passage, is_receive, status);
}

static int pass_and_wait(struct call *call, struct message *message, const void *buffer, int count,
                         MPI_Datatype type, MPI_Comm comm, MPI_Status *status)
{
    struct passage passage;
    if (!check_message(call, message, buffer, count, type, comm) ||
        passage_start(call, &passage, message))
        return call->code;
    return await(call, &passage, message->mode == RECEIVE, status);
}

static int make_request(struct call *call, struct message *message, const void *buffer, int count,
                        MPI_Datatype type, MPI_Comm comm, bool is_persistent, MPI_Request *handle)
{
    if (!check_message(call, message, buffer, count, type, comm) ||
        !check_pointer(call, handle, "request"))
        return call->code;
    struct request *request = request_create(call, message);
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    *handle = request->handle;
    if (!is_persistent && passage_start(call, &request->passage, message) != MPI_SUCCESS) {
        request_destroy(request);
        *handle = MPI_REQUEST_NULL;
    }
    return call->code;
}

#define DEFINE_REQUEST(name, buffer_type, mode, is_persistent)                                     \
    int PMPI_##name(buffer_type buffer, int count, MPI_Datatype type, int peer, int tag,           \
                    MPI_Comm comm, MPI_Request *request)                                           \
    {                                                                                              \
        return make_request(&CALL, &(struct message)MESSAGE(mode, peer, tag), buffer, count, type, \
                            comm, is_persistent, request);                                         \
    }                                                                                              \
    ALSO_MPI(name)

#define DEFINE_SENDS(blocking, immediate, mode)                                               \
    int PMPI_##blocking(const void *buffer, int count, MPI_Datatype type, int destination,    \
                        int tag, MPI_Comm comm)                                               \
    {                                                                                         \
        return pass_and_wait(&CALL, &(struct message)MESSAGE(mode, destination, tag), buffer, \
                             count, type, comm, MPI_STATUS_IGNORE);                           \
    }                                                                                         \
    ALSO_MPI(blocking);                                                                       \
    DEFINE_REQUEST(immediate, const void *, mode, false);                                     \
    DEFINE_REQUEST(blocking##_init, const void *, mode, true)

DEFINE_SENDS(Send, Isend, STANDARD);
DEFINE_SENDS(Rsend, Irsend, STANDARD);
DEFINE_SENDS(Ssend, Issend, SYNCHRONOUS);
DEFINE_SENDS(Bsend, Ibsend, BUFFERED);
DEFINE_REQUEST(Irecv, void *, RECEIVE, false);
DEFINE_REQUEST(Recv_init, void *, RECEIVE, true);

ALSO_MPI(Recv);
int PMPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    return pass_and_wait(&CALL, &(struct message)MESSAGE(RECEIVE, source, tag), buffer, count, type,
                         comm, status);
}

static int exchange(struct call *call, const struct message *out, const struct message *in,
                    MPI_Status *status)
{
    struct passage send, receive;
    bool shares_buffer = out->data.base == in->data.base && out->data.count && in->data.count;
    if (start(call, &send, out, shares_buffer ? STAGE_A_COPY : STAGE_TO_READ))
        return call->code;
    bool receives = passage_start(call, &receive, in) == MPI_SUCCESS;
    await(call, &send, false, MPI_STATUS_IGNORE);
    return receives ? await(call, &receive, true, status) : call->code;
}

ALSO_MPI(Sendrecv);
int PMPI_Sendrecv(const void *send_buffer, int send_count, MPI_Datatype send_type, int destination,
                  int send_tag, void *buffer, int count, MPI_Datatype type, int source, int tag,
                  MPI_Comm comm, MPI_Status *status)
{
    struct call call = CALL;
    struct message out = MESSAGE(STANDARD, destination, send_tag),
                   in = MESSAGE(RECEIVE, source, tag);
    if (!check_message(&call, &out, send_buffer, send_count, send_type, comm) ||
        !check_message(&call, &in, buffer, count, type, comm))
        return call.code;
    return exchange(&call, &out, &in, status);
}

ALSO_MPI(Sendrecv_replace);
int PMPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type, int destination, int send_tag,
                          int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return PMPI_Sendrecv(buffer, count, type, destination, send_tag, buffer, count, type, source,
                         tag, comm, status);
}

/* With no flag, it waits. */
static int probe(struct call *call, int source, int tag, MPI_Comm comm, int *flag,
                 MPI_Status *status)
{
    struct message message = MESSAGE(RECEIVE, source, tag);
    struct channel *channel = library.world.channel;
    struct error error;
    size_t size = 0;
    if (!check_message(call, &message, NULL, 0, MPI_BYTE, comm))
        return call->code;
    struct envelope envelope = envelope_of(&call->communicator->comm, &message);
    bool found = source == MPI_PROC_NULL || channel_probe(channel, &envelope, &size);
    for (bool again = true; !found && again; again = !flag) {
        call_must(call, channel_progress(channel, !flag, &error), &error);
        found = channel_probe(channel, &envelope, &size);
    }
    if (found)
        status_set(status, envelope.source, envelope.tag, size, false);
    if (flag)
        *flag = found;
    return MPI_SUCCESS;
}

ALSO_MPI(Probe);
int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return probe(&CALL, source, tag, comm, NULL, status);
}

ALSO_MPI(Iprobe);
int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    struct call call = CALL;
    return check_pointer(&call, flag, "flag") ? probe(&call, source, tag, comm, flag, status)
                                              : call.code;
}

ALSO_MPI(Buffer_attach);
int PMPI_Buffer_attach(void *buffer, int size)
{
    struct call call = CALL;
    struct data data;
    if (!check_running(&call) || !check_data(&call, buffer, size, MPI_BYTE, &data))
        return call.code;
    if (library.send_buffer.memory)
        return call_raise(&call, MPI_ERR_BUFFER, "a buffer is attached already");
    library.send_buffer = (struct send_buffer){buffer, data.count};
    return MPI_SUCCESS;
}

ALSO_MPI(Buffer_detach);
int PMPI_Buffer_detach(void *buffer, int *size)
{
    struct call call = CALL;
    struct error error;
    if (!check_running(&call) || !check_pointer(&call, buffer, "buffer") ||
        !check_pointer(&call, size, "size"))
        return call.code;
    call_must(&call, send_buffer_drain(&library.send_buffer, library.world.channel, &error),
              &error);
    *(void **)buffer = library.send_buffer.memory;
    *size = (int)library.send_buffer.size;
    library.send_buffer = (struct send_buffer){0};
    return MPI_SUCCESS;
}
