#include "tests/unit/store_rig.h"
#include "tests/unit/unit.h"

enum { EAGER = 1 << 24, TABLE = 1 << 19 };

struct text {
    char text[32];
};

static struct text numbered(const char *prefix, uint32_t number)
{
    struct text result;
    sprintf(result.text, "%s%u", prefix, number);
    return result;
}

/* The property test. The plain map holds a number for each key at each fence, 0 for none. Ranks
 * put, get and enter fences at their own pace, so hosts are often a fence apart. */

enum { KEYS = 400, FENCES = 6, MAX_RANKS = 64 };

struct model {
    uint32_t map[FENCES + 1][KEYS];
    uint32_t putter[FENCES][KEYS]; /* a rank plus 1, or 0 */
    struct {
        uint32_t fences, gets_left, key;
        bool in_fence, checks;
    } ranks[MAX_RANKS];
};

static void plan_puts(struct model *model, uint32_t size, uint64_t *seed)
{
    for (uint32_t fence = 0; fence < FENCES; fence++) {
        static const uint32_t per_thousand[] = {0, 10, 500};
        uint32_t chance = per_thousand[roll(seed, 3)];
        bool overwrites = roll(seed, 3), changes_values = roll(seed, 4);
        for (uint32_t key = 0; key < KEYS; key++) {
            uint32_t old = model->map[fence][key];
            bool put = roll(seed, 1000) < chance && (!old || overwrites);
            model->putter[fence][key] = put ? 1 + roll(seed, size) : 0;
            bool changes = put && (!old || (changes_values && roll(seed, 4)));
            model->map[fence + 1][key] = changes ? 1 + roll(seed, 1000000) : old;
        }
    }
}

static void check_answer(const struct model *model, const struct rig *rig, uint32_t rank)
{
    uint32_t expected = model->map[model->ranks[rank].fences][model->ranks[rank].key];
    const char *value = rig->ranks[rank].value;
    assert_string_equal(value ? value : "v0", numbered("v", expected).text);
}

/* False once the rank has done everything. */
static bool act(struct model *model, struct rig *rig, uint32_t rank, uint64_t *seed)
{
    __typeof__(model->ranks[0]) *me = &model->ranks[rank];
    if (rig->ranks[rank].waiting)
        return true;
    if (me->checks)
        check_answer(model, rig, rank);
    if (me->in_fence) {
        me->fences++;
        me->gets_left = roll(seed, 3) ? roll(seed, 5) : roll(seed, 120);
    }
    me->checks = me->in_fence = false;
    if (me->gets_left) {
        me->gets_left--;
        me->checks = true;
        me->key = roll(seed, KEYS);
        rig_get(rig, rank, numbered("k", me->key).text);
    } else if (me->fences < FENCES) {
        for (uint32_t key = 0; key < KEYS; key++)
            if (model->putter[me->fences][key] == rank + 1)
                rig_put(rig, rank, numbered("k", key).text,
                        numbered("v", model->map[me->fences + 1][key]).text);
        me->in_fence = true;
        rig_enter(rig, rank);
    }
    return me->checks || me->in_fence;
}

static void compare_with_a_map(uint32_t threshold, uint64_t seed)
{
    /* Tables this small are compacted in many fences. */
    struct rig_shape shape = {.threshold = threshold, .table_size = 48 << 10};
    shape.hosts = 1 + roll(&seed, 16);
    shape.fanout = 1 + roll(&seed, 4);
    shape.ranks_each = 1 + roll(&seed, 4);
    shape.relay_every = roll(&seed, 4);
    struct rig *rig = rig_create(shape, seed);
    struct model *model = mem_new(struct model);
    plan_puts(model, rig->size, &seed);
    uint32_t slowness = 1 + roll(&seed, 8);
    bool finished[MAX_RANKS] = {false};
    for (uint32_t left = rig->size; left;) {
        bool can_progress = rig->in_flight;
        for (uint32_t rank = 0; rank < rig->size; rank++) {
            can_progress |= !finished[rank] && !rig->ranks[rank].waiting;
            if (!finished[rank] && roll(&seed, 2) && !act(model, rig, rank, &seed)) {
                finished[rank] = true;
                left--;
            }
            if (roll(&seed, slowness) == 0)
                rig_step(rig);
        }
        assert_true(can_progress);
    }
    for (uint32_t rank = 0; rank < rig->size; rank++)
        assert_int_equal(model->ranks[rank].fences, FENCES);
    free(model);
    rig_destroy(rig);
}

