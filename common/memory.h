/* Allocation for Pando's own programs, which cannot go on without memory and so end with a
 * message. The libraries that ranks link never call these. */
#ifndef PANDO_COMMON_MEMORY_H
#define PANDO_COMMON_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#include "common/error.h"

#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void mem_exhausted(void);

/* Zeroed. */
NEVER_NULL void *mem_array(size_t count, size_t size);
#define mem_new(type) ((type *)mem_array(1, sizeof(type)))

NEVER_NULL void *mem_resize(void *memory, size_t size);

/* Makes room for one more element in an array that has `count` and has only grown this way. */
NEVER_NULL void *mem_grow(void *array, size_t count, size_t size);

/* The copy is followed by a NUL. */
NEVER_NULL char *mem_copy(const void *data, size_t size);
NEVER_NULL char *mem_string(const char *text);
NEVER_NULL char *mem_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* A stream into a text, which is the caller's to free once the stream is closed. */
NEVER_NULL FILE *mem_stream_open(char **text, size_t *size);
void mem_stream_close(FILE *stream);

/* A NULL-terminated array that shares its strings with the original. */
NEVER_NULL const char **mem_copy_array(const char *const *strings);

/* Frees a NULL-terminated array and its strings. Accepts NULL. */
void mem_free_strings(char **strings);

#endif
