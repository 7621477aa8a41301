/* What a survey finds a job's ranks doing. Ranks that are alike share one finding, so findings stay
 * few as they are merged on the way up. */
#ifndef PANDO_COMMON_WIRE_FINDINGS_H
#define PANDO_COMMON_WIRE_FINDINGS_H

#include "common/call_slot.h"
#include "common/containers.h"
#include "common/wire/record.h"

/* How long a daemon has to confirm that it has a survey, and then to take its ranks' stacks. */
enum { SURVEY_RECEIPT_MS = 2000, SURVEY_STACKS_MS = 30000 };

/* By when findings are due, unless a daemon stalls in the middle of it. */
static inline uint32_t survey_patience_ms(bool with_stacks)
{
    return SURVEY_RECEIPT_MS / 2 + (with_stacks ? SURVEY_STACKS_MS : SURVEY_RECEIPT_MS);
}

struct survey_request {
    uint64_t id;
    bool with_stacks;
};

RECORD(survey_request)
{
    codec_u64(codec, &self->id);
    codec_flag(codec, &self->with_stacks);
}

/* A start that has waited this long is surveyed, and after as long again without progress,
 * reported. */
enum { SURVEY_STALL_MS = 5000 };

enum activity {
    ACTIVITY_NO_DAEMON,
    ACTIVITY_NO_ANSWER,
    ACTIVITY_LOST,
    ACTIVITY_BEHIND, /* one of those hosts, which the note names unless it has ranks itself */
    ACTIVITY_STARTING,
    ACTIVITY_AWAITS_FILES,
    ACTIVITY_OUTSIDE, /* it has not used PMI */
    ACTIVITY_IN_INIT,
    ACTIVITY_IN_BARRIER,
    ACTIVITY_AWAITS_VALUE,
    ACTIVITY_AWAITS_SPAWN,
    ACTIVITY_HELD,
    ACTIVITY_RUNNING,
    ACTIVITY_FINALIZING,
    ACTIVITY_FINALIZED,
    ACTIVITY_EXITED,
    ACTIVITY_COUNT
};

struct condition {
    enum activity activity;
    uint32_t barrier;               /* from 1, if it is in one */
    char state;                     /* the kernel's letter, or 0 */
    const char *note;               /* of a process: its stack, a function a line. May be empty */
    char call[CALL_SLOT_NAME_SIZE]; /* of the bundled MPI, if it waits in one */
    struct bytes wait;              /* an encoded wait_terms, or empty */
};

struct rank_run {
    uint32_t first, end;
};

/* Of the ranks that share a wait. It merges, but does not tell them apart. */
struct wait_evidence {
    uint32_t idle_ms; /* the least time for which nothing has happened to one of them */
    uint32_t balance; /* the sum of theirs */
    struct wait_stray stray;
};

struct finding {
    struct msg key;
    struct condition condition;
    struct rank_run *runs; /* in order and apart, after findings_settle */
    uint32_t run_count, ranks;
    struct wait_evidence evidence;
    UT_hash_handle hh;
};

/* A zeroed one is empty. */
struct findings {
    struct finding *first;
    struct finding *waits; /* a second grouping, of the ranks that have said whom they wait for */
};

static inline struct finding *finding_next(const struct finding *finding)
{
    return finding->hh.next;
}

void findings_add(struct findings *findings, const struct condition *condition,
                  struct rank_run run);
/* Of the condition, only the call and the state count. */
void findings_add_wait(struct findings *findings, struct condition condition,
                       const struct wait_terms *terms, struct wait_evidence evidence,
                       uint32_t rank);
/* Of one of `waits`. Its numbers are within their enums, but its ranks may be anything. */
struct wait_terms finding_terms(const struct finding *finding);
void findings_settle(struct findings *findings);
void findings_put(struct msg *msg, struct findings *findings);
/* Adds the rest of the message, of a job of this size. */
int findings_get(struct findings *findings, struct msg_reader *msg, uint32_t size,
                 struct error *error);
void findings_release(struct findings *findings);

#endif
