#include "pm/services/topology.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/services/pmi.h"

enum { PATIENCE_MS = 10000 };

struct waiter {
    topology_fn *ready;
    void *context;
};

struct discovery {
    bool has_begun, is_over;
    int xml;
    char *path;
    char *argv[2];
    const char **environment;
    struct program program;
    struct child *child;
    struct event *patience;
    struct waiter *waiters;
    size_t waiter_count;
};

static struct discovery *state_of(const struct job *job)
{
    return job_state(job, &topology_service);
}

/* `fault` is NULL for success. */
static void conclude(struct job *job, const char *fault)
{
    struct discovery *discovery = state_of(job);
    if (discovery->is_over)
        return;
    discovery->is_over = true;
    if (fault) {
        job_log(job, LOG_STEP, LOG_OF_JOB, "leaves the topology to its ranks: %s", fault);
    } else {
        job_log(job, LOG_STEP, LOG_OF_JOB, "has discovered the topology for its ranks");
        discovery->path = mem_format("/proc/%d/fd/%d", getpid(), discovery->xml);
    }
    for (size_t i = 0; i < discovery->waiter_count; i++)
        discovery->waiters[i].ready(discovery->waiters[i].context, discovery->path);
}

static void on_ended(void *job, pid_t pid, struct spawn_fault fault, int status)
{
    struct discovery *discovery = state_of(job);
    discovery->child = NULL;
    loop_free(&discovery->patience);
    if (fault.step != SPAWN_DONE || status)
        conclude(job, "pando-topology has failed");
    else if (fcntl(discovery->xml, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        conclude(job, strerror(errno));
    else
        conclude(job, NULL);
    job_review(job);
}

static void on_patience_over(evutil_socket_t fd, short what, void *job)
{
    child_signal(state_of(job)->child, SIGKILL);
    conclude(job, "pando-topology takes too long");
}

static void add_settings(const char ***list, size_t *count, const char *const *entries)
{
    size_t size = 0;
    while (entries[size])
        size++;
    *list = mem_resize(*list, (*count + size + 1) * sizeof **list);
    while (size--)
        if (text_starts(entries[size], "HWLOC_"))
            (*list)[(*count)++] = entries[size];
    (*list)[*count] = NULL;
}

/* The daemon's environment with hwloc's settings as the first local rank has them. Of two entries
 * with one name, the first counts. */
static const char **make_environment(const struct job *job)
{
    const struct job_app *app = &job_spec(job)->apps[job_share(job)->members[0].app];
    const char **list = NULL;
    size_t count = 0;
    add_settings(&list, &count, app->variables);
    add_settings(&list, &count, job_spec(job)->environment);
    for (char **entry = environ; *entry; entry++) {
        if (text_starts(*entry, "HWLOC_"))
            continue;
        list = mem_resize(list, (count + 2) * sizeof *list);
        list[count++] = *entry;
    }
    list[count] = NULL;
    return list;
}

static int begin(struct job *job, struct error *error)
{
    static const struct child_ops ops = {.ended = on_ended};
    struct discovery *discovery = state_of(job);
    discovery->has_begun = true;
    discovery->xml = memfd_create("pando-topology", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (discovery->xml < 0)
        return error_errno(error, "cannot make a file in memory");
    if (!(discovery->argv[0] = install_path("pando-topology", error)))
        return -1;
    discovery->program = program_make((const char *const *)discovery->argv, "");
    discovery->environment = make_environment(job);
    struct spawn_plan plan = {&discovery->program,
                              discovery->environment,
                              {open("/dev/null", O_RDONLY | O_CLOEXEC),
                               fcntl(discovery->xml, F_DUPFD_CLOEXEC, 3),
                               open("/dev/null", O_WRONLY | O_CLOEXEC), -1}};
    if (plan.fds[0] < 0 || plan.fds[1] < 0 || plan.fds[2] < 0) {
        error_format_errno(error, "cannot make the streams of pando-topology");
        spawn_plan_close(&plan);
        return -1;
    }
    if (!(discovery->child = spawner_start(job_site(job)->spawner, &plan, &ops, job, error)))
        return -1;
    discovery->patience = loop_timer(job_site(job)->loop, on_patience_over, job);
    loop_after(discovery->patience, PATIENCE_MS);
    return 0;
}

void topology_request(struct job *job, topology_fn *ready, void *context)
{
    struct discovery *discovery = state_of(job);
    struct error error;
    if (discovery->is_over) {
        ready(context, discovery->path);
        return;
    }
    discovery->waiters =
        mem_grow(discovery->waiters, discovery->waiter_count, sizeof(struct waiter));
    discovery->waiters[discovery->waiter_count++] = (struct waiter){ready, context};
    if (!discovery->has_begun && begin(job, &error) < 0)
        conclude(job, error.text);
}

/* In a container's own /proc, the path would lead to some other process's descriptor. */
static bool sees_this_process(pid_t pid)
{
    struct stat ours, theirs;
    return stat("/proc/self/ns/pid", &ours) == 0 &&
           stat(phrase_format("/proc/%d/ns/pid", pid).text, &theirs) == 0 &&
           ours.st_ino == theirs.st_ino;
}

static void answer(void *member, const char *path)
{
    struct bytes value = bytes_of(path ? path : "");
    if (pmi_engine_wait(pmi_service_engine(member)) == PMI_WAIT_VALUE)
        pmi_engine_answer(pmi_service_engine(member), path ? &value : NULL);
}

/* A host's only rank is quicker by itself. */
static void on_asked(void *context)
{
    struct member *member = context;
    if (job_share(member->job)->count > 1 && sees_this_process(pmi_service_client_pid(member)))
        topology_request(member->job, answer, member);
    else
        answer(member, NULL);
}

static int start(struct job *job, struct error *error)
{
    pmi_service_ops(job)->get_topology = on_asked;
    return 0;
}

static bool stop(struct job *job)
{
    struct discovery *discovery = state_of(job);
    discovery->is_over = true;
    loop_free(&discovery->patience);
    if (discovery->child)
        child_signal(discovery->child, SIGKILL);
    return !discovery->child;
}

static void release(struct job *job)
{
    struct discovery *discovery = state_of(job);
    if (!discovery->has_begun)
        return;
    fd_close(&discovery->xml);
    program_release(&discovery->program);
    free(discovery->environment);
    free(discovery->argv[0]);
    free(discovery->path);
    free(discovery->waiters);
}

const struct job_service topology_service = {
    .state_size = sizeof(struct discovery),
    .start = start,
    .stop = stop,
    .release = release,
};
