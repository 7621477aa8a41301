/* pando-probe: the job of `pando check --network`, with one rank a host.
 *
 * The rank itself never touches the network. It starts a probe for each trial, so a channel that
 * fails, hangs or crashes costs only that trial. Orders and contacts go through the daemons, and
 * there is no barrier, so a host that stops holds up only its partner. The launcher keeps the time,
 * and ends the job. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "client/check/probe.h"
#include "client/check/report.h"

enum { CLOSING_MS = 500 }; /* from a probe's SIGTERM to its SIGKILL */

struct rank {
    struct pmi_client *pmi;
    pid_t probe;
    int socket; /* to the probe; -1 once that has ended */
    uint32_t serial;
    bool restarts, calls, awaits_contact;
    uint32_t partner;
    struct error failure; /* of a callback */
};

static struct excerpt key_of(uint32_t serial)
{
    struct excerpt key;
    snprintf(key.text, sizeof key.text, "probe-%u", serial);
    return key;
}

static int start_probe(struct rank *rank, struct error *error)
{
    int ends[2];
    char serial[16];
    pid_t self = getpid();
    snprintf(serial, sizeof serial, "%u", ++rank->serial);
    report(REPORT_STARTED, serial);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (rank->probe = fork()) < 0)
        return error_errno(error, "cannot start a probe");
    if (rank->probe == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != self)
            _exit(EXIT_FAILURE);
        fd_close(&ends[0]);
        fd_close(&rank->pmi->wire.fd);
        probe_run(rank->pmi, ends[1]);
    }
    fd_close(&ends[1]);
    rank->socket = ends[0];
    rank->restarts = false;
    return 0;
}

static int bury_probe(struct rank *rank, struct error *error)
{
    int status;
    struct error cause;
    fd_close(&rank->socket);
    if (waitpid(rank->probe, &status, 0) < 0)
        return error_errno(error, "cannot wait for the probe");
    if (probe_has_sigterm())
        _exit(EXIT_SUCCESS); /* the job is ending, and the probe has had its time to close */
    if (WIFSIGNALED(status))
        error_format(&cause, "the probe died of %s", error_signal_name(WTERMSIG(status)).text);
    else
        error_format(&cause, "the probe exited with %d", WEXITSTATUS(status));
    if (!rank->restarts && status)
        report(REPORT_FAILED, cause.text);
    return 0;
}

static int hear_probe(struct rank *rank, struct error *error)
{
    struct contact contact;
    if (recv(rank->socket, &contact, sizeof contact, 0) != sizeof contact)
        return bury_probe(rank, error);
    if (pmi_client_post(rank->pmi, key_of(rank->serial).text, contact.text, error) < 0)
        return -1;
    report(REPORT_READY, "");
    return 0;
}

static void on_contact(void *context, uint32_t owner, const char *contact)
{
    struct rank *rank = context;
    struct assignment assignment = {rank->calls};
    if (!rank->awaits_contact || owner != rank->partner || !contact)
        return;
    rank->awaits_contact = false;
    snprintf(assignment.partner.text, sizeof assignment.partner.text, "%s", contact);
    /* It fails only if the probe has died, which bury_probe reports. */
    (void)send(rank->socket, &assignment, sizeof assignment, MSG_NOSIGNAL);
}

static void on_order(void *context, uint32_t from, const char *word)
{
    struct rank *rank = context;
    if (!word)
        return;
    rank->calls = text_starts(word, ORDER_CALL);
    rank->awaits_contact = rank->calls || text_starts(word, ORDER_ANSWER);
    if (rank->awaits_contact) {
        char *end;
        rank->partner = (uint32_t)strtoul(strchr(word, ':') + 1, &end, 10);
        uint32_t serial = (uint32_t)strtoul(end + (*end == ':'), NULL, 10);
        (void)pmi_client_ask(rank->pmi, rank->partner, key_of(serial).text, &rank->failure);
    } else if (text_is(word, ORDER_RESTART)) {
        rank->restarts = true;
        if (rank->socket >= 0 && kill(rank->probe, SIGTERM) < 0)
            error_format_errno(&rank->failure, "cannot end the probe");
    }
}

static int hear_daemon(struct rank *rank, struct error *error)
{
    bool released = false;
    if (pmi_client_dispatch(rank->pmi, &released, error) < 0)
        return -1;
    return *rank->failure.text ? error_set(error, "%s", rank->failure.text) : 0;
}

static int pass_order_on(struct rank *rank, struct error *error)
{
    char line[PMI_MAX_KEY], *word;
    if (!fgets(line, sizeof line, stdin))
        return error_set(error, "the orders have ended");
    line[strcspn(line, "\n")] = '\0';
    uint32_t to = (uint32_t)strtoul(line, &word, 10);
    return pmi_client_tell(rank->pmi, to, word + (*word == ' '), error);
}

static int serve(struct rank *rank, struct error *error)
{
    /* Or poll would not see the orders that stdio holds. */
    if (setvbuf(stdin, NULL, _IONBF, 0) != 0)
        return error_errno(error, "cannot set up standard input");
    for (;;) {
        if (rank->socket < 0 && rank->restarts && start_probe(rank, error) < 0)
            return -1;
        struct pollfd watches[] = {{rank->socket, POLLIN},
                                   {rank->pmi->wire.fd, POLLIN},
                                   {rank->pmi->rank == 0 ? STDIN_FILENO : -1, POLLIN}};
        int count = poll(watches, COUNT_OF(watches), rank->restarts ? CLOSING_MS : -1);
        if (count < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for orders");
        if (count == 0 && kill(rank->probe, SIGKILL) < 0)
            return error_errno(error, "cannot end the probe");
        if ((watches[0].revents && hear_probe(rank, error) < 0) ||
            (watches[1].revents && hear_daemon(rank, error) < 0) ||
            (watches[2].revents && pass_order_on(rank, error) < 0))
            return -1;
    }
}

int main(void)
{
    struct error error;
    struct rank rank = {pmi_client_create(&error), .socket = -1, .restarts = true};
    if (rank.pmi && rank.pmi->launcher != PMI_LAUNCHER_PANDO) {
        error_format(&error, PROBE_PROGRAM " is a part of 'pando check --network'; run that");
    } else if (rank.pmi) {
        rank.pmi->told = on_order;
        rank.pmi->answered = on_contact;
        rank.pmi->context = &rank;
        probe_defer_sigterm(true);
        (void)serve(&rank, &error); /* it returns only with a failure */
    }
    pmi_client_fail(rank.pmi, error.text);
}
