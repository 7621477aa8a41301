#include "pm/services/pmix_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/pmix/client_library.h"
#include "pm/pmix/event.h"
#include "pm/pmix/gate.h"
#include "pm/process/descendants.h"
#include "pm/process/inspect.h"
#include "pm/process/scratch.h"
#include "pm/services/cores.h"
#include "pm/services/notices.h"
#include "pm/services/output.h"
#include "pm/services/staging.h"

static void fail(void *context, const char *why)
{
    struct job *job = ((struct pmix_server *)context)->job;
    job_fail(job, EXIT_FAILURE, "the PMIx server on %s failed: %s", job_host(job), why);
}

/* With a client's library it may fail to start, and is then tried with Pando's own. */
static bool is_on_trial(const struct pmix_server *server)
{
    return server->environment && !server->is_ready && server->gate;
}

void pmix_server_note_failure(struct pmix_server *server, const char *why)
{
    if (!is_on_trial(server)) {
        fail(server, why);
    } else if (server->process) {
        job_log(server->job, LOG_STEP, LOG_OF_PMIX, "its PMIx server failed: %s", why);
        child_signal(server->process, SIGKILL);
    }
}

void pmix_server_send(struct pmix_server *server, struct bytes message)
{
    if (server->link)
        link_send(server->link, message);
}

static void fail_for_its_end(struct pmix_server *server, struct spawn_fault fault, int status)
{
    struct error how;
    if (fault.step != SPAWN_DONE)
        error_format(&how, "cannot run %s: %s", server->argv[0], strerror(fault.cause));
    else if (WIFSIGNALED(status))
        error_format(&how, "it was killed by %s", error_signal_name(WTERMSIG(status)).text);
    else
        error_format(&how, "it exited with status %d", WEXITSTATUS(status));
    fail(server, how.text);
}

void pmix_server_fail_if_dying(struct pmix_server *server)
{
    if (!server->process || is_on_trial(server) || job_is_ending(server->job))
        return;
    struct process_facts facts = process_inspect(child_pid(server->process));
    if (facts.is_exiting)
        fail_for_its_end(server, (struct spawn_fault){SPAWN_DONE}, facts.exit_status);
}

static void forget_process(struct pmix_server *server)
{
    link_destroy(server->link);
    stream_destroy(server->complaints);
    mem_free_strings(server->environment);
    server->link = NULL;
    server->complaints = NULL;
    server->environment = NULL;
}

static void start_process(struct pmix_server *server);

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct pmix_server *server = context;
    server->process = NULL;
    if (is_on_trial(server) && fault.step == SPAWN_DONE && !job_is_ending(server->job)) {
        char *text = mem_format("the program's OpenPMIx cannot run a server on %s, so Pando's own "
                                "does; MPI sessions need the two to be of one major version",
                                job_host(server->job));
        notices_add(server->job, "pmix-library", text);
        free(text);
        forget_process(server);
        start_process(server);
    } else {
        fail_for_its_end(server, fault, status);
    }
    job_review(server->job);
}

static void on_complaints_ended(void *context)
{
}

/* Its link is its standard input. What the library prints is shown as the first local rank's. */
static int make_streams(struct pmix_server *server, int fds[4], struct error *error)
{
    struct job *job = server->job;
    int pair[2] = {-1, -1}, complaints[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) == 0 &&
                pipe2(complaints, O_CLOEXEC | O_NONBLOCK) == 0 &&
                (fds[1] = fcntl(complaints[1], F_DUPFD_CLOEXEC, 3)) >= 0 &&
                (fds[3] = fcntl(gate_queue(server->gate), F_DUPFD_CLOEXEC, 3)) >= 0;
    fds[0] = pair[1];
    fds[2] = complaints[1];
    if (!made) {
        error_format_errno(error, "cannot make its streams");
        fd_close(&pair[0]);
        fd_close(&complaints[0]);
        return -1;
    }
    struct stream_source source = {complaints[0], job_share(job)->members[0].rank, STDERR_FILENO};
    server->complaints =
        stream_create(job_site(job)->loop, source, output_sink(job), on_complaints_ended, NULL);
    server->link = link_create(job_site(job)->loop, (struct link_fds){pair[0], pair[0]}, NULL,
                               server->link_ops, job);
    return 0;
}

