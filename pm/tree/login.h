/* The process that starts daemons: ssh, a stand-in for it, srun, or the daemon itself. The
 * orders, and so the secret, go to its standard input. A login that sshd drops before it has
 * authenticated, as it does beyond MaxStartups, is tried again. */
#ifndef PANDO_PM_TREE_LOGIN_H
#define PANDO_PM_TREE_LOGIN_H

#include "common/wire/orders.h"
#include "pm/process/spawner.h"

struct login;

struct login_ops {
    /* The daemon wants its link on the login's own stream, which the callee takes over. May be
     * NULL. */
    void (*stream_offered)(void *context, int fd);
    /* The process has ended. The callee destroys the login. */
    void (*ended)(void *context, const char *how);
};

/* Takes over the command. */
struct login *login_start(struct event_base *loop, struct spawner *spawner, char **argv,
                          struct bytes orders, const struct login_ops *ops, void *context,
                          struct error *error);
/* A process that still runs is left to itself. */
void login_destroy(struct login *login);

void login_signal(struct login *login, int signal);

/* The end of its standard error so far, on one line. It may be empty. */
struct phrase login_last_words(struct login *login);

#endif
