/* uthash's tables and lists, with the programs' policy for lack of memory. */
#ifndef PANDO_COMMON_CONTAINERS_H
#define PANDO_COMMON_CONTAINERS_H

#include "common/memory.h"

#define uthash_fatal(message) mem_exhausted()
#include <uthash.h>
#include <utlist.h>

#endif
