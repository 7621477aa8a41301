/* Linear probing in a table that is at most half full. A queue costs no allocation of its own,
 * since many live for one message only. */
#include "client/channel/engine/queue_table.h"

#include <stdbool.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 32, MOST_KEPT_EMPTY = 1024 };

/* Keys often differ in a few bits only, which may be any. */
static size_t home_of(const struct queue_table *table, struct queue_key key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = key.high * odd + key.low;
    hash = (hash ^ hash >> 32) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return (hash ^ hash >> 32) & (table->capacity - 1);
}

/* The key's slot, or else the free one that it would get. */
static struct queue *slot_for(struct queue_table *table, struct queue_key key)
{
    for (size_t i = home_of(table, key);; i = (i + 1) & (table->capacity - 1)) {
        struct queue *slot = &table->slots[i];
        table->steps++;
        if (!slot->head || (slot->key.high == key.high && slot->key.low == key.low))
            return slot;
    }
}

static bool grow(struct queue_table *table)
{
    struct queue *old = table->slots;
    size_t old_capacity = table->capacity, capacity = old ? 2 * old_capacity : FIRST_CAPACITY;
    struct queue *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->capacity = capacity;
    for (size_t i = 0; old && i < old_capacity; i++)
        if (old[i].head)
            *slot_for(table, old[i].key) = old[i];
    free(old);
    return true;
}

struct queue *queue_table_find(struct queue_table *table, struct queue_key key)
{
    struct queue *slot = table->count ? slot_for(table, key) : NULL;
    return slot && slot->head ? slot : NULL;
}

struct queue *queue_table_add(struct queue_table *table, struct queue_key key)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return NULL;
    struct queue *slot = slot_for(table, key);
    if (!slot->head) {
        slot->key = key;
        table->count++;
    }
    return slot;
}

/* Those that were pushed past the slot move back, so that no search stops short of them. */
void queue_table_remove(struct queue_table *table, struct queue *queue)
{
    size_t mask = table->capacity - 1, hole = (size_t)(queue - table->slots);
    for (size_t i = (hole + 1) & mask; table->slots[i].head; i = (i + 1) & mask) {
        table->steps++;
        if (((i - home_of(table, table->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].head = NULL;
    if (--table->count == 0 && table->capacity > MOST_KEPT_EMPTY)
        queue_table_release(table);
}

void queue_table_release(struct queue_table *table)
{
    free(table->slots);
    *table = (struct queue_table){.steps = table->steps};
}
