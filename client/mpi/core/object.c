#include "client/mpi/core/object.h"

#include <stdlib.h>

#include "client/mpi/core/registry.h"

void *allocate(size_t count, size_t size, struct error *error)
{
    void *memory = calloc(MAX(count, 1), MAX(size, 1));
    if (!memory)
        error_format_code(error, ERR_NO_MEM, "out of memory for %zu times %zu bytes", count, size);
    return memory;
}

void *object_create(enum object_kind kind, size_t size, void (*destroy)(struct object *object),
                    struct error *error)
{
    struct object *object = allocate(1, size, error);
    if (object)
        *object = (struct object){.holders = 1, .kind = kind, .destroy = destroy};
    return object;
}

void object_destroy(struct object *object)
{
    /* A callback may still be given its handle. */
    if (object->destroy)
        object->destroy(object);
    if (object->registry)
        registry_remove(object);
    object_drop(object->errhandler);
    free(object);
}

int text_give(char *place, size_t room, const char *text)
{
    if (!room)
        return 0;
    size_t length = strnlen(text, room - 1);
    memcpy(place, text, length);
    place[length] = '\0';
    return (int)length;
}

int text_offer(char *place, int room, const char *text)
{
    text_give(place, (size_t)room, text);
    return (int)strlen(text) + 1;
}
