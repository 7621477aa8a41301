#include "client/check/probe.h"

#include <sys/socket.h>

#include "client/check/report.h"
#include "client/check/trial.h"

static void report_notice(const char *text)
{
    report(REPORT_NOTICE, text);
}

static void report_port(struct channel *channel, const struct process *partner)
{
    struct port_description port;
    struct error fields;
    const char *transport = channel_describe(channel, partner, &port);
    if (!transport)
        return;
    error_format(&fields, "%s\t%s\t%s\t%u\t%u", transport, error_excerpt(port.device).text,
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

static int take_part(struct channel *channel, int socket, struct error *error)
{
    struct contact contact;
    struct assignment assignment;
    struct trial trial = {channel};
    if (channel_contact(channel, &contact, error) < 0)
        return -1;
    report_port(channel, NULL);
    if (send(socket, &contact, sizeof contact, MSG_NOSIGNAL) != sizeof contact ||
        recv(socket, &assignment, sizeof assignment, 0) != sizeof assignment)
        return error_errno(error, "the probe has lost its rank");
    if (channel_meet(channel, assignment.partner.text, &trial.partner, error) < 0 ||
        trial_greet(&trial, assignment.calls, error) < 0)
        return -1;
    report(REPORT_CONNECTED, "");
    report_port(channel, &trial.partner);

    struct error figures;
    if ((assignment.calls ? trial_lead : trial_follow)(&trial, error) < 0)
        return -1;
    error_format(&figures, "%llu %.0f", (unsigned long long)trial.round_trip_ns, trial.bandwidth);
    report(assignment.calls ? REPORT_MEASURED : REPORT_VERIFIED,
           assignment.calls ? figures.text : "");
    /* The last message may not have left yet. The trial is over, so a fault is no news. */
    while (channel_progress(channel, true, error) == 0)
        ;
    return 0;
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
    if (!channel || take_part(channel, socket, &error) < 0)
        report(error.code == TRIAL_CORRUPT ? REPORT_CORRUPT : REPORT_FAILED, error.text);
    /* An exit would make the partner report a lost connection. */
    for (;;)
        pause();
}
