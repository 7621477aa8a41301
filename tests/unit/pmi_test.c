#include "common/wire/pmi_line.h"
#include "pm/pmi/engine.h"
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

static void on_name(void *context, enum mail_kind action, const char *service, const char *port)
{
    error_format(&transcript, "name(%s|%s)", service, port);
}

static void on_ask(void *context, uint32_t owner, struct bytes key)
{
    error_format(&transcript, "ask(%u|%s)", owner, key.data);
}

static void on_spawn(void *context, struct msg *items)
{
    for (struct msg_reader row = msg_open_fields(msg_bytes(items)); msg_has_more(&row);) {
        uint32_t item = msg_get_u32(&row);
        error_format(&transcript, "%s%u(%s)", transcript.text, item, msg_get_text(&row));
    }
}

static void on_notice(void *context, const char *topic, const char *text)
{
    error_format(&transcript, "%snotice(%s)", transcript.text, text);
}

static int on_segment(void *context, uint64_t size, struct error *fault)
{
    return STDIN_FILENO;
}

static struct pmi_engine *make_engine(void)
{
    static const struct pmi_job job = {{"K"}, {""}, "here", 4, 8, -1};
    static const struct pmi_ops ops = {on_reply,      on_put,
                                       on_put,        .abort = on_abort,
                                       on_counters,   .notice = on_notice,
                                       .get = on_get, .barrier = on_barrier,
                                       on_name,       on_spawn,
                                       .ask = on_ask, .segment = on_segment};
    return pmi_engine_create(&job, 3, 0, &ops, NULL);
}

/* Takes over the request. */
static const char *feed(struct pmi_engine *engine, char *request)
{
    transcript.text[0] = '\0';
    int size = (int)strlen(request);
    assert_int_equal(pmi_engine_take(engine, request, (size_t)size - 1, false, &error) > 0, false);
    int taken = pmi_engine_take(engine, request, (size_t)size, false, &error);
    free(request);
    assert_true(taken == size || taken < 0);
    return taken < 0 ? error.text : transcript.text;
}

static const char *say(struct pmi_engine *engine, const char *line)
{
    return feed(engine, mem_format("%s\n", line));
}

static const char *say_in_pmi2(const char *message)
{
    struct pmi_engine *engine = make_engine();
    assert_contains(say(engine, "cmd=init pmi_version=2 pmi_subversion=0"),
                    "pmi_version=2 pmi_subversion=0 rc=0");
    const char *result = feed(engine, mem_format("%6zu%s", strlen(message), message));
    pmi_engine_destroy(engine);
    return result;
}

