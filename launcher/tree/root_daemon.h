/* Starts the root of a tree, on this machine. It grows the rest by itself, and halts it when its
 * socket closes. */
#ifndef PANDO_LAUNCHER_TREE_ROOT_DAEMON_H
#define PANDO_LAUNCHER_TREE_ROOT_DAEMON_H

#include <sys/types.h>

#include "common/wire/msg.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

struct root_daemon {
    pid_t keeper;
    int socket;     /* the caller's to close */
    int complaints; /* a booted root's standard error */
    uint32_t daemon_count;
    struct msg orders; /* the first message to send it */
};

/* A tree of this name has no consoles, and so leaves no file. */
#define ROOT_DAEMON_VISIT "(check)"

/* The first `awake` hosts get their daemons at once, and the rest when a job needs them. The root
 * has id 0 and serves this machine, if that is among them. The others have ids from 1, in order.
 * With a name, the tree is booted. The root keeps `lock` open, unless that is -1. */
int root_daemon_start(struct root_daemon *root, const struct tree_options *options,
                      const char *name, const struct host_list *hosts, uint32_t awake, int lock,
                      struct error *error);

/* Fails. If a booted root has ended with a message, that replaces the error. */
int root_daemon_explain(struct root_daemon *root, struct error *error);

/* Waits at most `ms` for the tree to be gone, and releases the rest. */
void root_daemon_await(struct root_daemon *root, uint64_t ms);

#endif
