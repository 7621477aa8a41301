/* pm/rank/rank.h with no processes. A rank takes the steps of enum rank_step, and speaks PMI-1 to
 * the daemon's real engine. Its one argument is its job's place in the history. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/rank/rank.h"
#include "tests/sim/checks.h"
#include "tests/sim/hosts.h"

enum { LONGEST_STEP = 300 };

struct rank {
    struct rank_plan plan;
    const struct rank_ops *ops;
    void *context;
    struct job_history *job;
    struct event *next;
    enum rank_step step;
    uint32_t lines;
    char awaited[64]; /* part of the reply to the request that it has made */
    int fatal_signal;
    uint32_t words, refusals;
    bool awaits_mail, has_exited;
    struct rank *prev_rank, *next_rank;
};

static struct rank *ranks;

static void go_on(struct rank *rank)
{
    world_schedule(rank->next, world.now + random_below(LONGEST_STEP));
}

PRINTF_LIKE(3, 4) static void ask(struct rank *rank, const char *awaited, const char *format, ...)
{
    char line[128];
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    TRACE("job %u rank %u asks %.*s", rank->job->index, rank->plan.rank, size - 1, line);
    snprintf(rank->awaited, sizeof rank->awaited, "%s", awaited);
    EXPECT(pmi_engine_take(rank->plan.engine, line, (size_t)size, false, &error) == size,
           "a request of rank %u was not taken", rank->plan.rank);
}

static void take_mail(struct rank *rank, const char *line)
{
    bool is_word = strstr(line, "value=");
    uint32_t size = rank->job->size, sender = (rank->plan.rank + (is_word ? size - 1 : 1)) % size;
    EXPECT(strtoul(strstr(line, "rank=") + strlen("rank="), NULL, 10) == sender,
           "%s, from the wrong rank", line);
    EXPECT(is_word ? !rank->words++ : rank->refusals++ < 1U + (rank->step > STEP_TELL_EXITED),
           "%s, once too often", line);
    if (rank->awaits_mail && !rank->fatal_signal)
        go_on(rank);
    rank->awaits_mail = false;
}

/* Whether the step cannot be taken until more mail has come. */
static bool lacks_mail(const struct rank *rank, enum rank_step step)
{
    if (step == STEP_PRINT)
        return !rank->words;
    return rank->plan.rank == 0 && rank->job->size > 1 &&
           rank->refusals < (step == STEP_TELL_EXITED ? 1U
                             : step == STEP_FINALIZE  ? 2U
                                                      : 0U);
}

WRAPPED(void, rank_reply, (struct rank * rank, struct bytes line, int passed_fd))
{
    struct job_history *job = rank->job;
    struct phrase reply = phrase_format("job %u rank %u hears %.*s", job->index, rank->plan.rank,
                                        (int)line.size - 1, line.data);
    TRACE("%s", reply.text);
    if (strstr(reply.text, "cmd=pando_told")) {
        take_mail(rank, reply.text);
        return;
    }
    EXPECT(*rank->awaited, "%s, unasked", reply.text);
    if (!memmem(line.data, line.size, rank->awaited, strlen(rank->awaited))) {
        /* Only the name service can be out of reach while the job lives. */
        EXPECT(rank->step - 1 == STEP_PUBLISH || rank->step - 1 == STEP_LOOKUP, "%s, and not %s",
               reply.text, rank->awaited);
        if (!*job->refusal.text)
            job->refusal = reply;
    }
    *rank->awaited = '\0';
    if (!rank->fatal_signal)
        go_on(rank);
}

static void leave(struct rank *rank, int status)
{
    TRACE("job %u rank %u exits with %#x", rank->job->index, rank->plan.rank, status);
    rank->has_exited = true;
    rank->ops->exited(rank->context, (struct spawn_fault){SPAWN_DONE}, status);
    rank->ops->finished(rank->context);
}

/* A line begins with its number. Returns whether all are out. */
static bool print(struct rank *rank)
{
    const struct job_plan *plan = &rank->job->plan;
    struct stream_sink *sink = rank->plan.sink;
    for (; rank->lines < plan->lines && !sink->full; rank->lines++) {
        char *line = mem_format("%-*u\n", (int)plan->line_size, rank->lines);
        sink->take(sink->context, rank->plan.rank, STDOUT_FILENO, bytes_of(line));
        free(line);
    }
    return rank->lines == plan->lines;
}

