/* One daemon's part of one job, as the daemon sees it. The core has the job's spec, route and life,
 * and services do all the rest. */
#ifndef PANDO_PM_JOB_JOB_H
#define PANDO_PM_JOB_JOB_H

#include "pm/job/service.h"

/* Fails only on a malformed message. A job that cannot start reports that upstream. */
struct job *job_create(const struct job_site *site, struct peer *upstream,
                       const struct msg_reader *msg, struct error *error);
void job_destroy(struct job *job);

/* dispatch.c. Fails if the peer broke the protocol. */
int job_receive(struct job *job, struct peer *from, struct msg_reader *msg, struct error *error);
/* False if nobody here can take it. */
bool job_receive_mail(struct job *job, const struct mail *mail);

void job_peer_lost(struct job *job, struct peer *peer);
void job_uplink_lost(struct job *job, const char *why);

/* Ends the job here and below without reporting. SIGKILL follows after the grace period. */
void job_abandon(struct job *job, int signal);

#endif
