/* One end of a byte stream that travels in messages. It queues whatever it is given: what it
 * carries is a link, on which credit bounds the ranks' output and input. */
#ifndef PANDO_PM_TREE_TUNNEL_H
#define PANDO_PM_TREE_TUNNEL_H

#include "common/basics.h"
#include "common/loop.h"

/* No bytes are the end of the stream. */
typedef void tunnel_read_fn(void *context, struct bytes bytes);

struct tunnel;

/* Takes over the socket, which is non-blocking. */
struct tunnel *tunnel_create(struct event_base *loop, int fd, tunnel_read_fn *read, void *context);
void tunnel_destroy(struct tunnel *tunnel);
/* No bytes end the stream, once all before them are written. */
void tunnel_write(struct tunnel *tunnel, struct bytes bytes);

#endif
