/* The posted and unexpected queues by themselves: their order, and what a match costs. */
#include "client/channel/engine/matching.h"
#include "tests/unit/unit.h"

enum { ENTRIES = 3000, MOST_STEPS_EACH = 16 };

/* Entries are made in order, so the oldest that fits is the first that waits and fits. */
struct model {
    struct matching matching;
    struct transfer receives[ENTRIES];
    struct unexpected *messages[ENTRIES]; /* NULL once taken */
    bool is_posted[ENTRIES];
    uint32_t receive_count, message_count;
};

static struct peer *peer_numbered(int number)
{
    static max_align_t peers[2];
    return (struct peer *)&peers[number % 2];
}

static bool fits(struct envelope wanted, struct envelope sent)
{
    return wanted.context == sent.context && (wanted.source < 0 || wanted.source == sent.source) &&
           (wanted.tag < 0 || wanted.tag == sent.tag);
}

static struct envelope with_wildcards(struct envelope envelope, unsigned pattern)
{
    return (struct envelope){envelope.context,
                             pattern & PATTERN_ANY_SOURCE ? CHANNEL_ANY : envelope.source,
                             pattern & PATTERN_ANY_TAG ? CHANNEL_ANY : envelope.tag};
}

/* What the matching need not have set is not zero. */
static struct unexpected *keep(struct matching *matching, struct envelope envelope, uint64_t id)
{
    struct unexpected *message = memset(mem_array(1, sizeof *message), 0xff, sizeof *message);
    message->envelope = envelope;
    message->peer = peer_numbered(envelope.source);
    message->rts.send_id = id;
    matching_keep(matching, message);
    return message;
}

static void take(struct model *model, uint32_t number)
{
    matching_take(&model->matching, model->messages[number]);
    free(model->messages[number]);
    model->messages[number] = NULL;
}

static void arrive(struct model *model, struct envelope sent)
{
    uint32_t i = 0;
    while (i < model->receive_count &&
           !(model->is_posted[i] && fits(model->receives[i].envelope, sent)))
        i++;
    struct transfer *expected = i < model->receive_count ? &model->receives[i] : NULL;
    assert_ptr_equal(matching_take_posted(&model->matching, &sent), expected);
    if (expected) {
        model->is_posted[i] = false;
    } else {
        uint32_t number = model->message_count++;
        model->messages[number] = keep(&model->matching, sent, number + 1);
    }
}

static void receive(struct model *model, struct envelope wanted, bool only_probes)
{
    uint32_t i = 0;
    while (i < model->message_count &&
           !(model->messages[i] && fits(wanted, model->messages[i]->envelope)))
        i++;
    struct unexpected *expected = i < model->message_count ? model->messages[i] : NULL;
    assert_ptr_equal(matching_find(&model->matching, &wanted), expected);
    if (expected && !only_probes) {
        take(model, i);
    } else if (!only_probes) {
        model->is_posted[model->receive_count] = true;
        model->receives[model->receive_count].envelope = wanted;
        matching_post(&model->matching, &model->receives[model->receive_count++]);
    }
}

static void cancel(struct model *model, uint32_t number)
{
    if (model->is_posted[number])
        matching_cancel(&model->matching, &model->receives[number]);
    model->is_posted[number] = false;
}

static void withdraw(struct model *model, uint32_t number, struct peer *peer)
{
    struct unexpected *message = model->messages[number];
    struct unexpected *expected = message && message->peer == peer ? message : NULL;
    assert_ptr_equal(matching_find_rts(&model->matching, peer, number + 1), expected);
    if (expected)
        take(model, number);
}

static void empty(struct model *model)
{
    for (uint32_t i = 0; i < ENTRIES; i++) {
        cancel(model, i);
        if (model->messages[i]) {
            assert_ptr_equal(model->matching.unexpected, model->messages[i]);
            take(model, i);
        }
    }
    assert_true(!model->matching.posted && !model->matching.indexed_receives &&
                !model->matching.unexpected);
    matching_release(&model->matching);
}

