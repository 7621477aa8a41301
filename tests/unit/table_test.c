#include <pthread.h>

#include "kvs/table_writer.h"
#include "tests/unit/unit.h"

static struct error error;

static struct kvs_table *make_table(uint32_t capacity)
{
    return kvs_table_format(mem_array(capacity, 1), capacity);
}

static void add(struct kvs_table *table, const char *key, const char *value)
{
    struct bytes bytes = bytes_of(value ? value : "");
    assert_non_null(
        kvs_table_add(table, bytes_of(key), value ? &bytes : NULL, KVS_UNLOGGED, &error));
}

static const char *get(const struct kvs_table *table, const char *key)
{
    struct bytes value;
    enum kvs_presence presence = kvs_table_get(table, bytes_of(key), &value);
    return presence == KVS_FOUND ? value.data : presence == KVS_ABSENT ? "absent" : "unknown";
}

TEST(an_overwrite_leaves_the_old_value_in_place)
{
    struct kvs_table *table = make_table(4096);
    add(table, "k", "old");
    const char *old = get(table, "k");
    add(table, "k", "new");
    assert_string_equal(get(table, "k"), "new");
    assert_string_equal(old, "old");
    free(table);
}

TEST(values_are_bytes)
{
    struct kvs_table *table = make_table(4096);
    struct bytes key = {"a\0b", 3}, value = {"\0\n\xff", 3}, found;
    assert_non_null(kvs_table_add(table, key, &value, 0, &error));
    assert_int_equal(kvs_table_get(table, key, &found), KVS_FOUND);
    assert_int_equal(found.size, 3);
    assert_memory_equal(found.data, value.data, 3);
    assert_string_equal(get(table, "a"), "absent");
    free(table);
}

TEST(values_and_absences_expire_separately)
{
    struct kvs_table *table = make_table(4096);
    kvs_table_set_complete(table, false);
    add(table, "there", "v");
    add(table, "missing", NULL);
    assert_string_equal(get(table, "missing"), "absent");
    assert_string_equal(get(table, "other"), "unknown");
    kvs_table_expire_absences(table);
    assert_string_equal(get(table, "missing"), "unknown");
    assert_string_equal(get(table, "there"), "v");
    kvs_table_expire_values(table);
    assert_string_equal(get(table, "there"), "unknown");
    free(table);
}

TEST(a_full_table_refuses_and_loses_nothing)
{
    struct kvs_table *table = make_table(8192);
    char key[16];
    int count = 0;
    for (;; count++) {
        struct bytes text = {key, (size_t)sprintf(key, "%d", count)};
        if (!kvs_table_add(table, text, &text, 0, &error))
            break;
    }
    assert_contains(error.text, "full at 8192 bytes");
    assert_true(count > 100);
    while (count--) {
        sprintf(key, "%d", count);
        assert_string_equal(get(table, key), key);
    }
    free(table);
}

TEST(compacting_keeps_live_values_that_nearly_fill_the_table)
{
    enum { KEYS = 100 };
    struct kvs_table *table = make_table(8192);
    char key[16], value[64];
    for (int i = 0; i < 100 * KEYS; i++) {
        size_t size = (size_t)sprintf(key, "%d", i % KEYS) + (size_t)sprintf(value, "%045d", i);
        kvs_table_compact(table, size, NULL);
        add(table, key, value);
        int oldest = MAX(0, i - KEYS + 1);
        sprintf(key, "%d", oldest % KEYS);
        sprintf(value, "%045d", oldest);
        assert_string_equal(get(table, key), value);
    }
    assert_true(table->used > 7400);
    free(table);
}

enum { RACED_KEYS = 200000 };

/* Chases the writer, and counts keys that it saw and then could not find, or found damaged. */
static void *chase(void *table)
{
    size_t *faults = mem_new(size_t);
    char key[16];
    for (int next = 0; next < RACED_KEYS; next++) {
        sprintf(key, "%d", next);
        while (text_is(get(table, key), "absent"))
            continue;
        *faults += !text_is(get(table, key), key);
        sprintf(key, "%d", next / 2);
        *faults += !text_is(get(table, key), key);
    }
    return faults;
}

TEST(a_reader_needs_no_lock_while_the_index_grows)
{
    struct kvs_table *table = make_table(32 << 20);
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, chase, table), 0);
    for (int i = 0; i < RACED_KEYS; i++) {
        char key[16];
        sprintf(key, "%d", i);
        add(table, key, key);
    }
    void *faults;
    assert_int_equal(pthread_join(reader, &faults), 0);
    assert_int_equal(*(size_t *)faults, 0);
    free(faults);
    free(table);
}