TEST(it_matches_a_plain_map_when_fences_bring_everything)
{
    for (uint64_t seed = 1; seed <= 100; seed++)
        compare_with_a_map(EAGER, seed);
}

TEST(it_matches_a_plain_map_on_demand)
{
    for (uint64_t seed = 1; seed <= 300; seed++)
        compare_with_a_map(0, seed);
}

TEST(it_matches_a_plain_map_when_the_modes_alternate)
{
    for (uint64_t seed = 1; seed <= 300; seed++)
        compare_with_a_map(200, seed);
}

static void check_get(struct rig *rig, uint32_t rank, const char *key, const char *expected)
{
    rig_get(rig, rank, key);
    rig_settle(rig);
    assert_false(rig->ranks[rank].waiting);
    assert_string_equal(rig->ranks[rank].value ? rig->ranks[rank].value : "absent", expected);
}

static struct rig *make_small_chain(uint32_t threshold)
{
    return rig_create((struct rig_shape){3, 1, 1, threshold, .table_size = 32 << 10}, 1);
}

/* Each step leaves some garbage, and all steps together many times what the tables hold. */
static void overwrite_and_reread(uint32_t threshold, uint32_t reads, bool changes)
{
    struct rig *rig = make_small_chain(threshold);
    for (uint32_t key = 0; key < 200; key++)
        rig_put(rig, 1, numbered("k", key).text, numbered("v", key).text);
    for (uint32_t step = 0; step < 2000; step++) {
        struct text value = numbered("a rather long value ", changes ? step : 0);
        rig_put(rig, step % 3, "step", value.text);
        rig_fence(rig);
        check_get(rig, 2, "step", value.text);
        check_get(rig, 2, numbered("never put ", step % 1000).text, "absent");
        for (uint32_t key = 0; key < reads; key++)
            check_get(rig, 2, numbered("k", key).text, numbered("v", key).text);
    }
    rig_destroy(rig);
}

TEST(overwrites_rereads_and_absences_do_not_fill_the_tables)
{
    static const uint32_t thresholds[] = {0, 100, EAGER};
    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        overwrite_and_reread(thresholds[i], 3, true);
        overwrite_and_reread(thresholds[i], 30, true);
        overwrite_and_reread(thresholds[i], 3, false);
    }
}

TEST(putting_the_same_value_again_expires_nothing)
{
    struct rig *rig = make_small_chain(0);
    for (int step = 0; step < 10; step++) {
        rig_put(rig, 0, "same", "value");
        rig_fence(rig);
        check_get(rig, 2, "same", "value");
    }
    assert_int_equal(kvs_counters(rig->hosts[2].kvs).fetches, 1);
    rig_destroy(rig);
}

/* The leaf's put loses, and is dropped on its way up. The leaf must still learn of that. */
TEST(overwrites_before_one_fence_do_not_fill_the_store)
{
    struct rig *rig = make_small_chain(0);
    rig_put(rig, 2, "contested", "loser");
    rig_enter(rig, 2);
    rig_settle(rig);
    for (uint32_t i = 0; i < 10000; i++)
        rig_put(rig, 1, "contested", "winner");
    rig_enter(rig, 1);
    rig_enter(rig, 0);
    rig_settle(rig);
    check_get(rig, 2, "contested", "winner");
    rig_destroy(rig);
}

static struct rig *exchange_addresses(struct rig_shape shape)
{
    struct rig *rig = rig_create(shape, 7);
    for (uint32_t rank = 0; rank < rig->size; rank++)
        rig_put(rig, rank, numbered("address-", rank).text, numbered("v", rank).text);
    rig_fence(rig);
    return rig;
}

/* Rank r reads the addresses r * offset + i * stride, for i below count. */
static void read_addresses(struct rig *rig, uint32_t offset, uint32_t stride, uint32_t count)
{
    uint32_t *asked = mem_array(rig->size, sizeof *asked),
             *peers = mem_array(rig->size, sizeof *peers);
    do {
        for (uint32_t rank = 0; rank < rig->size; rank++) {
            while (!rig->ranks[rank].waiting && asked[rank] <= count) {
                if (asked[rank])
                    assert_string_equal(rig->ranks[rank].value, numbered("v", peers[rank]).text);
                peers[rank] = (rank * offset + asked[rank] * stride) % rig->size;
                if (asked[rank]++ < count)
                    rig_get(rig, rank, numbered("address-", peers[rank]).text);
            }
        }
    } while (rig_step(rig));
    for (uint32_t rank = 0; rank < rig->size; rank++)
        assert_int_equal(asked[rank], count + 1);
    free(asked);
    free(peers);
}

