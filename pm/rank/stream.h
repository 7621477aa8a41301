/* A rank's standard output or error, read from a pipe or pseudo-terminal and passed on in whole
 * lines. A line without its end is passed on after a pause, so that a prompt appears. */
#ifndef PANDO_PM_RANK_STREAM_H
#define PANDO_PM_RANK_STREAM_H

#include "common/basics.h"
#include "common/loop.h"

struct stream;

/* Where a job's streams go. While it is full they are not read, and so their ranks block. */
struct stream_sink {
    void (*take)(void *context, uint32_t rank, int descriptor, struct bytes text);
    void *context;
    bool full;
    struct stream *held;
};

void stream_sink_set_full(struct stream_sink *sink, bool full);

struct stream_source {
    int pipe; /* non-blocking; the stream takes it over */
    uint32_t rank;
    int descriptor;
};

/* `at_end` may destroy the stream. */
struct stream *stream_create(struct event_base *loop, struct stream_source source,
                             struct stream_sink *sink, void (*at_end)(void *context),
                             void *context);
void stream_destroy(struct stream *stream);

bool stream_is_at_end(const struct stream *stream);
/* Whether a full sink has held it up since the last call. */
bool stream_was_held(struct stream *stream);
uint64_t stream_bytes_read(const struct stream *stream);

/* Ends the stream after what is in the pipe now, whoever still holds the other end. */
void stream_cut_off(struct stream *stream);

#endif