static const char *say_once(const char *line)
{
    struct pmi_engine *engine = make_engine();
    const char *result = say(engine, line);
    pmi_engine_destroy(engine);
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

TEST(news_waits_for_a_program_that_is_away_and_never_reaches_the_next)
{
    static const char init[] = "cmd=init pmi_version=1 pmi_subversion=1";
    struct pmi_engine *engine = make_engine();
    assert_contains(say(engine, "cmd=pando_attach size=1"), " generation=0 ");
    say(engine, "cmd=finalize");
    pmi_engine_tell_awaited(engine);
    assert_string_equal(transcript.text, "cmd=finalize_ack rc=0\n");
    assert_contains(say(engine, "cmd=init pmi_version=1 pando_resumes=0"), "cmd=pando_awaited\n");

    say(engine, "cmd=barrier_in last=1 pando_leaves=1");
    pmi_engine_answer(engine, &(struct bytes){"", 0});
    pmi_engine_told(engine, 1, NULL);
    assert_string_equal(transcript.text, "cmd=barrier_out rc=0\n");
    say(engine, "cmd=pando_detach");
    assert_true(text_starts(say(engine, init), "cmd=response_to_init "));
    assert_contains(say(engine, "cmd=pando_attach size=1"), " generation=1 ");
    say(engine, "cmd=finalize");
    assert_true(text_starts(say(engine, "cmd=init pmi_version=1 pando_resumes=1"),
                            "cmd=response_to_init "));
    pmi_engine_destroy(engine);
}

TEST(a_get_waits_for_the_store)
{
    struct pmi_engine *engine = make_engine();
    say(engine, "cmd=get kvsname=K key=k");
    assert_true(pmi_engine_wait(engine));
    pmi_engine_answer(engine, NULL);
    assert_false(pmi_engine_wait(engine));
    assert_string_equal(transcript.text, "get(k)cmd=get_result rc=-1 msg=not_found\n");
    assert_contains(say(engine, "cmd=get kvsname=other key=k"), "rc=-1 msg=unknown_kvsname");
    pmi_engine_destroy(engine);
}

TEST(a_value_that_the_wire_cannot_carry_is_not_called_absent)
{
    static const char zeros[PMI_MAX_VALUE + 1];
    const struct bytes too_long = {zeros, sizeof zeros};
    struct pmi_engine *engine = make_engine();
    say(engine, "cmd=get key=k");
    pmi_engine_answer(engine, &too_long);
    assert_contains(transcript.text, "notice(it asked for a value of 16385 bytes");
    assert_contains(transcript.text, "cmd=get_result rc=-1 msg=value_too_long\n");
    say(engine, "cmd=lookup_name service=s");
    pmi_engine_answer(engine, &(struct bytes){"a\nb", 3});
    assert_contains(transcript.text, "notice(it asked for a value with a newline");
    assert_contains(transcript.text, "cmd=lookup_result rc=-1 msg=value_has_newline\n");
    say(engine, "cmd=init pmi_version=2 pmi_subversion=0");
    feed(engine, mem_string("    18cmd=kvs-get;key=k;"));
    pmi_engine_answer(engine, &too_long);
    assert_contains(transcript.text, "cmd=kvs-get-response;rc=1;errmsg=value_too_long;");
    pmi_engine_destroy(engine);
}

TEST(init_may_come_again_and_finalize_finishes)
{
    struct pmi_engine *engine = make_engine();
    assert_false(pmi_engine_is_unfinished(engine));
    for (int i = 0; i < 2; i++)
        assert_contains(say(engine, "cmd=init pmi_version=1 pmi_subversion=1"),
                        "pmi_subversion=1 rc=0");
    assert_true(pmi_engine_is_unfinished(engine));
    assert_contains(say(engine, "cmd=finalize"), "cmd=finalize_ack");
    assert_false(pmi_engine_is_unfinished(engine));
    pmi_engine_destroy(engine);
}

TEST(a_spawn_is_passed_on_once_after_its_last_block)
{
    struct pmi_engine *engine = make_engine();
    static const char *const lines[] = {"mcmd=spawn",  "totspawns=2",  "spawnssofar=1",
                                        "arg1=a b",    "endcmd",       "mcmd=spawn",
                                        "totspawns=2", "spawnssofar=2"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(say(engine, lines[i]), "");
    assert_string_equal(say(engine, "endcmd"), "0()3(a b)0()9(3)");
    pmi_engine_destroy(engine);
}

TEST(a_bad_line_is_named)
{
    assert_string_equal(say_once("hello there"), "expected key=value at 'hello there'");
    assert_string_equal(say_once("cmd=dance"), "'dance' is no PMI-1 command");
    assert_string_equal(say_once("key=k"), "the field 'cmd' is missing");
    assert_string_equal(say_once("cmd=put kvsname=K key=k"), "put: the field 'value' is missing");
    assert_contains(say_once("cmd=init pmi_version=3"), "asked for PMI version 3");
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

TEST(pmi2_doubles_semicolons_and_copies_the_thread)
{
    assert_string_equal(say_in_pmi2("cmd=kvs-put;thrid=9;key=k;value=a;;b=;;;"),
                        "put(k|a;b=;)34    cmd=kvs-put-response;thrid=9;rc=0;");
    assert_string_equal(say_in_pmi2("cmd=kvs-get;jobid=;srcid=-1;key=k;"), "get(k)");
    assert_contains(say_in_pmi2("cmd=kvs-get;jobid=other;key=k;"), "found=FALSE;rc=0;");
    assert_string_equal(say_in_pmi2("cmd=abort;exitcode=-1;message=cut; short"), "abort(-1|cut)");
    assert_string_equal(say_in_pmi2("cmd=dance;"), "'dance' is no PMI-2 command");
    assert_string_equal(say_in_pmi2("key=k;"), "a message must begin with cmd=");
    assert_string_equal(say_in_pmi2("cmd=kvs-put;key=k;"), "kvs-put: the field 'value' is missing");
}
