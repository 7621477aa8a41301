/* Buffered sends. A buffer takes a message whenever the messages in it, with that one, have no more
 * bytes than it has. So it takes all that the standard's circular model does, whatever
 * MPI_BSEND_OVERHEAD is. The data goes into the program's memory, which is used as a ring, or into
 * the heap if older messages are in the way. Every step takes constant time. */
#include "client/mpi/p2p/send_buffer.h"

#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/core/session.h"
#include "client/mpi/p2p/operation.h"

struct entry {
    struct operation send;
    struct send_buffer *buffer;
    uint64_t number;
    struct entry *prev, *next;
    struct entry *prev_in_ring, *next_in_ring; /* the former is NULL unless it is in the ring */
    char data[];                               /* unless it is in the ring */
};

struct flush {
    struct request request;
    uint64_t first_later; /* the number of the first entry that it does not wait for */
    struct flush *prev, *next;
};

struct send_buffer {
    struct object object;
    struct world *world;
    const struct session *session; /* whose end is the buffer's, or NULL */
    char *memory;
    size_t size, used;
    uint64_t next_number;
    struct entry *pending, *ring; /* oldest first; each holds the buffer until it is freed */
    struct entry *sent;           /* which `sweeper` frees, since the channel may still use them */
    struct task sweeper;
    struct flush *flushes; /* oldest first */
    struct send_buffer *prev, *next;
};

/* It exists from the first attach until the job is left. */
struct send_buffers {
    struct finalizer finalizer;
    struct world *world;
    struct object *of_process;
    struct send_buffer *all;
};

/* NULL if the process has never attached one. */
static struct object **slot_of(struct world *world, struct object *owner)
{
    if (!owner)
        return world->send_buffers ? &world->send_buffers->of_process : NULL;
    return owner->kind == OBJECT_COMM ? &((struct comm *)owner)->send_buffer
                                      : &((struct session *)owner)->send_buffer;
}

static struct send_buffer *buffer_of(struct world *world, struct object *owner)
{
    struct object **slot = slot_of(world, owner);
    return slot ? (struct send_buffer *)*slot : NULL;
}

static int sweep(struct task *task, struct error *error)
{
    struct send_buffer *buffer = CONTAINER_OF(task, struct send_buffer, sweeper);
    task_cancel(buffer->world, task);
    for (struct entry *entry = buffer->sent, *next; entry; entry = next) {
        next = buffer->sent = entry->next;
        free(entry);
        object_drop(buffer);
    }
    return 0;
}

static void on_sent(struct transfer *transfer)
{
    struct entry *entry = CONTAINER_OF(transfer, struct entry, send.transfer);
    struct send_buffer *buffer = entry->buffer;
    buffer->used -= transfer->size;
    if (entry->prev_in_ring)
        DL_DELETE2(buffer->ring, entry, prev_in_ring, next_in_ring);
    DL_DELETE(buffer->pending, entry);
    LL_PREPEND(buffer->sent, entry);
    task_wake(buffer->world, &buffer->sweeper);
    uint64_t oldest = buffer->pending ? buffer->pending->number : UINT64_MAX;
    for (struct flush *flush; (flush = buffer->flushes) && flush->first_later <= oldest;) {
        DL_DELETE(buffer->flushes, flush);
        request_complete(&flush->request);
    }
}

/* NULL if there is none. */
static char *room_in_ring(const struct send_buffer *buffer, size_t size)
{
    if (buffer->memory == BUFFER_AUTOMATIC || !size)
        return NULL;
    if (!buffer->ring)
        return buffer->memory;
    const struct transfer *newest = &buffer->ring->prev_in_ring->send.transfer;
    char *head = buffer->ring->send.transfer.buffer, *tail = (char *)newest->buffer + newest->size;
    if (tail <= head)
        return (size_t)(head - tail) >= size ? tail : NULL;
    if ((size_t)(buffer->memory + buffer->size - tail) >= size)
        return tail;
    return (size_t)(head - buffer->memory) >= size ? buffer->memory : NULL;
}

static bool has_room(const struct send_buffer *buffer, size_t size)
{
    return buffer->memory == BUFFER_AUTOMATIC || size <= buffer->size - buffer->used;
}

/* A turn of the channel may take only part of what has come, so it goes on while that helps. */
static int make_room(struct send_buffer *buffer, size_t size, struct error *error)
{
    for (size_t before = SIZE_MAX; !has_room(buffer, size) && buffer->used < before;) {
        before = buffer->used;
        if (progress_poll(buffer->world, error) < 0)
            return -1;
    }
    if (has_room(buffer, size))
        return 0;
    return error_raise(error, ERR_BUFFER,
                       "the attached buffer of %zu bytes has no room for %zu more; attach a larger "
                       "one, or MPI_BUFFER_AUTOMATIC",
                       buffer->size, size);
}

static struct entry *add_entry(struct send_buffer *buffer, struct data data, struct error *error)
{
    size_t size = data_size(data);
    char *place = room_in_ring(buffer, size);
    struct entry *entry = malloc(sizeof *entry + (place ? 0 : size));
    if (!entry) {
        error_format_code(error, ERR_NO_MEM, "out of memory to buffer %zu bytes", size);
        return NULL;
    }
    *entry = (struct entry){.send.transfer = {.buffer = place ? place : entry->data, .size = size},
                            .buffer = object_hold(buffer),
                            .number = buffer->next_number++};
    data_pack(data, entry->send.transfer.buffer);
    buffer->used += size;
    DL_APPEND(buffer->pending, entry);
    if (place)
        DL_APPEND2(buffer->ring, entry, prev_in_ring, next_in_ring);
    return entry;
}

