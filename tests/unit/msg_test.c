#include "common/wire/job_spec.h"
#include "common/wire/orders.h"
#include "tests/unit/unit.h"

static struct error error;

static struct msg sample_job(uint32_t hosts)
{
    struct job_spec spec = {.id = 99,
                            .apps = mem_new(struct job_app),
                            .app_count = 1,
                            .binding = {.cpus_per_rank = 1, .cpu_list = "", .cpu_map = ""},
                            .environment = mem_copy_array((const char *[]){"A=1\n2", NULL}),

                            .placement = {.size = 8 * hosts}};
    const char *none[] = {NULL};
    *spec.apps = (struct job_app){8 * hosts,
                                  mem_copy_array((const char *[]){"app", "", "a b", NULL}),
                                  "/home",
                                  "",
                                  true,
                                  mem_copy_array(none),
                                  mem_copy_array(none)};
    for (uint32_t node = 0; node < hosts; node++) {
        assert_works(placement_append(&spec.placement, node, 1, 8, &error), error);
        daemon_runs_add(&spec.nodes, (struct daemon_run){node == 2 ? 0 : node + (node < 2), 1});
    }
    struct msg msg = job_spec_encode(&spec);
    job_spec_release(&spec);
    return msg;
}

static struct msg sample_orders(void)
{
    struct orders_host hosts[] = {{"n1", "", 0}, {"n2", "me", 2222}};
    return orders_encode(&(struct orders){
        .settings = {{1}, STARTER_SSH, "ssh", "/pandod", "", "/tmp", "", "", "", "", 4, 1000},
        .id = 5,
        .ancestors = &(struct contact){1, 4000, (const char *[]){"10.0.0.1", NULL}},
        .ancestor_count = 1,
        .hosts = hosts,
        .host_count = 2});
}

/* Uses what it has decoded, as a daemon would. */
static int decode(struct bytes bytes)
{
    char *exact = memcpy(mem_resize(NULL, bytes.size), bytes.data, bytes.size);
    struct msg_reader msg;
    struct job_spec spec = {0};
    struct orders orders = {0};
    int result = msg_open(&msg, (struct bytes){exact, bytes.size}, &error);
    if (result == 0 && msg.type != MSG_JOB)
        result = orders_decode(&orders, &msg, &error);
    else if (result == 0 && (result = job_spec_decode(&spec, &msg, &error)) == 0)
        job_spec_daemon_of(&spec, spec.placement.size - 1);
    job_spec_release(&spec);
    orders_release(&orders);
    free(exact);
    return result;
}

TEST(a_job_arrives_whole_and_each_daemon_finds_its_share)
{
    struct msg sent = sample_job(5);
    struct msg_reader msg;
    struct job_spec spec;
    assert_works(msg_open(&msg, msg_bytes(&sent), &error), error);
    assert_works(job_spec_decode(&spec, &msg, &error), error);
    assert_string_equal(spec.apps[0].argv[1], "");
    assert_string_equal(spec.apps[0].argv[2], "a b");
    assert_null(spec.apps[0].argv[3]);
    assert_string_equal(spec.environment[0], "A=1\n2");
    static const uint32_t daemons[] = {1, 2, 0, 3, 4};
    for (uint32_t node = 0, found; node < 5; node++) {
        assert_int_equal(job_spec_daemon_of(&spec, 8 * node + 7), daemons[node]);
        assert_true(daemon_runs_find(&spec.nodes, daemons[node], &found));
        assert_int_equal(found, node);
    }
    assert_int_equal(spec.share.count, 3);
    job_spec_release(&spec);
    msg_release(&sent);
}

TEST(a_job_is_hardly_larger_on_many_hosts)
{
    struct msg small = sample_job(5), large = sample_job(100000);
    assert_in_range(large.size, small.size, small.size + 24);
    msg_release(&small);
    msg_release(&large);
}

struct point {
    int x;
};

RECORD(point)
{
    CODEC_NUMBER(codec, &self->x, 300);
}

struct every_kind {
    bool flag;
    uint64_t number;
    const char *text, **texts;
    struct bytes bytes, rest;
    char array[2];
    struct point *points;
    uint32_t point_count;
};

