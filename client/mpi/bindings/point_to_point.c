/* Sends, receives and probes. A ready send is a standard one. */
#include <stdlib.h>

#include "client/mpi/bindings/internal.h"

enum mode { STANDARD, SYNCHRONOUS, BUFFERED };

/* The arguments that all sends and receives have. */
struct message {
    const void *buffer;
    int count;
    MPI_Datatype type;
    int peer, tag;
    MPI_Comm comm;
};

/* With MPI_PROC_NULL as the peer, the transfer is done already. */
static bool describe(struct call *call, struct message message, bool is_receive,
                     struct transfer *transfer)
{
    size_t size;
    if (!check_comm(call, message.comm) ||
        !check_buffer(call, message.buffer, message.count, message.type, &size))
        return false;
    const struct comm *comm = call->communicator->comm;
    bool is_any = is_receive && message.peer == MPI_ANY_SOURCE,
         is_nobody = message.peer == MPI_PROC_NULL;
    if (!is_any && !is_nobody && (message.peer < 0 || message.peer >= comm->size))
        return call_refuse(call, MPI_ERR_RANK, "there is no rank %d among %d", message.peer,
                           comm->size);
    if (message.tag < 0 && !(is_receive && message.tag == MPI_ANY_TAG))
        return call_refuse(call, MPI_ERR_TAG, "the tag is %d", message.tag);
    struct envelope envelope = {comm->context,
                                !is_receive ? comm->rank
                                : is_any    ? CHANNEL_ANY
                                            : message.peer,
                                message.tag == MPI_ANY_TAG ? CHANNEL_ANY : message.tag};
    if (is_nobody)
        envelope = (struct envelope){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
    *transfer = (struct transfer){envelope, .done = is_nobody, .buffer = (void *)message.buffer,
                                  .size = size};
    return true;
}

static int start_send(struct call *call, struct transfer *send, int destination, enum mode mode)
{
    const struct comm *comm = call->communicator->comm;
    struct error error;
    if (send->done)
        return MPI_SUCCESS;
    if (mode != BUFFERED)
        return call_must(call, comm_send(comm, send, destination, mode == SYNCHRONOUS, &error),
                         &error);
    bool fits;
    call_must(call, send_buffer_send(&library.send_buffer, comm, send, destination, &fits, &error),
              &error);
    send->done = true;
    return fits ? MPI_SUCCESS
                : call_raise(call, MPI_ERR_BUFFER,
                             "the attached buffer of %zu bytes has no room for %zu more",
                             library.send_buffer.size, send->size);
}

static void start_receive(struct call *call, struct transfer *receive)
{
    struct error error;
    if (!receive->done)
        call_must(call, channel_receive(library.world.channel, receive, &error), &error);
}

static int await(struct call *call, const struct transfer *transfer)
{
    struct error error;
    return call_must(call, transfer_wait(library.world.channel, transfer, &error), &error);
}

static int send_and_wait(struct call *call, struct message message, enum mode mode)
{
    struct transfer send;
    if (!describe(call, message, false, &send) || start_send(call, &send, message.peer, mode))
        return call->code;
    return await(call, &send);
}

static int send_with_request(struct call *call, struct message message, enum mode mode,
                             MPI_Request *handle)
{
    struct transfer send;
    if (!describe(call, message, false, &send) || !check_pointer(call, handle, "request"))
        return call->code;
    struct request *request = request_create(call, &send, false);
    *handle = request->handle;
    if (start_send(call, &request->transfer, message.peer, mode) != MPI_SUCCESS) {
        request_destroy(request);
        *handle = MPI_REQUEST_NULL;
    }
    return call->code;
}

#define DEFINE_SENDS(blocking, immediate, mode)                                                    \
    ALSO_MPI(blocking);                                                                            \
    int PMPI_##blocking(const void *buffer, int count, MPI_Datatype type, int destination,         \
                        int tag, MPI_Comm comm)                                                    \
    {                                                                                              \
        return send_and_wait(&CALL, (struct message){buffer, count, type, destination, tag, comm}, \
                             mode);                                                                \
    }                                                                                              \
    int PMPI_##immediate(const void *buffer, int count, MPI_Datatype type, int destination,        \
                         int tag, MPI_Comm comm, MPI_Request *request)                             \
    {                                                                                              \
        return send_with_request(                                                                  \
            &CALL, (struct message){buffer, count, type, destination, tag, comm}, mode, request);  \
    }                                                                                              \
    ALSO_MPI(immediate)

