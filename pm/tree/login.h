/* The process that starts daemons: ssh, a stand-in for it, a batch system's tool, or the daemon
 * itself. The orders, and so the secret, go to its standard input. A login that sshd drops before
 * it has authenticated, as it does beyond MaxStartups, is tried again. Where the root fails with a
 * tool that nobody has asked for, ssh takes over, for that host and those below it. Where the
 * host lacks this version of the daemon, a second login brings it: see pm/deploy/exchange.h. */
#ifndef PANDO_PM_TREE_LOGIN_H
#define PANDO_PM_TREE_LOGIN_H

#include "common/wire/orders.h"
#include "pm/deploy/exchange.h"
#include "pm/log/log.h"
#include "pm/process/spawner.h"

struct login;

/* Grid Engine deletes a whole job if a task is killed, as it is when its qrsh is. So qrsh and
 * blaunch get this much longer to end by themselves. */
static inline uint32_t login_extra_patience_ms(const struct tree_settings *settings)
{
    return settings->starter == STARTER_GRID_ENGINE || settings->starter == STARTER_LSF ? 5000 : 0;
}

struct login_ops {
    /* The daemon wants its link on the login's own stream, which the callee takes over. May be
     * NULL. */
    void (*stream_offered)(void *context, int fd);
    /* The process has ended. The callee destroys the login. `how` is empty for a probe that
     * has worked. */
    void (*ended)(void *context, const char *how);
    /* For srun, and may be NULL. Neither may destroy the login. */
    void (*heard)(void *context, const char *line); /* of its standard error */
    exchange_refused_fn *refused;
};

struct login_plan {
    struct event_base *loop;
    struct spawner *spawner;
    struct log *log;
    const struct orders *own; /* this daemon's */
    const char *host;         /* for the log */
    char **argv;              /* which the login takes over */
    struct bytes orders;
    const char *const *environment; /* NULL for the daemon's */
    struct parcel *parcel;
    uint32_t shells; /* that srun starts in place of daemons, to deploy those; or 0 */
};

struct login *login_start(const struct login_plan *plan, const struct login_ops *ops, void *context,
                          struct error *error);
/* A process that still runs is left to itself. */
void login_destroy(struct login *login);

/* Its daemon has linked, so it is not tried again in any way. */
void login_settle(struct login *login);
/* For one that has taken too long. False if there is no other way to try, and no daemon is
 * on its way to the host. */
bool login_hurry(struct login *login);

void login_signal(struct login *login, int signal);
/* For one whose daemon has not linked, and is no longer wanted. */
void login_cancel(struct login *login);
/* Unless it ends within a moment, in which it can pass on the report of a crash. */
void login_kill_soon(struct login *login);

/* The end of its standard error so far, on one line. It may be empty. */
struct phrase login_last_words(struct login *login);
/* Why a host is given up when its time has run out. */
struct phrase login_describe_silence(const struct tree_settings *settings,
                                     struct phrase last_words);

#endif
