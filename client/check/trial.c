/* The caller sends cues, and its partner echoes each. A cue alone times a round trip. One with a
 * size announces a message, whose arrival the partner acknowledges before it checks the bytes.
 * Sizes grow, through each of the channel's protocols, as far as the link is quick enough. */
#include "client/check/trial.h"

#include <stdlib.h>

enum {
    LEAST_ROUND_TRIPS = 10,
    MOST_ROUND_TRIPS = 1000,
    ROUND_TRIPS_NS = 30000000,

    FIRST_SIZE = 1 << 10,
    GROWTH = 4,
    LAST_SIZE = 4 << 20,
    QUICK_NS = 50000000, /* for one message, beside the latency */
    SLOW_SAMPLES = 3,
    LAST_SAMPLES = 6,

    NO_MESSAGE = 0,
    THE_END = 1,
};

struct cue {
    uint32_t size, checksum;
};

static uint64_t pattern(const struct trial *trial, uint64_t index)
{
    uint64_t word = ((uint64_t)trial->cues << 32 | index) * 0x9e3779b97f4a7c15;
    return word ^ word >> 29;
}

static int await(struct trial *trial, const struct transfer *transfer, struct error *error)
{
    while (!transfer->done)
        if (channel_progress(trial->channel, true, error) < 0)
            return -1;
    return 0;
}

static int put(struct trial *trial, void *buffer, size_t size, struct error *error)
{
    struct transfer send = {.buffer = buffer, .size = size};
    return channel_send(trial->channel, &send, trial->partner, false, error) < 0
               ? -1
               : await(trial, &send, error);
}

static int await_whole(struct trial *trial, const struct transfer *receive, struct error *error)
{
    if (await(trial, receive, error) < 0)
        return -1;
    if (receive->message_size != receive->size)
        return error_raise(error, TRIAL_CORRUPT, "a message of %zu bytes arrived with %zu",
                           receive->size, receive->message_size);
    return 0;
}

static int put_cue(struct trial *trial, uint32_t size, struct error *error)
{
    trial->cues++;
    struct cue cue = {size, (uint32_t)pattern(trial, size)};
    return put(trial, &cue, sizeof cue, error);
}

static int get_cue(struct trial *trial, uint32_t *size, struct error *error)
{
    struct cue cue = {0};
    struct transfer receive = {.buffer = &cue, .size = sizeof cue};
    if (channel_receive(trial->channel, &receive, error) < 0 ||
        await_whole(trial, &receive, error) < 0)
        return -1;
    trial->cues++;
    if (cue.checksum != (uint32_t)pattern(trial, cue.size) || cue.size > LAST_SIZE)
        return error_raise(error, TRIAL_CORRUPT, "a message of %zu bytes has changed", sizeof cue);
    *size = cue.size;
    return 0;
}

static int exchange_cues(struct trial *trial, uint32_t size, struct error *error)
{
    return put_cue(trial, size, error) < 0 ? -1 : get_cue(trial, &size, error);
}

int trial_greet(struct trial *trial, bool calls, struct error *error)
{
    uint32_t size;
    if (calls)
        return exchange_cues(trial, NO_MESSAGE, error);
    return get_cue(trial, &size, error) < 0 ? -1 : put_cue(trial, size, error);
}

static int time_round_trips(struct trial *trial, struct error *error)
{
    uint64_t now = clock_ns(), end = now + ROUND_TRIPS_NS;
    trial->round_trip_ns = UINT64_MAX;
    for (int i = 0; i < LEAST_ROUND_TRIPS || (i < MOST_ROUND_TRIPS && now < end); i++) {
        uint64_t before = now;
        if (exchange_cues(trial, NO_MESSAGE, error) < 0)
            return -1;
        now = clock_ns();
        trial->round_trip_ns = MIN(trial->round_trip_ns, MAX(now - before, 1));
    }
    return 0;
}

static int time_message(struct trial *trial, uint32_t size, uint64_t *best_ns, struct error *error)
{
    if (exchange_cues(trial, size, error) < 0)
        return -1;
    for (size_t i = 0; i < size / sizeof *trial->buffer; i++)
        trial->buffer[i] = pattern(trial, i);
    uint64_t start = clock_ns();
    if (put(trial, trial->buffer, size, error) < 0 || get_cue(trial, &size, error) < 0)
        return -1;
    uint64_t ns = clock_ns() - start;
    *best_ns = MIN(*best_ns, MAX(ns, 1));
    return 0;
}

/* The figure is that of the largest size, as a shaper lets a short burst through at full speed. */
static int time_messages(struct trial *trial, struct error *error)
{
    uint64_t quick_ns = QUICK_NS + 4 * trial->round_trip_ns;
    for (uint32_t size = FIRST_SIZE; size <= LAST_SIZE; size *= GROWTH) {
        uint64_t best_ns = UINT64_MAX;
        int quick_samples = size == LAST_SIZE ? LAST_SAMPLES : 1;
        for (int i = 0; i < (best_ns > quick_ns ? SLOW_SAMPLES : quick_samples); i++)
            if (time_message(trial, size, &best_ns, error) < 0)
                return -1;
        trial->bandwidth = 1e9 * size / (double)best_ns;
        if (best_ns > quick_ns)
            break;
    }
    return 0;
}

static int take_message(struct trial *trial, uint32_t size, struct error *error)
{
    struct transfer receive = {.buffer = trial->buffer, .size = size};
    if (channel_receive(trial->channel, &receive, error) < 0 || put_cue(trial, size, error) < 0 ||
        await_whole(trial, &receive, error) < 0)
        return -1;
    struct trial at_sending = *trial;
    if (put_cue(trial, size, error) < 0)
        return -1;
    for (size_t i = 0; i < size / sizeof *trial->buffer; i++)
        if (trial->buffer[i] != pattern(&at_sending, i))
            return error_raise(error, TRIAL_CORRUPT,
                               "a message of %u bytes has changed, first near byte %zu", size,
                               i * sizeof *trial->buffer);
    return 0;
}

static int lead(struct trial *trial, struct error *error)
{
    if (time_round_trips(trial, error) < 0 || time_messages(trial, error) < 0)
        return -1;
    return put_cue(trial, THE_END, error);
}

static int follow(struct trial *trial, struct error *error)
{
    for (uint32_t size; get_cue(trial, &size, error) == 0;) {
        if (size == THE_END)
            return 0;
        if ((size == NO_MESSAGE ? put_cue : take_message)(trial, size, error) < 0)
            break;
    }
    return -1;
}

static int with_buffer(struct trial *trial, int (*part)(struct trial *trial, struct error *error),
                       struct error *error)
{
    if (!(trial->buffer = malloc(LAST_SIZE)))
        return error_set(error, "out of memory");
    int result = part(trial, error);
    free(trial->buffer);
    return result;
}

int trial_lead(struct trial *trial, struct error *error)
{
    return with_buffer(trial, lead, error);
}

int trial_follow(struct trial *trial, struct error *error)
{
    return with_buffer(trial, follow, error);
}
