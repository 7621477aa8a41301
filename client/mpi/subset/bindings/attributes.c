/* The attributes and names of communicators and datatypes. Programs have few, so all are in one
 * list, the newest first, which is also the order in which they are to be deleted. */
#include <stdio.h>
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

/* Communicators and datatypes are both ints, so their callbacks have the same types. */
struct key {
    struct object object;
    enum kind kind;
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *delete;
    void *state;
};

struct attribute {
    int owner;
    struct key *key; /* NULL for the owner's name */
    void *value;
    struct attribute *next;
    char name[];
};

int MPIR_Dup_fn(MPI_Comm owner, int key, void *state, void *value, void *copy, int *flag)
{
    *(void **)copy = value;
    *flag = true;
    return MPI_SUCCESS;
}

static struct attribute *find(int owner, const struct key *key)
{
    struct attribute *attribute = library.attributes;
    while (attribute && (attribute->owner != owner || attribute->key != key))
        attribute = attribute->next;
    return attribute;
}

static struct attribute *add(struct call *call, int owner, struct key *key, void *value)
{
    struct attribute *attribute = malloc(sizeof *attribute + (key ? 0 : MPI_MAX_OBJECT_NAME));
    if (!check_memory(call, attribute))
        return NULL;
    *attribute = (struct attribute){owner, key ? object_hold(&key->object) : NULL, value,
                                    library.attributes};
    return library.attributes = attribute;
}

static int raise_callback_error(struct call *call, int code)
{
    return call_raise(call, code, "an attribute's callback has returned %d", code);
}

static void forget(struct attribute *attribute)
{
    struct key *key = attribute->key;
    struct attribute **link = &library.attributes;
    while (*link != attribute)
        link = &(*link)->next;
    *link = attribute->next;
    free(attribute);
    if (key)
        object_drop(&key->object);
}

/* The callback may change the list. An attribute whose callback fails stays. */
static int erase(struct call *call, struct attribute *attribute)
{
    struct key *key = attribute->key;
    int code = key && key->delete ? key->delete (attribute->owner, key->object.handle,
                                                 attribute->value, key->state)
                                  : MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        return raise_callback_error(call, code);
    forget(attribute);
    return MPI_SUCCESS;
}

static struct attribute *newest_of(int owner)
{
    struct attribute *attribute = library.attributes;
    while (attribute && attribute->owner != owner)
        attribute = attribute->next;
    return attribute;
}

int attributes_delete_all(struct call *call, int object)
{
    for (struct attribute *attribute; (attribute = newest_of(object));)
        if (erase(call, attribute) != MPI_SUCCESS)
            break;
    return call->code;
}

void attributes_discard_all(struct call *call, int object)
{
    for (struct attribute *attribute; (attribute = newest_of(object));)
        if (erase(call, attribute) != MPI_SUCCESS)
            forget(attribute);
}

int attributes_copy(struct call *call, int from, int to)
{
    for (const struct attribute *each = library.attributes; each && !call->code;
         each = each->next) {
        struct key *key = each->key;
        void *value;
        int is_wanted = false;
        if (each->owner != from || !key || !key->copy)
            continue;
        int code = key->copy(from, key->object.handle, key->state, each->value, &value, &is_wanted);
        if (code != MPI_SUCCESS)
            return raise_callback_error(call, code);
        if (is_wanted)
            add(call, to, key, value);
    }
    return call->code;
}

void attributes_release(void)
{
    for (struct attribute *attribute; (attribute = library.attributes); free(attribute))
        library.attributes = attribute->next;
}

static struct key *check_key(struct call *call, enum kind kind, int handle)
{
    struct key *key = object_find(call, KIND_KEY, handle);
    if (!key || key->kind == kind)
        return key;
    call_raise(call, MPI_ERR_KEYVAL, "the key %#x is for another kind of object", handle);
    return NULL;
}

static bool check_owner(struct call *call, enum kind kind, int owner)
{
    return kind == KIND_COMM ? check_comm(call, owner)
                             : check_type(call, owner, &(const struct datatype *){0});
}

static int create_key(struct call *call, struct key wanted, int *handle)
{
    struct key *key;
    if (!check_running(call) || !check_pointer(call, handle, "result") ||
        !(key = object_create(call, KIND_KEY, sizeof *key, NULL)))
        return call->code;
    wanted.object = key->object;
    *key = wanted;
    return give(call, handle, key->object.handle);
}

static int free_key(struct call *call, enum kind kind, int *handle)
{
    struct key *key = check_pointer(call, handle, "key") ? check_key(call, kind, *handle) : NULL;
    if (!key)
        return call->code;
    object_drop(&key->object);
    return give(call, handle, MPI_KEYVAL_INVALID);
}

/* With no new value, it only deletes. */
static int replace(struct call *call, enum kind kind, int owner, int handle, void *const *value)
{
    struct key *key = check_owner(call, kind, owner) ? check_key(call, kind, handle) : NULL;
    if (!key)
        return call->code;
    struct attribute *old = find(owner, object_hold(&key->object));
    if ((!old || erase(call, old) == MPI_SUCCESS) && value)
        add(call, owner, key, *value);
    object_drop(&key->object);
    return call->code;
}