int send_buffer_send(struct comm *comm, struct data data, int dest, int tag, struct error *error)
{
    if (dest == RANK_NULL)
        return 0;
    struct send_buffer *buffer = buffer_of(comm->world, &comm->object);
    if (!buffer && comm->session)
        buffer = buffer_of(comm->world, &comm->session->object);
    if (!buffer && !(buffer = buffer_of(comm->world, NULL)))
        return error_raise(error, ERR_BUFFER,
                           "no buffer is attached; call MPI_Buffer_attach before a buffered send");
    object_hold(buffer);
    struct entry *entry =
        make_room(buffer, data_size(data), error) < 0 ? NULL : add_entry(buffer, data, error);
    object_drop(buffer);
    if (!entry || operation_send(&entry->send, comm, dest, tag, false, error) < 0)
        return -1;
    if (entry->send.transfer.done)
        on_sent(&entry->send.transfer);
    else
        entry->send.transfer.finished = on_sent;
    return sweep(&buffer->sweeper, error);
}

static struct request *start_flush(struct world *world, struct send_buffer *buffer,
                                   struct object *owner, struct error *error)
{
    static const struct request_kind kind = {0};
    struct flush *flush = request_create(world, &kind, sizeof *flush, owner, false, error);
    if (!flush)
        return NULL;
    if (buffer && buffer->pending) {
        flush->first_later = buffer->next_number;
        DL_APPEND(buffer->flushes, flush);
    } else {
        request_complete(&flush->request);
    }
    return &flush->request;
}

static int drain(struct send_buffer *buffer, struct error *error)
{
    struct request *flush = start_flush(buffer->world, buffer, NULL, error);
    if (!flush)
        return -1;
    object_hold(buffer);
    int result = request_await(flush, NULL, error);
    sweep(&buffer->sweeper, error);
    object_drop(buffer);
    object_drop(flush);
    return result;
}

struct request *send_buffer_iflush(struct world *world, struct object *owner, struct error *error)
{
    return start_flush(world, buffer_of(world, owner), owner, error);
}

int send_buffer_flush(struct world *world, struct object *owner, struct error *error)
{
    struct send_buffer *buffer = buffer_of(world, owner);
    return buffer ? drain(buffer, error) : 0;
}

int send_buffer_close(struct world *world, struct object **slot, struct error *error)
{
    struct send_buffer *buffer = (struct send_buffer *)*slot;
    if (!buffer)
        return 0;
    *slot = NULL;
    if (drain(buffer, error) < 0) {
        *slot = &buffer->object;
        return -1;
    }
    object_drop(buffer);
    return 0;
}

int send_buffer_detach(struct world *world, struct object *owner, void **memory, size_t *size,
                       struct error *error)
{
    const struct send_buffer *buffer = buffer_of(world, owner);
    *memory = buffer ? buffer->memory : NULL;
    *size = buffer ? buffer->size : 0;
    return buffer ? send_buffer_close(world, slot_of(world, owner), error) : 0;
}

static struct send_buffer *first_busy(struct send_buffers *buffers, const struct session *session,
                                      bool is_last)
{
    struct send_buffer *buffer = buffers->all;
    while (buffer && !(buffer->pending && (is_last || buffer->session == session)))
        buffer = buffer->next;
    return buffer;
}

/* The program may free a buffer's memory once MPI or the buffer's session is finalized. */
static int finalize(struct finalizer *finalizer, struct session *session, bool is_last,
                    struct error *error)
{
    struct send_buffers *buffers = (struct send_buffers *)finalizer;
    struct world *world = buffers->world;
    for (struct send_buffer *buffer; (buffer = first_busy(buffers, session, is_last));)
        if (drain(buffer, error) < 0)
            return -1;
    if ((session && send_buffer_close(world, &session->send_buffer, error) < 0) ||
        ((!session || is_last) && send_buffer_close(world, &buffers->of_process, error) < 0))
        return -1;
    if (!is_last)
        return 0;
    for (struct send_buffer *buffer = buffers->all; buffer; buffer = buffer->next)
        buffer->prev = NULL; /* it is on no list, and goes with its communicator */
    free(buffers);
    world->send_buffers = NULL;
    return 0;
}

static void destroy(struct object *object)
{
    struct send_buffer *buffer = (struct send_buffer *)object;
    if (buffer->prev)
        DL_DELETE(buffer->world->send_buffers->all, buffer);
}

static int open_buffers(struct world *world, struct error *error)
{
    if (world->send_buffers)
        return 0;
    if (!(world->send_buffers = allocate(1, sizeof *world->send_buffers, error)))
        return -1;
    *world->send_buffers = (struct send_buffers){{.run = finalize}, world};
    world_add_finalizer(world, &world->send_buffers->finalizer);
    return 0;
}

int send_buffer_attach(struct world *world, struct object *owner, void *memory, size_t size,
                       struct error *error)
{
    if (!memory && size)
        return error_raise(error, ERR_BUFFER, "the buffer of %zu bytes is NULL", size);
    if (buffer_of(world, owner))
        return error_raise(error, ERR_BUFFER, "a buffer is attached already; detach it first");
    struct send_buffer *buffer;
    /* It never has a handle, so its kind does not matter. */
    if (open_buffers(world, error) < 0 ||
        !(buffer = object_create(OBJECT_MESSAGE, sizeof *buffer, destroy, error)))
        return -1;
    buffer->world = world;
    if (owner)
        buffer->session =
            owner->kind == OBJECT_COMM ? ((struct comm *)owner)->session : (struct session *)owner;
    buffer->memory = memory;
    buffer->size = memory == BUFFER_AUTOMATIC ? 0 : size;
    buffer->sweeper.run = sweep;
    DL_APPEND(world->send_buffers->all, buffer);
    *slot_of(world, owner) = &buffer->object;
    return 0;
}
