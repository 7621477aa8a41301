#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/wait.h>

#include "pm/log/log.h"
#include "pm/tree/login_command.h"
#include "pm/tree/login_output.h"

static struct log *make_log(void)
{
    struct error error;
    struct log *log = log_create("here", &error);
    assert_non_null(log);
    return log;
}

static void expect(struct log *log, struct log_cursor *cursor, const char *text)
{
    struct log_entry entry;
    assert_true(log_read(log, cursor, LOG_DETAIL, &entry));
    assert_string_equal(entry.event.text, text);
}

/* Each text is its own number, padded to a length that the number decides. */
static void add_numbered(struct log *log, enum log_level level, unsigned number)
{
    log_add(log, level, LOG_OF_PMI, "%0*u", (int)(number * 37 % 900), number);
}

/* Returns how many there were. */
static unsigned read_numbered(struct log *log, struct log_cursor *cursor, unsigned *next)
{
    struct log_entry entry;
    unsigned count = 0;
    for (; log_read(log, cursor, LOG_DETAIL, &entry); count++, ++*next, cursor->missed = 0) {
        *next += (unsigned)cursor->missed;
        assert_string_equal(entry.event.text,
                            phrase_format("%0*u", (int)(*next * 37 % 900), *next).text);
    }
    return count;
}

TEST(every_event_is_read_whole_or_counted_as_missed)
{
    struct log *log = make_log();
    struct log_cursor cursor = {0};
    uint64_t seed = 1;
    unsigned added = 0, next = 0, seen = 0;
    for (int round = 0; round < 60; round++) {
        for (uint32_t burst = roll(&seed, 600); burst--;)
            add_numbered(log, LOG_STEP, added++);
        seen += read_numbered(log, &cursor, &next);
        assert_int_equal(next, added);
    }
    assert_in_range(seen, added / 2, added - 1);
    cursor = log_oldest(log);
    struct log_entry entry;
    assert_true(log_read(log, &cursor, LOG_STEP, &entry));
    assert_int_equal(cursor.missed, 0);
    log_destroy(log);
}

TEST(a_flood_of_details_pushes_out_no_step)
{
    struct log *log = make_log();
    log_add(log, LOG_STEP, LOG_OF_LOGIN, "rare");
    for (unsigned i = 0; i < 20000; i++)
        log_add(log, LOG_DETAIL, LOG_OF_PMI, "get");
    log_add(log, LOG_STEP, LOG_OF_LOSS, "last");
    struct log_cursor all = {0}, steps = {0};
    struct log_entry entry;
    expect(log, &all, "rare");
    expect(log, &all, "get");
    assert_true(all.missed > 0);
    assert_true(log_read(log, &steps, LOG_STEP, &entry) && log_read(log, &steps, LOG_STEP, &entry));
    assert_string_equal(entry.event.text, "last");
    assert_int_equal(steps.missed, 0);
    log_destroy(log);
}

TEST(the_ring_is_sound_wherever_its_writer_is_killed)
{
    for (unsigned round = 0; round < 20; round++) {
        struct log *log = make_log();
        int wrapped[2];
        assert_int_equal(pipe(wrapped), 0);
        pid_t writer = fork();
        assert_true(writer >= 0);
        for (unsigned i = 0; !writer; i++) {
            add_numbered(log, LOG_STEP, i);
            if (i == 400 + round && write(wrapped[1], "", 1) < 0)
                _exit(EXIT_FAILURE);
        }
        assert_int_equal(read(wrapped[0], &(char){0}, 1), 1);
        assert_int_equal(kill(writer, SIGKILL), 0);
        assert_int_equal(waitpid(writer, NULL, 0), writer);
        struct log_cursor cursor = {0};
        struct log_entry entry;
        assert_true(log_read(log, &cursor, LOG_STEP, &entry));
        unsigned next = (unsigned)strtoul(entry.event.text, NULL, 10) + 1;
        cursor.missed = 0;
        assert_true(read_numbered(log, &cursor, &next) > 200);
        assert_false(log_is_closed(log));
        fd_close(&wrapped[0]);
        fd_close(&wrapped[1]);
        log_destroy(log);
    }
}

