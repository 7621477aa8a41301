/* Keys, attributes and names. A hash table finds an object's cache by its address, and the cache
 * lists the attributes in the order in which they were set.
 *
 * A callback may set and delete any attribute, and other threads run while it waits in MPI. So no
 * pointer to a cache is kept across one, and an attribute is held while its callback runs. */
#include "client/mpi/core/attribute.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include "client/mpi/core/world.h"
#include "common/containers.h"

struct attribute {
    struct keyval *keyval; /* held */
    struct attribute_value value;
    unsigned holders;
    bool is_leaving;               /* its delete callback is running */
    struct attribute *prev, *next; /* `prev` is NULL once it is out of its cache */
};

/* The cache of one object. The world points to the first, as uthash wants. */
struct attributes {
    const struct object *object; /* held */
    struct attribute *list;
    char *name;
    UT_hash_handle hh;
};

#define KEY(index, kind) [(index)-1] = {PREDEFINED_OBJECT(OBJECT_KEYVAL, index), kind}

struct keyval *keyval_predefined(uint32_t index)
{
    static const struct keyval keys[] = {
        KEY(KEY_TAG_UB, OBJECT_COMM),
        KEY(KEY_HOST, OBJECT_COMM),
        KEY(KEY_IO, OBJECT_COMM),
        KEY(KEY_WTIME_IS_GLOBAL, OBJECT_COMM),
        KEY(KEY_UNIVERSE_SIZE, OBJECT_COMM),
        KEY(KEY_LASTUSEDCODE, OBJECT_COMM),
        KEY(KEY_APPNUM, OBJECT_COMM),
        KEY(KEY_WIN_BASE, OBJECT_WIN),
        KEY(KEY_WIN_SIZE, OBJECT_WIN),
        KEY(KEY_WIN_DISP_UNIT, OBJECT_WIN),
        KEY(KEY_WIN_CREATE_FLAVOR, OBJECT_WIN),
        KEY(KEY_WIN_MODEL, OBJECT_WIN),
    };
    return index >= 1 && index <= COUNT_OF(keys) ? (struct keyval *)&keys[index - 1] : NULL;
}

struct keyval *keyval_create(enum object_kind serves, struct keyval_callbacks callbacks,
                             struct error *error)
{
    struct keyval *keyval = object_create(OBJECT_KEYVAL, sizeof *keyval, NULL, error);
    if (keyval) {
        keyval->serves = serves;
        keyval->callbacks = callbacks;
    }
    return keyval;
}

static const char *plural_of(enum object_kind kind)
{
    return kind == OBJECT_COMM ? "communicators" : kind == OBJECT_WIN ? "windows" : "datatypes";
}

int keyval_check(const struct keyval *keyval, enum object_kind kind, struct error *error)
{
    if (keyval->serves != kind)
        return error_raise(error, ERR_KEYVAL, "the key is for %s, not for %s",
                           plural_of(keyval->serves), plural_of(kind));
    return 0;
}

static struct attributes *cache_find(const struct world *world, const struct object *object)
{
    struct attributes *cache;
    HASH_FIND_PTR(world->attributes, &object, cache);
    return cache;
}

static struct attributes *cache_open(struct world *world, const struct object *object,
                                     struct error *error)
{
    struct attributes *cache = cache_find(world, object);
    if (cache || !(cache = allocate(1, sizeof *cache, error)))
        return cache;
    cache->object = object;
    HASH_ADD_PTR(world->attributes, object, cache);
    if (!cache->hh.tbl) {
        free(cache);
        error_format_code(error, ERR_NO_MEM, "no memory for the table of attributes");
        return NULL;
    }
    object_hold(object);
    return cache;
}

static void attribute_drop(struct attribute *attribute)
{
    if (--attribute->holders == 0) {
        object_drop(attribute->keyval);
        free(attribute);
    }
}

static void cache_remove(struct attributes *cache, struct attribute *attribute)
{
    CHAIN_REMOVE(cache->list, attribute);
    attribute->prev = NULL;
    attribute_drop(attribute);
}

static void cache_close(struct world *world, struct attributes *cache)
{
    TABLE_REMOVE(world->attributes, cache);
    while (cache->list)
        cache_remove(cache, cache->list);
    object_drop(cache->object);
    free(cache->name);
    free(cache);
}

static struct attribute *oldest_of(const struct world *world, const struct object *object)
{
    const struct attributes *cache = cache_find(world, object);
    return cache ? cache->list : NULL;
}

static struct attribute *find(const struct world *world, const struct object *object,
                              const struct keyval *keyval)
{
    struct attribute *attribute = oldest_of(world, object);
    while (attribute && attribute->keyval != keyval)
        attribute = attribute->next;
    return attribute;
}

struct attribute_value *attribute_find(const struct world *world, const struct object *object,
                                       const struct keyval *keyval)
{
    struct attribute *attribute = find(world, object, keyval);
    return attribute ? &attribute->value : NULL;
}

