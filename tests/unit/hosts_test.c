#include "launcher/hosts/host_file.h"
#include "tests/unit/unit.h"

/* The slots in order, as "user@name/port:slots ...", or the error. */
static struct error read_hosts(const char *content)
{
    struct host_list list = host_list_make("Here.example");
    struct error result = {""};
    if (host_file_parse(&list, "F", bytes_of(content), &result) == 0) {
        for (uint32_t i = 0; i < list.run_count; i++) {
            const struct host *host = &list.hosts[list.runs[i].host];
            error_format(&result, "%s%s%s%s%s", result.text, i ? " " : "",
                         host->user ? host->user : "", host->user ? "@" : "",
                         host->is_this_machine ? "*" : host->name);
            if (host->port)
                error_format(&result, "%s/%u", result.text, host->port);
            error_format(&result, "%s:%u", result.text, list.runs[i].slots);
        }
    }
    host_list_release(&list);
    return result;
}

#define assert_hosts(content, expected) assert_string_equal(read_hosts(content).text, expected)
#define assert_refused(content, part) assert_contains(read_hosts(content).text, part)

TEST(dialects_mix)
{
    assert_hosts("n1\nn2:4\nn3 slots=4 max-slots=8\nn4: slots=2\nMy_Node # Gr\xc3\xb6\xc3\x9f"
                 "e\n",
                 "n1:1 n2:4 n3:4 n4:2 My_Node:1");
    assert_hosts("a max_slots=3\nb\tSLOTS = 2\nc : 5\nd:2 ifhn=d-ib\ne:2:mlx5_0:1",
                 "a:3 b:2 c:5 d:2 e:2");
    assert_hosts("a, b:2,c[1-2]:3,", "a:1 b:2 c1:3 c2:3");
}

TEST(batch_systems_are_read_by_their_own_rules)
{
    assert_hosts("a 1 b 3", "a:1 b:3");
    assert_hosts("me@a 1 me@b 3", "me@a:1 me@b:3");
    assert_hosts("a\na\nb\n", "a:2 b:1");
    assert_hosts("a 4 all.q@a UNDEFINED\nb 2 all.q@b 0\nc 8 main@c.example 0,0:0,1\nd 2 all.q",
                 "a:4 b:2 c:8 d:2");
}

TEST(ranges_expand_as_in_slurm)
{
    assert_hosts("host-[008-010]", "host-008:1 host-009:1 host-010:1");
    assert_hosts("c[9-10,3]", "c9:1 c10:1 c3:1");
    assert_hosts("r[1-2]n[0-1].ib slots=2", "r1n0.ib:2 r1n1.ib:2 r2n0.ib:2 r2n1.ib:2");
}

