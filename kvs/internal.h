/* What the parts of the store share. */
#ifndef PANDO_KVS_INTERNAL_H
#define PANDO_KVS_INTERNAL_H

#include "kvs/store.h"
#include "kvs/table_writer.h"

/* Pairs travel in messages of about this size at most, a release excepted. */
enum { KVS_PART_BYTES = 1 << 20 };

/* The root's log lists each key once, in order of first appearance, with its newest value. Every
 * daemon holds a prefix of it, and its table is complete when that is all of it. */
struct kvs_log {
    const struct kvs_record **records;
    uint32_t held, length;
};

struct kvs_fence {
    struct msg pairs; /* put here or below since the last fence */
    struct msg sent;  /* those of the fence whose release is awaited */
    size_t compacted; /* the size of `pairs` after that was last done */
    uint32_t clients_in, branches_in;
};

/* Someone who awaits a value: a client if the edge is KVS_HERE, or else a neighbour. */
struct kvs_waiter {
    int edge;
    uint32_t client;
};

struct kvs_waiters {
    struct kvs_waiter *list;
    uint32_t count;
};

struct kvs_fetcher {
    struct kvs_miss *misses;
    struct kvs_pull *pulls;            /* what each branch awaits of the log */
    uint64_t local_misses, all_misses; /* since the last fence */
    uint32_t batch_size;
    bool pulling;
};

struct kvs_posts {
    struct kvs_owner *owners;
    uint64_t bytes;
};

struct kvs_ring {
    struct kvs_arc *arcs; /* of the clients, and then of the branches */
    uint32_t arrived, length;
};

struct kvs {
    struct kvs_config config;
    const struct kvs_ops *ops;
    void *context;
    struct kvs_log log;
    struct kvs_fence fence;
    struct kvs_fetcher fetcher;
    struct kvs_posts posts;
    struct kvs_ring ring;
    struct kvs_pending_group_fence *group_fences;
    struct kvs_counters counters;
};

/* store.c. kvs_send releases the message. */
void kvs_send(struct kvs *kvs, int edge, struct msg *msg);
void kvs_waiters_add(struct kvs_waiters *waiters, struct kvs_waiter waiter);

/* log.c */
bool kvs_log_is_whole(const struct kvs *kvs);
/* These two move records, so all clients must be in the fence. The second applies a put, and sets
 * `overwrote` if a whole log had another value for the key. */
void kvs_log_compact(struct kvs *kvs, size_t more);
int kvs_log_apply(struct kvs *kvs, struct bytes key, struct bytes value, bool *overwrote,
                  struct error *error);
/* Adds the next record of the root's log to the prefix. */
int kvs_log_extend(struct kvs *kvs, struct bytes key, struct bytes value, struct error *error);
void kvs_log_set_length(struct kvs *kvs, uint32_t length);
/* Forgets every value. */
void kvs_log_drop(struct kvs *kvs);

/* pairs.c. Drops puts that later ones replace. If a key has had several values, two stay, so that
 * the root still sees an overwrite. */
void kvs_pairs_compact(struct msg *pairs);

/* fence.c */
int kvs_receive_arrive(struct kvs *kvs, struct msg_reader *msg, struct error *error);
int kvs_receive_release(struct kvs *kvs, struct msg_reader *msg, struct error *error);

/* fetch.c */
int kvs_receive_fetch(struct kvs *kvs, int branch, struct msg_reader *msg, struct error *error);
int kvs_receive_value(struct kvs *kvs, struct msg_reader *msg, struct error *error);
int kvs_receive_pull(struct kvs *kvs, int branch, struct msg_reader *msg, struct error *error);
int kvs_receive_batch(struct kvs *kvs, struct msg_reader *msg, struct error *error);
void kvs_fetcher_init(struct kvs *kvs);
/* A fence starts the count of misses again. */
void kvs_fetcher_restart(struct kvs *kvs);
void kvs_fetcher_release(struct kvs *kvs);

/* post.c */
int kvs_receive_ask(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error);
int kvs_receive_answer(struct kvs *kvs, struct msg_reader *msg, struct error *error);
void kvs_posts_release(struct kvs *kvs);

/* ring.c */
int kvs_receive_ring(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error);
void kvs_ring_release(struct kvs *kvs);

/* group_fence.c */
int kvs_receive_group_fence(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error);
bool kvs_group_fence_awaits_all(const struct kvs *kvs);
void kvs_group_fences_release(struct kvs *kvs);

#endif
