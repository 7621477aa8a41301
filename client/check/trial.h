/* One trial of the path from a caller to its partner: latency, bandwidth and the data. */
#ifndef PANDO_CLIENT_CHECK_TRIAL_H
#define PANDO_CLIENT_CHECK_TRIAL_H

#include "client/channel/channel.h"

enum { TRIAL_CORRUPT = 1 }; /* the code of the error, if data has changed on its way */

struct trial {
    struct channel *channel;
    struct process partner;
    uint32_t cues; /* so far */
    uint64_t *buffer;

    /* The caller's results, each the best of several samples. */
    uint64_t round_trip_ns;
    double bandwidth; /* in bytes a second */
};

/* The first exchange, for which the caller makes the connection. */
int trial_greet(struct trial *trial, bool calls, struct error *error);
/* The caller's part and its partner's. After a failure the channel must not be used. */
int trial_lead(struct trial *trial, struct error *error);
int trial_follow(struct trial *trial, struct error *error);

#endif
