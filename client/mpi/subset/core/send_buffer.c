/* Only the data goes into the program's buffer, at the first place where it fits. */
#include "client/mpi/subset/core/send_buffer.h"

#include <stdlib.h>

struct buffered_send {
    struct transfer transfer;
    struct buffered_send *next;
};

static void forget_finished(struct send_buffer *buffer)
{
    for (struct buffered_send **link = &buffer->sends, *send; (send = *link);) {
        if (!send->transfer.done) {
            link = &send->next;
            continue;
        }
        *link = send->next;
        free(send);
    }
}

/* Returns where in the list a send at `place` belongs, or NULL. */
static struct buffered_send **find_room(struct send_buffer *buffer, size_t size, char **place)
{
    forget_finished(buffer);
    *place = buffer->memory;
    for (struct buffered_send **link = &buffer->sends;; link = &(*link)->next) {
        char *end = *link ? (*link)->transfer.buffer : buffer->memory + buffer->size;
        if ((size_t)(end - *place) >= size)
            return link;
        if (!*link)
            return NULL;
        *place = end + (*link)->transfer.size;
    }
}

int send_buffer_send(struct send_buffer *buffer, const struct comm *comm,
                     const struct transfer *send, int destination, bool *fits, struct error *error)
{
    char *place;
    *fits = false;
    if (!buffer->memory)
        return 0;
    if (!find_room(buffer, send->size, &place) &&
        channel_progress(comm->world->channel, false, error) < 0)
        return -1;
    struct buffered_send **link = find_room(buffer, send->size, &place);
    if (!link)
        return 0;
    struct buffered_send *copy = malloc(sizeof *copy);
    if (!copy)
        return error_set(error, "out of memory");
    *copy = (struct buffered_send){*send, *link};
    copy->transfer.buffer = send->size ? memcpy(place, send->buffer, send->size) : place;
    *link = copy;
    *fits = true;
    return comm_send(comm, &copy->transfer, destination, false, error);
}

int send_buffer_drain(struct send_buffer *buffer, struct channel *channel, struct error *error)
{
    for (struct buffered_send *send = buffer->sends; send; send = send->next)
        if (transfer_wait(channel, &send->transfer, error) < 0)
            return -1;
    forget_finished(buffer);
    return 0;
}