static const int *predefined_attribute(int key)
{
    static const int tag_limit = TAG_LIMIT, no_host = MPI_PROC_NULL, any_rank = MPI_ANY_SOURCE,
                     no = 0;
    switch (key) {
    case MPI_TAG_UB:
        return &tag_limit;
    case MPI_HOST:
        return &no_host;
    case MPI_IO:
        return &any_rank;
    case MPI_WTIME_IS_GLOBAL:
        return &no;
    case MPI_UNIVERSE_SIZE:
        return &library.world.pmi->universe_size;
    case MPI_APPNUM:
        return &library.world.pmi->appnum;
    case MPI_LASTUSEDCODE:
        return &library.errors.last_class;
    default:
        return NULL;
    }
}

static int get(struct call *call, enum kind kind, int owner, int handle, void *value, int *flag)
{
    if (!check_owner(call, kind, owner) || !check_pointer(call, value, "value"))
        return call->code;
    const int *predefined = kind == KIND_COMM ? predefined_attribute(handle) : NULL;
    if (predefined) {
        *(const int **)value = predefined;
        return give(call, flag,
                    *predefined >= 0 || (handle != MPI_UNIVERSE_SIZE && handle != MPI_APPNUM));
    }
    const struct key *key = check_key(call, kind, handle);
    const struct attribute *attribute = key ? find(owner, key) : NULL;
    if (attribute)
        *(void **)value = attribute->value;
    return key ? give(call, flag, attribute != NULL) : call->code;
}

static int set_name(struct call *call, enum kind kind, int owner, const char *name)
{
    if (!check_owner(call, kind, owner) || !check_pointer(call, name, "name"))
        return call->code;
    struct attribute *attribute = find(owner, NULL);
    if (attribute || (attribute = add(call, owner, NULL, NULL)))
        snprintf(attribute->name, MPI_MAX_OBJECT_NAME, "%s", name);
    return call->code;
}

static int get_name(struct call *call, enum kind kind, int owner, char *name, int *length)
{
    if (!check_owner(call, kind, owner) || !check_pointer(call, name, "name"))
        return call->code;
    const struct attribute *given = find(owner, NULL);
    const char *preset = owner == MPI_COMM_WORLD  ? "MPI_COMM_WORLD"
                         : owner == MPI_COMM_SELF ? "MPI_COMM_SELF"
                                                  : predefined_type_name(owner);
    return give(call, length,
                snprintf(name, MPI_MAX_OBJECT_NAME, "%s",
                         given    ? given->name
                         : preset ? preset
                                  : ""));
}

#define DEFINE_ATTRIBUTES(Owner, kind)                                                             \
    int PMPI_##Owner##_create_keyval(MPI_Comm_copy_attr_function *copy,                            \
                                     MPI_Comm_delete_attr_function *delete, int *key, void *state) \
    {                                                                                              \
        return create_key(&CALL, (struct key){{0}, kind, copy, delete, state}, key);               \
    }                                                                                              \
    int PMPI_##Owner##_free_keyval(int *key)                                                       \
    {                                                                                              \
        return free_key(&CALL, kind, key);                                                         \
    }                                                                                              \
    int PMPI_##Owner##_set_attr(int owner, int key, void *value)                                   \
    {                                                                                              \
        return replace(&CALL, kind, owner, key, &value);                                           \
    }                                                                                              \
    int PMPI_##Owner##_get_attr(int owner, int key, void *value, int *flag)                        \
    {                                                                                              \
        return get(&CALL, kind, owner, key, value, flag);                                          \
    }                                                                                              \
    int PMPI_##Owner##_delete_attr(int owner, int key)                                             \
    {                                                                                              \
        return replace(&CALL, kind, owner, key, NULL);                                             \
    }                                                                                              \
    int PMPI_##Owner##_set_name(int owner, const char *name)                                       \
    {                                                                                              \
        return set_name(&CALL, kind, owner, name);                                                 \
    }                                                                                              \
    int PMPI_##Owner##_get_name(int owner, char *name, int *length)                                \
    {                                                                                              \
        return get_name(&CALL, kind, owner, name, length);                                         \
    }                                                                                              \
    ALSO_MPI(Owner##_create_keyval);                                                               \
    ALSO_MPI(Owner##_free_keyval);                                                                 \
    ALSO_MPI(Owner##_set_attr);                                                                    \
    ALSO_MPI(Owner##_get_attr);                                                                    \
    ALSO_MPI(Owner##_delete_attr);                                                                 \
    ALSO_MPI(Owner##_set_name);                                                                    \
    ALSO_MPI(Owner##_get_name)

DEFINE_ATTRIBUTES(Comm, KIND_COMM);
DEFINE_ATTRIBUTES(Type, KIND_TYPE);

/* The names of MPI-1. */
SAME_AS(Keyval_create, Comm_create_keyval);
SAME_AS(Keyval_free, Comm_free_keyval);
SAME_AS(Attr_put, Comm_set_attr);
SAME_AS(Attr_get, Comm_get_attr);
SAME_AS(Attr_delete, Comm_delete_attr);
