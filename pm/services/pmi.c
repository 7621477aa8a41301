#include "pm/services/pmi.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/process/inspect.h"
#include "pm/services/notices.h"

enum { TRACED_RUN = 3, TRACED_RUN_IF_WATCHED = 64 };

struct pmi {
    struct pmi_job job;
    struct pmi_ops ops;
    struct pmi_command *commands;
    size_t command_count;
};

struct client {
    struct pmi_engine *engine;
    struct rank *process;
};

static struct pmi *state_of(const struct job *job)
{
    return job_state(job, &pmi_service);
}

static struct client *client_of(const struct member *member)
{
    return member_state(member, &pmi_service);
}

struct pmi_ops *pmi_service_ops(struct job *job)
{
    return &state_of(job)->ops;
}

void pmi_service_offer_table(struct job *job, int fd)
{
    state_of(job)->job.table_fd = fd;
}

void pmi_service_add_command(struct job *job, struct pmi_command command)
{
    struct pmi *pmi = state_of(job);
    pmi->commands = mem_grow(pmi->commands, pmi->command_count, sizeof command);
    pmi->commands[pmi->command_count++] = command;
}

struct pmi_engine *pmi_service_engine(const struct member *member)
{
    return client_of(member)->engine;
}

struct pmi_program pmi_service_program(const struct member *member)
{
    return pmi_engine_program(pmi_service_engine(member));
}

void pmi_service_connect(const struct member *member, struct rank *process)
{
    client_of(member)->process = process;
}

pid_t pmi_service_rank_pid(const struct member *member)
{
    return client_of(member)->process ? rank_own_pid(client_of(member)->process) : 0;
}

/* Of an orphan, or a process that a container's service has started, nothing can be said. */
static bool descends_from_another(const struct member *member, pid_t pid)
{
    for (pid_t parent; pid > 1 && pid != pmi_service_rank_pid(member); pid = parent)
        if ((parent = process_inspect(pid).parent) == getpid())
            return spawner_has_child(job_site(member->job)->spawner, pid);
    return false;
}

bool pmi_service_take_call(const struct member *member, struct rank_call call)
{
    struct error error;
    if (!pmi_service_rank_pid(member)) {
        error_format(&error, "it does not run any more");
        fd_close(&call.fd);
    } else if (descends_from_another(member, call.pid)) {
        error_format(&error,
                     "the caller belongs to another rank, whose variables have been changed");
        fd_close(&call.fd);
    } else if (rank_reconnect(client_of(member)->process, call, &error) == 0) {
        return true;
    }
    error_format_prefix(&error, "a PMI connection for rank %u on %s is refused", member->rank,
                        job_host(member->job));
    if (!job_is_ending(member->job))
        notices_add(member->job, "pmi-call", error.text);
    return false;
}

pid_t pmi_service_client_pid(const struct member *member)
{
    const struct rank *process = client_of(member)->process;
    if (!pmi_service_rank_pid(member))
        return 0;
    pid_t sender = pmi_socket_sender(rank_pmi_socket(process));
    return sender ? sender : rank_own_pid(process);
}

struct member *pmi_service_addressee(const struct job *job, const struct mail *mail)
{
    struct member *member = job_find_member(job, mail->to.box);
    return member && client_of(member)->process && !member_has_exited(member) ? member : NULL;
}

static void on_reply(void *member, struct bytes line, int passed_fd)
{
    struct rank *process = client_of(member)->process;
    if (process)
        rank_reply(process, line, passed_fd);
}

void pmi_service_reply(const struct member *member, const char *line, int passed_fd)
{
    on_reply((struct member *)member, bytes_of(line), passed_fd);
}

/* A rank's words may hold any value, so only its user gets them. */
static void fail_quoting(const struct member *member, int status, const char *deed,
                         const char *words)
{
    char *text = mem_format("rank %u on %s%s%s%s", member->rank, job_host(member->job), deed,
                            *words ? ": " : "", words);
    job_fail_with(member->job, &(struct failure){status, text, (uint32_t)strlen(words)});
    free(text);
}

