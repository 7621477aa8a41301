/* The indices of the objects that have had a handle. An object keeps its index until it ends. */
#ifndef PANDO_CLIENT_MPI_CORE_REGISTRY_H
#define PANDO_CLIENT_MPI_CORE_REGISTRY_H

#include "client/mpi/core/object.h"

/* Every ABI has room for this in a handle. */
enum { OBJECT_INDEX_LIMIT = 1 << 26 };

/* Zero to begin with. */
struct registry {
    struct object **objects; /* from OBJECT_FIRST_INDEX on; NULL where the index is free */
    uint32_t *free_slots;
    uint32_t count, free_count;
};

/* For a registry with no free slot. */
int registry_grow(struct registry *registry, struct error *error);

/* There must be a free slot. */
static inline void registry_add(struct registry *registry, struct object *object)
{
    uint32_t slot = registry->free_slots[--registry->free_count];
    registry->objects[slot] = object;
    object->registry = registry;
    object->index = OBJECT_FIRST_INDEX + slot;
}

static inline void registry_remove(struct object *object)
{
    struct registry *registry = object->registry;
    uint32_t slot = object->index - OBJECT_FIRST_INDEX;
    registry->objects[slot] = NULL;
    registry->free_slots[registry->free_count++] = slot;
    object->registry = NULL;
}

/* NULL unless an object of this kind has the index. */
static inline struct object *registry_find(const struct registry *registry, enum object_kind kind,
                                           uint32_t index)
{
    uint32_t slot = index - OBJECT_FIRST_INDEX;
    struct object *object = slot < registry->count ? registry->objects[slot] : NULL;
    return object && object->kind == kind ? object : NULL;
}

#endif
