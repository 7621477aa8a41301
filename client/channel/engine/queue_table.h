/* A hash table of the heads of queues, which its user links. All zeros is an empty one. */
#ifndef PANDO_CLIENT_CHANNEL_ENGINE_QUEUE_TABLE_H
#define PANDO_CLIENT_CHANNEL_ENGINE_QUEUE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct queue_key {
    uint64_t high, low;
};

struct queue {
    struct queue_key key;
    union {
        void *head; /* NULL in a free slot */
        struct transfer *receives;
        struct unexpected *messages;
        struct listener *listeners;
    };
};

struct queue_table {
    struct queue *slots;
    size_t capacity, count;
    uint64_t steps; /* slots looked at so far */
};

/* A queue stays in place until the next one is added or removed. */

struct queue *queue_table_find(struct queue_table *table, struct queue_key key);
/* Finds the queue, or adds one that the caller must give a head. NULL if there is no memory. */
struct queue *queue_table_add(struct queue_table *table, struct queue_key key);
void queue_table_remove(struct queue_table *table, struct queue *queue);
void queue_table_release(struct queue_table *table);

#endif
