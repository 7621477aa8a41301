#include "client/mpi/core/info.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/number.h"

static void destroy(struct object *object)
{
    struct info *info = (struct info *)object;
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
}

struct info *info_create(struct error *error)
{
    return object_create(OBJECT_INFO, sizeof(struct info), destroy, error);
}

static int append(struct info *info, const char *key, const char *value, struct error *error)
{
    struct info_entry entry = {strdup(key), strdup(value)}, *entries = info->entries;
    if (entry.key && entry.value && powerof2(info->count))
        entries = reallocarray(entries, 2 * (size_t)MAX(info->count, 1), sizeof entry);
    if (!entry.key || !entry.value || !entries) {
        free(entry.key);
        free(entry.value);
        return error_raise(error, ERR_NO_MEM, "out of memory");
    }
    entries[info->count++] = entry;
    info->entries = entries;
    return 0;
}

struct info *info_dup(const struct info *info, struct error *error)
{
    struct info *copy = info_create(error);
    for (int i = 0; copy && info && i < info->count; i++) {
        if (append(copy, info->entries[i].key, info->entries[i].value, error) < 0) {
            object_drop(copy);
            return NULL;
        }
    }
    return copy;
}

static struct info_entry *find(const struct info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (text_is(info->entries[i].key, key))
            return &info->entries[i];
    return NULL;
}

const char *info_get(const struct info *info, const char *key)
{
    const struct info_entry *entry = find(info, key);
    return entry ? entry->value : NULL;
}

/* The standard has blanks around a boolean or a number ignored. False if there is no single word.
 */
static bool get_word(const struct info *info, const char *key, char word[static 32])
{
    const char *value = info_get(info, key);
    char more;
    return value && sscanf(value, "%31s %c", word, &more) == 1;
}

bool info_get_bool(const struct info *info, const char *key, bool preset)
{
    char word[32];
    return get_word(info, key, word) && strcasecmp(word, preset ? "false" : "true") == 0 ? !preset
                                                                                         : preset;
}

int64_t info_get_number(const struct info *info, const char *key, int64_t preset)
{
    char word[32];
    int64_t number;
    struct error unused;
    return get_word(info, key, word) &&
                   number_parse(word + (*word == '+'), INT64_MIN, INT64_MAX, &number, &unused) == 0
               ? number
               : preset;
}

int info_set(struct info *info, const char *key, const char *value, struct error *error)
{
    struct info_entry *entry = find(info, key);
    if (!entry)
        return append(info, key, value, error);
    char *copy = strdup(value);
    if (!copy)
        return error_raise(error, ERR_NO_MEM, "out of memory");
    free(entry->value);
    entry->value = copy;
    return 0;
}

int info_set_number(struct info *info, const char *key, int64_t value, struct error *error)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRId64, value);
    return info_set(info, key, text, error);
}

int info_delete(struct info *info, const char *key, struct error *error)
{
    struct info_entry *entry = find(info, key);
    if (!entry)
        return error_raise(error, ERR_INFO_NOKEY, "the info object has no key '%s'",
                           error_excerpt(key).text);
    free(entry->key);
    free(entry->value);
    memmove(entry, entry + 1, (size_t)(info->entries + --info->count - entry) * sizeof *entry);
    return 0;
}

int info_update(struct info *hints, const struct info *given, struct error *error)
{
    for (int i = 0; i < hints->count; i++) {
        const char *key = hints->entries[i].key, *value = info_get(given, key);
        if (value && info_set(hints, key, value, error) < 0)
            return -1;
    }
    return 0;
}

int info_check_key(const char *key, size_t longest, struct error *error)
{
    if (*key && strlen(key) <= longest)
        return 0;
    return error_raise(error, ERR_INFO_KEY, "the key has %zu characters; expected 1 to %zu",
                       strlen(key), longest);
}

int info_check_value(const char *value, size_t longest, struct error *error)
{
    if (strlen(value) <= longest)
        return 0;
    return error_raise(error, ERR_INFO_VALUE, "the value has %zu characters; %zu are the limit",
                       strlen(value), longest);
}

int info_nth_key(const struct info *info, int n, char *key, size_t room, struct error *error)
{
    if (n < 0 || n >= info->count)
        return error_raise(error, ERR_ARG, "there is no key %d among %d", n, info->count);
    text_give(key, room, info->entries[n].key);
    return 0;
}
