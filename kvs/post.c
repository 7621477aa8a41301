/* Values filed under their owner's rank. A request travels along the tree to the owner's daemon and
 * waits there for the post; equal requests are merged on the way. Only the owner's daemon and those
 * whose clients asked keep the value, so the root holds nothing for the ranks that it relays. */
#include <stdlib.h>

#include "common/containers.h"
#include "kvs/internal.h"

struct post {
    uint32_t generation;
    char *name;  /* the generation's bytes, and then the key */
    char *value; /* NULL while it is awaited */
    size_t key_size, value_size;
    struct kvs_waiters waiters;
    UT_hash_handle hh;
};

struct kvs_owner {
    uint32_t rank;
    uint32_t generation; /* this and `exited` are known only to its own daemon */
    bool exited;
    struct post *posts;
    UT_hash_handle hh;
};

static struct bytes key_of(const struct post *post)
{
    return (struct bytes){post->name + sizeof post->generation, post->key_size};
}

static size_t cost_of(size_t key_size, size_t value_size)
{
    return sizeof(struct post) + key_size + value_size;
}

static struct kvs_owner *owner_of(struct kvs *kvs, uint32_t rank)
{
    struct kvs_owner *owner;
    HASH_FIND(hh, kvs->posts.owners, &rank, sizeof rank, owner);
    if (!owner) {
        owner = mem_new(struct kvs_owner);
        owner->rank = rank;
        HASH_ADD(hh, kvs->posts.owners, rank, sizeof rank, owner);
    }
    return owner;
}

static struct post *post_of(struct kvs_owner *owner, uint32_t generation, struct bytes key)
{
    struct post *post;
    size_t size = sizeof generation + key.size;
    char *name = mem_array(size + 1, 1);
    memcpy(mempcpy(name, &generation, sizeof generation), key.data, key.size);
    HASH_FIND(hh, owner->posts, name, size, post);
    if (post) {
        free(name);
        return post;
    }
    post = mem_new(struct post);
    *post = (struct post){generation, name, .key_size = key.size};
    HASH_ADD_KEYPTR(hh, owner->posts, name, size, post);
    return post;
}

static void remove_post(struct kvs_owner *owner, struct post *post)
{
    TABLE_REMOVE(owner->posts, post);
    free(post->waiters.list);
    free(post->name);
    free(post->value);
    free(post);
}

static void remove_owner(struct kvs *kvs, struct kvs_owner *owner)
{
    while (owner->posts)
        remove_post(owner, owner->posts);
    TABLE_REMOVE(kvs->posts.owners, owner);
    free(owner);
}

static void answer_waiters(struct kvs *kvs, uint32_t rank, struct post *post)
{
    struct kvs_poster owner = {rank, post->generation};
    struct bytes value = {post->value, post->value_size};
    for (uint32_t i = 0; i < post->waiters.count; i++) {
        struct kvs_waiter waiter = post->waiters.list[i];
        if (waiter.edge == KVS_HERE) {
            kvs->ops->answered(kvs->context, waiter.client, owner, post->value ? &value : NULL);
            continue;
        }
        struct msg msg = msg_begin(MSG_KVS_ANSWER, kvs->config.job);
        kvs_answer_put(&msg,
                       &(struct kvs_answer){owner, {key_of(post), post->value != NULL, value}});
        kvs_send(kvs, waiter.edge, &msg);
    }
    free(post->waiters.list);
    post->waiters = (struct kvs_waiters){0};
}

static void set_value(struct post *post, struct bytes value)
{
    post->value = mem_copy(value.data, value.size);
    post->value_size = value.size;
}

int kvs_post(struct kvs *kvs, struct kvs_poster owner, struct bytes key, struct bytes value,
             struct error *error)
{
    uint32_t capacity = kvs->config.table->capacity;
    size_t size = cost_of(key.size, value.size);
    if (kvs->posts.bytes + size > capacity)
        return error_set(error, "the job's key-value store is full at %u bytes", capacity);
    struct post *post = post_of(owner_of(kvs, owner.rank), owner.generation, key);
    if (post->value)
        return error_set(error, "the key '%s' was posted twice",
                         error_excerpt(key_of(post).data).text);
    kvs->posts.bytes += size;
    set_value(post, value);
    answer_waiters(kvs, owner.rank, post);
    return 0;
}

