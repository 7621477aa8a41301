#include "client/mpi/core/registry.h"

#include <stdlib.h>

int registry_grow(struct registry *registry, struct error *error)
{
    uint32_t count = MIN(MAX(2 * registry->count, 16), OBJECT_INDEX_LIMIT - OBJECT_FIRST_INDEX);
    if (count == registry->count)
        return error_set(error, "the program has %u handles, which is the limit", count);
    struct object **objects = reallocarray(registry->objects, count, sizeof(struct object *));
    if (objects)
        registry->objects = objects;
    uint32_t *slots = objects ? reallocarray(registry->free_slots, count, sizeof *slots) : NULL;
    if (!slots)
        return error_set(error, "out of memory for %u handles", count);
    registry->free_slots = slots;
    for (uint32_t slot = count; slot-- > registry->count;) {
        objects[slot] = NULL;
        slots[registry->free_count++] = slot;
    }
    registry->count = count;
    return 0;
}