/* Arrivals and receives take turns at being the more frequent, so both queues grow and drain. */
TEST(the_queues_match_as_a_search_from_the_oldest_would)
{
    for (uint64_t round = 0, seed = 1; round < 60; round++) {
        struct model *model = mem_array(1, sizeof *model);
        uint32_t sources = 1 + roll(&seed, 12), tags = 1 + roll(&seed, 12);
        uint32_t period = 20 + roll(&seed, 500), wildcards = 1 + roll(&seed, 8);
        for (uint32_t step = 0; step < ENTRIES; step++) {
            struct envelope envelope = {(uint64_t)roll(&seed, 3) << 40,
                                        (int32_t)roll(&seed, sources), (int32_t)roll(&seed, tags)};
            unsigned pattern = roll(&seed, wildcards) ? 0 : roll(&seed, ENVELOPE_PATTERNS);
            uint32_t choice = roll(&seed, 20);
            if (choice == 0)
                cancel(model, roll(&seed, model->receive_count));
            else if (choice == 1)
                withdraw(model, roll(&seed, model->message_count), peer_numbered((int)step));
            else if (choice < (step / period % 2 ? 17 : 4))
                arrive(model, envelope);
            else
                receive(model, with_wildcards(envelope, pattern), choice == 19);
        }
        empty(model);
        free(model);
    }
}

/* Entries differ in one field. A field that is a wildcard tells none apart. */
enum field { SOURCE = PATTERN_ANY_SOURCE, TAG = PATTERN_ANY_TAG, CONTEXT = 4 };

static struct envelope numbered(enum field field, int number)
{
    return (struct envelope){field == CONTEXT ? (uint64_t)number << 32 : 0,
                             field == SOURCE ? number : 0, field == TAG ? number << 10 : 0};
}

static void check_cost(struct matching *matching, int count)
{
    assert_in_range(matching_steps(matching), (uint64_t)count / 2,
                    (uint64_t)count * MOST_STEPS_EACH);
    matching_release(matching);
}

static void match_receives_in_reverse(enum field field, unsigned pattern, int count)
{
    struct matching matching = {0};
    struct transfer *receives = mem_array((size_t)count, sizeof *receives);
    for (int i = 0; i < count; i++) {
        receives[i].envelope = with_wildcards(numbered(field, i), pattern);
        matching_post(&matching, &receives[i]);
    }
    for (int i = count - 1; i >= 0; i--) {
        struct envelope sent = numbered(field, i);
        if (i % 3)
            assert_ptr_equal(matching_take_posted(&matching, &sent), &receives[i]);
        else
            matching_cancel(&matching, &receives[i]);
    }
    check_cost(&matching, count);
    free(receives);
}

static void match_messages_in_reverse(enum field field, unsigned pattern, int count)
{
    struct matching matching = {0};
    for (int i = 0; i < count; i++)
        keep(&matching, numbered(field, i), (uint64_t)i * 128);
    for (int i = count - 1; i >= 0; i--) {
        struct envelope sent = numbered(field, i), wanted = with_wildcards(sent, pattern);
        struct unexpected *message =
            pattern == PATTERN_SEND_ID
                ? matching_find_rts(&matching, peer_numbered(sent.source), (uint64_t)i * 128)
                : matching_find(&matching, &wanted);
        assert_int_equal(message->rts.send_id, i * 128);
        matching_take(&matching, message);
        free(message);
    }
    check_cost(&matching, count);
}

TEST(a_match_in_reverse_order_costs_the_same_however_many_wait)
{
    for (int count = 500; count <= 50000; count *= 10)
        for (enum field field = SOURCE; field <= CONTEXT; field *= 2)
            for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
                if (pattern < ENVELOPE_PATTERNS && pattern & field)
                    continue;
                match_messages_in_reverse(field, pattern, count);
                if (pattern < ENVELOPE_PATTERNS)
                    match_receives_in_reverse(field, pattern, count);
            }
}

TEST(a_search_that_finds_nothing_costs_the_same_however_many_wait)
{
    static struct transfer receives[ENTRIES];
    struct matching matching = {0};
    for (int i = 0; i < ENTRIES; i++) {
        unsigned pattern = (unsigned)i % ENVELOPE_PATTERNS;
        struct envelope sent = {1, i % 2, 0}, wanted = {2, i % 2, 0};
        receives[i].envelope = wanted = with_wildcards(wanted, pattern);
        assert_null(matching_find(&matching, &wanted));
        matching_post(&matching, &receives[i]);
        assert_null(matching_take_posted(&matching, &sent));
        keep(&matching, sent, 0);
    }
    for (struct unexpected *message; (message = matching.unexpected); free(message))
        matching_take(&matching, message);
    check_cost(&matching, 2 * ENTRIES);
}

TEST(matching_in_order_makes_no_index)
{
    static struct transfer receives[ENTRIES];
    struct matching matching = {0};
    for (int i = 0; i < ENTRIES; i++) {
        receives[i].envelope = numbered(TAG, i);
        matching_post(&matching, &receives[i]);
    }
    for (int i = 0; i < ENTRIES; i++)
        assert_ptr_equal(matching_take_posted(&matching, &receives[i].envelope), &receives[i]);
    assert_null(matching.index);
}