static void send_setup(struct pmix_server *server)
{
    struct job *job = server->job;
    struct msg masks = {0}, setup = msg_begin(MSG_PMIX_SETUP, job_spec(job)->id);
    for (uint32_t i = 0; i < job_share(job)->count; i++) {
        const struct mask *cpus = cores_mask(&job_share(job)->members[i]);
        msg_put_bytes(&masks, (struct bytes){(const char *)cpus, cpus ? sizeof *cpus : 0});
    }
    server_setup_put(&setup, &(struct server_setup){job_site(job)->orders->id,
                                                    server->contact.directory, msg_bytes(&masks)});
    link_send(server->link, msg_bytes(&setup));
    link_send(server->link, job_message(job));
    msg_release(&setup);
    msg_release(&masks);
}

static void start_process(struct pmix_server *server)
{
    static const struct child_ops ops = {.ended = on_ended};
    struct error error;
    char **environment = server->environment ? server->environment : environ;
    struct spawn_plan plan = {&server->program, (const char *const *)environment, {-1, -1, -1, -1}};
    job_log(server->job, LOG_STEP, LOG_OF_PMIX, "starts its PMIx server%s",
            server->environment ? ", with the program's OpenPMIx" : "");
    if (make_streams(server, plan.fds, &error) < 0)
        spawn_plan_close(&plan);
    else
        server->process =
            spawner_start(job_site(server->job)->spawner, &plan, &ops, server, &error);
    if (server->process)
        send_setup(server);
    else
        fail(server, error.text);
}

static void begin(void *context)
{
    struct pmix_server *server = context;
    struct error error;
    if (!(server->argv[0] = install_path("pando-pmix", &error))) {
        job_fail(server->job, EXIT_FAILURE,
                 "no PMIx client can be served on %s: %s; build Pando with OpenPMIx 3.2 or later "
                 "(libpmix-dev), which Open MPI needs",
                 job_host(server->job), error.text);
        return;
    }
    if (scratch_make(server->contact.directory, &error) < 0) {
        fail(server, error.text);
        return;
    }
    server->has_directory = true;
    server->program = program_make((const char *const *)server->argv, "");
    pid_t client = process_find_socket(getpid(), server->first_caller);
    server->environment = client ? client_library_environment(client) : NULL;
    start_process(server);
}

static void on_called(void *context, uint32_t inode)
{
    struct pmix_server *server = context;
    server->first_caller = inode;
    if (staging_require(server->job, KIT_PMIX, begin, server))
        begin(server);
}

int pmix_server_listen(struct pmix_server *server, struct job *job, const struct link_ops *link_ops,
                       struct error *error)
{
    static const struct gate_ops ops = {on_called, fail};
    const struct job_spec *spec = job_spec(job);
    *server = (struct pmix_server){job, link_ops};
    server->contact.directory = scratch_path(job_site(job)->orders, spec->id);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, &address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, &address, &(socklen_t){sizeof address}) < 0) {
        /* Where loopback is down the port stays 0, so that a job that can do without PMIx runs. */
        int result =
            errno == EADDRNOTAVAIL && spec->protocols != JOB_ONLY_PMIX
                ? 0
                : error_errno(error, "cannot listen for PMIx clients, which --pmi pmi leaves out");
        fd_close(&listener);
        return result;
    }
    server->contact.port = ntohs(address.sin_port);
    server->gate = gate_create(job_site(job)->loop, listener, &spec->name, &ops, server);
    if (!spec->is_held)
        gate_open(server->gate);
    return 0;
}

void pmix_server_proceed(struct pmix_server *server)
{
    if (server->gate)
        gate_open(server->gate);
}

bool pmix_server_stop(struct pmix_server *server)
{
    gate_destroy(server->gate);
    server->gate = NULL;
    if (server->process)
        child_signal(server->process, SIGKILL);
    return !server->process;
}

void pmix_server_release(struct pmix_server *server)
{
    forget_process(server);
    program_release(&server->program);
    if (server->has_directory)
        scratch_remove(server->contact.directory);
    free(server->contact.directory);
    free(server->argv[0]);
}
