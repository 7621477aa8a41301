/* Tests the network between hosts, in rounds of trials that run side by side. */
#ifndef PANDO_LAUNCHER_CHECK_ROUNDS_H
#define PANDO_LAUNCHER_CHECK_ROUNDS_H

#include "launcher/check/paths.h"
#include "launcher/check/probe_job.h"

struct network_options {
    int64_t partners, factor, timeout_ms;
};

/* Texts are printable ASCII, and NULL where there is none. */
struct host_port {
    char *transport, *device, *kind;
    uint32_t port, megabits_per_second;
    char *notice;  /* from opening the transports, such as why RDMA is not among them */
    char *failure; /* why the host has been left out */
};

struct network {
    const struct host *const *hosts;
    uint32_t host_count;
    struct network_options options;

    struct host_port *ports; /* by host */
    struct paths paths;
    uint32_t rounds;
    char *failure; /* why the test has ended early, or NULL */
};

/* Fills in the second part. A fault of the hosts is a result, and no error. Release the network
 * whether or not this succeeds. */
int rounds_run(struct network *network, const struct run_options *job_options, struct error *error);
void network_release(struct network *network);

#endif