TEST(the_way_a_file_was_saved_makes_no_difference)
{
    static const char *const forms[] = {"a:2\nb\n", "a:2\r\nb\r\n", "a:2\rb\r",
                                        "\357\273\277a:2\r\nb", "\n\n  a:2 \t\n\n# c\nb  # d\n\n"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_hosts(forms[i], "a:2 b:1");
}

TEST(users_addresses_and_ports_work_line_by_line)
{
    assert_hosts("me@n1\nfd00::2\n[fd00::3]:4\nn2 port=2222\n10.0.0.1:2\n10.0.0.2 user=you",
                 "me@n1:1 fd00::2:1 fd00::3:4 n2/2222:1 10.0.0.1:2 you@10.0.0.2:1");
}

TEST(a_repeated_host_is_one_host_and_keeps_the_order)
{
    assert_hosts("a\na\nb\nA:2", "a:2 b:1 a:2");
    assert_hosts("n1\nN1.cluster.example\nn2.cluster.example.\nn2", "n1:2 n2.cluster.example.:2");
    assert_hosts("fd00::2\n[FD00:0::2]", "fd00::2:2");
    assert_hosts("n1.east\nn1.west", "n1.east:1 n1.west:1");
    assert_refused("n1.east\nn1.west\nn1", "F:3: 'n1' could mean n1.east or n1.west");
}

TEST(this_machine_is_known_without_the_resolver)
{
    assert_hosts("here\nlocalhost\nHERE.example\n127.0.0.1\n::1", "*:5");
    assert_hosts("someone-else@here", "someone-else@here:1");
    assert_hosts("here.elsewhere\nlocalhost port=2222", "here.elsewhere:1 localhost/2222:1");
}

TEST(nonsense_is_refused_with_file_line_and_text)
{
    assert_hosts("a\r\n\r\nslots=21\r\n",
                 "F:3: expected a host name before 'slots=21', in \"slots=21\"");
    assert_hosts("a@b@c", "F:1: 'b@c' is not a host name, in \"a@b@c\"");
    assert_refused("a 1 b 3x", "hosts go one a line");
    assert_refused("a:2:b:2", "commas separate hosts");
    assert_refused("a b", "hosts go one a line");
    assert_refused("a:0", "bad slot count");
    assert_refused("a:x", "bad slot count");
    assert_refused("a:2:22", "an ssh port is port=N");
    assert_refused("a:2 slots=3", "two slot counts");
    assert_refused("a slots=4 max-slots=2", "more than max-slots");
    assert_refused("a slost=4", "'slost' is no setting");
    assert_refused("a,4", "'4' is a number");
    assert_refused("a port=70000", "bad port");
    assert_refused("me@a\nyou@a", "two users");
    assert_refused("-oProxyCommand", "is not a host name");
    assert_refused("a;reboot", "is not a host name");
    assert_refused("a\xc2\xa0"
                   "slots=2",
                   "outside ASCII");
    assert_refused("a[3-1]", "runs backward");
    assert_refused("a[1-", "expected a range");
    assert_refused("# only this\n", "F names no host");
}

TEST(utf16_is_named_as_the_cause)
{
    struct host_list list = host_list_make("here");
    struct error error;
    assert_int_equal(host_file_parse(&list, "F",
                                     (struct bytes){"\xff\xfe"
                                                    "a\0\n\0",
                                                    6},
                                     &error),
                     -1);
    assert_contains(error.text, "UTF-16");
    host_list_release(&list);
}

TEST(input_past_a_limit_is_refused)
{
    assert_refused("n[1-999999999]", "more than the limit of 131072 hosts");
    assert_refused("a[1-1000]b[1-1000]", "more than the limit of 131072 hosts");
    assert_refused("n[1-17]:1048576", "more than the limit of 16777216 slots");
    char name[300] = "";
    assert_refused(memset(name, 'n', 254), "longer than the limit of 253 bytes");
}

TEST(random_text_is_read_or_refused_with_a_line_number)
{
    static const char *const parts[] = {"a",  "n1", "7", "0",     ":",    "::", "@",
                                        "[",  "]",  "-", ",",     " ",    "=",  "\n",
                                        "\r", "#",  ".", "slots", "port", "%",  "\xff"};
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char text[128] = "x\n", *end = text + 2;
        for (uint32_t count = roll(&seed, 9); count; count--)
            end = stpcpy(end, parts[roll(&seed, COUNT_OF(parts))]);
        struct error result = read_hosts(text);
        assert_true(text_starts(result.text, "x:1") || text_starts(result.text, "F:"));
    }
}

TEST(compressed_names_expand_to_themselves)
{
    static const char *const stems[] = {"n", "n0", "c-", "", "fd00::", "10.0.0."}, *const ends[] = {
                                                                                       "", "",
                                                                                       ".east",
                                                                                       "x"};
    struct error fault;
    uint64_t seed = 3;
    for (int round = 0; round < 3000; round++) {
        char text[12][32];
        const char *names[12];
        uint32_t stem = 0, end = 0, number = 0;
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            stem = roll(&seed, 4) ? stem : roll(&seed, COUNT_OF(stems));
            end = roll(&seed, 4) ? end : roll(&seed, COUNT_OF(ends));
            number = roll(&seed, 4) ? number + 1 : roll(&seed, 12);
            sprintf(text[i], "%s%u%s", stems[stem], number, ends[end]);
            names[i] = text[i];
        }
        size_t count;
        char *list = host_range_compress(names, COUNT_OF(names), round % 2),
             **back = host_range_list(list, &count, &fault);
        assert_int_equal(count, COUNT_OF(names));
        for (size_t i = 0; i < count; i++)
            assert_string_equal(back[i], names[i]);
        mem_free_strings(back);
        free(list);
    }
    char *list = host_range_compress((const char *[]){"n9.a", "n10.a", "n12.a", "m"}, 4, false);
    assert_string_equal(list, "n[9-10,12].a,m");
    free(list);
}
