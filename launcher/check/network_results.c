#include "launcher/check/network_results.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/check/results.h"
#include "launcher/check/verdict.h"

enum { MOST_LINK_ROWS = 8 }; /* of each fault */

static const struct {
    const char *name, *of_host, *of_link, *remedy;
} faults[FAULT_KINDS] = {
    [FAULT_NONE] = {""},
    [FAULT_SLOW] = {"slow", "slow host", "slow link",
                    "check the cables, the ports' speeds and error counters, and for other load"},
    [FAULT_NOTICE] = {"notice", "host notice", "link notice",
                      "a job would go on, but more slowly; mend what the notice names"},
    [FAULT_CORRUPT] = {"corrupt", "corrupt host", "corrupt link",
                       "run no job there; check the adapters, their drivers and the memory"},
    [FAULT_BROKEN] = {"broken", "broken host", "broken link",
                      "check firewalls, routes and MTUs, or choose with -iface and --port-range"},
};

struct report {
    json_t *document;
    const struct network *network;
    struct verdict verdict;
    const char **names; /* room for those of a row */
};

static const char *name_of(const struct report *report, uint32_t host)
{
    return report->network->hosts[host]->name;
}

/* With three digits, and no exponent. */
static struct excerpt rounded(double number)
{
    struct excerpt text;
    snprintf(text.text, sizeof text.text, "%.*f", (number < 100) + (number < 10), number);
    return text;
}

struct port_row {
    uint32_t host;
    char *text;
    const char *remedy;
};

static struct port_row describe_port(const struct host_port *port, uint32_t host, bool has_rdma)
{
    if (port->failure)
        return (struct port_row){host, mem_string(port->failure),
                                 "mend that, or choose with --transport, -iface or "
                                 "PANDO_RDMA_DEVICE"};
    bool lags = has_rdma && text_is(port->transport, "tcp");
    struct phrase text =
        phrase_format("%s%s%s", port->transport, *port->device ? " on " : "", port->device);
    if (port->port)
        text = phrase_format("%s port %u", text.text, port->port);
    if (*port->kind)
        text = phrase_format("%s, %s", text.text, port->kind);
    if (port->megabits_per_second)
        text = phrase_format("%s, %g Gb/s", text.text, port->megabits_per_second / 1000.0);
    if (port->notice || lags)
        text = phrase_format("%s: %s", text.text,
                             port->notice ? port->notice
                                          : "it has no RDMA device, unlike other hosts");
    return (struct port_row){host, mem_string(text.text),
                             port->notice || lags ? "mend that, or choose with --transport" : ""};
}

static int compare_port_rows(const void *one, const void *other)
{
    const struct port_row *a = one, *b = other;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->host > b->host) - (a->host < b->host);
}

static void add_ports(const struct report *report)
{
    const struct network *network = report->network;
    const struct host_port *ports = network->ports;
    struct port_row *rows = mem_array(network->host_count, sizeof *rows);
    size_t count = 0;
    bool has_rdma = false;
    for (uint32_t host = 0; host < network->host_count; host++)
        has_rdma |= ports[host].transport && !text_is(ports[host].transport, "tcp");
    for (uint32_t host = 0; host < network->host_count; host++)
        if (ports[host].transport || ports[host].failure)
            rows[count++] = describe_port(&ports[host], host, has_rdma);
    qsort(rows, count, sizeof *rows, compare_port_rows);
    for (size_t i = 0, alike = 0; i < count; i++) {
        report->names[alike++] = name_of(report, rows[i].host);
        if (i + 1 == count || !text_is(rows[i].text, rows[i + 1].text)) {
            results_add(report->document, (struct result){"transport", report->names, alike,
                                                          rows[i].text, rows[i].remedy});
            alike = 0;
        }
        free(rows[i].text);
    }
    free(rows);
}

