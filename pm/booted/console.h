/* The socket at which launchers reach a booted daemon, or the root of a job's own tree. Only its
 * own user gets in. */
#ifndef PANDO_PM_BOOTED_CONSOLE_H
#define PANDO_PM_BOOTED_CONSOLE_H

#include "common/loop.h"
#include "common/wire/orders.h"
#include "pm/tree/peer.h"

struct console;

typedef void console_accepted_fn(void *context, int fd);

/* Replaces a socket that nobody listens at, or that an earlier daemon of this tree and host holds.
 */
struct console *console_create(struct event_base *loop, const struct orders *orders,
                               console_accepted_fn *accepted, void *context, struct error *error);
/* Removes the socket, and its directory if that is then empty. */
void console_destroy(struct console *console);
/* Whether a successor has taken the socket's name, and has gone since. */
bool console_is_lost(const struct console *console);

/* Takes a launcher's first message. */
int console_greet(const struct orders *orders, struct peer *launcher, struct msg_reader *msg,
                  struct error *error);

#endif
