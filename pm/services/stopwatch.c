#include "pm/services/stopwatch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/memory.h"
#include "common/timing_slot.h"

/* Times are 0 until they have come. */
struct laps {
    uint64_t spawned, contact, last_put, entered, released, finalized;
    uint32_t fences;
    uint64_t fence_ns[TIMED_FENCES], puts_ns, gets_ns;
    bool has_put, has_got;
};

struct stopwatch {
    uint64_t arrived;
    struct laps *laps;
    struct timing_slot *slots;
    size_t size;
    int fd;
    char path[sizeof "/proc/-2147483648/fd/-2147483648"];
    struct timings timings;
    uint64_t staged; /* 0 for a job without files */
};

struct stopwatch *stopwatch_create(uint32_t ranks, struct error *error)
{
    struct stopwatch *stopwatch = mem_new(struct stopwatch);
    *stopwatch = (struct stopwatch){clock_ns(), mem_array(ranks, sizeof(struct laps)), MAP_FAILED,
                                    (ranks + 1) * sizeof(struct timing_slot),
                                    memfd_create("pando-timing", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    snprintf(stopwatch->path, sizeof stopwatch->path, "/proc/%d/fd/%d", getpid(), stopwatch->fd);
    if (stopwatch->fd >= 0 && ftruncate(stopwatch->fd, (off_t)stopwatch->size) == 0 &&
        fcntl(stopwatch->fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) == 0)
        stopwatch->slots =
            mmap(NULL, stopwatch->size, PROT_READ | PROT_WRITE, MAP_SHARED, stopwatch->fd, 0);
    if (stopwatch->slots != MAP_FAILED)
        return stopwatch;
    error_format_errno(error, "cannot make shared memory for --timing");
    stopwatch_destroy(stopwatch);
    return NULL;
}

void stopwatch_destroy(struct stopwatch *stopwatch)
{
    if (!stopwatch)
        return;
    if (stopwatch->slots != MAP_FAILED)
        (void)munmap(stopwatch->slots, stopwatch->size); /* a whole mapping always unmaps */
    fd_close(&stopwatch->fd);
    timings_release(&stopwatch->timings);
    free(stopwatch->laps);
    free(stopwatch);
}

const char *stopwatch_path(const struct stopwatch *stopwatch)
{
    return stopwatch ? stopwatch->path : NULL;
}

struct timings *stopwatch_timings(struct stopwatch *stopwatch)
{
    return stopwatch ? &stopwatch->timings : NULL;
}

void stopwatch_count(struct stopwatch *stopwatch, enum tally tally, uint64_t count)
{
    if (stopwatch)
        timings_count(&stopwatch->timings, tally, count);
}

void stopwatch_note_staged(struct stopwatch *stopwatch)
{
    if (stopwatch)
        stopwatch->staged = clock_ns();
}

/* The daemon may learn of two events in the other order. */
static uint64_t between(uint64_t start, uint64_t end)
{
    return end - MIN(start, end);
}

/* Of the time since the last fence, the puts have all up to the last of them, because a library
 * makes its address before it puts that. */
static void end_stretch(struct laps *laps, struct timing_slot *slot)
{
    laps->has_put |= laps->last_put != 0;
    laps->puts_ns += between(MAX(laps->contact, laps->released), laps->last_put);
    laps->last_put = 0;
    laps->has_got |= slot->first_get != 0;
    laps->gets_ns += between(slot->first_get, slot->last_get);
    slot->first_get = slot->last_get = 0;
}

/* Puts, gets and fences after MPI_Init belong to the run or the teardown. */
static void note_exchange(struct laps *laps, struct timing_slot *slot, enum lap lap)
{
    if (lap == LAP_GET) {
        timing_slot_note_get(slot);
    } else if (lap == LAP_PUT && !slot->init_ended) {
        laps->last_put = clock_ns();
    } else if (lap == LAP_FENCE && !slot->init_ended) {
        end_stretch(laps, slot);
        laps->entered = clock_ns();
    } else if (lap == LAP_RELEASE && laps->entered) {
        laps->released = clock_ns();
        laps->fence_ns[MIN(laps->fences, TIMED_FENCES - 1)] += laps->released - laps->entered;
        laps->fences++;
        laps->entered = 0;
    }
}

void stopwatch_note(struct stopwatch *stopwatch, uint32_t index, enum lap lap)
{
    if (!stopwatch)
        return;
    struct laps *laps = &stopwatch->laps[index];
    if (lap == LAP_SPAWNED)
        laps->spawned = laps->contact ? laps->contact : clock_ns();
    else if (lap == LAP_CONTACT && !laps->contact)
        laps->contact = clock_ns();
    else if (lap == LAP_FINALIZE)
        laps->finalized = clock_ns();
    else
        note_exchange(laps, &stopwatch->slots[index], lap);
}

/* Of two times that may not have come. */
static uint64_t earlier(uint64_t one, uint64_t other)
{
    return one && other ? MIN(one, other) : one | other;
}

/* Loading ends when the program calls MPI, however long the library then takes to speak. */
static void add_entry(struct timings *timings, const struct laps *laps,
                      const struct timing_slot *slot, uint32_t rank)
{
    uint64_t called = earlier(slot->init_began, slot->session_began);
    uint64_t returned = called == slot->init_began ? slot->init_ended : slot->session_ended;
    uint64_t loaded = earlier(called, laps->contact), spoke = earlier(laps->contact, returned);
    if (loaded)
        timings_add(timings, PHASE_CONTACT, between(laps->spawned, loaded), rank);
    if (called)
        timings_add(timings, PHASE_SILENT_INIT, between(called, spoke ? spoke : clock_ns()), rank);
    if (slot->init_ended)
        timings_add(timings, PHASE_INIT, between(slot->init_began, slot->init_ended), rank);
    else if (slot->session_ended)
        timings_add(timings, PHASE_INIT, between(slot->session_began, slot->session_ended), rank);
}

void stopwatch_note_exit(struct stopwatch *stopwatch, uint32_t index, uint32_t rank)
{
    if (!stopwatch)
        return;
    struct timings *timings = &stopwatch->timings;
    struct laps *laps = &stopwatch->laps[index];
    struct timing_slot *slot = &stopwatch->slots[index];
    uint64_t now = clock_ns(), last_request = MAX(slot->last_get, laps->last_put);
    uint64_t leaving = slot->finalize_began ? slot->finalize_began : laps->finalized;
    uint64_t running = slot->init_ended ? slot->init_ended
                                        : MAX(MAX(laps->spawned, laps->contact),
                                              MAX(laps->released, last_request));
    end_stretch(laps, slot);
    if (stopwatch->staged)
        timings_add(timings, PHASE_STAGE, between(stopwatch->arrived, stopwatch->staged), rank);
    timings_add(timings, PHASE_START,
                between(MAX(stopwatch->arrived, stopwatch->staged), laps->spawned), rank);
    add_entry(timings, laps, slot, rank);
    if (laps->has_put)
        timings_add(timings, PHASE_PUTS, laps->puts_ns, rank);
    for (uint32_t fence = 0; fence < MIN(laps->fences, TIMED_FENCES); fence++)
        timings_add(timings, PHASE_FENCE + fence, laps->fence_ns[fence], rank);
    if (laps->has_got)
        timings_add(timings, PHASE_GETS, laps->gets_ns, rank);
    running = slot->init_ended ? running : MAX(running, slot->session_ended);
    if (slot->init_ended || !slot->init_began)
        timings_add(timings, PHASE_RUN, between(running, leaving ? leaving : now), rank);
    if (leaving)
        timings_add(timings, PHASE_TEARDOWN, between(leaving, now), rank);
    if (slot->counts_gets)
        timings_count(timings, TALLY_SHARED_GETS, slot->shared_gets);
    if (slot->counts_connections)
        timings_count(timings, TALLY_CONNECTION_ENDS, slot->connections);
}
