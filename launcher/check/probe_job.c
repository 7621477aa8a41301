/* A job takes over its launcher's signals and streams, so that is a process of its own. */
#include "launcher/check/probe_job.h"

#include <errno.h>
#include <event2/buffer.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "common/probe_words.h"
#include "launcher/run/command.h"

enum { GRACE_MS = 500, READ_SIZE = 64 << 10 };

static struct option_texts host_options(const struct host *const *hosts, uint32_t count)
{
    struct option_texts texts = {mem_array(count, sizeof(char *)), count};
    for (uint32_t i = 0; i < count; i++) {
        const struct host *host = hosts[i];
        char port[sizeof " port=65535"] = "";
        if (host->port)
            snprintf(port, sizeof port, " port=%u", host->port);
        texts.items[i] = mem_format("%s%s%s%s", host->user ? host->user : "", host->user ? "@" : "",
                                    host->name, port);
    }
    return texts;
}

static int run(struct run_options options, struct option_texts hosts, struct error *error)
{
    const char *prefix = options.tree.remote_prefix;
    const char *command[] = {
        prefix ? mem_format("%s/" LIBEXEC_FROM_PREFIX "/" MPI_FROM_DAEMON "/" PROBE_PROGRAM, prefix)
               : install_path(MPI_FROM_BIN "/" PROBE_PROGRAM, error),
        NULL};
    if (!command[0])
        return -1;
    options.segments =
        &(struct segment_options){.directory = "/", .end_host = hosts.count, .command = command};
    options.tree.hosts = hosts;
    options.tree.host_files = (struct option_texts){0};
    options.ranks_per_host = 1;
    options.output = (struct output_options){.style.label = "%r "};
    options.keep_going = true;
    options.timeout_ms = 0;
    options.grace_ms = GRACE_MS;
    return run_with(&options, error);
}

int probe_job_start(struct probe_job *job, const struct run_options *options,
                    const struct host *const *hosts, uint32_t count, struct error *error)
{
    int ends[2] = {-1, -1};
    pid_t self = getpid();
    *job = (struct probe_job){.errors = memfd_create("pando-check", MFD_CLOEXEC)};
    if (job->errors < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
        (job->launcher = fork()) < 0) {
        error_format_errno(error, "cannot start the job that tests the network");
        fd_close(&job->errors);
        fd_close(&ends[0]);
        fd_close(&ends[1]);
        return -1;
    }
    if (job->launcher == 0) {
        fd_close(&ends[0]);
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != self ||
            dup2(ends[1], STDIN_FILENO) < 0 || dup2(ends[1], STDOUT_FILENO) < 0 ||
            dup2(job->errors, STDERR_FILENO) < 0)
            _exit(EXIT_FAILURE);
        if (run(*options, host_options(hosts, count), error) < 0)
            fprintf(stderr, "%s\n", error->text);
        _exit(EXIT_FAILURE);
    }
    fd_close(&ends[1]);
    job->socket = ends[0];
    if (!(job->orders = evbuffer_new()) || !(job->reports = evbuffer_new()))
        mem_exhausted();
    return 0;
}

void probe_job_end(struct probe_job *job, struct error *complaint)
{
    *complaint = (struct error){""};
    if (pread(job->errors, complaint->text, sizeof complaint->text - 1, 0) < 0)
        error_format_errno(complaint, "cannot read the job's errors");
    /* Neither fails for a child that has not been waited for, unless SIGCHLD is ignored. A launcher
     * does not wait long after a signal. */
    (void)kill(job->launcher, SIGTERM);
    (void)waitpid(job->launcher, NULL, 0);
    fd_close(&job->socket);
    fd_close(&job->errors);
    evbuffer_free(job->orders);
    evbuffer_free(job->reports);
}

void probe_job_order(struct probe_job *job, uint32_t rank, const char *word)
{
    if (evbuffer_add_printf(job->orders, "%u %s\n", rank, word) < 0)
        mem_exhausted();
}

/* Those that the job no longer takes are dropped, and reading shows its end. */
static void send_orders(struct probe_job *job)
{
    size_t size = evbuffer_get_length(job->orders);
    ssize_t sent =
        send(job->socket, evbuffer_pullup(job->orders, -1), size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN)
        evbuffer_drain(job->orders, sent >= 0 ? (size_t)sent : size);
}

/* Returns whether to go on. What has come by the time is still read. */
static bool exchange(struct probe_job *job, uint64_t until_ns)
{
    uint64_t now = clock_ns(), ms = howmany(until_ns - MIN(now, until_ns), 1000000);
    struct pollfd watch = {job->socket,
                           evbuffer_get_length(job->orders) ? POLLIN | POLLOUT : POLLIN};
    int count = job->socket < 0 ? 0 : poll(&watch, 1, (int)MIN(ms, INT32_MAX));
    if (count <= 0)
        return count < 0 && errno == EINTR;
    if (watch.revents & POLLOUT)
        send_orders(job);
    if ((watch.revents & ~POLLOUT) && evbuffer_read(job->reports, job->socket, READ_SIZE) <= 0)
        fd_close(&job->socket);
    return true;
}

char *probe_job_hear(struct probe_job *job, uint64_t until_ns, uint32_t *rank)
{
    char *line, *text;
    while (!(line = evbuffer_readln(job->reports, NULL, EVBUFFER_EOL_LF)))
        if (!exchange(job, until_ns))
            return NULL;
    *rank = (uint32_t)strtoul(line, &text, 10);
    text += *text == ' ';
    return memmove(line, text, strlen(text) + 1);
}