TEST(an_effect_is_later_than_its_cause_and_the_clock_never_goes_back)
{
    struct log *ahead = make_log(), *behind = make_log();
    log_witness(ahead, clock_ns() + UINT64_C(3600000000000));
    log_add(ahead, LOG_STEP, LOG_OF_JOB, "cause");
    log_witness(behind, log_latest(ahead));
    log_add(behind, LOG_STEP, LOG_OF_JOB, "effect");
    uint64_t effect = log_latest(behind);
    assert_true(effect > log_latest(ahead));
    log_witness(behind, 1);
    log_add(behind, LOG_STEP, LOG_OF_JOB, "later");
    assert_true(log_latest(behind) > effect);
    log_destroy(ahead);
    log_destroy(behind);
}

TEST(values_are_cut_off_and_controls_escaped)
{
    struct log *log = make_log();
    struct log_cursor cursor = {0};
    log_add(log, LOG_STEP, LOG_OF_LOGIN, "+ export A=%s", "b c");
    log_add(log, LOG_STEP, LOG_OF_LOGIN, "%s", "\033[2J\x9b\xc2\x9b\xff\x7f\r\n");
    log_add(log, LOG_STEP, LOG_OF_JOB, "no /scratch/n=4 or ./n=5: https://h/?key=6");
    expect(log, &cursor, "+ export A=...");
    expect(log, &cursor, "\\x1b[2J\\x9b\\xc2\\x9b\\xff\\x7f\\x0d\\x0a");
    expect(log, &cursor, "no /scratch/n=4 or ./n=5: https://h/?key=...");
    struct log_event forged = {LOG_STEP, LOG_OF_JOB, 7, 2, .host = "\033]0;", .text = "\x9b"};
    assert_contains(log_event_format(&forged, true).text, " \\x1b]0; job 7.2: \\x9b\n");
    char small[8];
    assert_int_equal(log_escape(small, sizeof small, "abcd\033"), 4);
    log_destroy(log);
}

TEST(a_report_that_is_too_large_loses_old_details_first)
{
    struct msg events = {0};
    for (uint64_t time = 1; time <= 100; time++)
        log_event_put(&events, &(struct log_event){time <= 10 ? LOG_STEP : LOG_DETAIL, LOG_OF_JOB,
                                                   .time_ns = time, .host = "a", .text = "b"});
    assert_int_equal(log_events_trim(&events, events.size), 0);
    assert_int_equal(log_events_trim(&events, events.size / 4), 75);
    struct log_events kept = log_events_sorted(msg_bytes(&events));
    assert_int_equal(kept.count, 25);
    for (size_t i = 0; i < kept.count; i++)
        assert_int_equal(kept.list[i].time_ns, i < 10 ? i + 1 : i + 76);
    free(kept.list);
    msg_release(&events);
}

TEST(a_login_command_keeps_only_the_names_among_its_users_words)
{
    struct tree_settings settings = {
        .remote_shell = "env",
        .daemon_path = "/pandod",
        .login_options =
            "A=b  -p word -pword --long --export=ALL,A=b http://u:p@h?x=y B='c --d e=f'"};
    char **argv = login_command(&settings, &(struct orders_host){"n1", "me"}, 0);
    assert_string_equal(login_command_describe(&settings, argv).text,
                        "env A=... -p ... -p... --long --export=... ... B=... ... ... "
                        "-l me n1 exec /pandod");
    mem_free_strings(argv);
}

TEST(a_login_is_logged_by_lines_however_they_are_cut)
{
    struct log *log = make_log();
    struct log_cursor cursor = {0};
    struct login_output output = {log, &(struct orders){.id = 1}, "n1"};
    for (const char *at = "one\r\n\npando-event:no base64\nA=b\ntwo"; *at; at++)
        login_output_add(&output, (struct bytes){at, 1});
    assert_string_equal(login_output_tail(&output).text, "one A=b two");
    login_output_end(&output);
    expect(log, &cursor, "the login to n1 says: one");
    expect(log, &cursor, "the login to n1 says: A=...");
    expect(log, &cursor, "the login to n1 says: two");
    login_output_release(&output);
    log_destroy(log);
}
