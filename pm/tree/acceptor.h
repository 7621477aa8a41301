/* libevent's listener, with a pause after a failure. Out of descriptors, a connection stays queued,
 * and the daemon must not spin on it. */
#ifndef PANDO_PM_TREE_ACCEPTOR_H
#define PANDO_PM_TREE_ACCEPTOR_H

#include "common/loop.h"

/* Takes over the connection, which is non-blocking. */
typedef void acceptor_fn(void *context, int fd);

struct acceptor;

/* The socket is non-blocking, listens already, and stays the caller's. */
struct acceptor *acceptor_create(struct event_base *loop, int socket, acceptor_fn *accepted,
                                 void *context);
void acceptor_destroy(struct acceptor *acceptor);

#endif
