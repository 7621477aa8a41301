/* The process that starts one child daemon: ssh, a stand-in for it, or the daemon itself. The
 * orders, and so the secret, go to its standard input. */
#ifndef PANDO_PM_TREE_LOGIN_H
#define PANDO_PM_TREE_LOGIN_H

#include "common/wire/orders.h"
#include "pm/process/spawner.h"

struct login;

struct login_ops {
    /* The daemon wants its link on the login's own stream, which the callee takes over. */
    void (*stream_offered)(void *context, int fd);
    /* The process has ended. The callee destroys the login. */
    void (*ended)(void *context, const char *how);
};

/* Logs in to orders->hosts[0]. */
struct login *login_start(struct event_base *loop, struct spawner *spawner,
                          const struct orders *orders, const struct login_ops *ops, void *context,
                          struct error *error);
/* A process that still runs is left to itself. */
void login_destroy(struct login *login);

void login_kill(struct login *login);

/* The end of its standard error so far, on one line. It may be empty. */
struct error login_last_words(struct login *login);

#endif