static uint64_t most_fetches_of_a_leaf(const struct rig *rig)
{
    uint64_t most = 0;
    for (uint32_t i = 0; i < rig->shape.hosts; i++)
        if (i * rig->shape.fanout + 1 >= rig->shape.hosts)
            most = MAX(most, kvs_counters(rig->hosts[i].kvs).fetches);
    return most;
}

TEST(a_fence_is_one_message_each_way_and_gets_need_none)
{
    struct rig *rig = exchange_addresses((struct rig_shape){40, 3, 4, EAGER, 0, TABLE});
    read_addresses(rig, 0, 1, rig->size);
    unsigned releases = 0;
    for (uint32_t i = 0; i < 40; i++) {
        assert_int_equal(rig->hosts[i].sent[MSG_KVS_ARRIVE], i != 0);
        assert_int_equal(kvs_counters(rig->hosts[i].kvs).fetches, 0);
        releases += rig->hosts[i].sent[MSG_KVS_RELEASE];
    }
    assert_int_equal(releases, 39);
    rig_destroy(rig);
}

TEST(reading_1024_addresses_on_demand_takes_under_100_fetches_a_host)
{
    static const struct {
        uint32_t fanout, offset, stride;
    } cases[] = {{32, 0, 1}, {32, 1, 1}, {32, 37, 389}, {2, 0, 1}, {2, 37, 389}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig *rig =
            exchange_addresses((struct rig_shape){128, cases[i].fanout, 8, 0, 0, TABLE});
        read_addresses(rig, cases[i].offset, cases[i].stride, 1024);
        for (uint32_t host = 1; host < 128; host++)
            assert_in_range(kvs_counters(rig->hosts[host].kvs).fetches, 1, 99);
        rig_destroy(rig);
    }
}

TEST(a_leaf_that_reads_only_neighbours_fetches_only_those)
{
    struct rig *rig = exchange_addresses((struct rig_shape){128, 32, 8, 0, 0, TABLE});
    read_addresses(rig, 1, 1, 3);
    assert_int_equal(most_fetches_of_a_leaf(rig), 2);
    assert_int_equal(rig->hosts[127].sent[MSG_KVS_PULL], 0);
    rig_destroy(rig);
}

TEST(what_was_put_in_a_subtree_is_read_there_without_asking_above)
{
    struct rig *rig = exchange_addresses((struct rig_shape){4, 1, 64, 0, 0, TABLE});
    read_addresses(rig, 1, 0, 1);
    for (uint32_t rank = 64; rank < rig->size; rank++, rig_settle(rig)) {
        rig_get(rig, 64, numbered("address-", rank).text);
        assert_string_equal(rig->ranks[64].value, numbered("v", rank).text);
    }
    for (uint32_t host = 0; host < 4; host++)
        assert_int_equal(kvs_counters(rig->hosts[host].kvs).fetches, 0);
    rig_destroy(rig);
}

TEST(a_host_whose_put_has_lost_to_another_reads_the_winner)
{
    struct rig *rig = rig_create((struct rig_shape){7, 2, 1, 0, 0, TABLE}, 3);
    for (uint32_t rank = 0; rank < rig->size; rank++)
        rig_put(rig, rank, "contested", numbered("v", rank).text);
    rig_fence(rig);
    for (uint32_t rank = 0; rank < rig->size; rank++) {
        rig_get(rig, rank, "contested");
        rig_settle(rig);
        assert_string_equal(rig->ranks[rank].value, rig->ranks[0].value);
    }
    rig_destroy(rig);
}

TEST(equal_misses_are_merged_and_cached_at_each_level)
{
    struct rig *rig = exchange_addresses((struct rig_shape){31, 2, 4, 0, 0, TABLE});
    for (int round = 0; round < 2; round++) {
        for (uint32_t rank = 0; rank < rig->size; rank++)
            rig_get(rig, rank, "nobody put this");
        rig_settle(rig);
    }
    for (uint32_t host = 1; host < 31; host++)
        assert_int_equal(rig->hosts[host].sent[MSG_KVS_FETCH], 1);
    rig_destroy(rig);
}

