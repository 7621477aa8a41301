/* A process's name and address as one word of text, short enough for the name of a port. */
#ifndef PANDO_CLIENT_CHANNEL_ENGINE_CONTACT_H
#define PANDO_CLIENT_CHANNEL_ENGINE_CONTACT_H

#include "client/channel/channel.h"
#include "client/channel/transport.h"

/* TCP addresses that do not fit are left out. Four always fit. */
struct contact contact_encode(struct process process, const struct address *address);
/* False for any text that contact_encode has not made. */
bool contact_decode(const char *text, struct process *process, struct address *address);

/* FNV-1a. */
uint64_t contact_hash(const void *bytes, size_t size);

#endif
