/* Joins the connections that the daemon's gate has let in to the library, which cannot be handed a
 * socket. They greet it one at a time, so we know on which a client has come. */
#ifndef PANDO_PM_PMIX_RELAY_H
#define PANDO_PM_PMIX_RELAY_H

#include "common/loop.h"

struct relay;

/* Once the library listens. It lasts as long as the process. */
struct relay *relay_create(int queue, struct error *error);
/* The library has taken the latest client. Returns the inode of that client's socket. */
uint32_t relay_note_joined(struct relay *relay);

#endif
