/* Simulated time: a queue of events, and hosts whose processor and network port each do one thing
 * at a time. All times are in seconds. */
#ifndef PANDO_BENCH_MODEL_H
#define PANDO_BENCH_MODEL_H

#include "common/basics.h"

struct model {
    double latency, bytes_a_second;
    double per_message, per_byte; /* of a daemon's processor, to send and again to receive */
    double login, per_login;      /* the latter of the parent's processor */
    double per_rank, per_request; /* to start a rank, and for a round trip to its daemon */
};

struct station {
    double processor_free, port_free;
};

struct happening {
    double at;
    uint64_t order;
    void (*happen)(const struct happening *happening);
    void *subject;
    int edge;
    struct bytes message; /* freed after it has happened */
};

struct agenda {
    struct model model;
    double now;
    uint64_t posted;
    struct happening *heap;
    size_t count, capacity;
};

/* Those that are due at the same time keep their order. */
void agenda_post(struct agenda *agenda, struct happening happening);
void agenda_run(struct agenda *agenda);

/* Both return when that is done: the work, or the journey to the receiver's port. */
double station_work(struct station *station, const struct agenda *agenda, double seconds);
double station_send(struct station *station, const struct agenda *agenda, size_t bytes);

#endif
