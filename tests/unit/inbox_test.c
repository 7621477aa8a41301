#include <pthread.h>
#include <sched.h>

#include "client/channel/shm/inbox.h"
#include "tests/unit/unit.h"

enum { WRITERS = 3, SALT = 0x5a17c0de };

static struct inbox inbox;

/* Mostly small, so that records begin at every offset in what was payload a lap before. */
static uint32_t size_of(int32_t number)
{
    uint64_t seed = (uint64_t)number * 2654435761U;
    return number % 50 == 49 ? INBOX_MAX_PAYLOAD : roll(&seed, number % 7 ? 200 : 9000);
}

static bool write_record(struct inbox_writer *writer, uint32_t from, int32_t number)
{
    char payload[INBOX_MAX_PAYLOAD];
    struct packet packet = {PACKET_EAGER, size_of(number), from, .envelope.tag = number};
    memset(payload, number + (int)from, packet.size);
    return inbox_write(writer, &packet, payload);
}

/* `next` has the number that is due from each writer. False if the inbox is empty. */
static bool read_record(int32_t *next)
{
    const struct inbox_record *record;
    while ((record = inbox_peek(&inbox, SALT)) && record->packet.kind == PACKET_NONE)
        inbox_consume(&inbox, record);
    if (!record)
        return false;
    char expected[INBOX_MAX_PAYLOAD];
    struct packet packet = record->packet;
    assert_in_range(packet.from, 0, WRITERS - 1);
    assert_int_equal(packet.envelope.tag, next[packet.from]++);
    assert_int_equal(packet.size, size_of(packet.envelope.tag));
    assert_true(record->payload + packet.size <= inbox.ring + INBOX_RING_SIZE);
    memset(expected, packet.envelope.tag + (int)packet.from, packet.size);
    assert_int_equal(memcmp(record->payload, expected, packet.size), 0);
    inbox_consume(&inbox, record);
    return true;
}

TEST(a_full_inbox_refuses_a_record_until_one_is_consumed)
{
    struct inbox_writer writer = {memset(&inbox, 0, sizeof inbox), SALT};
    struct packet empty = {PACKET_EAGER};
    assert_null(inbox_peek(&inbox, SALT));
    for (int i = 0; i < INBOX_RING_SIZE / CACHE_LINE; i++)
        assert_true(inbox_write(&writer, &empty, NULL));
    assert_false(inbox_write(&writer, &empty, NULL));
    inbox_consume(&inbox, inbox_peek(&inbox, SALT));
    assert_true(inbox_write(&writer, &empty, NULL));
    assert_false(inbox_write(&writer, &empty, NULL));
}

TEST(records_go_round_whole_and_old_ones_do_not_come_again)
{
    uint64_t seed = 1;
    /* From the second start, positions pass 32 bits. */
    for (uint64_t start = 0; start <= UINT32_MAX; start += (1ULL << 32) - INBOX_RING_SIZE) {
        struct inbox_writer writer = {memset(&inbox, 0, sizeof inbox), SALT};
        int32_t written = 0, next[WRITERS] = {0};
        inbox.claimed = inbox.consumed = start;
        while (inbox.claimed - start < UINT64_C(50) * INBOX_RING_SIZE) {
            for (uint32_t n = roll(&seed, 300); n && write_record(&writer, 0, written); n--)
                written++;
            for (uint32_t n = roll(&seed, 300); n; n--) {
                bool is_due = next[0] < written;
                assert_int_equal(read_record(next), is_due);
            }
        }
    }
}

enum { RACED_RECORDS = 10000 };

static void *write_records(void *from)
{
    struct inbox_writer writer = {&inbox, SALT};
    for (int32_t number = 0; number < RACED_RECORDS; number++)
        while (!write_record(&writer, (uint32_t)(uintptr_t)from, number))
            sched_yield();
    return NULL;
}

TEST(writers_that_race_each_keep_their_order)
{
    pthread_t threads[WRITERS];
    int32_t next[WRITERS] = {0};
    memset(&inbox, 0, sizeof inbox);
    for (uintptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_records, (void *)i), 0);
    for (int i = 0; i < WRITERS * RACED_RECORDS; i++)
        while (!read_record(next))
            sched_yield();
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_false(read_record(next));
}
