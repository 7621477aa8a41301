#include "client/channel/port_choice.h"

#include <sys/stat.h>

#include "tests/unit/unit.h"

/* The ports that the first four ranks of a host take. */
#define assert_choices(expected, ...)                                               \
    do {                                                                            \
        const struct port_candidate ports[] = {__VA_ARGS__};                        \
        char chosen[5] = "";                                                        \
        for (uint32_t rank = 0; rank < 4; rank++)                                   \
            chosen[rank] = (char)('0' + port_choose(ports, COUNT_OF(ports), rank)); \
        assert_string_equal(chosen, expected);                                      \
    } while (0)

TEST(the_fastest_port_wins_wherever_it_is_listed_and_however_far)
{
    assert_choices("0000", {0});
    assert_choices("1111", {25000, false, 10}, {100000, true, 32}, {10000, false, 10});
    assert_choices("1111", {100000, false, 10}, {100000, true, 32});
    assert_choices("0000", {200000, false, 32}, {100000, true, 10});
}

TEST(ranks_take_the_nearest_of_equally_fast_ports_in_turn)
{
    assert_choices("1111", {100000, true, 32}, {100000, true, 12});
    assert_choices("1414", {100000, true, 32}, {100000, true, 10}, {25000, true, 10},
                   {100000, true, 32}, {100000, true, 10});
    assert_choices("0120", {100000}, {100000}, {100000});
}

TEST(ranks_stay_in_one_subnet)
{
    assert_choices("0202", {100000, true, 32, {.s6_addr = {1}}},
                   {100000, true, 10, {.s6_addr = {2}}}, {100000, true, 32, {.s6_addr = {1}}});
}

TEST(a_list_of_devices_goes_by_local_rank)
{
    assert_string_equal(port_wanted(NULL, 3).text, "");
    assert_string_equal(port_wanted("a,b:2,c", 1).text, "b:2");
    assert_string_equal(port_wanted("a,b:2,c", 3).text, "a");
}

static uint32_t distance(const char *device, size_t cpu, size_t other_cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    CPU_SET(other_cpu, &cpus);
    return port_distance(device, ".", &cpus);
}

TEST(the_distance_is_that_of_the_farthest_core)
{
    static const struct {
        const char *folder, *path, *text;
    } files[] = {{NULL, "online", "0-1,4\n"},
                 {"node0", "node0/cpulist", "0-1,8-9\n"},
                 {"node1", "node1/cpulist", "2,10\n"},
                 {"node4", "node4/cpulist", "4-7\n"},
                 {NULL, "node1/distance", "12 10 32\n"},
                 {"placed", "placed/numa_node", "1\n"},
                 {"unplaced", "unplaced/numa_node", "-1\n"}};
    char root[] = "/tmp/port_choice.XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_true(!files[i].folder || mkdir(files[i].folder, 0700) == 0);
        FILE *file = fopen(files[i].path, "w");
        assert_true(file && fputs(files[i].text, file) >= 0 && fclose(file) == 0);
    }
    assert_int_equal(distance("placed", 2, 10), 10);
    assert_int_equal(distance("placed", 9, 9), 12);
    assert_int_equal(distance("placed", 2, 7), 32);
    assert_int_equal(distance("unplaced", 0, 0), 0);
    assert_int_equal(distance("absent", 0, 0), 0);
    for (size_t i = COUNT_OF(files); i--;)
        assert_true(unlink(files[i].path) == 0 &&
                    (!files[i].folder || rmdir(files[i].folder) == 0));
    assert_true(chdir("/") == 0 && rmdir(root) == 0);
}
