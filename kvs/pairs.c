/* Keeps the pairs that await a fence small, however often their keys are put. */
#include <stdlib.h>

#include "common/containers.h"
#include "kvs/internal.h"

struct history {
    struct bytes key, last;
    struct bytes earlier; /* a value that differs from the last, or no data */
    UT_hash_handle hh;
};

static void note(struct history **histories, struct kvs_pair pair)
{
    struct history *history;
    HASH_FIND(hh, *histories, pair.key.data, pair.key.size, history);
    if (!history) {
        history = mem_new(struct history);
        history->key = pair.key;
        HASH_ADD_KEYPTR(hh, *histories, pair.key.data, pair.key.size, history);
    } else if (history->last.size != pair.value.size ||
               memcmp(history->last.data, pair.value.data, pair.value.size) != 0) {
        history->earlier = history->last;
    }
    history->last = pair.value;
}

void kvs_pairs_compact(struct msg *pairs)
{
    struct history *histories = NULL;
    struct msg_reader reader = msg_open_fields(msg_bytes(pairs));
    while (msg_has_more(&reader))
        note(&histories, kvs_pair_get(&reader));

    struct msg kept = {0};
    struct history *history = histories, *next;
    HASH_CLEAR(hh, histories);
    for (; history; history = next) {
        if (history->earlier.data)
            kvs_pair_put(&kept, &(struct kvs_pair){history->key, history->earlier});
        kvs_pair_put(&kept, &(struct kvs_pair){history->key, history->last});
        next = history->hh.next;
        free(history);
    }
    /* The root refuses what is malformed. */
    msg_release(reader.malformed ? &kept : pairs);
    if (!reader.malformed)
        *pairs = kept;
}
