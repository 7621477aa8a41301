/* Joins the port that ranks were told of to the one that the library has opened since, for it
 * cannot be handed a socket. Both ports let in only this user: the library believes what a client
 * says of itself, so we ask the kernel. */
#ifndef PANDO_PM_PMIX_RELAY_H
#define PANDO_PM_PMIX_RELAY_H

#include "common/basics.h"
#include "common/loop.h"

struct relay;

struct relay_ops {
    /* Before the library hears of it. `inode` is that of the client's socket. */
    void (*greeted)(struct bytes greeting, uint32_t inode);
    void (*fault)(const char *text);
};

/* It lasts as long as the process. */
struct relay *relay_create(struct event_base *loop, int listener, uint16_t library_port,
                           const struct relay_ops *ops);

#endif
