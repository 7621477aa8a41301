#include "launcher/terminal/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "common/basics.h"

int signals_open(struct error *error)
{
    static const int watched[] = {SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&set, watched[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return error_errno(error, "cannot set up signals");
    if (hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);

    sigset_t blocked = set;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGTTIN);
    int fd = -1;
    if (sigprocmask(SIG_BLOCK, &blocked, NULL) < 0 ||
        (fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_errno(error, "cannot watch signals");
    return fd;
}

int signals_next(int fd, bool *was_typed)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return 0;
    *was_typed = info.ssi_code == SI_KERNEL;
    return (int)info.ssi_signo;
}

/* If it returns after all, the caller exits with the same status. */
void signals_die_of_interrupt(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    if (sigprocmask(SIG_UNBLOCK, &interrupt, NULL) == 0)
        (void)raise(SIGINT);
}

void signals_suspend(void)
{
    (void)raise(SIGSTOP); /* it fails only for an invalid signal */
}
