/* One daemon's part of one job: its own ranks, and the relay for the ranks further on.
 *
 * A job's route is the tree pruned to its hosts. The peer that sent the job is its upstream, the
 * peers that lead to other ranks are its branches, and the daemon whose upstream is the launcher is
 * its root. */
#ifndef PANDO_PM_JOB_JOB_H
#define PANDO_PM_JOB_JOB_H

#include "common/wire/mail.h"
#include "common/wire/query.h"
#include "pm/rank/host_binding.h"
#include "pm/tree/tree.h"

struct job;

/* What a daemon offers its jobs. */
struct job_site {
    struct event_base *loop;
    struct spawner *spawner;
    struct tree *tree;
    const struct orders *orders;
    struct host_topology *topology;
    struct office *office;
    /* Nobody awaits the job, and none of its processes is left. The callee destroys it. */
    void (*job_ended)(void *context, struct job *job);
    /* A job could not be passed on toward this daemon. */
    void (*unreachable)(void *context, uint32_t id);
    void *context;
};

/* Fails only on a malformed message. A job that cannot start reports that upstream. */
struct job *job_create(const struct job_site *site, struct peer *upstream,
                       const struct msg_reader *msg, struct error *error);
void job_destroy(struct job *job);

uint64_t job_id(const struct job *job);
uint32_t job_grace_ms(const struct job *job);

/* Fails if the peer broke the protocol. */
int job_receive(struct job *job, struct peer *from, struct msg_reader *msg, struct error *error);
/* False if nobody here can take it. */
bool job_receive_mail(struct job *job, const struct mail *mail);
void job_peer_lost(struct job *job, struct peer *peer);

/* Ends the job here and below without reporting. SIGKILL follows after the grace period. */
void job_abandon(struct job *job, int signal);

/* members.c. What a daemon needs for so many ranks. */
uint64_t job_descriptors(uint32_t ranks);

/* survey.c. The first begins a survey if the query means this job and this is its root. */
bool job_survey_is_ready(struct job *job, const struct query *query);
void job_survey_take(struct job *job, const struct query *query, struct msg *records);

/* control.c */
uint32_t job_running_ranks(const struct job *job);
bool job_is_over(const struct job *job);
/* Adds a job_record. */
void job_describe(const struct job *job, struct msg *report);
/* A signal that would end a launcher ends the job. Any other is passed to the ranks. */
bool job_signal_if_root_of(struct job *job, uint32_t number, int signal);
void job_end_for_batch_system(struct job *job, int signal);
/* Gives the user the reason before this daemon goes. */
void job_foretell_end(struct job *job, const char *why);

#endif
