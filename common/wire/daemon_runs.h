/* A sequence of daemon ids, kept as runs of consecutive ones. */
#ifndef PANDO_COMMON_WIRE_DAEMON_RUNS_H
#define PANDO_COMMON_WIRE_DAEMON_RUNS_H

#include "common/wire/msg.h"

struct daemon_run {
    uint32_t first, count;
};

/* A zeroed one is empty. `list` is the owner's to free. */
struct daemon_runs {
    struct daemon_run *list;
    uint32_t count;
};

void daemon_runs_add(struct daemon_runs *runs, struct daemon_run run);

/* From a place in the sequence to its id, and back. */
uint32_t daemon_runs_at(const struct daemon_runs *runs, uint32_t place);
bool daemon_runs_find(const struct daemon_runs *runs, uint32_t id, uint32_t *place);

void daemon_runs_put(struct msg *msg, const struct daemon_runs *runs);
/* Returns how many ids there are. */
uint64_t daemon_runs_get(struct msg_reader *msg, struct daemon_runs *runs);

#endif
