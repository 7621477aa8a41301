/* Info objects: keys with values, in the order in which they were first set. Whatever only reads
 * one takes NULL as empty. */
#ifndef PANDO_CLIENT_MPI_CORE_INFO_H
#define PANDO_CLIENT_MPI_CORE_INFO_H

#include "client/mpi/core/object.h"

enum { INFO_ENV = 1 };

struct info {
    struct object object;
    int count;
    struct info_entry {
        char *key, *value;
    } * entries;
};

struct info *info_create(struct error *error);
struct info *info_dup(const struct info *info, struct error *error);

/* NULL if there is no such key. */
const char *info_get(const struct info *info, const char *key);
/* These give `preset` if the key is missing or its value is not of that type. */
bool info_get_bool(const struct info *info, const char *key, bool preset);
int64_t info_get_number(const struct info *info, const char *key, int64_t preset);

int info_set(struct info *info, const char *key, const char *value, struct error *error);
int info_set_number(struct info *info, const char *key, int64_t value, struct error *error);
int info_delete(struct info *info, const char *key, struct error *error);
/* Takes the values of those keys that `hints` has already. */
int info_update(struct info *hints, const struct info *given, struct error *error);

/* The longest key and value are the ABI's to say. */
int info_check_key(const char *key, size_t longest, struct error *error);
int info_check_value(const char *value, size_t longest, struct error *error);
int info_nth_key(const struct info *info, int n, char *key, size_t room, struct error *error);

#endif