DEFINE_SENDS(Send, Isend, STANDARD);
DEFINE_SENDS(Rsend, Irsend, STANDARD);
DEFINE_SENDS(Ssend, Issend, SYNCHRONOUS);
DEFINE_SENDS(Bsend, Ibsend, BUFFERED);

ALSO_MPI(Recv);
int PMPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    struct call call = CALL;
    struct transfer receive;
    if (!describe(&call, (struct message){buffer, count, type, source, tag, comm}, true, &receive))
        return call.code;
    start_receive(&call, &receive);
    await(&call, &receive);
    return status_of_transfer(&call, &receive, true, status);
}

ALSO_MPI(Irecv);
int PMPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    struct call call = CALL;
    struct transfer receive;
    if (!describe(&call, (struct message){buffer, count, type, source, tag, comm}, true,
                  &receive) ||
        !check_pointer(&call, request, "request"))
        return call.code;
    struct request *started = request_create(&call, &receive, true);
    *request = started->handle;
    start_receive(&call, &started->transfer);
    return MPI_SUCCESS;
}

static int exchange(struct call *call, struct message out, struct message in, MPI_Status *status)
{
    struct transfer send, receive;
    if (!describe(call, out, false, &send) || !describe(call, in, true, &receive))
        return call->code;
    void *copy = NULL;
    if (send.buffer == receive.buffer && send.size && receive.size) {
        if (!(copy = malloc(send.size)))
            return call_raise(call, MPI_ERR_NO_MEM, "cannot allocate %zu bytes", send.size);
        send.buffer = memcpy(copy, send.buffer, send.size);
    }
    start_receive(call, &receive);
    start_send(call, &send, out.peer, STANDARD);
    await(call, &send);
    await(call, &receive);
    free(copy);
    return status_of_transfer(call, &receive, true, status);
}

ALSO_MPI(Sendrecv);
int PMPI_Sendrecv(const void *send_buffer, int send_count, MPI_Datatype send_type, int destination,
                  int send_tag, void *buffer, int count, MPI_Datatype type, int source, int tag,
                  MPI_Comm comm, MPI_Status *status)
{
    return exchange(
        &CALL, (struct message){send_buffer, send_count, send_type, destination, send_tag, comm},
        (struct message){buffer, count, type, source, tag, comm}, status);
}

ALSO_MPI(Sendrecv_replace);
int PMPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type, int destination, int send_tag,
                          int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return exchange(&CALL, (struct message){buffer, count, type, destination, send_tag, comm},
                    (struct message){buffer, count, type, source, tag, comm}, status);
}

/* With no flag, it waits. */
static int probe(struct call *call, struct message message, int *flag, MPI_Status *status)
{
    struct transfer wanted;
    struct error error;
    if (!describe(call, message, true, &wanted))
        return call->code;
    struct channel *channel = library.world.channel;
    bool found = wanted.done || channel_probe(channel, &wanted.envelope, &wanted.message_size);
    for (bool again = true; !found && again; again = !flag) {
        call_must(call, channel_progress(channel, !flag, &error), &error);
        found = channel_probe(channel, &wanted.envelope, &wanted.message_size);
    }
    if (found)
        status_set(status, wanted.envelope.source, wanted.envelope.tag, wanted.message_size, false);
    if (flag)
        *flag = found;
    return MPI_SUCCESS;
}

ALSO_MPI(Probe);
int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return probe(&CALL, (struct message){.peer = source, .tag = tag, .comm = comm}, NULL, status);
}

ALSO_MPI(Iprobe);
int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    struct call call = CALL;
    if (!check_pointer(&call, flag, "flag"))
        return call.code;
    return probe(&call, (struct message){.peer = source, .tag = tag, .comm = comm}, flag, status);
}

ALSO_MPI(Buffer_attach);
int PMPI_Buffer_attach(void *buffer, int size)
{
    struct call call = CALL;
    size_t bytes;
    if (!check_running(&call) || !check_buffer(&call, buffer, size, MPI_BYTE, &bytes))
        return call.code;
    if (library.send_buffer.memory)
        return call_raise(&call, MPI_ERR_BUFFER, "a buffer is attached already");
    library.send_buffer = (struct send_buffer){buffer, bytes};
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
