/* Attributes and names of communicators, datatypes and windows. They are kept apart from their
 * objects, so that a predefined one can be const. */
#ifndef PANDO_CLIENT_MPI_CORE_ATTRIBUTE_H
#define PANDO_CLIENT_MPI_CORE_ATTRIBUTE_H

#include "client/mpi/core/object.h"

struct world;

/* The indices of the predefined keys. */
enum {
    KEY_TAG_UB = 1,
    KEY_HOST,
    KEY_IO,
    KEY_WTIME_IS_GLOBAL,
    KEY_UNIVERSE_SIZE,
    KEY_LASTUSEDCODE,
    KEY_APPNUM,
    KEY_WIN_BASE,
    KEY_WIN_SIZE,
    KEY_WIN_DISP_UNIT,
    KEY_WIN_CREATE_FLAVOR,
    KEY_WIN_MODEL,
};

struct keyval;

/* NULL if that is no index of a predefined one. */
struct keyval *keyval_predefined(uint32_t index);

/* Runs the copy callbacks. */
int attributes_copy(struct world *world, const struct object *from, const struct object *to,
                    struct error *error);
/* As the program frees the object: runs the delete callbacks, newest first, and forgets the name.
 */
int attributes_delete_all(struct world *world, const struct object *object, struct error *error);

int name_set(struct world *world, const struct object *object, const char *name,
             struct error *error);
/* NULL if none has been set. */
const char *name_of(const struct world *world, const struct object *object);

#endif
