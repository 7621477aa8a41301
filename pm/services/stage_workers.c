#include "pm/services/stage_workers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "pm/services/notices.h"
#include "pm/stage/messages.h"
#include "pm/stage/serve.h"
#include "pm/stage/worker.h"

enum { SLOTS_SIZE = STAGE_SLOTS * STAGE_BLOCK_SIZE, SILENCE_MS = 10000, CLEAN_UP_MS = 120000 };

struct role {
    struct job *job;
    struct worker *worker;
    struct event *silence;
    uint32_t owed; /* answers */
};

struct stage_workers {
    char *slots;
    int slots_fd;
    struct role roles[WORKER_ROLES];
    stage_answer_fn *take;
    struct worker *sweeper; /* after a sink was killed */
    const char *sweeper_argv[4];
};

static struct stage_workers *state_of(const struct job *job)
{
    return job_state(job, &stage_workers_service);
}

static bool is_source(const struct role *role)
{
    return role == &state_of(role->job)->roles[WORKER_SOURCE];
}

static void fail(struct job *job, int status, bool is_sending, const char *why)
{
    job_fail(job, status, "cannot %s on %s: %s", is_sending ? "send files" : "receive files",
             job_host(job), why);
}

char *stage_workers_slots(struct job *job)
{
    struct stage_workers *state = state_of(job);
    if (state->slots)
        return state->slots;
    int fd = memfd_create("pando-stage", MFD_CLOEXEC);
    char *slots = fd < 0 || ftruncate(fd, SLOTS_SIZE) < 0
                      ? MAP_FAILED
                      : mmap(NULL, SLOTS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (slots != MAP_FAILED) {
        state->slots_fd = fd;
        return state->slots = slots;
    }
    struct error error;
    error_format(&error, "cannot make %d MiB of shared memory: %s; check ulimit -f and -v",
                 SLOTS_SIZE >> 20, strerror(errno));
    fail(job, EXIT_FAILURE, job_is_root(job), error.text);
    fd_close(&fd);
    return NULL;
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct role *role = context;
    /* A source says nothing after its last offer, whatever it has been asked. */
    struct msg_reader copy = *msg;
    bool is_last = msg->type == MSG_STAGE_OFFER && offer_get(&copy).is_last;
    role->owed = is_last || !role->owed ? 0 : role->owed - 1;
    if (role->owed)
        loop_after(role->silence, SILENCE_MS);
    else
        loop_pause(role->silence);
    if (msg->type != MSG_FAILED)
        return state_of(role->job)->take(role->job, msg, error);
    struct failure failure = failure_get(msg);
    fail(role->job, failure.status, is_source(role), failure.text);
    return 0;
}

static void on_failed(void *context, const char *why)
{
    struct role *role = context;
    fail(role->job, EXIT_FAILURE, is_source(role), phrase_format("lost pando-stage: %s", why).text);
}

static void on_swept(void *job, bool was_killed)
{
    job_review(job);
}

/* If this fails, the host's next job sweeps. */
static void sweep(struct job *job)
{
    static const struct worker_ops ops = {.ended = on_swept};
    struct stage_workers *state = state_of(job);
    const char *argv[] = {"pando-stage", SERVE_AS_SWEEPER, job_spec(job)->staging.cache, NULL};
    struct error unused;
    memcpy(state->sweeper_argv, argv, sizeof argv);
    state->sweeper = worker_start(job_site(job)->loop, job_site(job)->spawner, state->sweeper_argv,
                                  state->slots_fd, &ops, job, &unused);
    worker_dismiss(state->sweeper, CLEAN_UP_MS);
}

static void on_ended(void *context, bool was_killed)
{
    struct role *role = context;
    if (was_killed && !is_source(role))
        sweep(role->job);
    job_review(role->job);
}

static void on_silence(evutil_socket_t fd, short what, void *context)
{
    struct role *role = context;
    if (!job_is_ending(role->job))
        notices_add(role->job, "stage-waits",
                    phrase_format("the transfer has waited %d s for a file system on %s",
                                  SILENCE_MS / 1000, job_host(role->job))
                        .text);
}

static void brief(struct job *job, struct worker *worker)
{
    const struct deployment *deployment = job_site(job)->deployment;
    char *apps = mem_array(job_spec(job)->app_count, 1);
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        apps[job_share(job)->members[i].app] = 1;
    struct msg msg = msg_begin(MSG_WORKER_SETUP, job_spec(job)->id);
    worker_setup_put(&msg, &(struct worker_setup){job_is_root(job),
                                                  deployment,
                                                  deployment ? deployment->kits : 0,
                                                  {apps, job_spec(job)->app_count}});
    worker_send(worker, msg_bytes(&msg));
    worker_send(worker, job_message(job));
    msg_release(&msg);
    free(apps);
}

static bool hire(struct job *job, struct role *role)
{
    static const struct worker_ops ops = {on_received, on_failed, on_ended};
    static const char *const argv[] = {"pando-stage", SERVE_AS_WORKER, NULL};
    const struct job_site *site = job_site(job);
    struct error error;
    role->job = job;
    if (job_is_ending(job) || !stage_workers_slots(job))
        return false;
    role->worker =
        worker_start(site->loop, site->spawner, argv, state_of(job)->slots_fd, &ops, role, &error);
    if (!role->worker) {
        fail(job, EXIT_FAILURE, is_source(role), error.text);
        return false;
    }
    role->silence = loop_timer(site->loop, on_silence, role);
    brief(job, role->worker);
    return true;
}

void stage_workers_ask(struct job *job, enum worker_role which, struct bytes request,
                       stage_answer_fn *take)
{
    struct role *role = &state_of(job)->roles[which];
    struct msg_reader msg;
    struct error unused;
    state_of(job)->take = take;
    if (!role->worker && !hire(job, role))
        return;
    worker_send(role->worker, request);
    if (msg_open(&msg, request, &unused) == 0 && msg.type != MSG_STAGE_NEEDS && !role->owed++)
        loop_after(role->silence, SILENCE_MS);
}

void stage_workers_rest(struct job *job)
{
    /* Where this fails, the memory goes with the job. */
    (void)fallocate(state_of(job)->slots_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                    SLOTS_SIZE);
}

/* A sink has files to remove, and a source nothing to finish. */
static bool stop(struct job *job)
{
    struct role *roles = state_of(job)->roles;
    worker_dismiss(roles[WORKER_SOURCE].worker, roles[WORKER_SOURCE].owed ? 0 : SILENCE_MS);
    worker_dismiss(roles[WORKER_SINK].worker, roles[WORKER_SINK].owed ? SILENCE_MS : CLEAN_UP_MS);
    return worker_has_ended(roles[WORKER_SOURCE].worker) &&
           worker_has_ended(roles[WORKER_SINK].worker) && worker_has_ended(state_of(job)->sweeper);
}

static void release(struct job *job)
{
    struct stage_workers *state = state_of(job);
    for (size_t i = 0; i < WORKER_ROLES; i++) {
        worker_destroy(state->roles[i].worker);
        loop_free(&state->roles[i].silence);
    }
    worker_destroy(state->sweeper);
    if (!state->slots)
        return;
    (void)munmap(state->slots, SLOTS_SIZE); /* a whole mapping always unmaps */
    fd_close(&state->slots_fd);
}

const struct job_service stage_workers_service = {
    .state_size = sizeof(struct stage_workers),
    .stop = stop,
    .release = release,
};
