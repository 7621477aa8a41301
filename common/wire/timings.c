/* A histogram has 32 buckets for each doubling, and only those in use are sent. */
#include "common/wire/timings.h"

#include <stdlib.h>

#include "common/memory.h"

enum { STEP_BITS = 5, STEPS = 1 << STEP_BITS, BUCKETS = (64 - STEP_BITS + 1) * STEPS };

static uint32_t bucket_of(uint64_t ns)
{
    if (ns < STEPS)
        return (uint32_t)ns;
    int shift = 63 - __builtin_clzll(ns) - STEP_BITS;
    return (uint32_t)(shift * STEPS) + (uint32_t)(ns >> shift);
}

static uint64_t middle_of(uint32_t bucket)
{
    if (bucket < STEPS)
        return bucket;
    uint32_t shift = bucket / STEPS - 1;
    return ((uint64_t)(STEPS + bucket % STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

/* All but the histogram's counts. */
static bool widen(struct spread *spread, const struct spread *more)
{
    bool is_slowest = !spread->samples || more->most_ns > spread->most_ns;
    spread->least_ns = spread->samples ? MIN(spread->least_ns, more->least_ns) : more->least_ns;
    spread->samples += more->samples;
    if (is_slowest) {
        spread->most_ns = more->most_ns;
        spread->slowest = more->slowest;
    }
    if (!spread->histogram)
        spread->histogram = mem_array(BUCKETS, sizeof *spread->histogram);
    return is_slowest;
}

bool timings_add(struct timings *timings, enum phase phase, uint64_t ns, uint32_t who)
{
    bool is_slowest = widen(&timings->phases[phase], &(struct spread){1, ns, ns, who});
    timings->phases[phase].histogram[bucket_of(ns)]++;
    return is_slowest;
}

static void name_slowest_host(struct timings *timings, const char *name)
{
    free(timings->slowest_host);
    timings->slowest_host = mem_string(name);
}

void timings_add_host(struct timings *timings, uint64_t ns, uint32_t daemon, const char *name)
{
    if (timings_add(timings, PHASE_TREE, ns, daemon))
        name_slowest_host(timings, name);
}

void timings_count(struct timings *timings, enum tally tally, uint64_t count)
{
    timings->tallies[tally].is_observed = true;
    timings->tallies[tally].count += count;
}

uint64_t spread_median_ns(const struct spread *spread)
{
    uint32_t bucket = 0;
    for (uint64_t seen = 0;
         bucket + 1 < BUCKETS && 2 * (seen += spread->histogram[bucket]) < spread->samples;)
        bucket++;
    return MIN(MAX(middle_of(bucket), spread->least_ns), spread->most_ns);
}

static void put_spread(struct msg *msg, const struct spread *spread)
{
    msg_put_number(msg, spread->samples);
    if (!spread->samples)
        return;
    msg_put_number(msg, spread->least_ns);
    msg_put_number(msg, spread->most_ns);
    msg_put_number(msg, spread->slowest);
    for (uint32_t bucket = bucket_of(spread->least_ns); bucket <= bucket_of(spread->most_ns);
         bucket++) {
        if (spread->histogram[bucket]) {
            msg_put_number(msg, spread->histogram[bucket]);
            msg_put_number(msg, bucket);
        }
    }
    msg_put_number(msg, 0);
}

/* Returns whether it has the slowest so far. */
static bool get_spread(struct spread *spread, struct msg_reader *msg)
{
    struct spread more = {msg_get_u32(msg)};
    if (!more.samples)
        return false;
    more.least_ns = msg_get_number(msg, UINT64_MAX);
    more.most_ns = msg_get_number(msg, UINT64_MAX);
    more.slowest = msg_get_u32(msg);
    bool is_slowest = widen(spread, &more);
    for (uint32_t count; (count = msg_get_u32(msg));)
        spread->histogram[msg_get_number(msg, BUCKETS - 1)] += count;
    return is_slowest;
}

void timings_put(struct msg *msg, const struct timings *timings)
{
    msg_put_text(msg, timings->slowest_host ? timings->slowest_host : "");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        put_spread(msg, &timings->phases[phase]);
    for (int tally = 0; tally < TALLY_COUNT; tally++) {
        msg_put_number(msg, timings->tallies[tally].is_observed);
        msg_put_number(msg, timings->tallies[tally].count);
    }
}

int timings_get(struct timings *timings, struct msg_reader *msg, struct error *error)
{
    const char *slowest_host = msg_get_text(msg);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (get_spread(&timings->phases[phase], msg) && phase == PHASE_TREE)
            name_slowest_host(timings, slowest_host);
    for (int tally = 0; tally < TALLY_COUNT; tally++) {
        timings->tallies[tally].is_observed |= msg_get_flag(msg);
        timings->tallies[tally].count += msg_get_number(msg, UINT64_MAX);
    }
    return msg_end(msg, error);
}

void timings_release(struct timings *timings)
{
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        free(timings->phases[phase].histogram);
    free(timings->slowest_host);
    *timings = (struct timings){0};
}