static struct phrase describe_path(const struct report *report, const struct path *path,
                                   const char *before, const char *after)
{
    const struct finding *found = &path->finding;
    struct phrase text = phrase_format("%s us, %s MB/s", rounded(found->latency * 1e6).text,
                                       rounded(found->bandwidth / 1e6).text);
    text =
        phrase_format("%s%s to %s%s: %s", before, name_of(report, path->from),
                      name_of(report, path->to), after, found->detail ? found->detail : text.text);
    return text;
}

static void add_blamed_hosts(const struct report *report, enum fault fault)
{
    const struct paths *paths = &report->network->paths;
    const enum fault *of_host = report->verdict.of_host;
    size_t count = 0;
    for (uint32_t host = 0; host < paths->host_count; host++)
        if (of_host[host] == fault)
            report->names[count++] = name_of(report, host);
    for (size_t i = 0; i < paths->count; i++) {
        const struct path *path = &paths->list[i];
        if (report->verdict.of_path[i] != fault ||
            (of_host[path->from] != fault && of_host[path->to] != fault))
            continue;
        results_add(report->document,
                    (struct result){faults[fault].of_host, report->names, count,
                                    describe_path(report, path, "such as ", "").text,
                                    faults[fault].remedy});
        return;
    }
}

/* Those that are marked. */
static size_t list_names(const struct report *report, const bool *marks)
{
    size_t count = 0;
    for (uint32_t host = 0; host < report->network->host_count; host++)
        if (marks[host])
            report->names[count++] = name_of(report, host);
    return count;
}

static bool is_of_link(const struct report *report, size_t path, enum fault fault)
{
    return report->verdict.of_path[path] == fault &&
           verdict_blames_link(&report->verdict, &report->network->paths, path);
}

static void add_blamed_links(const struct report *report, enum fault fault)
{
    const struct paths *paths = &report->network->paths;
    bool *is_unlisted = mem_array(paths->host_count, sizeof(bool));
    size_t links = 0;
    for (size_t i = 0; i < paths->count; i += 2) {
        bool forth = is_of_link(report, i, fault), back = is_of_link(report, i + 1, fault);
        const struct path *path = &paths->list[i];
        const char *ends[] = {name_of(report, path->from), name_of(report, path->to)};
        if (!forth && !back)
            continue;
        if (++links > MOST_LINK_ROWS) {
            is_unlisted[path->from] = is_unlisted[path->to] = true;
            continue;
        }
        struct phrase text =
            describe_path(report, path + !forth, "", forth && back ? " and back" : "");
        results_add(report->document, (struct result){faults[fault].of_link, ends, COUNT_OF(ends),
                                                      text.text, faults[fault].remedy});
    }
    if (links > MOST_LINK_ROWS) {
        struct phrase text = phrase_format("%zu more among these hosts", links - MOST_LINK_ROWS);
        results_add(report->document,
                    (struct result){faults[fault].of_link, report->names,
                                    list_names(report, is_unlisted), text.text, "see --json"});
    }
    free(is_unlisted);
}

static struct phrase describe_figure(struct figure figure, double scale, const char *unit)
{
    return phrase_format("%s %s (%s to %s)", rounded(figure.median * scale).text, unit,
                         rounded(figure.least * scale).text, rounded(figure.most * scale).text);
}

static void add_figures(const struct report *report)
{
    const struct network *network = report->network;
    const struct path *list = network->paths.list;
    bool *is_measured = mem_array(network->host_count, sizeof(bool));
    size_t links = 0;
    for (size_t i = 0; i < network->paths.count; i++) {
        if (list[i].finding.latency > 0)
            is_measured[list[i].from] = is_measured[list[i].to] = true;
        links += i % 2 && list[i].finding.latency > 0 && list[i - 1].finding.latency > 0 &&
                 MAX(list[i].finding.fault, list[i - 1].finding.fault) < FAULT_CORRUPT;
    }
    size_t count = list_names(report, is_measured);
    struct phrase texts[] = {describe_figure(report->verdict.latency, 1e6, "us"),
                             describe_figure(report->verdict.bandwidth, 1e-6, "MB/s"),
                             {""}};
    static const char *const checks[] = {"latency", "bandwidth", "data"};
    texts[2] =
        phrase_format("intact both ways on %zu of %llu links, in %u rounds", links,
                      network->host_count * (network->host_count - 1ULL) / 2, network->rounds);
    for (size_t i = 0; count && i < COUNT_OF(checks) - !links; i++)
        results_add(report->document,
                    (struct result){checks[i], report->names, count, texts[i].text, ""});
    free(is_measured);
}

