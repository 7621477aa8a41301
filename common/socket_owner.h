/* Whose the other end of a TCP connection on IPv4's loopback is, as the kernel tells it. */
#ifndef PANDO_COMMON_SOCKET_OWNER_H
#define PANDO_COMMON_SOCKET_OWNER_H

#include <stdint.h>

#include "common/error.h"

/* 1 if it is this user's, with its inode. 0 if it is another's or has been closed. -1 if the kernel
 * does not say. */
int socket_peer_is_ours(int fd, uint32_t *inode, struct error *error);

#endif