void pmi_service_abort(const struct member *member, int code, const char *message)
{
    int status = code & UINT8_MAX;
    fail_quoting(member, code && !status ? EXIT_FAILURE : status,
                 phrase_format(" aborted the job with code %d", code).text,
                 error_one_line(message).text);
}

static void on_abort(void *member, int code, const char *message)
{
    pmi_service_abort(member, code, message);
}

static void on_notice(void *context, const char *topic, const char *text)
{
    struct member *member = context;
    char *whole = mem_format("rank %u on %s: %s", member->rank, job_host(member->job), text);
    notices_add(member->job, topic, whole);
    free(whole);
}

static void on_fail(void *member, const char *reason)
{
    fail_quoting(member, EXIT_FAILURE, "", reason);
}

static void on_joined_or_left(void *member, bool has_joined)
{
    member_announce(member, has_joined ? RANK_JOINED : RANK_FINALIZED);
}

static void on_program_changed(void *member, enum pmi_program_event event)
{
    static const enum rank_event events[] = {[PMI_PROGRAM_BEGAN] = RANK_BEGAN_PROGRAM,
                                             [PMI_PROGRAM_NEEDS_ALL] = RANK_NEEDS_ALL,
                                             [PMI_PROGRAM_ENDED] = RANK_ENDED_PROGRAM};
    member_announce(member, events[event]);
}

static void on_trace(void *context, const char *what, const char *key)
{
    const struct member *member = context;
    job_log(member->job, LOG_DETAIL, LOG_OF_PMI, "rank %u, PMI: %s%s%.*s", member->rank, what,
            key ? " " : "", PMI_MAX_KEY, key ? key : "");
}

static int on_other_command(void *context, const char *name, const struct pmi_line *line,
                            struct error *error)
{
    struct member *member = context;
    const struct pmi *pmi = state_of(member->job);
    for (size_t i = 0; i < pmi->command_count; i++)
        if (text_is(name, pmi->commands[i].name))
            return pmi->commands[i].handle(member, line, error) < 0 ? -1 : 1;
    return 0;
}

static struct pmi_job describe(const struct job *job)
{
    const struct job_spec *spec = job_spec(job);
    const struct job_share *share = job_share(job);
    struct pmi_job facts = {.kvsname = job_name_kvs(&spec->name),
                            .host = job_host(job),
                            .size = spec->placement.size,
                            .universe_size = spec->universe_size,
                            .table_fd = -1,
                            .traced_run =
                                spec->verbosity == LOG_DETAIL ? TRACED_RUN_IF_WATCHED : TRACED_RUN,
                            .node = share->node,
                            .local_count = share->count,
                            .local_ranks = share->ranks};
    struct job_name parent = job_spec_parent(spec);
    if (spec->name.spawn)
        facts.spawner = job_name_kvs(&parent);
    if (!placement_format(&spec->placement, PLACEMENT_ONE_PASS, facts.placement,
                          sizeof facts.placement))
        *facts.placement = '\0';
    return facts;
}

static int start(struct job *job, struct error *error)
{
    struct pmi *pmi = state_of(job);
    pmi->job = describe(job);
    pmi->ops = (struct pmi_ops){.reply = on_reply,
                                .abort = on_abort,
                                .notice = on_notice,
                                .fail = on_fail,
                                .joined_or_left = on_joined_or_left,
                                .program_changed = on_program_changed,
                                .trace = on_trace,
                                .other_command = on_other_command};
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        struct member *member = &job_share(job)->members[i];
        client_of(member)->engine =
            pmi_engine_create(&pmi->job, member->rank, member->app, &pmi->ops, member);
    }
    return 0;
}

static void release(struct job *job)
{
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        pmi_engine_destroy(pmi_service_engine(&job_share(job)->members[i]));
    free(state_of(job)->commands);
}

const struct job_service pmi_service = {
    .state_size = sizeof(struct pmi),
    .rank_state_size = sizeof(struct client),
    .start = start,
    .release = release,
};
