/* The launcher's side of a running job: it joins the user's terminal and signals to the job's root
 * daemon, and settles the exit status. */
#ifndef PANDO_LAUNCHER_RUN_SESSION_H
#define PANDO_LAUNCHER_RUN_SESSION_H

#include "launcher/document.h"
#include "launcher/options/run_options.h"
#include "launcher/run/family.h"

struct session_plan {
    int socket; /* to the daemon; the session closes it */
    int signal_fd;
    struct bytes orders;   /* sent before the job, to a daemon that is new */
    struct family *family; /* with its first job */
    const struct run_options *options;
    uint32_t timeout_ms;
};

enum session_loss { LOST_NOTHING, LOST_OWN_DAEMON, LOST_OTHER_DAEMON };

struct session_result {
    enum session_loss loss; /* that has ended the job */
    int status;
    json_t *timing; /* the summary of a timed job that has reported; the caller's to release */
    bool by_ctrl_c, was_interrupted;
    bool gave_up; /* the user would not wait for the job's end, or the daemon went silent */
};

/* Returns when all jobs have ended, and their output and the reason for any failure are printed. */
int session_run(const struct session_plan *plan, struct session_result *result,
                struct error *error);

#endif
