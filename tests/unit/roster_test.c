#include "pm/booted/roster.h"

#include "common/host_range.h"
#include "tests/unit/unit.h"

static struct orders_host hosts[] = {{"head", .position = 4},
                                     {"n1.site", .slots = 2, .position = 3},
                                     {"10.0.0.2", .slots = 2, .position = 0},
                                     {"10.0.0.3", .slots = 2, .position = 1},
                                     {"N4", .slots = 2, .position = 2}};

/* The ids in the answer, as bits. Host 3 is down. */
static unsigned answered(struct query query)
{
    struct orders orders = {.hosts = hosts, .host_count = COUNT_OF(hosts)};
    struct roster *roster = roster_create(&orders);
    for (uint32_t id = 1; id < COUNT_OF(hosts); id++)
        roster_update(roster, &(struct host_record){id, 0, id == 3 ? HOST_DOWN : HOST_UP});
    struct msg report = {0};
    roster_write(roster, &query, &report);
    struct msg_reader fields = msg_open_fields(msg_bytes(&report));
    assert_int_equal(roster_heading_get(&fields).slots, 6);
    unsigned ids = 0;
    while (msg_has_more(&fields))
        ids |= 1U << host_record_get(&fields).id;
    msg_release(&report);
    roster_destroy(roster);
    return ids;
}

TEST(a_job_that_names_no_host_gets_all)
{
    assert_int_equal(answered((struct query){QUERY_ADMIT}), 0x1f);
}

TEST(a_job_gets_only_the_hosts_that_it_names_in_any_spelling)
{
    static const char *const names[] = {"N1", "10.0.0.3", "n4.site."};
    struct msg digests = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        msg_put_number(&digests, host_name_digest(names[i]));
    assert_int_equal(answered((struct query){QUERY_ADMIT, .name_digests = msg_bytes(&digests)}),
                     0x1f & ~(1 << 2));
    msg_release(&digests);
}

TEST(names_match_in_any_spelling_but_no_further)
{
    assert_int_equal(host_name_match("N1.Site.", "n1.site"), HOST_NAMES_ARE_EQUAL);
    assert_int_equal(host_name_match("fe80:0::1", "FE80::1"), HOST_NAMES_ARE_EQUAL);
    assert_int_equal(host_name_match("n1", "n1.site"), HOST_NAME_IS_SHORT_FOR_OTHER);
    assert_int_equal(host_name_match("n1.site.org", "n1."), HOST_NAME_IS_SHORT_FOR_OTHER);
    assert_int_equal(host_name_match("n1", "n10"), HOST_NAMES_DIFFER);
    assert_int_equal(host_name_match("n1.site", "n1.site.org"), HOST_NAMES_DIFFER);
    assert_int_equal(host_name_match("10.0.0.1", "10.0.0.12"), HOST_NAMES_DIFFER);
}
