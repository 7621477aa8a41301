/* Logs what a job's ranks do: a detail for each rank, and a step when all on this host have got
 * that far. A rank that keeps the others waiting is named in a step. */
#include "pm/services/ranks.h"

enum { LATE_MS = 2000, MOST_NAMED = 8 };

extern const struct job_service log_service;

struct progress {
    uint32_t counts[RANK_EXITED + 1]; /* of ranks that have had each event */
    bool has_named_leaver;
    struct event *late;
};

static const struct {
    const char *of_one, *of_all;
} texts[RANK_EXITED + 1] = {
    [RANK_JOINED] = {NULL, "called MPI_Init or PMI_Init"},
    [RANK_FENCED] = {NULL, "entered a first barrier"},
    [RANK_FINALIZED] = {NULL, "finalized"},
    [RANK_BEGAN_PROGRAM] = {"begins a program of the bundled MPI"},
    [RANK_EXITED] = {"has exited", "exited"},
};

static void on_late(evutil_socket_t fd, short what, void *job)
{
    struct phrase names = {""};
    uint32_t count = 0;
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        const struct member *member = &job_share(job)->members[i];
        if (member_has_joined(member) || member_has_exited(member) || ++count > MOST_NAMED)
            continue;
        names = phrase_format("%s%s%u", names.text, count > 1 ? "," : "", member->rank);
    }
    if (count > MOST_NAMED)
        names = phrase_format("%s and %u more", names.text, count - MOST_NAMED);
    if (count && !job_is_ending(job))
        job_log(job, LOG_STEP, LOG_OF_RANK, "%s %s %s run for %d s without calling MPI_Init",
                count > 1 ? "ranks" : "rank", names.text, count > 1 ? "have" : "has",
                LATE_MS / 1000);
}

static void note_one(const struct member *member, enum rank_event event, struct progress *progress)
{
    struct job *job = member->job;
    if (event == RANK_SPAWNED) {
        job_log(job, LOG_DETAIL, LOG_OF_RANK, "rank %u is process %d", member->rank,
                (int)ranks_pid(member));
    } else if (event == RANK_EXITED && !member_has_joined(member) && !job_is_ending(job)) {
        job_log(job, progress->has_named_leaver ? LOG_DETAIL : LOG_STEP, LOG_OF_RANK,
                "rank %u has exited without calling MPI_Init", member->rank);
        progress->has_named_leaver = true;
    } else if (texts[event].of_one) {
        job_log(job, LOG_DETAIL, LOG_OF_RANK, "rank %u %s", member->rank, texts[event].of_one);
    }
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    struct job *job = member->job;
    struct progress *progress = job_state(job, &log_service);
    unsigned *had = member_state(member, &log_service);
    if (event > RANK_EXITED)
        return;
    note_one(member, event, progress);
    bool is_last = !(*had & 1U << event) && ++progress->counts[event] == job_share(job)->count;
    *had |= 1U << event;
    if (is_last && texts[event].of_all)
        job_log(job, LOG_STEP, LOG_OF_RANK, "every rank here has %s", texts[event].of_all);
    if (is_last && event == RANK_SPAWNED && !job_is_ending(job)) {
        job_log(job, LOG_STEP, LOG_OF_RANK, "every rank here is running");
        progress->late = loop_timer(job_site(job)->loop, on_late, job);
        loop_after(progress->late, LATE_MS);
    }
}

static void release(struct job *job)
{
    struct progress *progress = job_state(job, &log_service);
    loop_free(&progress->late);
}

const struct job_service log_service = {
    .state_size = sizeof(struct progress),
    .rank_state_size = sizeof(unsigned),
    .rank_changed = on_rank_changed,
    .release = release,
};