TEST(a_preset_survives_an_overwrite_of_another_key)
{
    struct rig *rig = exchange_addresses((struct rig_shape){3, 1, 1, 0, 0, TABLE});
    rig_put(rig, 1, "address-0", "again");
    rig_fence(rig);
    rig_get(rig, 2, "preset");
    rig_settle(rig);
    assert_string_equal(rig->ranks[2].value, "from the start");
    rig_destroy(rig);
}

TEST(megabytes_travel_in_parts)
{
    struct rig *rig = rig_create((struct rig_shape){3, 1, 1, 0, 0, 16 << 20}, 1);
    char *value = memset(mem_array(10001, 1), 'x', 10000);
    for (uint32_t i = 0; i < 400; i++)
        rig_put(rig, 2, numbered("k", i).text, value);
    rig_fence(rig);
    assert_int_equal(rig->hosts[1].sent[MSG_KVS_ARRIVE], 4);
    for (uint32_t i = 400; i--;) {
        rig_get(rig, 2, numbered("k", i).text);
        rig_settle(rig);
        assert_string_equal(rig->ranks[2].value, value);
    }
    free(value);
    rig_destroy(rig);
}

TEST(a_posted_value_needs_no_fence_and_is_awaited)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct rig *rig =
            rig_create((struct rig_shape){13, 1 + seed % 3, 2, 0, seed % 4, TABLE}, seed);
        uint32_t owners[26] = {0};
        for (uint32_t rank = 0; rank < rig->size; rank++) {
            owners[rank] = roll(&rig->seed, rig->size);
            rig_ask(rig, rank, owners[rank], "address");
            rig_step(rig);
            rig_post(rig, rank, "address", numbered("v", rank).text);
        }
        rig_settle(rig);
        for (uint32_t rank = 0; rank < rig->size; rank++) {
            assert_false(rig->ranks[rank].waiting);
            assert_string_equal(rig->ranks[rank].value, numbered("v", owners[rank]).text);
        }
        rig_get(rig, 0, "address");
        rig_settle(rig);
        assert_null(rig->ranks[0].value);
        rig_destroy(rig);
    }
}

TEST(equal_asks_are_merged_and_fail_when_the_owner_exits)
{
    struct rig *rig = rig_create((struct rig_shape){7, 2, 2, 0, 0, TABLE}, 1);
    uint32_t owner = rig->size - 1;
    rig_post(rig, owner, "kept", "still here");
    for (uint32_t rank = 0; rank < owner; rank++)
        rig_ask(rig, rank, owner, "never");
    rig_settle(rig);
    for (uint32_t host = 0; host < 6; host++)
        assert_int_equal(rig->hosts[host].sent[MSG_KVS_ASK], 1);
    assert_true(rig->ranks[0].waiting);

    kvs_owner_exited(rig->ranks[owner].host->kvs, owner);
    rig_settle(rig);
    for (uint32_t rank = 0; rank < owner; rank++)
        assert_false(rig->ranks[rank].waiting || rig->ranks[rank].value);
    rig_ask(rig, 0, owner, "never");
    rig_ask(rig, 6, owner, "kept");
    rig_settle(rig);
    assert_false(rig->ranks[0].waiting || rig->ranks[0].value);
    assert_string_equal(rig->ranks[6].value, "still here");
    rig_destroy(rig);
}

TEST(each_generation_has_posts_of_its_own)
{
    struct rig *rig = rig_create((struct rig_shape){7, 2, 2, 0, 0, TABLE}, 1);
    uint32_t owner = rig->size - 1;
    struct kvs *home = rig->ranks[owner].host->kvs;
    rig_post(rig, owner, "address", "old");
    rig_ask(rig, 0, owner, "address");
    rig_ask(rig, 2, owner, "never");
    rig_settle(rig);
    assert_string_equal(rig->ranks[0].value, "old");

    rig_move_on(rig, 0);
    rig_ask(rig, 0, owner, "address");
    rig_settle(rig);
    assert_true(rig->ranks[0].waiting && rig->ranks[2].waiting);
    assert_true(kvs_is_awaited(home, (struct kvs_poster){owner, 1}));
    assert_false(kvs_is_awaited(home, (struct kvs_poster){owner, 2}));

    rig_move_on(rig, owner);
    rig_settle(rig);
    assert_true(rig->ranks[0].waiting);
    assert_false(rig->ranks[2].waiting || rig->ranks[2].value);
    rig_post(rig, owner, "address", "new");
    rig_settle(rig);
    assert_string_equal(rig->ranks[0].value, "new");

    /* Neither the owner's daemon nor the first asker's has kept the old one. */
    rig_ask(rig, 1, owner, "address");
    rig_settle(rig);
    assert_false(rig->ranks[1].waiting || rig->ranks[1].value);
    rig_destroy(rig);
}

