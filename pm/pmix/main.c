/* The server's start, and its link to the daemon on standard input. The daemon kills it when the
 * job is over, and removes its directory. */
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/host_range.h"
#include "pm/pmix/relay.h"
#include "pm/pmix/server.h"
#include "pm/process/clone.h"

struct server server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int start_library(const struct job_spec *job, const char *host, struct error *error)
{
    /* A library that is newer than its headers reads more upcalls. */
    static struct {
        pmix_server_module_t known;
        void (*later[64])(void);
    } module;
    events_offer(&module.known);
    fences_offer(&module.known);
    fetches_offer(&module.known);
    groups_offer(&module.known);
    names_offer(&module.known);
    spawn_offer(&module.known);
    /* Its other stores need files and memory. */
    if (setenv("PMIX_MCA_gds", "hash", true) < 0 || setenv("PMIX_MCA_psec", "native", true) < 0)
        return error_errno(error, "cannot set a variable");

    struct info_list list = {0};
    if (topology_discover(job, &list, error) < 0)
        return -1;
    info_add_text(&list, PMIX_SERVER_TMPDIR, mem_string(server.directory));
    info_add_text(&list, PMIX_SYSTEM_TMPDIR, mem_string(server.directory));
    info_add_text(&list, PMIX_HOSTNAME, mem_string(host));
    info_add_text(&list, PMIX_SERVER_NSPACE, mem_string(SERVER_NSPACE));
    info_add(&list, PMIX_SERVER_RANK, (pmix_value_t){PMIX_PROC_RANK, {.rank = 0}});
    pmix_status_t status = PMIx_server_init(&module.known, list.items, list.count);
    info_release(&list);
    return server_check(status, "PMIx_server_init", error);
}

static int serve(struct bytes message, struct error *error)
{
    struct job_spec job;
    char **hosts = NULL;
    uint32_t node = 0;
    if (job_spec_open(&job, message, error) == 0 &&
        daemon_runs_find(&job.nodes, server.daemon, &node) &&
        (hosts = host_range_list(job.hosts, &(size_t){0}, error)) &&
        start_library(&job, hosts[node], error) == 0 && jobs_learn(message, error))
        server.relay = relay_create(SPAWN_EXTRA_FD, error);
    mem_free_strings(hosts);
    job_spec_release(&job);
    return server.relay ? 0 : -1;
}

static int receive_mail(struct msg_reader *msg, struct error *error)
{
    struct mail mail;
    if (mail_decode(&mail, msg, error) < 0)
        return -1;
    struct request *request = request_find(mail.to.box);
    if (mail.kind == MAIL_FETCH && server.relay)
        fetches_serve(&mail);
    else if (request && request->answered)
        request->answered(request, &mail);
    return 0;
}

static int receive_setup(struct msg_reader *msg, struct error *error)
{
    struct server_setup setup = server_setup_get(msg);
    server.daemon = setup.daemon;
    server.directory = mem_string(setup.directory);
    server.masks = (struct bytes){mem_copy(setup.masks.data, setup.masks.size), setup.masks.size};
    return msg_end(msg, error);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct request *request;
    switch (msg->type) {
    case MSG_PMIX_SETUP:
        return receive_setup(msg, error);
    case MSG_JOB:
        if (serve(msg->whole, error) < 0)
            server_fail(error->text);
        else
            server_say_ready();
        return 0;
    case MSG_PMIX_EVENT:
        if ((request = request_find(msg_get_number(msg, UINT64_MAX))))
            request_complete(request, PMIX_SUCCESS);
        return msg_end(msg, error);
    case MSG_PMIX_FINISHED:
        fetches_note_finished(msg_get_u32(msg));
        return msg_end(msg, error);
    case MSG_CHILD_ENDED:
        jobs_forget(msg_get_number(msg, UINT64_MAX));
        return msg_end(msg, error);
    case MSG_KVS_GROUP_FENCE:
        return fences_receive(msg, error);
    case MSG_MAIL:
        return receive_mail(msg, error);
    default:
        return msg_refuse(msg, error);
    }
}

static void on_closed(void *error, const char *why)
{
    error_format(error, "the PMIx server lost its daemon: %s", why);
    event_base_loopbreak(server.loop);
}

static void on_doorbell(evutil_socket_t fd, short what, void *context)
{
    if (eventfd_read(fd, &(eventfd_t){0}) == 0)
        requests_begin_fresh();
}

static int run(struct error *error)
{
    static const struct link_ops ops = {on_received, on_closed};
    if (isatty(STDIN_FILENO))
        return error_set(error, "pando-pmix is started by pando, not by hand");
    server.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server.doorbell < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return error_errno(error, "cannot set up the PMIx server");
    if (!(server.loop = loop_create(false, error)))
        return -1;
    server.link =
        link_create(server.loop, (struct link_fds){STDIN_FILENO, STDIN_FILENO}, NULL, &ops, error);
    loop_resume(loop_watch(server.loop, server.doorbell, EV_READ, on_doorbell, NULL));
    return event_base_dispatch(server.loop) < 0 ? error_errno(error, "the event loop failed") : -1;
}

int main(void)
{
    struct error error;
    run(&error);
    fprintf(stderr, "pando: %s\n", error.text);
    _exit(EXIT_FAILURE);
}
