/* What a daemon offers its jobs. */
#ifndef PANDO_PM_JOB_SITE_H
#define PANDO_PM_JOB_SITE_H

#include "pm/mail/router.h"
#include "pm/rank/host_binding.h"
#include "pm/tree/tree.h"

struct job;

/* Of a daemon that came over its login, to a host without Pando. */
struct deployment {
    uint32_t kits; /* that it has fetched since */
    bool is_announced;
};

struct job_site {
    struct event_base *loop;
    struct spawner *spawner;
    struct tree *tree;
    const struct orders *orders;
    struct log *log;
    struct host_topology *topology;
    struct deployment *deployment; /* NULL where Pando is installed */
    struct router *router;
    struct claims *claims;                     /* NULL unless the tree is booted */
    const struct job_service *const *services; /* NULL-terminated */
    /* Nobody awaits the job, and none of its processes is left. The callee destroys it. */
    void (*job_ended)(void *context, struct job *job);
    void *context;
};

#endif
