/* A service is one feature of a job on one daemon, such as output or wire-up. The core keeps its
 * state for it and calls its hooks. docs/development.md shows how to add one. */
#ifndef PANDO_PM_JOB_SERVICE_H
#define PANDO_PM_JOB_SERVICE_H

#include "common/wire/job_messages.h"
#include "pm/job/route.h"

/* A local rank. */
struct member {
    struct job *const job;
    const uint32_t index; /* among the local ranks */
    const uint32_t rank, app;
};

enum rank_event {
    RANK_SPAWNED,
    RANK_JOINED, /* by any protocol, and perhaps not for the first time */
    RANK_FENCED, /* it has entered something that takes other ranks too */
    RANK_FINALIZED,
    /* Of a program of the bundled MPI, as in struct pmi_program. */
    RANK_BEGAN_PROGRAM,
    RANK_NEEDS_ALL,
    RANK_ENDED_PROGRAM, /* another has come; an exit is not announced so */
    RANK_EXITED         /* unless it could not be executed, which fails the job */
};

enum sender { FROM_UPSTREAM = 1, FROM_BRANCH = 2, FROM_EITHER = FROM_UPSTREAM | FROM_BRANCH };

/* Several services may take the same message. A handler fails if the peer broke the protocol. */
struct job_handler {
    enum msg_type type;
    enum sender sender;
    int (*handle)(struct job *job, int edge, struct msg_reader *msg, struct error *error);
};

/* All of it is optional. Hooks are called in the order of the table, and `stop` and `release` in
 * reverse. A failed start leaves later services unstarted, so every hook must accept zeroed state.
 */
struct job_service {
    size_t state_size, rank_state_size;
    const struct job_handler *handlers; /* ends with a zeroed row */

    /* A failure fails the job. */
    int (*start)(struct job *job, struct error *error);
    void (*rank_changed)(struct member *member, enum rank_event event);
    /* False if it is not for this service. Mail that none takes is refused. */
    bool (*take_mail)(struct job *job, const struct mail *mail);
    void (*branch_lost)(struct job *job, uint32_t branch);
    /* Mail to or from the tree's root may have been lost, though the job's route is whole. */
    void (*uplink_lost)(struct job *job, const char *why);
    void (*signal)(struct job *job, int signal);
    /* The job is to end early. This may come again. */
    void (*cancel)(struct job *job, int signal);
    /* Holds back MSG_DONE. The service calls job_review when that may have changed. */
    bool (*is_busy)(const struct job *job);
    /* Appends to MSG_DONE. */
    void (*report)(struct job *job, struct msg *done);
    /* Nobody awaits the job any more, though its ranks may still run. This may come again. */
    void (*abandon)(struct job *job);
    /* After that. False while the service has processes left; it then calls job_review later. */
    bool (*stop)(struct job *job);
    void (*release)(struct job *job);
};

/* Both begin zeroed, and last as long as the job. */
void *job_state(const struct job *job, const struct job_service *service);
void *member_state(const struct member *member, const struct job_service *service);

const struct job_site *job_site(const struct job *job);
const struct job_spec *job_spec(const struct job *job);
/* The MSG_JOB that the spec came in. */
struct bytes job_message(const struct job *job);
struct route *job_route(const struct job *job);
uint64_t job_arrived_ns(const struct job *job);

static inline const char *job_host(const struct job *job)
{
    return job_site(job)->orders->hosts[0].name;
}

static inline bool job_is_root(const struct job *job)
{
    return route_is_root(job_route(job));
}

/* What the job has on this host. A daemon that only relays has no ranks. */
struct job_share {
    uint32_t node, count;
    uint32_t *ranks; /* ascending */
    struct member *members;
};

const struct job_share *job_share(const struct job *job);
/* NULL if the rank is not local. */
struct member *job_find_member(const struct job *job, uint64_t rank);

/* Tells every service. */
void member_announce(struct member *member, enum rank_event event);
/* Whether it has ever done so. */
bool member_has_joined(const struct member *member);
bool member_has_exited(const struct member *member);

/* As log_add, for an event of this job. */
void job_log(const struct job *job, enum log_level level, enum log_topic topic, const char *format,
             ...) PRINTF_LIKE(4, 5);

/* Fills in the sender. */
void job_send_mail(struct job *job, uint64_t box, struct mail mail);

/* Only the first failure is reported. The root then cancels the job. */
void job_fail(struct job *job, int status, const char *format, ...) PRINTF_LIKE(3, 4);
void job_fail_with(struct job *job, const struct failure *failure);
/* The two halves of that. The first returns false if a failure has been reported already. */
bool job_report_failure(struct job *job, const struct failure *failure);
void job_cancel(struct job *job, int signal);
/* A rank has failed. That fails the job, unless it is to keep going. */
void job_lose_rank(struct job *job, int status, const char *text);
void job_signal(struct job *job, int signal);
/* Checks soon whether the job has ended. */
void job_review(struct job *job);

/* It has failed, or is cancelled. */
bool job_is_ending(const struct job *job);
bool job_is_cancelled(const struct job *job);
bool job_is_abandoned(const struct job *job);

#endif
