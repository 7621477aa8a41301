/* A round tells the two hosts of each trial about each other, waits for their results, and has them
 * restart their probes. A wait ends when no host has got further for the length of the timeout. */
#include "launcher/check/rounds.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/probe_words.h"
#include "launcher/check/verdict.h"

enum { HOPELESS_SHARE = 10 }; /* of the timeout, for a trial that is expected to fail */

/* Until a probe is ready, reports only make it advance. So do they in a trial. */
enum stage { STARTING, OPENING, READY, CONNECTING, CONNECTED, FINISHED };

struct probe {
    enum stage stage;
    uint32_t serial;
    const struct bout *bout; /* NULL outside a trial */
    struct finding finding;  /* of the trial that it calls in */
};

struct rounds {
    struct network *network;
    struct probe_job job;
    struct probe *probes;
    bool *is_fit;
    size_t awaited, hopeless; /* probes, of which the second kind gets less time */
};

/* A terminal obeys more than ESC, and in more than one encoding. */
static char *printable(const char *text)
{
    char *copy = mem_string(error_one_line(text).text);
    for (char *at = copy; *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    return copy;
}

static void replace(char **kept, const char *text)
{
    free(*kept);
    *kept = printable(text ? text : "");
}

static const char *after(const char *line, const char *word)
{
    return text_starts(line, word) ? line + strlen(word) : NULL;
}

static uint32_t next_number(char **fields)
{
    const char *field = strsep(fields, "\t");
    return field ? (uint32_t)strtoul(field, NULL, 10) : 0;
}

/* A connection shows which of several interfaces is taken, but may have had to use another
 * transport than the host's first choice. */
static void take_port(struct host_port *port, char *fields, bool is_connected)
{
    const char *transport = strsep(&fields, "\t");
    if (port->transport && !(is_connected && text_is(transport, port->transport)))
        return;
    replace(&port->transport, transport);
    replace(&port->device, strsep(&fields, "\t"));
    replace(&port->kind, strsep(&fields, "\t"));
    port->port = next_number(&fields);
    port->megabits_per_second = next_number(&fields);
}

static void leave_out(struct rounds *rounds, uint32_t host, const char *why)
{
    rounds->is_fit[host] = false;
    replace(&rounds->network->ports[host].failure, why);
}

static void hear_opening(struct rounds *rounds, uint32_t host, const char *line)
{
    struct probe *probe = &rounds->probes[host];
    struct host_port *port = &rounds->network->ports[host];
    const char *text;
    if ((text = after(line, REPORT_NOTICE)) && !port->notice) {
        port->notice = printable(text);
    } else if ((text = after(line, REPORT_FAILED))) {
        leave_out(rounds, host, text);
        rounds->awaited--;
    } else if (text_is(line, REPORT_READY)) {
        probe->stage = READY;
        rounds->awaited--;
    }
}

static void finish(struct rounds *rounds, uint32_t host)
{
    struct probe *probe = &rounds->probes[host];
    if (probe->stage != FINISHED)
        --*(probe->bout->is_hopeless ? &rounds->hopeless : &rounds->awaited);
    probe->stage = FINISHED;
}

static void note_fault(struct finding *finding, enum fault fault, const char *detail)
{
    if (fault <= finding->fault)
        return;
    finding->fault = fault;
    replace(&finding->detail, detail);
}

static void hear_trial(struct rounds *rounds, uint32_t host, const char *line)
{
    const struct path *path = rounds->probes[host].bout->path;
    struct finding *finding = &rounds->probes[path->from].finding;
    const char *text;
    if (text_is(line, REPORT_CONNECTED)) {
        rounds->probes[host].stage = CONNECTED;
    } else if ((text = after(line, REPORT_NOTICE))) {
        note_fault(finding, FAULT_NOTICE, text);
    } else if (text_is(line, REPORT_BUSY)) {
        finding->was_busy = true;
    } else if ((text = after(line, REPORT_MEASURED))) {
        char *rest;
        finding->latency = (double)strtoull(text, &rest, 10) / 2e9;
        finding->bandwidth = (double)strtoull(rest, NULL, 10);
        finish(rounds, host);
    } else if (text_is(line, REPORT_VERIFIED)) {
        finish(rounds, host);
    } else if ((text = after(line, REPORT_CORRUPT)) || (text = after(line, REPORT_FAILED))) {
        note_fault(finding, after(line, REPORT_CORRUPT) ? FAULT_CORRUPT : FAULT_BROKEN, text);
        finish(rounds, path->from);
        finish(rounds, path->to);
    }
}

/* Returns whether the host has got further. */
static bool hear(struct rounds *rounds, uint32_t host, char *line)
{
    struct probe *probe = &rounds->probes[host];
    enum stage before = probe->stage;
    if (before == STARTING && after(line, REPORT_STARTED)) {
        probe->serial = (uint32_t)strtoul(line + strlen(REPORT_STARTED), NULL, 10);
        probe->stage = OPENING;
    } else if ((before == OPENING || before == CONNECTED) && after(line, REPORT_PORT)) {
        take_port(&rounds->network->ports[host], line + strlen(REPORT_PORT), before == CONNECTED);
    } else if (before == OPENING) {
        hear_opening(rounds, host, line);
    } else if (before == CONNECTING || before == CONNECTED) {
        hear_trial(rounds, host, line);
    }
    return probe->stage != before;
}

static void await(struct rounds *rounds, int64_t patience_ms)
{
    uint32_t host;
    for (uint64_t since = clock_ns(); rounds->awaited || rounds->hopeless;) {
        uint64_t patience =
            (uint64_t)patience_ms * 1000000 / (rounds->awaited ? 1 : HOPELESS_SHARE);
        char *line = probe_job_hear(&rounds->job, since + patience, &host);
        if (!line)
            break;
        if (host < rounds->network->host_count && rounds->is_fit[host] && hear(rounds, host, line))
            since = clock_ns();
        free(line);
    }
    rounds->awaited = rounds->hopeless = 0;
}

/* Returns whether the test can go on. The first host passes the orders on, so without it, the
 * silence of the others says nothing about them. */
static bool await_probes(struct rounds *rounds, int64_t patience_ms)
{
    await(rounds, patience_ms);
    if (rounds->job.socket < 0)
        return false;
    bool has_relay = rounds->probes[0].stage != STARTING;
    for (uint32_t host = 0; host < (has_relay ? rounds->network->host_count : 1); host++) {
        struct error why;
        enum stage stage = rounds->probes[host].stage;
        if (!rounds->is_fit[host] || stage >= READY)
            continue;
        error_format(&why, "%s in %g s",
                     stage == OPENING ? "the transport has not opened" : "no answer",
                     (double)patience_ms / 1000);
        leave_out(rounds, host, why.text);
    }
    return has_relay;
}

static void assign(struct rounds *rounds, const struct bout *bout, bool calls)
{
    uint32_t host = calls ? bout->path->from : bout->path->to;
    uint32_t partner = calls ? bout->path->to : bout->path->from;
    char word[40];
    snprintf(word, sizeof word, "%s%u:%u", calls ? ORDER_CALL : ORDER_ANSWER, partner,
             rounds->probes[partner].serial);
    probe_job_order(&rounds->job, host, word);
    rounds->probes[host].stage = CONNECTING;
    rounds->probes[host].bout = bout;
    ++*(bout->is_hopeless ? &rounds->hopeless : &rounds->awaited);
}

static void restart(struct rounds *rounds, uint32_t host)
{
    probe_job_order(&rounds->job, host, ORDER_RESTART);
    rounds->probes[host].stage = STARTING;
    rounds->probes[host].bout = NULL;
    rounds->awaited++;
}

static void end_trial(struct rounds *rounds, const struct path *path)
{
    struct probe *caller = &rounds->probes[path->from], *callee = &rounds->probes[path->to];
    if (caller->stage != FINISHED || callee->stage != FINISHED) { /* a fault finishes both */
        struct error why;
        error_format(&why, "%s in %g s",
                     MIN(caller->stage, callee->stage) == CONNECTING
                         ? "no connection"
                         : "connected, but the messages have not arrived",
                     (double)rounds->network->options.timeout_ms / 1000);
        note_fault(&caller->finding, FAULT_BROKEN, why.text);
        caller->finding.timed_out = true;
    }
    restart(rounds, path->from);
    restart(rounds, path->to);
}

/* A timeout counts only if the trial had its time, and both hosts were there. */
static void record(struct rounds *rounds, const struct bout *bout, bool goes_on)
{
    struct path *path = bout->path;
    struct finding *finding = &rounds->probes[path->from].finding;
    if (!finding->timed_out ||
        (goes_on && !bout->is_hopeless && rounds->is_fit[path->from] && rounds->is_fit[path->to]))
        path_add_trial(path, *finding);
    else
        free(finding->detail);
    *finding = (struct finding){0};
}

static bool run_round(struct rounds *rounds, const struct bout *bouts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assign(rounds, &bouts[i], false);
        assign(rounds, &bouts[i], true);
    }
    await(rounds, rounds->network->options.timeout_ms);
    for (size_t i = 0; i < count; i++)
        end_trial(rounds, bouts[i].path);
    /* The first host shows that it passes orders on, also if it has had no trial. */
    if (rounds->probes[0].stage != STARTING && rounds->is_fit[0])
        restart(rounds, 0);
    bool goes_on = await_probes(rounds, rounds->network->options.timeout_ms);
    for (size_t i = 0; i < count; i++)
        record(rounds, &bouts[i], goes_on);
    return goes_on;
}

