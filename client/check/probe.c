#include "client/check/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "client/check/report.h"
#include "client/check/trial.h"

enum { LOOK_EVERY_NS = 5000000, BUSY_PERCENT = 10 };

static void report_notice(const char *text)
{
    report(REPORT_NOTICE, text);
}

static void report_port(struct channel *channel, const struct process *partner)
{
    struct port_description port;
    const char *transport = channel_describe(channel, partner, &port);
    if (!transport)
        return;
    struct phrase fields =
        phrase_format("%s\t%s\t%s\t%u\t%u", transport, error_excerpt(port.device).text,
                      error_excerpt(port.kind).text, port.port, port.megabits_per_second);
    report(REPORT_PORT, fields.text);
}

/* It has the rank's place in the job, so that the transports choose as they would for the rank,
 * but no launcher, so that it can be killed at any moment. */
static struct pmi_client *stand_in_for(const struct pmi_client *rank, struct error *error)
{
    if (unsetenv("PMI_FD") < 0 || unsetenv("PMI_PORT") < 0) {
        error_format_errno(error, "cannot unset a variable");
        return NULL;
    }
    struct pmi_client *client = pmi_client_create(error);
    if (!client)
        return NULL;
    client->rank = rank->rank;
    client->size = rank->size;
    client->noticed = report_notice;
    memcpy(client->kvsname, rank->kvsname, sizeof client->kvsname);
    memcpy(client->host, rank->host, sizeof client->host);
    return client;
}

static sigset_t only_sigterm(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    return set;
}

void probe_defer_sigterm(bool defers)
{
    sigset_t set = only_sigterm();
    (void)sigprocmask(defers ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL); /* its arguments are valid */
}

bool probe_has_sigterm(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

/* Returns 1, or 0 after SIGTERM. */
static int await_assignment(int socket, struct assignment *assignment, struct error *error)
{
    sigset_t set = only_sigterm();
    struct pollfd watches[] = {{socket, POLLIN}, {signalfd(-1, &set, SFD_CLOEXEC), POLLIN}};
    if (watches[1].fd < 0 || TEMP_FAILURE_RETRY(poll(watches, COUNT_OF(watches), -1)) < 0)
        error_format_errno(error, "cannot wait for a partner");
    fd_close(&watches[1].fd);
    if (watches[0].revents)
        return recv(socket, assignment, sizeof *assignment, 0) == sizeof *assignment;
    return watches[1].revents ? 0 : -1;
}

/* The time for which this process could have run, but had no core. 0 if the kernel does not say. */
static uint64_t waited_ns(void)
{
    char text[80] = "";
    int fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
    bool is_known = fd >= 0 && read(fd, text, sizeof text - 1) > 0;
    fd_close(&fd);
    return is_known ? strtoull(text + strcspn(text, " "), NULL, 10) : 0;
}

static int run_trial(struct channel *channel, const struct assignment *assignment,
                     struct error *error)
{
    struct trial trial = {channel};
    probe_defer_sigterm(false);
    if (channel_meet(channel, assignment->partner.text, &trial.partner, error) < 0 ||
        trial_greet(&trial, assignment->calls, error) < 0)
        return -1;
    report(REPORT_CONNECTED, "");
    report_port(channel, &trial.partner);
    uint64_t start = clock_ns(), waited_before = waited_ns();
    if ((assignment->calls ? trial_lead : trial_follow)(&trial, error) < 0)
        return -1;
    probe_defer_sigterm(true);
    if (100 * (waited_ns() - waited_before) > BUSY_PERCENT * (clock_ns() - start))
        report(REPORT_BUSY, "");

    struct phrase figures =
        phrase_format("%llu %.0f", (unsigned long long)trial.round_trip_ns, trial.bandwidth);
    report(assignment->calls ? REPORT_MEASURED : REPORT_VERIFIED,
           assignment->calls ? figures.text : "");
    /* The last message may not have left yet. The trial is over, so a fault is no news. */
    do
        channel_set_alarm(channel, clock_ns() + LOOK_EVERY_NS);
    while (!probe_has_sigterm() && channel_progress(channel, true, error) == 0);
    return 0;
}

static int take_part(struct channel *channel, int socket, struct error *error)
{
    struct contact contact;
    struct assignment assignment;
    if (channel_contact(channel, &contact, error) < 0)
        return -1;
    report_port(channel, NULL);
    if (send(socket, &contact, sizeof contact, MSG_NOSIGNAL) != sizeof contact)
        return error_errno(error, "the probe has lost its rank");
    int assigned = await_assignment(socket, &assignment, error);
    return assigned > 0 ? run_trial(channel, &assignment, error) : assigned;
}

void probe_run(const struct pmi_client *rank, int socket)
{
    struct error error;
    struct settings settings;
    struct channel *channel = NULL;
    struct pmi_client *client = stand_in_for(rank, &error);
    if (client && settings_read(&settings, &error) == 0) {
        /* On demand, a call that fails is made again and again, and its cause stays untold. */
        settings.on_demand_threshold = INT32_MAX;
        channel = channel_create(client, &settings, &error);
    }
    if (channel && take_part(channel, socket, &error) == 0) {
        channel_destroy(channel); /* a provider of libfabric may have files to remove */
        _exit(EXIT_SUCCESS);
    }
    report(error.code == TRIAL_CORRUPT ? REPORT_CORRUPT : REPORT_FAILED, error.text);
    /* An exit now would make the partner report a lost connection. */
    probe_defer_sigterm(false);
    for (;;)
        pause();
}
