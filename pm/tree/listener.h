/* The port where a daemon's children connect back. It lets through only those that prove the
 * secret, and bounds what the others can cost. */
#ifndef PANDO_PM_TREE_LISTENER_H
#define PANDO_PM_TREE_LISTENER_H

#include "pm/tree/handshake.h"

struct listener;

/* The callee may accept the handshake, and must not destroy it or the listener. */
typedef void listener_proved_fn(void *context, struct handshake *handshake);

/* So many daemons may call at once. With the local starter it listens on loopback only. */
struct listener *listener_create(struct event_base *loop, const struct orders *orders,
                                 uint32_t expected, listener_proved_fn *proved, void *context,
                                 struct error *error);
void listener_destroy(struct listener *listener);

struct contact listener_contact(const struct listener *listener);

/* Takes over a stream that did not come through the port, and treats it alike. */
void listener_admit(struct listener *listener, int fd);

#endif
