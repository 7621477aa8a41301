/* A daemon's handling of mail: it goes to the directory, to one of the daemon's jobs, or on. */
#ifndef PANDO_PM_MAIL_OFFICE_H
#define PANDO_PM_MAIL_OFFICE_H

#include "pm/job/job_table.h"
#include "pm/mail/directory.h"

struct office {
    const struct job_site *site;
    const struct job_table *jobs;
    struct directory *directory; /* at the root */
};

void office_open(struct office *office, const struct job_site *site, const struct job_table *jobs);
void office_close(struct office *office);

/* An answer may come before this returns. */
void office_send(struct office *office, const struct mail *mail);
int office_receive(struct office *office, const struct peer *from, struct msg_reader *msg,
                   struct error *error);

#endif