static int add(struct world *world, const struct object *object, struct keyval *keyval,
               struct attribute_value value, struct error *error)
{
    struct attributes *cache = cache_open(world, object, error);
    struct attribute *attribute = cache ? allocate(1, sizeof *attribute, error) : NULL;
    if (!attribute)
        return -1;
    *attribute = (struct attribute){object_hold(keyval), value, .holders = 1};
    DL_APPEND(cache->list, attribute);
    return 0;
}

/* A callback that deletes its own attribute is not called again. */
static int erase(struct world *world, const struct object *object, struct attribute *attribute,
                 bool in_any_case, struct error *error)
{
    const struct keyval_callbacks *callbacks = &attribute->keyval->callbacks;
    int result = 0;
    attribute->holders++;
    if (callbacks->delete &&!attribute->is_leaving) {
        attribute->is_leaving = true;
        result = callbacks->delete_caller(attribute->keyval, object, &attribute->value, error);
        attribute->is_leaving = false;
    }
    if (attribute->prev && (result == 0 || in_any_case))
        cache_remove(cache_find(world, object), attribute);
    attribute_drop(attribute);
    return result;
}

int attribute_delete(struct world *world, const struct object *object, struct keyval *keyval,
                     struct error *error)
{
    if (keyval_check(keyval, object->kind, error) < 0)
        return -1;
    if (object_is_predefined(&keyval->object))
        return error_raise(error, ERR_KEYVAL, "a predefined attribute cannot be set or deleted");
    struct attribute *attribute = find(world, object, keyval);
    return attribute ? erase(world, object, attribute, false, error) : 0;
}

int attribute_set(struct world *world, const struct object *object, struct keyval *keyval,
                  struct attribute_value value, struct error *error)
{
    /* The callback may free the key, or set a value itself, which this one then replaces. */
    object_hold(keyval);
    int result = attribute_delete(world, object, keyval, error);
    struct attribute *attribute = result == 0 ? find(world, object, keyval) : NULL;
    if (attribute)
        attribute->value = value;
    else if (result == 0)
        result = add(world, object, keyval, value, error);
    object_drop(keyval);
    return result;
}

static int copy(struct world *world, const struct object *from, const struct object *to,
                struct attribute *attribute, struct error *error)
{
    struct keyval *keyval = attribute->keyval;
    struct attribute_value value;
    if (!attribute->prev || !keyval->callbacks.copy)
        return 0;
    int result = keyval->callbacks.copy_caller(keyval, from, &attribute->value, &value, error);
    return result > 0 ? add(world, to, keyval, value, error) : result;
}

int attributes_copy(struct world *world, const struct object *from, const struct object *to,
                    struct error *error)
{
    struct attribute *list = oldest_of(world, from), *each;
    size_t count = 0;
    DL_COUNT(list, each, count);
    if (count == 0)
        return 0;
    struct attribute **held = allocate(count, sizeof(struct attribute *), error);
    if (!held)
        return -1;
    count = 0;
    DL_FOREACH (list, each) {
        each->holders++;
        held[count++] = each;
    }
    int result = 0;
    for (size_t i = 0; i < count; i++) {
        if (result == 0)
            result = copy(world, from, to, held[i], error);
        attribute_drop(held[i]);
    }
    free(held);
    struct error later;
    if (result < 0)
        (void)attributes_discard_all(world, to, &later);
    return result;
}

static int erase_all(struct world *world, const struct object *object, bool in_any_case,
                     struct error *error)
{
    struct attributes *cache;
    struct error later;
    int result = 0;
    while ((cache = cache_find(world, object)) && cache->list) {
        if (erase(world, object, cache->list->prev, in_any_case, result ? &later : error) < 0)
            result = -1;
        if (result < 0 && !in_any_case)
            return -1;
    }
    if (cache)
        cache_close(world, cache);
    return result;
}

int attributes_delete_all(struct world *world, const struct object *object, struct error *error)
{
    return erase_all(world, object, false, error);
}

int attributes_discard_all(struct world *world, const struct object *object, struct error *error)
{
    return erase_all(world, object, true, error);
}

void attributes_release(struct world *world)
{
    while (world->attributes)
        cache_close(world, world->attributes);
}

/* The standard says that blanks at the end are no part of a name. */
int name_set(struct world *world, const struct object *object, const char *name,
             struct error *error)
{
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    struct attributes *cache = cache_open(world, object, error);
    char *kept = cache ? allocate(length + 1, 1, error) : NULL;
    if (!kept)
        return -1;
    text_give(kept, length + 1, name);
    free(cache->name);
    cache->name = kept;
    return 0;
}

const char *name_of(const struct world *world, const struct object *object)
{
    const struct attributes *cache = cache_find(world, object);
    return cache ? cache->name : NULL;
}
