/* Reads the dynamic section of an object that the loader has mapped, and perhaps not relocated. */
#ifndef PANDO_CLIENT_REDIRECT_LOADED_H
#define PANDO_CLIENT_REDIRECT_LOADED_H

#include <link.h>
#include <stdbool.h>

/* 0 or NULL if the object has no such entry. */
size_t loaded_value(const struct link_map *object, long tag);
const void *loaded_table(const struct link_map *object, long tag);

/* Empty if it has none. */
const char *loaded_soname(const struct link_map *object);
const struct link_map *loaded_first(const struct link_map *any);

/* The symbols that it takes from other objects lie below this index. */
size_t loaded_import_limit(const struct link_map *object);
bool loaded_defines(const struct link_map *object, const char *name);

#endif
