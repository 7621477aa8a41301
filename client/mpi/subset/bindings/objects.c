/* Handles of what a program has made: indices into a table for each kind. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

enum { MOST_OBJECTS = 1 << 21 };

static const struct {
    unsigned first_handle;
    int error;
    const char *name;
} kinds[KIND_COUNT] = {
    [KIND_COMM] = {0x84000000, MPI_ERR_COMM, "communicator"},
    [KIND_GROUP] = {0x88000000, MPI_ERR_GROUP, "group"},
    [KIND_TYPE] = {0x8c000010, MPI_ERR_TYPE, "datatype of the bundled MPI"},
    [KIND_OP] = {0x98000000, MPI_ERR_OP, "operation for this"},
    [KIND_HANDLER] = {0x94000000, MPI_ERR_ARG, "error handler"},
    [KIND_KEY] = {0xa4400000, MPI_ERR_KEYVAL, "attribute key for this"},
};

static bool make_room(struct handle_table *table)
{
    while (table->first_free < table->count && table->objects[table->first_free])
        table->first_free++;
    if (table->first_free < table->count)
        return true;
    unsigned count = MAX(2 * table->count, 16);
    struct object **objects =
        count > MOST_OBJECTS ? NULL : reallocarray(table->objects, count, sizeof(struct object *));
    if (!objects)
        return false;
    memset(objects + table->count, 0, (count - table->count) * sizeof(struct object *));
    table->objects = objects;
    table->count = count;
    return true;
}

void *object_create(struct call *call, enum kind kind, size_t size,
                    void (*destroy)(struct object *object))
{
    struct handle_table *table = &library.tables[kind];
    struct object *object = make_room(table) ? calloc(1, size) : NULL;
    if (!check_memory(call, object))
        return NULL;
    *object = (struct object){(int)(kinds[kind].first_handle + table->first_free), 1, destroy};
    return table->objects[table->first_free] = object;
}

void *object_find(struct call *call, enum kind kind, int handle)
{
    const struct handle_table *table = &library.tables[kind];
    unsigned index = (unsigned)handle - kinds[kind].first_handle;
    if (index < table->count && table->objects[index])
        return table->objects[index];
    call_raise(call, kinds[kind].error, "%#x is no %s", handle, kinds[kind].name);
    return NULL;
}

void object_drop(struct object *object)
{
    if (!object->holders || --object->holders)
        return;
    /* The program's callbacks may still use the handle. */
    if (object->destroy)
        object->destroy(object);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        struct handle_table *table = &library.tables[kind];
        unsigned index = (unsigned)object->handle - kinds[kind].first_handle;
        if (index < table->count) {
            table->objects[index] = NULL;
            table->first_free = MIN(table->first_free, index);
        }
    }
    free(object);
}

/* What the program has not freed. Objects hold each other, so all stop counting first. */
void objects_release(void)
{
    enum { STOP_COUNTING, DESTROY, FREE };
    for (int pass = STOP_COUNTING; pass <= FREE; pass++) {
        for (struct handle_table *table = library.tables; table < library.tables + KIND_COUNT;
             table++) {
            for (unsigned i = 0; i < table->count; i++) {
                struct object *object = table->objects[i];
                if (pass == FREE)
                    free(object);
                else if (object && pass == STOP_COUNTING)
                    object->holders = 0;
                else if (object && object->destroy)
                    object->destroy(object);
            }
            if (pass == FREE) {
                free(table->objects);
                *table = (struct handle_table){0};
            }
        }
    }
}
