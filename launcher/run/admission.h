/* Gets a job its slots, from its booted tree or from the spool, and lays it out on them. */
#ifndef PANDO_LAUNCHER_RUN_ADMISSION_H
#define PANDO_LAUNCHER_RUN_ADMISSION_H

#include "launcher/run/layout.h"
#include "launcher/slots/spool_slots.h"

/* Start from one that has the first two. */
struct admission {
    uint64_t job; /* its id */
    struct waiting waiting;
    struct spool_slots spool;
    bool has_moved; /* out of the way of other jobs */
};

/* The slots that one of the job's ranks takes. */
uint32_t admission_width(const struct run_options *options);

/* Whether the job gives its size and leaves the hosts to Pando. */
bool admission_may_move(const struct run_options *options);

/* For such a job. The layout has been begun, and this fetches the roster. */
int admission_choose_hosts(struct admission *admission, const struct run_options *options,
                           struct tree_client *client, struct roster *roster, struct layout *layout,
                           struct error *error);
/* For any other on a booted tree, once it is laid out. */
int admission_await_hosts(struct admission *admission, const struct run_options *options,
                          struct tree_client *client, uint32_t number, const struct layout *layout,
                          const uint32_t *daemon_of_host, struct error *error);
/* For a job with a tree of its own, once it is laid out. It may be laid out anew. */
int admission_use_spool(struct admission *admission, const struct run_options *options,
                        struct layout *layout, struct error *error);

#endif
