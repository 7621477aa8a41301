/* A job's stores joined by queues. Each edge keeps its order, and the edges are served at random.
 */
#ifndef PANDO_TESTS_STORE_RIG_H
#define PANDO_TESTS_STORE_RIG_H

#include "kvs/store.h"

struct rig_shape {
    uint32_t hosts, fanout, ranks_each, threshold;
    uint32_t relay_every; /* every such inner host has no ranks; 0 for none */
    uint32_t table_size;
};

struct rig_rank {
    struct rig_host *host;
    uint32_t client;
    bool waiting;
    char *value; /* the last answer; NULL for none */
    uint32_t generation;
};

struct rig_host {
    struct rig *rig;
    uint32_t index, first_rank, ranks;
    struct kvs_table *table;
    struct kvs *kvs;
    struct rig_letter *up, *down; /* on the edge to its parent */
    unsigned sent[PROTOCOL_MAX_TYPE + 1];
};

struct rig {
    struct rig_shape shape;
    struct rig_host *hosts;
    struct rig_rank *ranks;
    uint32_t size, in_flight;
    uint64_t seed;
    size_t largest; /* of all messages */
};

struct rig *rig_create(struct rig_shape shape, uint64_t seed);
void rig_destroy(struct rig *rig);

/* Delivers one message, if there is any. */
bool rig_step(struct rig *rig);
void rig_settle(struct rig *rig);

void rig_put(struct rig *rig, uint32_t rank, const char *key, const char *value);
/* To its next generation, in which it then posts and asks. */
void rig_move_on(struct rig *rig, uint32_t index);
void rig_post(struct rig *rig, uint32_t rank, const char *key, const char *value);

/* These leave the rank waiting until the store answers. A get tries the table first, as libpmi
 * does. */
void rig_enter(struct rig *rig, uint32_t rank);
void rig_ring(struct rig *rig, uint32_t index, const char *value);
/* For the first rank of a host. */
void rig_group_fence(struct rig *rig, uint32_t rank, const struct kvs_group_fence *fence);
void rig_get(struct rig *rig, uint32_t index, const char *key);
void rig_ask(struct rig *rig, uint32_t index, uint32_t owner, const char *key);

/* Takes every rank through a fence. */
void rig_fence(struct rig *rig);

#endif
