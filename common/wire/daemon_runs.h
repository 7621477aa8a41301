/* A sequence of daemon ids, kept as runs of consecutive ones. */
#ifndef PANDO_COMMON_WIRE_DAEMON_RUNS_H
#define PANDO_COMMON_WIRE_DAEMON_RUNS_H

#include "common/placement.h"
#include "common/wire/record.h"

struct daemon_run {
    uint32_t first, count;
};

RECORD(daemon_run)
{
    CODEC_NUMBER(codec, &self->first, PLACEMENT_MAX_NODES);
    CODEC_NUMBER(codec, &self->count, PLACEMENT_MAX_NODES);
}

/* A zeroed one is empty. `list` is the owner's to free. */
struct daemon_runs {
    struct daemon_run *list;
    uint32_t count;
};

RECORD(daemon_runs)
{
    CODEC_LIST(codec, &self->list, &self->count, daemon_run);
}

void daemon_runs_add(struct daemon_runs *runs, struct daemon_run run);

/* From a place in the sequence to its id, and back. */
uint32_t daemon_runs_at(const struct daemon_runs *runs, uint32_t place);
bool daemon_runs_find(const struct daemon_runs *runs, uint32_t id, uint32_t *place);

uint64_t daemon_runs_length(const struct daemon_runs *runs);

#endif
