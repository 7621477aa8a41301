#include "common/slot_choice.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

enum { MOST_HOSTS = 8 };

typedef bool chooser(const struct slot_need *need, struct slot_hosts hosts);

/* Each host is a digit of `slots`, of `used` and of the result. */
static const char *choose(chooser *how, struct slot_need need, const char *slots, const char *used)
{
    static char ranks[MOST_HOSTS + 1];
    struct slot_host list[MOST_HOSTS];
    uint32_t count = (uint32_t)strlen(slots);
    for (uint32_t i = 0; i < count; i++)
        list[i] = (struct slot_host){(uint32_t)(slots[i] - '0'), 0, (uint64_t)(used[i] - '0')};
    if (!how(&need, (struct slot_hosts){list, count}))
        return "waits";
    for (uint32_t i = 0; i < count; i++)
        ranks[i] = (char)('0' + list[i].ranks);
    ranks[count] = '\0';
    return ranks;
}

static bool as_listed(const struct slot_need *need, struct slot_hosts hosts)
{
    slot_choose_as_listed(need, hosts);
    return true;
}

#define NEED(...) ((struct slot_need){__VA_ARGS__})

TEST(idle_hosts_are_filled_in_order)
{
    assert_string_equal(choose(slot_choose_free, NEED(4, 1), "148", "000"), "130");
    assert_string_equal(choose(slot_choose_free, NEED(3, 2), "148", "000"), "021");
    assert_string_equal(choose(as_listed, NEED(4, 2), "148", "000"), "130");
    assert_string_equal(choose(as_listed, NEED(8, 1), "12", "00"), "35");
    assert_string_equal(choose(as_listed, NEED(7, 1, 2), "11", "00"), "43");
}

TEST(a_job_takes_the_fullest_host_that_will_do_or_else_the_emptiest_ones)
{
    assert_string_equal(choose(slot_choose_free, NEED(2, 1), "4444", "0321"), "0020");
    assert_string_equal(choose(slot_choose_free, NEED(6, 1), "4444", "3102"), "0042");
    assert_string_equal(choose(slot_choose_free, NEED(2, 2), "4444", "3113"), "0110");
    assert_string_equal(choose(slot_choose_free, NEED(3, 2), "4444", "3113"), "waits");
}

TEST(a_count_a_host_and_spreading_hold_among_the_free_slots)
{
    assert_string_equal(choose(slot_choose_free, NEED(5, 1, 2), "4444", "3023"), "0221");
    assert_string_equal(choose(slot_choose_free, NEED(6, 1, 4), "24", "00"), "24");
    assert_string_equal(choose(slot_choose_free, NEED(4, 1, 2), "444", "303"), "waits");
    assert_string_equal(choose(slot_choose_any, NEED(4, 1, 2), "444", "403"), "022");
    assert_string_equal(choose(slot_choose_free, NEED(6, 1, 1), "44", "10"), "33");
    assert_string_equal(choose(slot_choose_free, NEED(5, 1, 0, true), "4444", "4300"), "0122");
}

TEST(what_does_not_fit_goes_to_the_least_loaded_hosts)
{
    assert_string_equal(choose(slot_choose_any, NEED(2, 1), "2222", "4242"), "0200");
    assert_string_equal(choose(slot_choose_any, NEED(2, 1), "222", "221"), "002");
    assert_string_equal(choose(slot_choose_any, NEED(4, 1), "222", "111"), "211");
    assert_string_equal(choose(slot_choose_any, NEED(1, 1), "28", "39"), "01");
    assert_string_equal(choose(slot_choose_any, NEED(1, 4), "22", "10"), "01");
}

TEST(a_job_that_could_never_fit_is_told_what_is_lacking)
{
    struct slot_host list[] = {{3, .used = 3}, {3, .used = 3}};
    struct slot_hosts hosts = {list, 2};
    struct error error;
    assert_int_equal(slot_check_need(&NEED(6, 1), hosts, "it", &error), 0);
    assert_int_equal(slot_check_need(&NEED(4, 2), hosts, "the tree", &error), -1);
    assert_string_equal(error.text, "it needs 8 slots, and the tree has 6");
    assert_int_equal(slot_check_need(&NEED(3, 2), hosts, "the tree", &error), -1);
    assert_string_equal(error.text,
                        "it needs 2 slots together on a host, and the tree has too few such");
}

static uint32_t below(unsigned *seed, uint32_t end)
{
    return (uint32_t)rand_r(seed) % end;
}

/* By trying every set of hosts. 0 if none will do. */
static int fewest_hosts(const struct slot_need *need, struct slot_hosts hosts)
{
    int fewest = 0;
    for (unsigned set = 1; set < 1U << hosts.count; set++) {
        uint64_t room = 0;
        for (uint32_t i = 0; i < hosts.count; i++)
            if (set >> i & 1 && hosts.list[i].used < hosts.list[i].slots)
                room += (hosts.list[i].slots - hosts.list[i].used) / need->width;
        if (room >= need->ranks && (!fewest || __builtin_popcount(set) < fewest))
            fewest = __builtin_popcount(set);
    }
    return fewest;
}

TEST(any_choice_has_all_ranks_and_a_free_one_the_fewest_hosts_and_no_slot_twice)
{
    for (unsigned round = 1; round <= 20000; round++) {
        unsigned seed = round;
        struct slot_host list[MOST_HOSTS];
        struct slot_hosts hosts = {list, 1 + below(&seed, MOST_HOSTS)};
        for (uint32_t i = 0; i < hosts.count; i++)
            list[i] = (struct slot_host){1 + below(&seed, 8), .used = below(&seed, 6)};
        struct slot_need need = {1 + below(&seed, 12), 1 + below(&seed, 2),
                                 below(&seed, 2) * below(&seed, 4), !below(&seed, 5)};
        bool fits = slot_choose_free(&need, hosts);
        uint32_t ranks = 0;
        int taken = 0;
        for (const struct slot_host *host = list; fits && host < list + hosts.count; host++) {
            assert_true(!host->ranks ||
                        host->used + (uint64_t)host->ranks * need.width <= host->slots);
            ranks += host->ranks;
            taken += host->ranks > 0;
        }
        assert_int_equal(ranks, fits ? need.ranks : 0);
        if (!need.per_host && !need.is_spread && !slot_hosts_are_idle(hosts))
            assert_int_equal(taken, fewest_hosts(&need, hosts));
        /* Or a job that was let in would wait for ever. */
        assert_true(!fits || slot_check_need(&need, hosts, "", &(struct error){""}) == 0);

        assert_true(slot_choose_any(&need, hosts));
        for (ranks = 0; hosts.count;)
            ranks += list[--hosts.count].ranks;
        assert_int_equal(ranks, need.ranks);
    }
}

TEST(max_slots_hold_even_on_full_hosts)
{
    struct slot_host list[] = {{2, 2, 2}, {2, 3, 4}};
    assert_true(slot_choose_any(&NEED(5, 1), (struct slot_hosts){list, 2}));
    assert_int_equal(list[0].ranks * 10 + list[1].ranks, 23);
    assert_false(slot_choose_any(&NEED(6, 1), (struct slot_hosts){list, 2}));
}