static void add_summary(const struct report *report)
{
    const struct network *network = report->network;
    for (uint32_t host = 0; host < network->host_count; host++)
        report->names[host] = name_of(report, host);
    struct result row = {"network", report->names, network->host_count, network->failure,
                         "mend that or leave the host out, and check again"};
    if (!network->failure) {
        row.text = "one host has no link to measure";
        row.remedy = "";
    }
    if (network->failure || network->host_count == 1)
        results_add(report->document, row);
}

static json_t *text_or_null(const char *text)
{
    return document_string(text ? text : "");
}

static json_t *real_or_null(double number)
{
    return number > 0 ? json_real(number) : json_null();
}

static json_t *count_or_null(uint32_t number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *list_hosts(const struct report *report)
{
    json_t *hosts = document_made(json_array());
    for (uint32_t host = 0; host < report->network->host_count; host++) {
        const struct host_port *port = &report->network->ports[host];
        enum fault fault = port->failure ? FAULT_BROKEN : report->verdict.of_host[host];
        document_append(
            hosts, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "host",
                             document_string(name_of(report, host)), "transport",
                             text_or_null(port->transport), "device", text_or_null(port->device),
                             "kind", text_or_null(port->kind), "port", count_or_null(port->port),
                             "megabits_per_second", count_or_null(port->megabits_per_second),
                             "fault", document_string(faults[fault].name), "detail",
                             text_or_null(port->failure ? port->failure : port->notice)));
    }
    return hosts;
}

static json_t *list_paths(const struct report *report)
{
    json_t *paths = document_made(json_array());
    for (size_t i = 0; i < report->network->paths.count; i++) {
        const struct path *path = &report->network->paths.list[i];
        document_append(paths,
                        json_pack("{s:o, s:o, s:i, s:o, s:o, s:o, s:o}", "from",
                                  document_string(name_of(report, path->from)), "to",
                                  document_string(name_of(report, path->to)), "trials",
                                  (int)path->trials, "latency", real_or_null(path->finding.latency),
                                  "bandwidth", real_or_null(path->finding.bandwidth), "fault",
                                  document_string(faults[report->verdict.of_path[i]].name),
                                  "detail", text_or_null(path->finding.detail)));
    }
    return paths;
}

void network_results_add(json_t *document, const struct network *network, bool in_detail)
{
    /* After an early end there have been no retests, so what seems slow may be noise. */
    double factor = network->failure ? INFINITY : (double)network->options.factor;
    struct report report = {document, network, verdict_make(&network->paths, factor),
                            mem_array(network->host_count, sizeof(char *))};
    add_ports(&report);
    add_summary(&report);
    for (enum fault fault = FAULT_BROKEN; fault > FAULT_NONE; fault--) {
        add_blamed_hosts(&report, fault);
        add_blamed_links(&report, fault);
    }
    add_figures(&report);
    if (in_detail)
        document_set(document, "network",
                     json_pack("{s:i, s:o, s:o, s:o, s:o}", "rounds", (int)network->rounds,
                               "latency", real_or_null(report.verdict.latency.median), "bandwidth",
                               real_or_null(report.verdict.bandwidth.median), "hosts",
                               list_hosts(&report), "paths", list_paths(&report)));
    verdict_release(&report.verdict);
    free(report.names);
}
