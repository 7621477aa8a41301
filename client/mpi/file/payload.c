/* Native data goes straight through the cursor. Other data is converted by way of a small stage, as
 * many whole elements at a time as that holds. */
#include "client/mpi/file/payload.h"

#include <stdlib.h>

#include "client/mpi/datatype/external32.h"

enum { STAGE_SIZE = 256 << 10 };

static bool converts(const struct datarep *datarep, bool is_write)
{
    if (!datarep->registered)
        return datarep->kind == DATAREP_EXTERNAL32;
    return is_write ? datarep_functions(datarep)->write : datarep_functions(datarep)->read;
}

static int measure(struct payload *payload, struct data data, struct error *error)
{
    size_t each = data.type->external_size;
    if (payload->datarep->registered) {
        const struct datatype *layout = datarep_layout(payload->datarep, data.type, error);
        if (!layout)
            return -1;
        each = layout->size;
        object_drop(layout);
    }
    if (each && data.count > PTRDIFF_MAX / each)
        return error_raise(error, ERR_COUNT, "%zu items of %zu bytes are too many for any file",
                           data.count, each);
    payload->size = data.count * each;
    return 0;
}

int payload_open(struct payload *payload, struct data data, const struct datarep *datarep,
                 bool is_write, struct error *error)
{
    object_hold(data.type);
    *payload = (struct payload){0};
    if (!data_size(data) || !converts(datarep, is_write)) {
        cursor_start(&payload->cursor, data, 0);
        payload->size = data_size(data);
        return 0;
    }
    payload->datarep = datarep;
    cursor_start_by_element(&payload->cursor, data, 0);
    return measure(payload, data, error);
}

void payload_close(struct payload *payload)
{
    object_drop(payload->cursor.data.type);
    payload->cursor.data.type = NULL;
    free(payload->stage);
    payload->stage = NULL;
}

char *payload_in_place(const struct payload *payload)
{
    struct data data = payload->cursor.data;
    return !payload->datarep && data_is_packed(data) ? data_bytes(data) : NULL;
}

size_t payload_size_in_memory(const struct payload *payload, size_t moved)
{
    return payload->datarep ? payload->cursor.position : moved;
}

/* Moves the cursor over the elements that fit in `room` bytes of the file, and counts them. */
static ssize_t pass_elements(struct payload *payload, size_t room, size_t *count,
                             struct error *error)
{
    size_t used = 0, each;
    for (const struct datatype *element; (element = cursor_element(&payload->cursor));) {
        if (datarep_element_size(payload->datarep, element, &each, error) < 0)
            return -1;
        struct run run;
        if (!cursor_next(&payload->cursor, (room - used) / each * element->size, &run))
            break;
        *count += run.size / element->size;
        used += run.size / element->size * each;
    }
    return (ssize_t)used;
}

/* Converts whole elements to or from the first `size` bytes of the stage. Returns their size. */
static ssize_t convert(struct payload *payload, size_t size, bool is_write, struct error *error)
{
    if (!payload->datarep->registered)
        return (ssize_t)(is_write ? external32_pack(&payload->cursor, payload->stage, size)
                                  : external32_unpack(&payload->cursor, payload->stage, size));
    const struct datarep_functions *functions = datarep_functions(payload->datarep);
    size_t count = 0;
    ssize_t used = pass_elements(payload, size, &count, error);
    if (used > 0 && functions->call_conversion(is_write ? functions->write : functions->read,
                                               payload->cursor.data, count, payload->stage,
                                               payload->elements, functions->state, error) < 0)
        return error_prefix(error, "data representation \"%s\"", datarep_name(payload->datarep));
    payload->elements += (int64_t)count;
    return used;
}

/* Makes the stage, or enlarges one that cannot hold a single element. */
static int grow(struct payload *payload, struct error *error)
{
    size_t room = payload->room ? 2 * payload->room : MIN(payload->size, STAGE_SIZE);
    char *stage = realloc(payload->stage, room);
    if (!stage)
        return error_raise(error, ERR_NO_MEM, "no memory to convert %zu bytes", room);
    payload->stage = stage;
    payload->room = room;
    return 0;
}

static void seek(struct payload *payload, size_t position)
{
    if (payload->cursor.position != position)
        cursor_start(&payload->cursor, payload->cursor.data, position);
}

int payload_get(struct payload *payload, size_t position, char *bytes, size_t size,
                struct error *error)
{
    if (!payload->datarep) {
        seek(payload, position);
        cursor_pack(&payload->cursor, bytes, size);
        return 0;
    }
    while (size) {
        if (payload->head == payload->tail) {
            ssize_t made = payload->room ? convert(payload, payload->room, true, error) : 0;
            if (made < 0 || (!made && grow(payload, error) < 0))
                return -1;
            payload->head = 0;
            payload->tail = (size_t)made;
        }
        size_t part = MIN(size, payload->tail - payload->head);
        memcpy(bytes, payload->stage + payload->head, part);
        payload->head += part;
        bytes += part;
        size -= part;
    }
    return 0;
}

int payload_put(struct payload *payload, size_t position, const char *bytes, size_t size,
                struct error *error)
{
    if (!payload->datarep) {
        seek(payload, position);
        cursor_unpack(&payload->cursor, bytes, size);
        return 0;
    }
    while (size) {
        if (payload->tail == payload->room && grow(payload, error) < 0)
            return -1;
        size_t part = MIN(size, payload->room - payload->tail);
        memcpy(payload->stage + payload->tail, bytes, part);
        payload->tail += part;
        bytes += part;
        size -= part;
        ssize_t used = convert(payload, payload->tail, false, error);
        if (used < 0)
            return -1;
        payload->tail -= (size_t)used;
        memmove(payload->stage, payload->stage + used, payload->tail);
    }
    return 0;
}
