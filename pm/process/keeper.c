#include "pm/process/keeper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/basics.h"
#include "pm/cache/cache.h"
#include "pm/log/relay.h"
#include "pm/process/descendants.h"
#include "pm/process/inspect.h"
#include "pm/process/scratch.h"
#define KEEPER_NAME "pando-keeper"

static unsigned kill_children(bool spares_keepers, const struct spawner *spared)
{
    unsigned killed = 0;
    pid_t *children = spared ? process_orphans() : process_children(getpid());
    for (const pid_t *pid = children; *pid; pid++) {
        struct process_facts facts = process_inspect(*pid);
        if ((spares_keepers && text_is(facts.name, KEEPER_NAME)) ||
            (spared && spawner_has_child(spared, *pid)))
            continue;
        if (facts.group != getpgrp())
            process_group_signal(facts.group, SIGKILL);
        killed += kill(*pid, SIGKILL) == 0;
    }
    free(children);
    return killed;
}

static bool has_live_children(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return reaped == 0;
}

/* Each round hands us the children of those that it killed. */
void keeper_sweep(bool spares_keepers)
{
    for (unsigned killed; has_live_children() && (killed = kill_children(spares_keepers, NULL));)
        while (killed-- && waitpid(-1, NULL, 0) > 0)
            continue;
}

bool keeper_kill_strays(const struct spawner *spawner)
{
    return kill_children(true, spawner) > 0;
}

static int await_daemon(pid_t daemon)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    sigaddset(&wanted, SIGINT);
    for (;;) {
        int status, signal = sigwaitinfo(&wanted, NULL);
        if (signal > 0 && signal != SIGCHLD)
            (void)kill(daemon, signal); /* it is our child, and not yet reaped */
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            if (pid == daemon)
                return status;
    }
}

static int adopt_orphans(struct error *error)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? error_errno(error, "cannot adopt orphans") : 0;
}

int keeper_fork(const struct orders *orders, const struct log *log, bool spares_keepers,
                struct error *error)
{
    int lifeline[2];
    if (adopt_orphans(error) < 0)
        return -1;
    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    pid_t daemon = fork();
    if (daemon < 0)
        return error_errno(error, "cannot fork");
    if (daemon == 0) {
        fd_close(&lifeline[1]);
        return adopt_orphans(error) < 0 ? -1 : lifeline[0];
    }
    (void)prctl(PR_SET_NAME, KEEPER_NAME); /* it fails only for a bad pointer */
    int status = await_daemon(daemon);
    keeper_sweep(spares_keepers);
    if (status) {
        scratch_remove_all(orders, orders->id);
        cache_sweep(orders->settings.cache);
    }
    relay_report_crash(log, orders, status);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
