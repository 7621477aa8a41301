/* A job as its caller describes it. Every daemon gets the same message and derives its share. */
#ifndef PANDO_COMMON_WIRE_JOB_SPEC_H
#define PANDO_COMMON_WIRE_JOB_SPEC_H

#include <sys/resource.h>

#include "common/placement.h"
#include "common/wire/msg.h"

/* Consecutive nodes of the job that run on consecutive daemons. */
struct daemon_run {
    uint32_t first_daemon, count;
};

struct job_spec {
    uint64_t id; /* random, because MPICH names shared memory after it */
    const char **argv, **environment;
    const char *directory;
    uint32_t umask;
    uint64_t soft_limits[RLIM_NLIMITS];
    uint32_t universe_size;
    uint32_t grace_ms;
    uint32_t kvs_threshold;
    bool on_bundled_mpi;
    struct placement placement;
    struct daemon_run *runs;
    uint32_t run_count;
};

struct msg job_spec_encode(const struct job_spec *spec);

/* The strings point into the message. Release the spec whether or not this succeeds. */
int job_spec_decode(struct job_spec *spec, struct msg_reader *msg, struct error *error);
/* Frees the arrays, not the strings. */
void job_spec_release(struct job_spec *spec);

/* Says which daemon runs the job's next node. */
void job_spec_add_node(struct job_spec *spec, uint32_t daemon);

uint32_t job_spec_daemon_of(const struct job_spec *spec, uint32_t rank);
/* False if the daemon only relays. */
bool job_spec_node_of(const struct job_spec *spec, uint32_t daemon, uint32_t *node);
/* How many of the job's nodes run on the daemons from `first` up to `end`. */
uint32_t job_spec_nodes_within(const struct job_spec *spec, uint32_t first, uint32_t end);

#endif
