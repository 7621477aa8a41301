/* The launcher's side of a running job: it joins the user's terminal and signals to the job's root
 * daemon, and settles the exit status. */
#ifndef PANDO_LAUNCHER_RUN_SESSION_H
#define PANDO_LAUNCHER_RUN_SESSION_H

#include "common/wire/job_spec.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/run_options.h"

struct session_plan {
    int socket; /* to the daemon; the session closes it */
    int signal_fd;
    struct bytes orders; /* sent before the job, to a daemon that is new */
    const struct job_spec *job;
    const struct host_list *hosts;
    const struct run_options *options;
    uint32_t timeout_ms;
};

struct session_result {
    int status;
    bool by_ctrl_c;
    bool gave_up; /* the user would not wait for the job's end, or the daemon went silent */
};

/* Returns when the job has ended and its output and the reason for any failure are printed. */
int session_run(const struct session_plan *plan, struct session_result *result,
                struct error *error);

#endif
