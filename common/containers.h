/* uthash's tables and lists, with the programs' policy for lack of memory. */
#ifndef PANDO_COMMON_CONTAINERS_H
#define PANDO_COMMON_CONTAINERS_H

#include "common/memory.h"

#define uthash_fatal(message) mem_exhausted()
#include <uthash.h>
#include <utlist.h>

/* HASH_DEL, saying what analysers cannot see: that only the first item has none before it. */
#define TABLE_REMOVE(table, item)                    \
    do {                                             \
        if (((table) == (item)) != !(item)->hh.prev) \
            __builtin_unreachable();                 \
        HASH_DEL(table, item);                       \
    } while (0)

/* DL_DELETE, saying that the head of a list of several has one after it. */
#define CHAIN_REMOVE(list, item)                                         \
    do {                                                                 \
        if ((list) == (item) && (item)->prev != (item) && !(item)->next) \
            __builtin_unreachable();                                     \
        DL_DELETE(list, item);                                           \
    } while (0)

#endif
