#include "common/placement.h"
#include "tests/unit/unit.h"

static struct error error;

static struct placement parsed(const char *text, uint32_t size)
{
    struct placement placement = {.size = size};
    assert_works(placement_parse(&placement, text, &error), error);
    return placement;
}

static void assert_nodes(const char *text, const char *nodes)
{
    struct placement placement = parsed(text, (uint32_t)strlen(nodes));
    for (uint32_t rank = 0; nodes[rank]; rank++)
        assert_int_equal(placement_node_of(&placement, rank), nodes[rank] - '0');
    placement_release(&placement);
}

TEST(it_reads_what_launchers_write)
{
    assert_nodes("(vector,(0,1,3),(1,1,1))", "0001");
    assert_nodes("(vector,(0,2,1))", "01010");
    assert_nodes("(vector,0)", "000");
    assert_nodes("(vector,[(0,2,1)]x2,(2,1,2))", "010122");
    assert_nodes("(vector,[[0]x2,1]x2,3)", "0010013");
}

static void mark_run(void *marks, uint32_t first, uint32_t end)
{
    for (uint32_t rank = first; rank < end; rank++)
        ((char *)marks)[rank]++;
}

TEST(counts_and_runs_agree_with_the_node_of_each_rank)
{
    static const bool wanted[4] = {true, false, true};
    for (uint32_t size = 1; size < 50; size++) {
        struct placement placement = parsed("(vector,(1,3,2),(0,1,5),(1,2,1))", size);
        uint32_t expected[4] = {0}, counts[4] = {0};
        char marks[64] = {0};
        placement_visit(&placement, wanted, mark_run, marks);
        for (uint32_t rank = 0; rank < sizeof marks; rank++) {
            uint32_t node = placement_node_of(&placement, rank);
            expected[node] += rank < size;
            assert_int_equal(marks[rank], rank < size && wanted[node]);
        }
        placement_count(&placement, counts);
        assert_memory_equal(counts, expected, sizeof counts);
        for (uint32_t node = 0; node < 4; node++)
            assert_int_equal(placement_ranks_of(&placement, node, NULL), expected[node]);
        placement_release(&placement);
    }
}

TEST(it_refuses_what_is_no_mapping)
{
    static const char *const bad[] = {"",
                                      "(vector)",
                                      "(vector,(0,0,1))",
                                      "(vector,(0,1,1)",
                                      "(vector,(0,1,1))x",
                                      "(vector,(0,99999999999,1))",
                                      "(vector,[0])",
                                      "(vector,[[[[[[[[[[0]x1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct placement placement = {.size = 4};
        assert_int_equal(placement_parse(&placement, bad[i], &error), -1);
        placement_release(&placement);
    }
}

TEST(the_mapping_covers_every_rank_or_does_not_fit)
{
    char text[64];
    struct placement placement = parsed("(vector,(0,3,2))", 9);
    assert_true(placement_format(&placement, PLACEMENT_EVERY_RANK, text, sizeof text));
    assert_string_equal(text, "(vector,(0,3,2),(0,1,2),(1,1,1))");
    assert_false(placement_format(&placement, PLACEMENT_EVERY_RANK, text, strlen(text)));
    placement.size = 1000000;
    assert_false(placement_format(&placement, PLACEMENT_EVERY_RANK, text, sizeof text));
    assert_true(placement_format(&placement, PLACEMENT_ONE_PASS, text, sizeof text));
    assert_string_equal(text, "(vector,(0,3,2))");
    placement_release(&placement);
}

static void assert_matches(const struct placement *placement, const uint32_t *nodes,
                           uint32_t period)
{
    uint32_t ranks[200], listed = 0;
    for (uint32_t rank = 0; rank < placement->size; rank++)
        assert_int_equal(placement_node_of(placement, rank), nodes[rank % period]);
    for (uint32_t node = 0; node < placement->node_count; node++) {
        uint32_t count = placement_ranks_of(placement, node, ranks);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(nodes[ranks[i] % period], node);
            assert_true(i == 0 || ranks[i - 1] < ranks[i]);
        }
        listed += count;
    }
    assert_int_equal(listed, placement->size);
}

TEST(random_placements_match_a_plain_list_in_both_forms)
{
    for (uint64_t round = 1, seed = 1; round <= 500; round++) {
        struct placement placement = {.size = 1 + roll(&seed, 200)};
        uint32_t nodes[64], period = 0;
        for (uint32_t runs = 1 + roll(&seed, 12); runs; runs--) {
            uint32_t node = roll(&seed, 4), ranks = 1 + roll(&seed, 3);
            assert_works(placement_append(&placement, node, 1, ranks, &error), error);
            while (ranks--)
                nodes[period++] = node;
        }
        assert_matches(&placement, nodes, period);
        for (enum placement_form form = 0; form <= PLACEMENT_EVERY_RANK; form++) {
            char text[4096];
            assert_true(placement_format(&placement, form, text, sizeof text));
            struct placement copy = parsed(text, placement.size);
            assert_matches(&copy, nodes, period);
            placement_release(&copy);
        }
        placement_release(&placement);
    }
}
