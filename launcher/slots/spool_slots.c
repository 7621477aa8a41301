/* Only the first job in the queue looks for slots. Each of the others sleeps on the FIFO of the one
 * before it, so a job's end wakes one process however many wait. */
#include "launcher/slots/spool_slots.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>

/* A job that is killed removes no file, so the first in the queue also looks this often. */
enum { LOOK_MS = 200 };

struct attempt {
    struct spool_slots *slots;
    const struct spool_request *request;
    uint32_t *own_choice; /* the ranks of each host */
    bool moves;
    int removals; /* tells of files that go from the folder */
};

static int count_use(struct attempt *attempt, struct error *error)
{
    const struct spool *spool = &attempt->slots->spool;
    struct slot_hosts hosts = attempt->request->hosts;
    for (uint32_t i = 0; i < hosts.count; i++)
        hosts.list[i].used = hosts.list[i].kept = 0;
    uint64_t *times = spool_list(spool, SPOOL_RUN, error);
    int result = times ? 0 : -1;
    for (const uint64_t *time = times; result >= 0 && *time; time++) {
        struct spool_file file;
        result = spool_read(spool, SPOOL_RUN, *time, &file, error);
        for (struct msg_reader uses = msg_open_fields(file.entry.uses); msg_has_more(&uses);) {
            struct spool_use use = spool_use_get(&uses);
            uint32_t index;
            if (!host_list_find(attempt->request->names, use.host, &index))
                continue;
            hosts.list[index].used += use.slots;
            if (file.entry.id == attempt->request->request->parent)
                hosts.list[index].kept += use.slots;
        }
        free(file.content);
    }
    free(times);
    return result < 0 ? -1 : 0;
}

/* Gives the hosts the job's own choice. Returns whether that fits beside what is used. */
static bool try_own_choice(struct attempt *attempt)
{
    const struct spool_request *request = attempt->request;
    bool fits = true;
    for (uint32_t i = 0; i < request->hosts.count; i++) {
        struct slot_host *host = &request->hosts.list[i];
        host->ranks = attempt->own_choice[i];
        fits &= !host->ranks ||
                host->used + (uint64_t)host->ranks * request->request->need.width <= host->slots;
    }
    return fits;
}

/* False if the job has to wait. */
static bool choose(struct attempt *attempt)
{
    const struct spool_request *request = attempt->request;
    const struct slot_need *need = &request->request->need;
    bool waits = request->request->waits;
    bool fits = try_own_choice(attempt);
    if (!request->may_move || (slot_hosts_are_idle(request->hosts) && (fits || !waits)))
        return fits || !waits || request->request->is_trial;
    waits &= !request->request->is_trial;
    attempt->moves = (waits ? slot_choose_free : slot_choose_any)(need, request->hosts);
    if (!attempt->moves)
        try_own_choice(attempt);
    return attempt->moves || !waits;
}

static int write_entry(struct spool_slots *slots, enum job_stage stage,
                       const struct host_list *names, const uint32_t *ranks, struct error *error)
{
    struct msg uses = {0};
    for (uint32_t i = 0; ranks && i < names->count; i++)
        if (ranks[i])
            spool_use_put(&uses, &(struct spool_use){names->hosts[i].name,
                                                     (uint64_t)ranks[i] * slots->width});
    struct msg_reader fields = msg_open_fields(msg_bytes(&slots->job));
    struct spool_entry entry = {job_record_get(&fields), msg_bytes(&uses), slots->id};
    entry.job.stage = stage;
    int result = spool_write(slots->file, &entry, error);
    msg_release(&uses);
    return result;
}

static int create_file(struct spool_slots *slots, enum spool_kind kind, struct error *error)
{
    uint64_t now = clock_ns();
    if ((slots->file = spool_create(&slots->spool, kind, now, error)) < 0)
        return -1;
    slots->kind = kind;
    slots->time_ns = now;
    slots->turn = -1;
    return 0;
}

static int join_queue(struct spool_slots *slots, struct error *error)
{
    if (create_file(slots, SPOOL_WAIT, error) < 0 ||
        write_entry(slots, JOB_QUEUED, NULL, NULL, error) < 0)
        return -1;
    struct excerpt name = spool_name(SPOOL_TURN, slots->time_ns);
    if (mkfifoat(slots->spool.folder, name.text, S_IRUSR | S_IWUSR) < 0 ||
        (slots->turn = openat(slots->spool.folder, name.text, O_RDWR | O_CLOEXEC)) < 0)
        return error_errno(error, "cannot make %s/%s", slots->spool.path, name.text);
    return 0;
}

/* A job that has waited runs under a new time, which `pando jobs` counts from. */
static int occupy(struct attempt *attempt, struct error *error)
{
    struct spool_slots *slots = attempt->slots;
    const struct spool_request *request = attempt->request;
    if (slots->time_ns) {
        spool_remove(&slots->spool, SPOOL_WAIT, slots->time_ns);
        fd_close(&slots->file);
        fd_close(&slots->turn);
        slots->time_ns = 0;
    }
    uint32_t *ranks = mem_array(request->hosts.count, sizeof *ranks);
    for (uint32_t i = 0; i < request->hosts.count; i++)
        ranks[i] = request->hosts.list[i].ranks;
    int result = create_file(slots, SPOOL_RUN, error) < 0
                     ? -1
                     : write_entry(slots, JOB_RUNNING, request->names, ranks, error);
    free(ranks);
    return result;
}

