/* Slurm's host ranges: `c[1-3,7]`, `host-[001-012]`, `rack[1-2]n[1-4]`. */
#ifndef PANDO_COMMON_HOST_RANGE_H
#define PANDO_COMMON_HOST_RANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum { HOST_MAX_NAME = 253 };

typedef int host_range_fn(void *context, const char *name, struct error *error);

/* Calls back with each name in order. A pattern with too many names is refused before the first. */
int host_range_expand(const char *pattern, host_range_fn *each, void *context, struct error *error);
/* Cuts the first pattern off a list with commas. It may be empty. */
char *host_range_next(char **list);
/* The names of such a list, for mem_free_strings. */
char **host_range_list(const char *list, size_t *count, struct error *error);

/* A list that expands to these names in this order, to be freed. Slurm before 23.02 takes no text
 * after a range. */
char *host_range_compress(const char *const *names, size_t count, bool for_slurm);

/* How many names a pattern has, without making them. */
int host_range_count(const char *pattern, struct error *error);

/* Equal for all spellings of a host's name, and seldom for two hosts. */
uint32_t host_name_digest(const char *name);

enum host_name_match { HOST_NAMES_DIFFER, HOST_NAME_IS_SHORT_FOR_OTHER, HOST_NAMES_ARE_EQUAL };
/* Letter case, a final dot and the way of writing an IPv6 address do not count. */
enum host_name_match host_name_match(const char *one, const char *other);

#endif
