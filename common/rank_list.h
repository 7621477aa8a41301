/* Sets of ranks as people write them, such as "0,4-7". */
#ifndef PANDO_COMMON_RANK_LIST_H
#define PANDO_COMMON_RANK_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* It must have only ranks of a job of this size. */
int rank_list_check(const char *list, uint32_t size, struct error *error);
bool rank_list_has(const char *list, uint32_t rank);

#endif