TEST(the_posts_of_past_generations_do_not_fill_the_store)
{
    struct rig *rig = rig_create((struct rig_shape){1, 2, 1, 0, 0, 4096}, 1);
    for (int i = 0; i < 4096; i++) {
        rig_post(rig, 0, "address", "value");
        rig_move_on(rig, 0);
    }
    rig_destroy(rig);
}

TEST(messages_out_of_turn_are_refused)
{
    struct rig *rig = rig_create((struct rig_shape){3, 1, 1, 0, 0, TABLE}, 1);
    for (enum msg_type type = MSG_KVS_ARRIVE; type <= MSG_KVS_ANSWER; type++) {
        for (int edge = KVS_UP; edge <= 0; edge++) {
            struct msg empty = msg_begin(type, 1);
            struct msg_reader msg;
            struct error error;
            assert_works(msg_open(&msg, msg_bytes(&empty), &error), error);
            assert_int_equal(kvs_receive(rig->hosts[1].kvs, edge, &msg, &error), -1);
            msg_release(&empty);
        }
    }
    rig_destroy(rig);
}

TEST(a_ring_of_any_size_takes_one_small_message_each_way_on_an_edge)
{
    for (uint32_t hosts = 1; hosts < 300; hosts = 3 * hosts + 1) {
        struct rig *rig =
            rig_create((struct rig_shape){hosts, 3, 2, EAGER, hosts > 4 ? 2 : 0, TABLE}, hosts);
        uint32_t rank_at[600] = {0};
        for (uint32_t rank = 0; rank < rig->size; rank++, rig_step(rig))
            rig_ring(rig, rank, numbered("", rank).text);
        rig_settle(rig);
        for (uint32_t rank = 0; rank < rig->size; rank++)
            rank_at[strtoul(rig->ranks[rank].value, NULL, 10)] = rank;
        for (uint32_t at = 0; at < rig->size; at++) {
            char *expected = mem_format("%u %u %u", at, rank_at[(at + rig->size - 1) % rig->size],
                                        rank_at[(at + 1) % rig->size]);
            assert_string_equal(rig->ranks[rank_at[at]].value, expected);
            free(expected);
        }
        uint32_t messages = 0;
        for (uint32_t host = 0; host < hosts; host++)
            messages += rig->hosts[host].sent[MSG_KVS_RING];
        assert_int_equal(messages, 2 * (hosts - 1));
        assert_true(rig->largest < 20);
        rig_destroy(rig);
    }
}

TEST(group_fences_of_different_ranks_overlap_and_keep_to_the_threshold)
{
    enum { HOSTS = 30, THRESHOLD = 12 };
    struct rig *rig = rig_create((struct rig_shape){HOSTS, 3, 1, THRESHOLD, 0, TABLE}, 5);
    struct msg ranks[2] = {{0}};
    for (uint32_t rank = 0; rank < HOSTS; rank++)
        msg_put_number(&ranks[rank % 3 == 2], rank);
    for (uint32_t rank = 0; rank < HOSTS; rank++, rig_settle(rig)) {
        bool is_few = rank % 3 == 2;
        assert_true(rank < 3 || rig->ranks[2].waiting);
        rig_group_fence(rig, rank,
                        &(struct kvs_group_fence){is_few, msg_bytes(&ranks[is_few]),
                                                  .payload = bytes_of(is_few ? "f" : "m")});
    }
    for (uint32_t rank = 0; rank < HOSTS; rank++) {
        const char *payload = rig->ranks[rank].value;
        assert_false(rig->ranks[rank].waiting);
        if (rank % 3 == 2)
            assert_string_equal(payload, "ffffffffff");
        else
            assert_true(*payload && strspn(payload, "m") == strlen(payload) &&
                        strlen(payload) <= THRESHOLD);
    }
    msg_release(&ranks[0]);
    msg_release(&ranks[1]);
    rig_destroy(rig);
}
