/* Starts the root of a tree, on this machine. It grows the rest by itself, and halts it when its
 * socket closes. */
#ifndef PANDO_LAUNCHER_ROOT_DAEMON_H
#define PANDO_LAUNCHER_ROOT_DAEMON_H

#include <sys/types.h>

#include "common/wire/msg.h"
#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

struct root_daemon {
    pid_t keeper;
    int socket;        /* non-blocking; the caller's to close */
    struct msg orders; /* the first message to send it */
};

/* The tree covers the first `host_count` hosts. The root has id 0 and serves this machine, if that
 * is among them. The others have ids from 1, in order. */
int root_daemon_start(struct root_daemon *root, const struct tree_options *options,
                      const struct host_list *hosts, uint32_t host_count, struct error *error);

/* Waits at most `ms` for the tree to be gone, and releases the rest. */
void root_daemon_await(struct root_daemon *root, uint64_t ms);

#endif
