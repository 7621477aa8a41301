#include "pm/pmi/pmi1.h"
#include "tests/unit/unit.h"

/* What the engine has done, as text. */
static struct error transcript, error;

static void on_reply(void *context, struct bytes line, int passed_fd)
{
    error_format(&transcript, "%s%.*s", transcript.text, (int)line.size, line.data);
}

static int on_put(void *context, struct bytes key, struct bytes value, struct error *fault)
{
    error_format(&transcript, "put(%s|%.40s)", key.data, value.data);
    return 0;
}

static void on_abort(void *context, int code, const char *message)
{
    error_format(&transcript, "abort(%d|%s)", code, message);
}

static struct kvs_counters on_counters(void *context)
{
    return (struct kvs_counters){0};
}

static void on_get(void *context, struct bytes key)
{
    error_format(&transcript, "get(%s)", key.data);
}

static int on_barrier(void *context, struct error *fault)
{
    return 0;
}

static void on_name(void *context, enum name_action action, const char *service, const char *port)
{
    error_format(&transcript, "name(%s|%s)", service, port);
}

static void on_ask(void *context, uint32_t owner, struct bytes key)
{
    error_format(&transcript, "ask(%u|%s)", owner, key.data);
}

static struct pmi1 *make_engine(void)
{
    static const struct pmi1_job job = {"K", "here", 4, 8, -1};
    static const struct pmi1_ops ops = {on_reply,      on_put,     on_put,  on_abort, on_counters,
                                        .get = on_get, on_barrier, on_name, on_ask};
    return pmi1_create(&job, 0, &ops, NULL);
}

static const char *say(struct pmi1 *engine, const char *line)
{
    char *copy = mem_string(line);
    transcript.text[0] = '\0';
    int result = pmi1_handle(engine, copy, &error);
    free(copy);
    return result < 0 ? error.text : transcript.text;
}

static const char *say_once(const char *line)
{
    struct pmi1 *engine = make_engine();
    const char *result = say(engine, line);
    pmi1_destroy(engine);
    return result;
}

TEST(nothing_on_the_wire_is_escaped)
{
    assert_string_equal(say_once("cmd=put kvsname=K key=-a#1 value=segments=9 $x [y]"),
                        "put(-a#1|segments=9 $x [y])cmd=put_result rc=0\n");
    assert_string_equal(say_once("cmd=publish_name service=my svc port=tag#0$a b"),
                        "name(my svc|tag#0$a b)");
    assert_string_equal(say_once("cmd=abort exitcode=134831119 message=it went wrong"),
                        "abort(134831119|it went wrong)");
    assert_string_equal(say_once("  key=k  extra=1 cmd=get kvsname=K "), "get(k)");
}

TEST(a_get_waits_for_the_store)
{
    struct pmi1 *engine = make_engine();
    say(engine, "cmd=get kvsname=K key=k");
    assert_true(pmi1_is_waiting(engine));
    pmi1_got(engine, NULL);
    assert_false(pmi1_is_waiting(engine));
    assert_string_equal(transcript.text, "get(k)cmd=get_result rc=-1 msg=not_found\n");
    assert_contains(say(engine, "cmd=get kvsname=other key=k"), "rc=-1 msg=unknown_kvsname");
    pmi1_destroy(engine);
}

TEST(init_may_come_again_and_finalize_finishes)
{
    struct pmi1 *engine = make_engine();
    assert_false(pmi1_is_unfinished(engine));
    for (int i = 0; i < 2; i++)
        assert_contains(say(engine, "cmd=init pmi_version=1 pmi_subversion=1"),
                        "pmi_subversion=1 rc=0");
    assert_true(pmi1_is_unfinished(engine));
    assert_contains(say(engine, "cmd=finalize"), "cmd=finalize_ack");
    assert_false(pmi1_is_unfinished(engine));
    pmi1_destroy(engine);
}

TEST(a_spawn_is_refused_once_after_its_last_block)
{
    struct pmi1 *engine = make_engine();
    static const char *const lines[] = {"mcmd=spawn",  "totspawns=2",  "spawnssofar=1",
                                        "arg1=a b",    "endcmd",       "mcmd=spawn",
                                        "totspawns=2", "spawnssofar=2"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(say(engine, lines[i]), "");
    assert_contains(say(engine, "endcmd"), "cmd=spawn_result rc=-1");
    pmi1_destroy(engine);
}

TEST(a_bad_line_is_named)
{
    assert_string_equal(say_once("hello there"), "expected key=value at 'hello there'");
    assert_string_equal(say_once("cmd=dance"), "'dance' is no PMI-1 command");
    assert_string_equal(say_once("key=k"), "the field 'cmd' is missing");
    assert_string_equal(say_once("cmd=put kvsname=K key=k"), "put: the field 'value' is missing");
    assert_contains(say_once("cmd=init pmi_version=2"), "asked for PMI version 2");
    assert_contains(say_once("cmd=pando_ask rank=4 key=k"), "from 0 to 3");
    char *line = mem_format("cmd=put key=k value=%0*d", PMI_MAX_VALUE + 1, 0);
    assert_contains(say_once(line), "16385 bytes, and the limit is 16384");
    free(line);
}

TEST(random_lines_get_a_reply_an_action_or_an_error)
{
    static const char *const parts[] = {
        "cmd=get", "cmd=put", "cmd=abort", "cmd=init",  "cmd=lookup_name", " ",
        " ",       " key=",   " value=",   " service=", " port=",          " exitcode=",
        "=",       "1",       "x",         "\xff"};
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char line[512], *end = stpcpy(line, parts[roll(&seed, 5)]);
        for (uint32_t count = roll(&seed, 24); count; count--)
            end = stpcpy(end, parts[roll(&seed, COUNT_OF(parts))]);
        assert_true(*say_once(line));
    }
}
