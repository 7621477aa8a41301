/* Which hosts are tested against which, and what has been found. There is no I/O here.
 *
 * Each host gets a fixed number of partners, whatever the number of hosts. That finds any fault of
 * a host, and any split of the network, but a fault between just two hosts only if they are a pair.
 */
#ifndef PANDO_LAUNCHER_CHECK_PATHS_H
#define PANDO_LAUNCHER_CHECK_PATHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From the least to the worst. With a notice the channel works, but not as it should. */
enum fault { FAULT_NONE, FAULT_SLOW, FAULT_NOTICE, FAULT_CORRUPT, FAULT_BROKEN, FAULT_KINDS };

/* What one trial of a path has found, or all of them together. */
struct finding {
    double latency, bandwidth; /* in seconds, and bytes a second; 0 if not measured */
    enum fault fault;          /* never FAULT_SLOW, which is for the verdict to say */
    bool timed_out;            /* that is the fault */
    char *detail;              /* of the fault */
    bool was_busy;             /* in every trial, a probe has had to wait for a core */
};

/* One direction of a link. `from` makes the connection, and sends the data. */
struct path {
    uint32_t from, to;
    uint32_t round; /* of its first trial; no host has two paths in one round */
    unsigned trials, timeouts;
    struct finding finding;
};

/* The two paths of a link are at an even index and the next. */
struct paths {
    struct path *list;
    size_t count;
    uint32_t host_count, rounds;
};

/* Pairs each host that is fit with `partners` others, or with all if there are no more. Among an
 * odd number, a host may have one less. */
struct paths paths_make(const bool *is_fit, uint32_t host_count, uint32_t partners);
void paths_release(struct paths *paths);

/* Keeps the best figures and the worst fault, except that a later trial makes up for a timeout.
 * Takes over the detail. */
void path_add_trial(struct path *path, struct finding trial);

#endif
