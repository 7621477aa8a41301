/* The status sockets of this user's jobs that have a tree of their own, and began on this host. */
#ifndef PANDO_LAUNCHER_STATUS_SOCKETS_H
#define PANDO_LAUNCHER_STATUS_SOCKETS_H

#include "launcher/tree/client.h"

typedef int status_socket_fn(void *context, struct tree_client *client, struct error *error);

/* A job that ends meanwhile is no fault. One that cannot answer gets a message, and does not hide
 * the others. */
int status_sockets_visit(status_socket_fn *ask, void *context, struct error *error);

#endif
