/* Strict reading of numbers that people and peers write. */
#ifndef PANDO_COMMON_NUMBER_H
#define PANDO_COMMON_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Whether the text is one or more decimal digits and nothing else. */
bool number_is_digits(const char *text);

/* A decimal integer from min to max. */
int number_parse(const char *text, int64_t min, int64_t max, int64_t *number, struct error *error);

/* The same for a field of a PMI message, whose text is NULL if it is missing. */
int number_parse_field(const char *name, const char *text, int64_t min, int64_t max, int *number,
                       struct error *error);

/* The index of the text, in any letter case, among choices such as "ssh|local". */
int number_parse_choice(const char *text, const char *choices, int64_t *index, struct error *error);

/* A count of bytes up to max, which may end in K, M or G (powers of 1,024). */
int number_parse_size(const char *text, int64_t max, int64_t *bytes, struct error *error);

/* For people, such as "1.5 GiB". */
struct excerpt number_format_size(uint64_t bytes);

/* Seconds, which may have a fraction, as milliseconds from min_ms to max_ms. */
int number_parse_seconds(const char *text, int64_t min_ms, int64_t max_ms, int64_t *ms,
                         struct error *error);

#endif