RECORD(every_kind)
{
    codec_flag(codec, &self->flag);
    codec_u64(codec, &self->number);
    codec_text(codec, &self->text);
    codec_texts(codec, &self->texts);
    codec_bytes(codec, &self->bytes);
    codec_array(codec, self->array, sizeof self->array);
    CODEC_LIST(codec, &self->points, &self->point_count, point);
    codec_rest(codec, &self->rest);
}

/* tests/wire-format watches the records, and this their encoding. A change raises the version. */
TEST(each_kind_of_field_keeps_its_bytes_both_ways)
{
    static const char expected[] = "\x21\x07"
                                   "\x01"
                                   "\xcf\0\0\0\1\0\0\0\0"
                                   "\xc4\1\0"
                                   "\x01\xc4\2t\0"
                                   "\xc4\2by"
                                   "\xc4\2ar"
                                   "\x02\x05\xcd\x01\x2c"
                                   "\x09";
    struct msg first = msg_begin(MSG_SIGNAL, 7), second = msg_begin(MSG_SIGNAL, 7);
    every_kind_put(&first, &(struct every_kind){true,
                                                UINT64_C(1) << 32,
                                                NULL,
                                                (const char *[]){"t", NULL},
                                                bytes_of("by"),
                                                bytes_of("\x09"),
                                                {'a', 'r'},
                                                (struct point[]){{5}, {300}},
                                                2});
    struct msg_reader reader;
    assert_works(msg_open(&reader, msg_bytes(&first), &error), error);
    struct every_kind read = every_kind_get(&reader);
    assert_works(msg_end(&reader, &error), error);
    every_kind_put(&second, &read);
    assert_int_equal(first.size, sizeof expected - 1);
    assert_int_equal(second.size, first.size);
    assert_memory_equal(first.data, expected, first.size);
    assert_memory_equal(second.data, expected, first.size);
    free(read.texts);
    free(read.points);
    msg_release(&first);
    msg_release(&second);
}

TEST(another_protocol_version_is_named)
{
    struct msg msg = msg_begin(MSG_ORDERS, 0);
    msg_put_number(&msg, 77);
    assert_int_equal(decode(msg_bytes(&msg)), -1);
    char *both = mem_format("protocol %d, but its starter speaks protocol 77", PROTOCOL_VERSION);
    assert_contains(error.text, both);
    free(both);
    msg_release(&msg);
}

TEST(a_message_that_is_cut_short_or_too_long_is_refused)
{
    struct msg samples[] = {sample_job(5), sample_orders()};
    for (struct msg *msg = samples; msg < samples + COUNT_OF(samples); msg++) {
        assert_works(decode(msg_bytes(msg)), error);
        for (size_t size = 0; size < msg->size; size++)
            assert_int_equal(decode((struct bytes){msg->data, size}), -1);
        msg_put_number(msg, 0);
        assert_int_equal(decode(msg_bytes(msg)), -1);
        msg_release(msg);
    }
}

TEST(damaged_messages_are_decoded_or_refused_with_a_reason)
{
    struct msg samples[] = {sample_job(5), sample_orders()};
    uint64_t seed = 1;
    unsigned refused = 0;
    for (int round = 0; round < 20000; round++) {
        struct bytes sample = msg_bytes(&samples[round % 2]);
        char *copy = mem_copy(sample.data, sample.size);
        for (uint32_t changes = 1 + roll(&seed, 3); changes; changes--)
            copy[roll(&seed, (uint32_t)sample.size)] = (char)roll(&seed, 256);
        error.text[0] = '\0';
        if (decode((struct bytes){copy, sample.size}) < 0) {
            assert_true(*error.text);
            refused++;
        }
        free(copy);
    }
    assert_true(refused > 5000);
    msg_release(&samples[0]);
    msg_release(&samples[1]);
}

TEST(foreign_text_keeps_its_letters_and_loses_every_control)
{
    const char *text = "\033[2J \xc2\x9b \x9b \xc3\x9b\x9b \xe2\x80\x94 \xf0\x9f\x8c\xb2";
    assert_string_equal(error_excerpt(text).text,
                        "?[2J ?? ? \xc3\x9b? \xe2\x80\x94 \xf0\x9f\x8c\xb2");
    assert_string_equal(error_one_line("\xe2\x9bH \xf0\x9f\x9b").text, "\xe2?H \xf0??");
    assert_string_equal(error_one_line(text).text, error_excerpt(text).text + 1);
}
