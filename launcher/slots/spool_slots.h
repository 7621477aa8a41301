/* Gets a job with a tree of its own its slots, from the spool. */
#ifndef PANDO_LAUNCHER_SLOTS_SPOOL_SLOTS_H
#define PANDO_LAUNCHER_SLOTS_SPOOL_SLOTS_H

#include "common/wire/slots.h"
#include "launcher/hosts/host_list.h"
#include "launcher/slots/spool.h"
#include "launcher/slots/waiting.h"

/* A zeroed one has no slots. */
struct spool_slots {
    struct spool spool;
    enum spool_kind kind;
    uint64_t time_ns; /* 0 unless the job has a file */
    int file, turn;
    uint64_t id;
    uint32_t width;
    struct msg job; /* its job_record */
};

struct spool_request {
    const struct slot_request *request; /* but for its shares */
    const struct host_list *names;
    /* One for each of those, with the ranks that the job would give it by itself. */
    struct slot_hosts hosts;
    bool may_move;
    const char *owner; /* of the slots, in words */
    uint64_t job;
};

/* Returns whether the job is to move, and has then changed the hosts' ranks. Release the slots
 * whether or not this succeeds. */
int spool_slots_take(struct spool_slots *slots, const struct spool_request *request,
                     struct waiting *waiting, struct error *error);
/* The job has spawned, or a spawned job has ended. These are the ranks of each host. */
void spool_slots_update(struct spool_slots *slots, const struct host_list *names,
                        const uint32_t *ranks);

/* Whoever inherits this descriptor keeps the slots, should we die. It is -1 if there are none. */
int spool_slots_lock(const struct spool_slots *slots);
/* Unless the job's ranks `have_ended`, the slots stay with such an heir. */
void spool_slots_release(struct spool_slots *slots, bool have_ended);

#endif
