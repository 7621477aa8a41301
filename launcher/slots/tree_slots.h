/* Gets a job its slots from a booted tree. They are its own until the client is closed. */
#ifndef PANDO_LAUNCHER_SLOTS_TREE_SLOTS_H
#define PANDO_LAUNCHER_SLOTS_TREE_SLOTS_H

#include "common/wire/slots.h"
#include "launcher/slots/waiting.h"
#include "launcher/tree/client.h"

/* `number` is 0 if the job has none yet. The grant lasts as long as the client's frame. */
int tree_slots_ask(struct tree_client *client, uint64_t job, uint32_t number,
                   const struct slot_request *request, struct waiting *waiting,
                   struct slot_grant *grant, struct error *error);

#endif
