/* The claims to slots of the jobs that were launched at this daemon. It is their truth: whenever
 * the root may have missed something, the daemon sends them all again. */
#ifndef PANDO_PM_SLOTS_CLAIMS_H
#define PANDO_PM_SLOTS_CLAIMS_H

#include "common/wire/job_messages.h"
#include "pm/slots/relay.h"

struct claims;

struct claims *claims_create(struct event_base *loop, struct slot_relay *relay, uint32_t own_id);
void claims_destroy(struct claims *claims);

/* A MSG_SLOTS from a launcher. `refusal` is NULL, or why it may start no job here. */
int claims_ask(struct claims *claims, struct peer *launcher, const char *refusal,
               struct msg_reader *msg, struct error *error);
void claims_launcher_lost(struct claims *claims, const struct peer *launcher);

/* SLOTS_QUEUED, SLOTS_GRANT or SLOTS_REFUSE. */
void claims_hear(struct claims *claims, const struct slot_note *note);
/* The way to the root has changed. */
void claims_send_again(struct claims *claims);
/* The same after a loss. A job that is not to wait gives up at the second. */
void claims_uplink_lost(struct claims *claims, const char *why);

/* Fails a job that has just come, if `pando kill` has withdrawn it on its way, or if it has waited
 * for slots and the uplink was lost since their grant. */
bool claims_turn_away(struct claims *claims, uint64_t job);
/* The job has started. */
void claims_hold(struct claims *claims, uint64_t job, uint32_t number,
                 const struct slot_shares *shares);
/* Unless the job `is_done`, its ranks may still run. */
void claims_release(struct claims *claims, uint64_t job, bool is_done);

/* The root wants to know when a job has gone from this daemon. */
void claims_audit(struct claims *claims, uint64_t job, bool is_here);
void claims_note_job_gone(struct claims *claims, uint64_t job);

/* These are for the jobs that have not started. The first writes a job_record for each. */
void claims_describe(const struct claims *claims, struct msg *records);
/* Returns whether it has that job. A signal that would not end the job does nothing. */
bool claims_signal(struct claims *claims, uint32_t number, int signal);

#endif