/* Returns whether a reply is due. */
static bool make_request(struct rank *rank, enum rank_step step)
{
    const struct job_history *job = rank->job;
    uint32_t own = rank->plan.rank, other = (own + 1) % job->size;
    struct job_name_text kvs = job_name_kvs(&(struct job_name){job->id});
    char value[32];
    snprintf(value, sizeof value, "=of-%u-%u\n", job->index, other);
    if (step == STEP_INIT)
        ask(rank, "rc=0", "cmd=init pmi_version=1 pmi_subversion=1\n");
    else if (step == STEP_PUT)
        ask(rank, "rc=0", "cmd=put kvsname=%s key=k%u value=of-%u-%u\n", kvs.text, own, job->index,
            own);
    else if (step == STEP_FENCE || step == STEP_LAST_FENCE)
        ask(rank, "barrier_out rc=0", "cmd=barrier_in\n");
    else if (step == STEP_GET)
        ask(rank, value, "cmd=get kvsname=%s key=k%u\n", kvs.text, other);
    else if (step == STEP_PUBLISH && job->plan.uses_names)
        ask(rank, "publish_result rc=0", "cmd=publish_name service=s%u-%u port=of-%u-%u\n",
            job->index, own, job->index, own);
    else if (step == STEP_LOOKUP && job->plan.uses_names)
        ask(rank, value, "cmd=lookup_name service=s%u-%u\n", job->index, other);
    else if (step == STEP_LOOKUP_STALE && job->plan.uses_names)
        ask(rank, "lookup_result rc=1", "cmd=lookup_name service=s%u-%u\n",
            job->plan.is_audit ? (own + job->index) % history.scenario.job_count : UINT32_MAX,
            own / history.scenario.job_count);
    else if (step == STEP_TELL || (step == STEP_TELL_EXITED && own == 0 && other))
        ask(rank, "", "cmd=pando_tell rank=%u value=word\n", other);
    else if (step == STEP_FINALIZE)
        ask(rank, "finalize_ack", "cmd=finalize\n");
    else
        return false;
    return step != STEP_TELL && step != STEP_TELL_EXITED;
}

static void on_next(evutil_socket_t fd, short what, void *context)
{
    struct rank *rank = context;
    struct job_history *job = rank->job;
    struct rank_history *own = &job->ranks[rank->plan.rank];
    enum rank_step step = rank->step++;
    if (step == STEP_SPAWN) {
        go_on(rank);
        rank->ops->spawned(rank->context);
    } else if (rank->fatal_signal) {
        leave(rank, rank->fatal_signal);
    } else if (step == job->plan.failing_step &&
               rank->plan.rank == job->plan.failing_rank % job->size) {
        own->has_failed = true;
        leave(rank, job->plan.failing_status);
    } else if (lacks_mail(rank, step)) {
        rank->step--;
        rank->awaits_mail = true;
    } else if (step == STEP_EXIT) {
        own->finished_at = world.now;
        leave(rank, 0);
    } else if (step == STEP_PRINT && !print(rank)) {
        rank->step--;
        loop_after(rank->next, 100);
    } else if (step == STEP_COMPUTE) {
        loop_after(rank->next, job->plan.compute_ms);
    } else if (!make_request(rank, step)) {
        go_on(rank);
    }
}

/* Those that the ranks of waiting jobs have on this host. A killed daemon's have died with it. */
static struct slot_use count_slots(void)
{
    struct slot_use use = {host_named(world.current->name)};
    for (const struct rank *rank = ranks; rank; rank = rank->next_rank) {
        struct process *daemon = rank->next->process;
        if (rank->job->plan.waits && !rank->has_exited && hosts_process_lives(daemon) &&
            host_named(daemon->name) == use.host)
            *(daemon == world.current ? &use.own : &use.others) += rank->job->plan.width;
    }
    return use;
}

WRAPPED(struct rank *, rank_start,
        (const struct rank_plan *plan, const struct rank_ops *ops, void *context,
         struct error *error))
{
    struct job_history *job = &history.jobs[strtoul(plan->launch->program.argv[1], NULL, 10)];
    struct rank_history *own = &job->ranks[plan->rank];
    struct rank *rank = mem_new(struct rank);
    *rank = (struct rank){*plan, ops, context, job, loop_timer(plan->loop, on_next, rank)};
    EXPECT(!own->starts++, "rank %u of job %u is started twice", plan->rank, job->index);
    EXPECT(host_named(world.current->name) == own->host,
           "rank %u of job %u is started on the wrong host", plan->rank, job->index);
    DL_APPEND2(ranks, rank, prev_rank, next_rank);
    if (job->plan.waits)
        check_slot_use(job, count_slots());
    go_on(rank);
    return rank;
}

WRAPPED(void, rank_destroy, (struct rank * rank))
{
    DL_DELETE2(ranks, rank, prev_rank, next_rank);
    loop_free(&rank->next);
    free(rank);
}

WRAPPED(void, rank_signal, (struct rank * rank, int signal))
{
    if (signal == SIGUSR1) {
        rank->job->ranks[rank->plan.rank].signals++;
    } else if (!rank->fatal_signal &&
               (signal == SIGKILL || (signal == SIGTERM && !rank->job->plan.ignores_term))) {
        rank->fatal_signal = signal;
        go_on(rank);
    }
}

WRAPPED(pid_t, rank_pid, (const struct rank *rank))
{
    return 0;
}

/* So nobody looks for a process behind a wrapper. */
WRAPPED(pid_t, rank_own_pid, (const struct rank *rank))
{
    return 0;
}

WRAPPED(void, rank_grant_grace, (struct rank * rank))
{
}

WRAPPED(void, rank_feed, (struct rank * rank, struct bytes input))
{
    world_fail("no rank has input");
}

WRAPPED(int, rank_reconnect, (struct rank * rank, struct rank_call call, struct error *error))
{
    world_fail("no rank reconnects");
}
