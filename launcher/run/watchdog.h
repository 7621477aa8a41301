/* Explains a wait to the user, with the report of `pando status`: a start that has stalled, a job
 * at its time limit, or one that will not end. */
#ifndef PANDO_LAUNCHER_RUN_WATCHDOG_H
#define PANDO_LAUNCHER_RUN_WATCHDOG_H

#include "common/wire/link.h"
#include "launcher/run/family.h"
#include "launcher/terminal/printer.h"

struct watchdog_plan {
    struct event_base *loop;
    struct link *link;
    struct printer *printer;
    const struct family *family;
    bool with_stacks; /* at the time limit */
    void (*reported)(void *context);
    void *context;
};

struct watchdog;

struct watchdog *watchdog_create(const struct watchdog_plan *plan);
void watchdog_destroy(struct watchdog *watchdog);

/* MSG_STALLED and MSG_FINDINGS. */
int watchdog_receive(struct watchdog *watchdog, const struct family_job *job,
                     struct msg_reader *msg, struct error *error);
/* Reports on every job, and then calls `reported`. */
void watchdog_report_all(struct watchdog *watchdog);
/* The ranks have been told to end, and get SIGKILL after this long. */
void watchdog_note_ending(struct watchdog *watchdog, uint64_t grace_ms);

#endif
