/* How everything that can have a handle begins. Objects are shared by counting their holders, and
 * each handle that the program has is one of those. A predefined object counts nothing, so it may
 * be const. */
#ifndef PANDO_CLIENT_MPI_CORE_OBJECT_H
#define PANDO_CLIENT_MPI_CORE_OBJECT_H

#include "client/mpi/core/errors.h"
#include "common/basics.h"

enum object_kind {
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_ERRHANDLER,
    OBJECT_REQUEST,
    OBJECT_MESSAGE,
    OBJECT_WIN,
    OBJECT_FILE,
    OBJECT_SESSION,
    OBJECT_KEYVAL,
    OBJECT_KINDS
};

/* An ABI makes its handles from indices. 0 is the null handle, and those below this are predefined.
 */
enum { OBJECT_FIRST_INDEX = 128 };

struct object {
    uint32_t holders; /* 0 for a predefined one */
    uint32_t handles; /* how many of the holders are the program */
    uint32_t index;   /* 0 until it first has a handle */
    enum object_kind kind;
    /* Optional. Releases what the object has, but not its own memory. It cannot fail or wait. */
    void (*destroy)(struct object *object);
    struct registry *registry;
    struct errhandler *errhandler; /* held; NULL for the default of its kind */
};

#define PREDEFINED_OBJECT(its_kind, its_index)   \
    {                                            \
        .index = (its_index), .kind = (its_kind) \
    }

/* A function of the program's, whose real type only its binding knows. */
typedef void callback_fn(void);

/* `size` zeroed bytes that begin with an object, which has one holder. */
void *object_create(enum object_kind kind, size_t size, void (*destroy)(struct object *object),
                    struct error *error);
void object_destroy(struct object *object);

/* These two take anything that begins with an object, and NULL. */
static inline void *object_hold(const void *thing)
{
    struct object *object = (struct object *)thing;
    if (object && object->holders)
        object->holders++;
    return object;
}

static inline void object_drop(const void *thing)
{
    struct object *object = (struct object *)thing;
    if (object && object->holders && !--object->holders)
        object_destroy(object);
}

static inline bool object_is_predefined(const struct object *object)
{
    return object->index < OBJECT_FIRST_INDEX && !object->holders;
}

/* As calloc, with ERR_NO_MEM. It succeeds for a count of 0. */
void *allocate(size_t count, size_t size, struct error *error);

/* Copies as much of the text as fits, with a NUL, and returns that length. */
int text_give(char *place, size_t room, const char *text);
/* The same, but it returns the room that the whole text needs. With no room, `place` may be NULL.
 */
int text_offer(char *place, int room, const char *text);

#endif
