/* Attributes and names of communicators, datatypes and windows. They are kept apart from their
 * objects, so that a predefined one can be const. An object that has either is held until
 * attributes_delete_all. */
#ifndef PANDO_CLIENT_MPI_CORE_ATTRIBUTE_H
#define PANDO_CLIENT_MPI_CORE_ATTRIBUTE_H

#include "client/mpi/core/object.h"

struct world;

/* The indices of the predefined keys. Their values are the ABI's to give. */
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

/* What a language reads depends on how the value was set: C gets a pointer to a Fortran integer. */
struct attribute_value {
    enum { VALUE_POINTER, VALUE_INTEGER, VALUE_ADDRESS } form;
    union {
        void *pointer;
        int integer;       /* Fortran's INTEGER */
        ptrdiff_t address; /* Fortran's INTEGER(KIND=MPI_ADDRESS_KIND) */
    };
};

struct keyval;

/* Each calls the key's function in its own language. The first returns 1 if it has made a copy. */
typedef int copy_caller_fn(const struct keyval *keyval, const struct object *object,
                           struct attribute_value *value, struct attribute_value *copy,
                           struct error *error);
typedef int delete_caller_fn(const struct keyval *keyval, const struct object *object,
                             struct attribute_value *value, struct error *error);

struct keyval_callbacks {
    callback_fn *copy, *delete; /* either may be NULL, and is then not called */
    copy_caller_fn *copy_caller;
    delete_caller_fn *delete_caller;
    struct attribute_value state;
};

struct keyval {
    struct object object;
    enum object_kind serves;
    struct keyval_callbacks callbacks;
};

/* NULL if that is no index of a predefined one. */
struct keyval *keyval_predefined(uint32_t index);
struct keyval *keyval_create(enum object_kind serves, struct keyval_callbacks callbacks,
                             struct error *error);
/* Fails unless the key is for that kind of object. */
int keyval_check(const struct keyval *keyval, enum object_kind kind, struct error *error);

/* NULL if there is none. The value stays in place until it is replaced or deleted. */
struct attribute_value *attribute_find(const struct world *world, const struct object *object,
                                       const struct keyval *keyval);
/* These two run the delete callback of the old value, which stays if that fails. */
int attribute_set(struct world *world, const struct object *object, struct keyval *keyval,
                  struct attribute_value value, struct error *error);
int attribute_delete(struct world *world, const struct object *object, struct keyval *keyval,
                     struct error *error);

/* Runs the copy callbacks. After a failure, the copies that were made have been deleted. */
int attributes_copy(struct world *world, const struct object *from, const struct object *to,
                    struct error *error);
/* As the program frees the object: runs the delete callbacks, newest first, and forgets the name.
 * It stops at a callback that fails, whose attribute stays. */
int attributes_delete_all(struct world *world, const struct object *object, struct error *error);
/* The same for an object that goes in any case: it goes on, and returns the first failure. */
int attributes_discard_all(struct world *world, const struct object *object, struct error *error);
/* As the job is left: forgets all attributes and names, and runs no callback. */
void attributes_release(struct world *world);

int name_set(struct world *world, const struct object *object, const char *name,
             struct error *error);
/* NULL if none has been set. */
const char *name_of(const struct world *world, const struct object *object);

#endif
