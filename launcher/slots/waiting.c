#include "launcher/slots/waiting.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "common/wire/job_messages.h"
#include "launcher/terminal/signals.h"

int waiting_poll(struct waiting *waiting, int fd, int ms, struct error *error)
{
    for (;;) {
        struct pollfd watched[] = {{waiting->signal_fd, POLLIN}, {fd, POLLIN}};
        if (TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), ms)) < 0)
            return error_errno(error, "cannot wait for slots");
        if (!watched[0].revents)
            return watched[1].revents != 0;
        bool was_typed = false;
        int signal = signals_next(waiting->signal_fd, &was_typed);
        waiting->by_ctrl_c = signal == SIGINT && was_typed;
        waiting->is_suspended = signal == SIGTSTP;
        if (signal_ends_job(signal) || waiting->is_suspended)
            return error_raise(error, STATUS_SIGNAL_BASE + signal,
                               "the job was withdrawn by %s as it waited for slots",
                               error_signal_name(signal).text);
    }
}

void waiting_announce(struct waiting *waiting, uint32_t number)
{
    if (!waiting->is_announced && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp())
        fprintf(stderr, "pando: job %u waits for slots; see 'pando jobs'\n", number);
    waiting->is_announced = true;
}
