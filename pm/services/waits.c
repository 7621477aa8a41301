#include "pm/services/waits.h"

#include <sys/stat.h>

#include "pm/process/inspect.h"
#include "pm/services/segment.h"

/* The program can write over its note, and that must not make a message malformed. */
static bool is_sound(struct wait_note *note)
{
    bool holds = note->terms.count <= WAIT_ITEMS && note->stray.item < WAIT_ITEMS &&
                 note->stray.collective.kind < COLLECTIVE_KINDS;
    for (uint32_t i = 0; holds && i < note->terms.count; i++) {
        struct wait_item *item = &note->terms.items[i];
        item->name[sizeof item->name - 1] = '\0';
        holds = item->stride_count <= WAIT_STRIDES;
    }
    return holds;
}

/* The folder has a link for each thread, and two of its own. */
static bool has_one_thread(pid_t pid)
{
    struct stat tasks;
    return stat(phrase_format("/proc/%d/task", pid).text, &tasks) == 0 && tasks.st_nlink == 3;
}

/* Ranks mostly wait either for one rank, or each for its neighbour. Both must merge. */
static void relate_peers(struct wait_terms *terms, const struct member *member, int32_t *last_peers)
{
    uint32_t size = job_spec(member->job)->placement.size;
    for (uint32_t i = 0; i < terms->count; i++) {
        struct wait_item *item = &terms->items[i];
        item->is_relative = item->peer >= 0 && item->peer != last_peers[i];
        last_peers[i] = item->peer;
        if (item->is_relative)
            item->peer = (int32_t)(((uint32_t)item->peer + size - member->rank) % size);
    }
}

/* The state is read between two readings of the note, and after the clock. So a rank that is found
 * asleep had not been woken by that time. */
void waits_survey(struct findings *findings, const struct member *member, pid_t pid,
                  int32_t last_peers[WAIT_ITEMS])
{
    struct wait_note note;
    if (!segment_wait_note(member, &note))
        return;
    uint64_t now = clock_ns();
    struct condition condition = {.note = ""};
    if (pid) {
        condition.state = process_inspect(pid).state;
        memcpy(condition.call, segment_awaited_call(member).text, sizeof condition.call);
    }
    if (!segment_wait_note(member, &note) || !is_sound(&note) ||
        (!pid && note.terms.items[0].kind != WAIT_ENDED))
        return;
    note.terms.has_threads = note.terms.has_threads && pid && !has_one_thread(pid);
    relate_peers(&note.terms, member, last_peers);
    uint64_t idle_ms = (now - MIN(now, note.since_ns)) / 1000000;
    struct wait_evidence evidence = {(uint32_t)MIN(idle_ms, UINT32_MAX), note.balance, note.stray};
    findings_add_wait(findings, condition, &note.terms, evidence, member->rank);
}
