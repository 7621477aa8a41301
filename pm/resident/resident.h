/* What a daemon of a booted tree does beside running jobs: it keeps a console, reports its children
 * to the root, and answers queries. */
#ifndef PANDO_PM_RESIDENT_RESIDENT_H
#define PANDO_PM_RESIDENT_RESIDENT_H

#include "common/wire/query.h"
#include "pm/job/job_table.h"

struct resident;

/* It has been told to leave, and has said so. */
typedef void resident_leave_fn(void *context);

/* `founder` is the launcher that boots the tree, at the root; it hears of each host. */
struct resident *resident_create(const struct job_site *site, struct job_table *jobs,
                                 struct peer *founder, resident_leave_fn *leave, void *context,
                                 struct error *error);
void resident_destroy(struct resident *resident);
void resident_close_console(struct resident *resident);

/* Whether the message is for resident_receive. That includes a launcher's first, whatever it is. */
bool resident_handles(const struct peer *from, enum msg_type type);
int resident_receive(struct resident *resident, struct peer *from, struct msg_reader *msg,
                     struct error *error);

void resident_note_linked(struct resident *resident, const struct peer *child);
void resident_note_lost(struct resident *resident, struct peer *peer);
void resident_note_unreachable(struct resident *resident, uint32_t id);
void resident_note_job_ended(struct resident *resident);

/* Whether the founder has said that the boot succeeded. */
bool resident_is_kept(const struct resident *resident);
/* Whether it has been told to leave. It then calls `leave` once it has reported. */
bool resident_is_leaving(const struct resident *resident);

#endif
