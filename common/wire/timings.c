/* A histogram has 32 buckets for each doubling, and only those in use are sent. */
#include "common/wire/timings.h"

#include <stdlib.h>

#include "common/wire/record.h"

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

struct bucket {
    uint32_t index, count;
};

RECORD(bucket)
{
    CODEC_NUMBER(codec, &self->index, BUCKETS - 1);
    codec_u32(codec, &self->count);
}

struct sparse_spread {
    struct spread bounds; /* with no histogram */
    struct bucket *buckets;
    uint32_t bucket_count;
};

RECORD(sparse_spread)
{
    codec_u32(codec, &self->bounds.samples);
    codec_u64(codec, &self->bounds.least_ns);
    codec_u64(codec, &self->bounds.most_ns);
    codec_u32(codec, &self->bounds.slowest);
    CODEC_LIST(codec, &self->buckets, &self->bucket_count, bucket);
}

RECORD(tally_count)
{
    codec_flag(codec, &self->is_observed);
    codec_u64(codec, &self->count);
}

struct sparse_timings {
    const char *slowest_host;
    struct sparse_spread phases[PHASE_COUNT];
    struct tally_count tallies[TALLY_COUNT];
};

RECORD(sparse_timings)
{
    codec_text(codec, &self->slowest_host);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        sparse_spread_fields(codec, &self->phases[phase]);
    for (int tally = 0; tally < TALLY_COUNT; tally++)
        tally_count_fields(codec, &self->tallies[tally]);
}

static void release_sparse(struct sparse_timings *sparse)
{
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        free(sparse->phases[phase].buckets);
}

static struct sparse_spread thin_out(const struct spread *spread)
{
    struct sparse_spread sparse = {
        {spread->samples, spread->least_ns, spread->most_ns, spread->slowest}};
    for (uint32_t i = bucket_of(spread->least_ns);
         spread->samples && i <= bucket_of(spread->most_ns); i++) {
        if (spread->histogram[i]) {
            sparse.buckets = mem_grow(sparse.buckets, sparse.bucket_count, sizeof *sparse.buckets);
            sparse.buckets[sparse.bucket_count++] = (struct bucket){i, spread->histogram[i]};
        }
    }
    return sparse;
}

void timings_put(struct msg *msg, const struct timings *timings)
{
    struct sparse_timings sparse = {timings->slowest_host};
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        sparse.phases[phase] = thin_out(&timings->phases[phase]);
    memcpy(sparse.tallies, timings->tallies, sizeof sparse.tallies);
    sparse_timings_put(msg, &sparse);
    release_sparse(&sparse);
}

/* Returns whether it has the slowest so far. */
static bool merge(struct spread *spread, const struct sparse_spread *more)
{
    if (!more->bounds.samples)
        return false;
    bool is_slowest = widen(spread, &more->bounds);
    for (uint32_t i = 0; i < more->bucket_count; i++)
        spread->histogram[more->buckets[i].index] += more->buckets[i].count;
    return is_slowest;
}

int timings_get(struct timings *timings, struct msg_reader *msg, struct error *error)
{
    struct sparse_timings more = sparse_timings_get(msg);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (merge(&timings->phases[phase], &more.phases[phase]) && phase == PHASE_TREE)
            name_slowest_host(timings, more.slowest_host);
    for (int tally = 0; tally < TALLY_COUNT; tally++) {
        timings->tallies[tally].is_observed |= more.tallies[tally].is_observed;
        timings->tallies[tally].count += more.tallies[tally].count;
    }
    release_sparse(&more);
    return msg_end(msg, error);
}

void timings_release(struct timings *timings)
{
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        free(timings->phases[phase].histogram);
    free(timings->slowest_host);
    *timings = (struct timings){0};
}
