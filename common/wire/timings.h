/* Where a job's time went, in a form that merges on the way up and stays small. Each sample is a
 * duration on one host's clock, so no two clocks are ever compared. */
#ifndef PANDO_COMMON_WIRE_TIMINGS_H
#define PANDO_COMMON_WIRE_TIMINGS_H

#include "common/wire/msg.h"

/* The last one also takes all later fences. */
enum { TIMED_FENCES = 8 };

enum phase {
    PHASE_TREE, /* its samples are of daemons, and all others of ranks */
    PHASE_STAGE,
    PHASE_START,
    PHASE_CONTACT,
    PHASE_PUTS,
    PHASE_FENCE,
    PHASE_GETS = PHASE_FENCE + TIMED_FENCES,
    PHASE_INIT,
    PHASE_RUN,
    PHASE_TEARDOWN,
    PHASE_SILENT_INIT, /* the part of MPI_Init before the library speaks, which has no row */
    PHASE_COUNT
};

enum tally {
    TALLY_KEYS,
    TALLY_BYTES,
    TALLY_SHARED_GETS,
    TALLY_DAEMON_GETS,
    TALLY_TREE_GETS,
    TALLY_OWNER_GETS,
    TALLY_CONNECTION_ENDS,
    TALLY_STORE_MESSAGES,
    TALLY_STORE_BYTES,
    TALLY_ROOT_MESSAGES,
    TALLY_COUNT
};

struct spread {
    uint32_t samples;
    uint64_t least_ns, most_ns;
    uint32_t slowest; /* a rank, or a daemon's id */
    uint32_t *histogram;
};

struct tally_count {
    bool is_observed;
    uint64_t count;
};

/* A zeroed one is empty. */
struct timings {
    struct spread phases[PHASE_COUNT];
    char *slowest_host; /* of PHASE_TREE, which may be a relay that has no rank */
    struct tally_count tallies[TALLY_COUNT];
};

/* Returns whether it is the slowest so far. */
bool timings_add(struct timings *timings, enum phase phase, uint64_t ns, uint32_t who);
void timings_add_host(struct timings *timings, uint64_t ns, uint32_t daemon, const char *name);
void timings_count(struct timings *timings, enum tally tally, uint64_t count);
/* Within 2%. The spread must have samples. */
uint64_t spread_median_ns(const struct spread *spread);

void timings_put(struct msg *msg, const struct timings *timings);
/* Adds the rest of the message. */
int timings_get(struct timings *timings, struct msg_reader *msg, struct error *error);
void timings_release(struct timings *timings);

#endif
