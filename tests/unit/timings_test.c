#include "common/wire/timings.h"
#include "tests/unit/unit.h"

enum { SAMPLES = 999, PARTS = 7 };

static int compare(const void *one, const void *other)
{
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static void merge(struct timings *whole, struct timings *part)
{
    struct error error;
    struct msg msg = {0};
    timings_put(&msg, part);
    struct msg_reader reader = msg_open_fields(msg_bytes(&msg));
    assert_int_equal(timings_get(whole, &reader, &error), 0);
    msg_release(&msg);
    timings_release(part);
}

TEST(merged_figures_match_those_of_the_sorted_samples)
{
    uint64_t seed = 1, samples[SAMPLES];
    for (int bits = 1; bits < 62; bits++) {
        struct timings whole = {0}, parts[PARTS] = {0};
        for (uint32_t i = 0; i < SAMPLES; i++) {
            samples[i] =
                ((uint64_t)roll(&seed, UINT32_MAX) << 32 | roll(&seed, UINT32_MAX)) >> (64 - bits);
            timings_add(&parts[roll(&seed, PARTS)], PHASE_INIT, samples[i], i);
        }
        for (int i = 0; i < PARTS; i++)
            merge(&whole, &parts[i]);
        const struct spread *spread = &whole.phases[PHASE_INIT];
        assert_int_equal(samples[spread->slowest], spread->most_ns);
        qsort(samples, SAMPLES, sizeof *samples, compare);
        assert_int_equal(spread->samples, SAMPLES);
        assert_int_equal(spread->least_ns, samples[0]);
        assert_int_equal(spread->most_ns, samples[SAMPLES - 1]);
        uint64_t median = samples[SAMPLES / 2];
        assert_in_range(spread_median_ns(spread), median - median / 50, median + median / 50);
        timings_release(&whole);
    }
}

TEST(what_nobody_observed_stays_unobserved)
{
    struct timings whole = {0}, part = {0};
    timings_count(&part, TALLY_KEYS, 0);
    timings_add_host(&part, 5, 3, "slow");
    timings_add_host(&whole, 4, 1, "quick");
    merge(&whole, &part);
    assert_true(whole.tallies[TALLY_KEYS].is_observed);
    assert_false(whole.tallies[TALLY_BYTES].is_observed);
    assert_int_equal(whole.phases[PHASE_INIT].samples, 0);
    assert_string_equal(whole.slowest_host, "slow");
    timings_release(&whole);
}