static void seek(struct kvs *kvs, struct kvs_waiter waiter, struct kvs_poster poster,
                 struct bytes key)
{
    struct kvs_owner *owner = owner_of(kvs, poster.rank);
    struct post *post = post_of(owner, poster.generation, key);
    kvs_waiters_add(&post->waiters, waiter);
    if (post->value || owner->exited || poster.generation < owner->generation) {
        answer_waiters(kvs, poster.rank, post);
        if (!post->value)
            remove_post(owner, post);
        return;
    }
    int edge = kvs->ops->edge_toward(kvs->context, poster.rank);
    if (edge == KVS_HERE && post->waiters.count == 1 && kvs->ops->awaited)
        kvs->ops->awaited(kvs->context, poster);
    if (edge == KVS_HERE || post->waiters.count > 1)
        return;
    struct msg msg = msg_begin(MSG_KVS_ASK, kvs->config.job);
    kvs_question_put(&msg, &(struct kvs_question){poster, key});
    kvs->counters.asks++;
    kvs_send(kvs, edge, &msg);
}

void kvs_ask(struct kvs *kvs, uint32_t client, struct kvs_poster owner, struct bytes key)
{
    seek(kvs, (struct kvs_waiter){KVS_HERE, client}, owner, key);
}

int kvs_receive_ask(struct kvs *kvs, int edge, struct msg_reader *msg, struct error *error)
{
    struct kvs_question question = kvs_question_get(msg);
    msg->malformed |= question.owner.rank >= kvs->config.size;
    if (msg_end(msg, error) < 0)
        return -1;
    seek(kvs, (struct kvs_waiter){.edge = edge}, question.owner, question.key);
    return 0;
}

static void forget_values_before(struct kvs_owner *owner, uint32_t generation)
{
    struct post *post, *next;
    HASH_ITER (hh, owner->posts, post, next)
        if (post->value && post->generation < generation)
            remove_post(owner, post);
}

int kvs_receive_answer(struct kvs *kvs, struct msg_reader *msg, struct error *error)
{
    struct kvs_answer answer = kvs_answer_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    struct kvs_owner *owner = owner_of(kvs, answer.owner.rank);
    struct post *post = post_of(owner, answer.owner.generation, answer.post.key);
    if (!post->waiters.count)
        return msg_refuse(msg, error);

    bool client_asked = false;
    for (uint32_t i = 0; i < post->waiters.count; i++)
        client_asked |= post->waiters.list[i].edge == KVS_HERE;
    if (answer.post.is_found)
        set_value(post, answer.post.value);
    answer_waiters(kvs, answer.owner.rank, post);
    if (!answer.post.is_found || !client_asked)
        remove_post(owner, post);
    if (answer.post.is_found && answer.owner.generation)
        forget_values_before(owner, answer.owner.generation);
    if (!owner->posts)
        remove_owner(kvs, owner);
    return 0;
}

bool kvs_is_awaited(struct kvs *kvs, struct kvs_poster owner)
{
    const struct kvs_owner *known;
    HASH_FIND(hh, kvs->posts.owners, &owner.rank, sizeof owner.rank, known);
    for (const struct post *post = known ? known->posts : NULL; post; post = post->hh.next)
        if (!post->value && post->generation == owner.generation)
            return true;
    return false;
}

void kvs_owner_moved_on(struct kvs *kvs, struct kvs_poster owner)
{
    struct kvs_owner *known = owner_of(kvs, owner.rank);
    struct post *post, *next;
    known->generation = owner.generation;
    HASH_ITER (hh, known->posts, post, next) {
        if (post->generation >= owner.generation)
            continue;
        kvs->posts.bytes -= post->value ? cost_of(post->key_size, post->value_size) : 0;
        answer_waiters(kvs, owner.rank, post);
        remove_post(known, post);
    }
}

void kvs_owner_exited(struct kvs *kvs, uint32_t rank)
{
    struct kvs_owner *owner = owner_of(kvs, rank);
    struct post *post, *next;
    owner->exited = true;
    HASH_ITER (hh, owner->posts, post, next) {
        if (post->value)
            continue;
        answer_waiters(kvs, rank, post);
        remove_post(owner, post);
    }
}

void kvs_posts_release(struct kvs *kvs)
{
    while (kvs->posts.owners)
        remove_owner(kvs, kvs->posts.owners);
}