/* Opens the FIFO of the job just before ours, or leaves -1 if ours is the first. */
static int find_turn(const struct spool_slots *slots, int *turn, struct error *error)
{
    uint64_t *times = spool_list(&slots->spool, SPOOL_WAIT, error);
    int result = times ? 0 : -1;
    for (uint64_t end = slots->time_ns ? slots->time_ns : UINT64_MAX; result == 0 && *turn < 0;) {
        uint64_t latest = 0;
        for (const uint64_t *time = times; *time; time++)
            latest = *time < end ? MAX(latest, *time) : latest;
        if (!(end = latest))
            break;
        struct excerpt name = spool_name(SPOOL_TURN, latest);
        *turn = openat(slots->spool.folder, name.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (*turn < 0 && errno != ENOENT) {
            result = error_errno(error, "cannot open %s/%s", slots->spool.path, name.text);
        } else if (*turn < 0 || read(*turn, &(char){0}, 1) == 0) { /* it has no writer */
            fd_close(turn);
            spool_remove(&slots->spool, SPOOL_WAIT, latest);
        }
    }
    free(times);
    return result;
}

/* Without inotify, of which a user may have run out, the wait is only coarser. */
static void watch_removals(struct attempt *attempt)
{
    char events[sizeof(struct inotify_event) + NAME_MAX + 1];
    if (attempt->removals < 0 &&
        (attempt->removals = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0 &&
        inotify_add_watch(attempt->removals, attempt->slots->spool.path, IN_DELETE) < 0)
        fd_close(&attempt->removals);
    while (attempt->removals >= 0 && read(attempt->removals, events, sizeof events) > 0)
        continue;
}

/* Returns 1 once the job has its slots. */
static int take_or_wait(struct attempt *attempt, struct waiting *waiting, struct error *error)
{
    struct spool_slots *slots = attempt->slots;
    const struct slot_request *request = attempt->request->request;
    int turn = -1, found = spool_lock(&slots->spool, !request->is_trial, error);
    if (found < 0 || (request->waits && !request->is_trial && find_turn(slots, &turn, error) < 0) ||
        (found && turn < 0 && count_use(attempt, error) < 0))
        return -1;
    if (turn < 0 && choose(attempt))
        return request->is_trial || occupy(attempt, error) == 0 ? 1 : -1;
    int result = slots->time_ns ? 0 : join_queue(slots, error);
    if (turn < 0)
        watch_removals(attempt);
    spool_unlock(&slots->spool);
    if (result == 0) {
        waiting_announce(waiting, (uint32_t)getpid());
        result = turn < 0 ? waiting_poll(waiting, attempt->removals, LOOK_MS, error)
                          : waiting_poll(waiting, turn, -1, error);
    }
    fd_close(&turn);
    return MIN(result, 0);
}

static int check(struct attempt *attempt, struct error *error)
{
    const struct spool_request *request = attempt->request;
    const struct slot_request *job = request->request;
    int result = job->parent ? spool_lock(&attempt->slots->spool, false, error) : 0;
    if (result < 0 || (result > 0 && count_use(attempt, error) < 0))
        return -1;
    spool_unlock(&attempt->slots->spool);
    struct error reason;
    result = request->may_move
                 ? slot_check_need(&job->need, request->hosts, request->owner, &reason)
                 : 0;
    for (uint32_t i = 0; !request->may_move && i < request->hosts.count && result == 0; i++)
        if (attempt->own_choice[i])
            result = slot_check_host(request->names->hosts[i].name, &request->hosts.list[i],
                                     (uint64_t)attempt->own_choice[i] * job->need.width, &reason);
    return result < 0 ? error_set(error, SLOTS_NEVER_FITS, reason.text) : 0;
}

int spool_slots_take(struct spool_slots *slots, const struct spool_request *request,
                     struct waiting *waiting, struct error *error)
{
    const struct slot_request *job = request->request;
    struct attempt attempt = {slots, request, mem_array(request->hosts.count, sizeof(uint32_t)),
                              .removals = -1};
    for (uint32_t i = 0; i < request->hosts.count; i++)
        attempt.own_choice[i] = request->hosts.list[i].ranks;
    struct job_record record = slot_request_describe(job);
    slots->id = request->job;
    slots->width = job->need.width;
    job_record_put(&slots->job, &record);
    int result = job->waits ? check(&attempt, error) : 0;
    while (result == 0)
        result = take_or_wait(&attempt, waiting, error);
    spool_unlock(&slots->spool);
    fd_close(&attempt.removals);
    free(attempt.own_choice);
    return result < 0 ? -1 : attempt.moves;
}

/* If this fails, other jobs go by the old count. */
void spool_slots_update(struct spool_slots *slots, const struct host_list *names,
                        const uint32_t *ranks)
{
    struct error unused;
    if (slots->time_ns && spool_lock(&slots->spool, false, &unused) > 0)
        (void)write_entry(slots, JOB_RUNNING, names, ranks, &unused);
    spool_unlock(&slots->spool);
}

int spool_slots_lock(const struct spool_slots *slots)
{
    return slots->time_ns ? slots->file : -1;
}

void spool_slots_release(struct spool_slots *slots, bool have_ended)
{
    struct error unused;
    struct spool_file file = {0};
    if (slots->time_ns) {
        bool is_locked = spool_lock(&slots->spool, false, &unused) > 0;
        fd_close(&slots->file);
        fd_close(&slots->turn);
        if (is_locked && have_ended)
            spool_remove(&slots->spool, slots->kind, slots->time_ns);
        else if (is_locked) /* which removes it if no heir is left */
            (void)spool_read(&slots->spool, slots->kind, slots->time_ns, &file, &unused);
    }
    free(file.content);
    spool_close(&slots->spool);
    msg_release(&slots->job);
    slots->time_ns = 0;
}
