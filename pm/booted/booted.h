/* What a daemon of a booted tree does beside running jobs: it keeps a console, reports its children
 * to the root, and answers queries. */
#ifndef PANDO_PM_BOOTED_BOOTED_H
#define PANDO_PM_BOOTED_BOOTED_H

#include "common/wire/query.h"
#include "pm/job/job_table.h"

struct booted;

/* It has been told to leave, and has said so. */
typedef void booted_leave_fn(void *context);

/* `owner` is the launcher that boots the tree, at the root; it hears of each host. */
struct booted *booted_create(const struct job_site *site, struct job_table *jobs,
                             struct peer *owner, booted_leave_fn *leave, void *context,
                             struct error *error);
void booted_destroy(struct booted *booted);
void booted_close_console(struct booted *booted);
struct claims *booted_claims(const struct booted *booted);

/* Whether the message is for booted_receive. That includes a launcher's first, whatever it is. */
bool booted_handles(const struct booted *booted, const struct peer *from, enum msg_type type);
int booted_receive(struct booted *booted, struct peer *from, struct msg_reader *msg,
                   struct error *error);

void booted_note_linked(struct booted *booted, const struct peer *child);
void booted_note_lost(struct booted *booted, struct peer *peer);
/* For when its reports on its children may have been lost. */
void booted_report_again(struct booted *booted);
void booted_hear_of_halt(struct booted *booted);
void booted_note_job_ended(struct booted *booted);
/* The root has retired this daemon's id. */
void booted_dismiss(struct booted *booted);

/* Whether the owner has said that the boot succeeded. */
bool booted_is_kept(const struct booted *booted);
/* Whether it has been told to leave. It then calls `leave` once it has reported. */
bool booted_is_leaving(const struct booted *booted);

#endif
