/* One daemon's part of one job's key-value store: a state machine with no I/O of its own.
 *
 * There are two kinds of value. One that is *put* becomes visible to all ranks, its own included,
 * at the next fence. One that is *posted* is filed under its owner's rank and generation, needs no
 * fence, and never changes.
 *
 * The daemons of a job form a tree, and each edge must deliver its messages in order. Local ranks
 * are called clients, and are numbered from 0. */
#ifndef PANDO_KVS_STORE_H
#define PANDO_KVS_STORE_H

#include "kvs/messages.h"
#include "kvs/table.h"

/* An edge is one of these, or the number of a branch. */
enum { KVS_UP = -1, KVS_HERE = -2 };

struct msg kvs_group_fence_encode(uint64_t job, const struct kvs_group_fence *fence);
int kvs_group_fence_decode(struct kvs_group_fence *fence, struct msg_reader *msg,
                           struct error *error);

/* A callback may come before the call that causes it returns, and must not call the store, but
 * for kvs_add_to_group_fence. */
struct kvs_ops {
    void (*send)(void *context, int edge, struct bytes message);
    int (*edge_toward)(void *context, uint32_t rank);
    /* Every rank of the job has entered the fence. */
    void (*released)(void *context);
    /* Answer kvs_get and kvs_ask. `value` is NULL if there is none. */
    void (*got)(void *context, uint32_t client, const struct bytes *value);
    void (*answered)(void *context, uint32_t client, struct kvs_poster owner,
                     const struct bytes *value);
    void (*ring_closed)(void *context, uint32_t client, uint32_t position, const char *left,
                        const char *right);
    /* At the root, where other jobs take part: this job's ranks have all arrived. After false, the
     * callee calls kvs_end_group_fence when the others' have too. */
    bool (*may_end_group_fence)(void *context, const struct kvs_group_fence *fence);
    void (*group_fence_ended)(void *context, struct bytes message);
    /* Optional: someone has begun to wait for a post of a local rank. */
    void (*awaited)(void *context, struct kvs_poster owner);
};

struct kvs_config {
    uint64_t job;
    uint32_t size; /* of the job */
    uint32_t clients, branches;
    bool is_root;
    uint32_t threshold; /* a fence brings its values down if they have at most this many bytes */
    struct kvs_table *table; /* freshly formatted; the caller's to free */
};

struct kvs_counters {
    uint64_t fences;
    uint64_t fetches; /* requests sent up, for one key or for a batch */
    uint64_t asks;    /* requests sent toward an owner */
};

struct kvs;

struct kvs *kvs_create(const struct kvs_config *config, const struct kvs_ops *ops, void *context);
void kvs_destroy(struct kvs *kvs);

/* A value that is there from the start. All daemons make the same presets, before all else. */
int kvs_preset(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error);

int kvs_put(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error);
/* Each client calls this once a fence, and does not read the table until it is released. */
int kvs_enter_fence(struct kvs *kvs, struct error *error);
/* Like a fence, this takes all ranks. Each learns its position in a ring, and its neighbours'
 * values. */
void kvs_enter_ring(struct kvs *kvs, uint32_t client, const char *value);
/* Whether someone here waits for all ranks, in a fence, a ring or a group fence. */
bool kvs_in_fence(const struct kvs *kvs);
/* Adds another job's token and payload to a fence that awaits only other jobs. */
void kvs_add_to_group_fence(struct kvs *kvs, const struct kvs_group_fence *fence);
void kvs_end_group_fence(struct kvs *kvs, uint64_t name);
/* As of the last fence. It never waits for a put. */
void kvs_get(struct kvs *kvs, uint32_t client, struct bytes key);

/* `owner` is a client. Fails if it has posted that key already. */
int kvs_post(struct kvs *kvs, struct kvs_poster owner, struct bytes key, struct bytes value,
             struct error *error);
/* Waits until the owner posts the key, moves on to a later generation or exits. */
void kvs_ask(struct kvs *kvs, uint32_t client, struct kvs_poster owner, struct bytes key);
/* Whether someone waits for a post of this client. */
bool kvs_is_awaited(struct kvs *kvs, struct kvs_poster owner);
/* The client has reached this generation, and the posts of earlier ones are withdrawn. */
void kvs_owner_moved_on(struct kvs *kvs, struct kvs_poster owner);
void kvs_owner_exited(struct kvs *kvs, uint32_t rank);

/* After a failure here or in a fence, the job cannot go on. */
int kvs_receive(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error);

struct kvs_counters kvs_counters(const struct kvs *kvs);

#endif