static void show_progress(uint32_t round, uint32_t planned)
{
    if (isatty(STDERR_FILENO) && round < planned)
        fprintf(stderr, "\033[Kpando: round %u of %u\r", round + 1, planned);
    else if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[Kpando: retest %u\r", round - planned + 1);
}

static bool run_rounds(struct rounds *rounds)
{
    struct network *network = rounds->network;
    struct paths *paths = &network->paths;
    struct bout *bouts = mem_array(network->host_count / 2, sizeof *bouts);
    bool goes_on = true;
    for (uint32_t round = 0; goes_on; round++) {
        size_t count =
            verdict_choose(paths, rounds->is_fit, round, (double)network->options.factor, bouts);
        if (!count && round >= paths->rounds)
            break;
        show_progress(round, paths->rounds);
        network->rounds += count > 0;
        goes_on = !count || run_round(rounds, bouts, count);
    }
    fputs(isatty(STDERR_FILENO) ? "\033[K" : "", stderr);
    free(bouts);
    return goes_on;
}

int rounds_run(struct network *network, const struct run_options *job_options, struct error *error)
{
    uint32_t count = network->host_count;
    struct rounds rounds = {network, .awaited = count};
    network->ports = mem_array(count, sizeof *network->ports);
    if (probe_job_start(&rounds.job, job_options, network->hosts, count, error) < 0)
        return -1;
    rounds.probes = mem_array(count, sizeof *rounds.probes);
    rounds.is_fit = memset(mem_array(count, sizeof(bool)), true, count);

    bool has_begun =
        await_probes(&rounds, job_options->tree.timeout_ms + network->options.timeout_ms);
    network->paths =
        paths_make(rounds.is_fit, count, has_begun ? (uint32_t)network->options.partners : 0);
    bool is_complete = has_begun && run_rounds(&rounds);

    struct error complaint;
    bool has_ended = rounds.job.socket < 0;
    probe_job_end(&rounds.job, &complaint);
    if (!is_complete && !*complaint.text)
        error_format(&complaint, has_ended ? "the job has ended early"
                                           : "the first host, which passes orders on, is silent");
    const char *verdict = after(complaint.text, "pando: ");
    if (!is_complete)
        network->failure = printable(verdict ? verdict : complaint.text);
    free(rounds.probes);
    free(rounds.is_fit);
    return 0;
}

void network_release(struct network *network)
{
    for (uint32_t host = 0; network->ports && host < network->host_count; host++) {
        struct host_port *port = &network->ports[host];
        char *texts[] = {port->transport, port->device, port->kind, port->notice, port->failure};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
    }
    free(network->ports);
    paths_release(&network->paths);
    free(network->failure);
}
