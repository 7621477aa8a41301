#include "launcher/tree/listing.h"

#include <signal.h>
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/wire/job_messages.h"
#include "launcher/tree/job_list.h"

static json_t *describe_host(const struct roster *roster, const struct host_record *host,
                             const struct status_record *status)
{
    static const char *const states[] = {[HOST_STARTING] = "starting",
                                         [HOST_UP] = "up",
                                         [HOST_DOWN] = "down",
                                         [HOST_DRAINING] = "draining"};
    bool has_parent = host->id && (host->state == HOST_UP || host->state == HOST_DRAINING);
    json_t *node = document_made(
        json_pack("{s:s, s:i, s:s, s:o, s:s?, s:i}", "host", host->name, "id", host->id, "state",
                  states[host->state], "reason", document_string(host->reason), "parent",
                  has_parent ? roster->hosts[host->parent].name : NULL, "slots", host->slots));
    bool answered = status->pid;
    document_set(node, "pid", answered ? json_integer(status->pid) : json_null());
    document_set(node, "cpus", answered ? json_integer(status->cpus) : json_null());
    document_set(node, "load", answered ? json_real(status->load_percent / 100.0) : json_null());
    document_set(node, "jobs", answered ? json_integer(status->jobs) : json_null());
    document_set(node, "ranks", answered ? json_integer(status->ranks) : json_null());
    return node;
}

static json_t *list_nodes(const struct roster *roster, struct msg_reader *report)
{
    struct status_record *statuses = mem_array(roster->count, sizeof *statuses);
    while (msg_has_more(report)) {
        struct status_record status = status_record_get(report);
        if (status.id < roster->count)
            statuses[status.id] = status;
    }
    json_t *nodes = document_made(json_array());
    for (uint32_t id = 0; id < roster->count; id++)
        if (roster->hosts[id].state != HOST_RETIRED)
            document_append(nodes, describe_host(roster, &roster->hosts[id], &statuses[id]));
    free(statuses);
    return nodes;
}

static int compare_records(const void *one, const void *other)
{
    const struct job_record *a = one, *b = other;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->spawn != b->spawn)
        return a->spawn < b->spawn ? -1 : 1;
    return a->is_root != b->is_root ? b->is_root - a->is_root
                                    : (a->daemon > b->daemon) - (a->daemon < b->daemon);
}

static void add_processes(json_t *job, const char *host, const struct job_record *record)
{
    for (struct msg_reader fields = msg_open_fields(record->ranks); msg_has_more(&fields);) {
        struct rank_pid process = rank_pid_get(&fields);
        document_append(json_object_get(job, "processes"),
                        json_pack("{s:i, s:i, s:s, s:i}", "rank", process.rank, "spawn",
                                  record->spawn, "host", host, "pid", process.pid));
    }
}

static json_t *list_jobs(const char *tree, const struct roster *roster, struct msg_reader *report)
{
    struct job_record *records = NULL;
    size_t count = 0;
    while (msg_has_more(report)) {
        records = mem_grow(records, count, sizeof *records);
        records[count++] = job_record_get(report);
    }
    if (count)
        qsort(records, count, sizeof *records, compare_records);
    json_t *document = job_list_make(tree), *job = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct job_record *record = &records[i];
        const char *host = roster->hosts[record->daemon % roster->count].name;
        if (record->is_root && document_number(job, "job") != record->number)
            job = job_list_add(document, record, host);
        if (job && document_number(job, "job") == record->number)
            add_processes(job, host, record);
    }
    free(records);
    return document;
}

json_t *listing_nodes(struct tree_client *client, struct error *error)
{
    struct roster roster;
    struct msg_reader report;
    json_t *document = NULL;
    if (roster_fetch(&roster, client, error) == 0 &&
        tree_client_ask(client, (struct query){QUERY_STATUS}, &report, error) == 0)
        document = document_made(
            json_pack("{s:s, s:o}", "tree", client->name, "nodes", list_nodes(&roster, &report)));
    roster_release(&roster);
    return document;
}

/* The roster comes second, so that it has every host that a job is on. */
json_t *listing_jobs(struct tree_client *client, struct error *error)
{
    struct roster roster;
    struct msg_reader report;
    if (tree_client_ask(client, (struct query){QUERY_JOBS}, &report, error) < 0)
        return NULL;
    char *frame = client->frame;
    client->frame = NULL;
    json_t *document =
        roster_fetch(&roster, client, error) < 0 ? NULL : list_jobs(client->name, &roster, &report);
    roster_release(&roster);
    free(frame);
    return document;
}

json_t *listing_ping(struct tree_client *client, int64_t rounds, struct error *error)
{
    double total = 0, least = 0, most = 0;
    int daemons = 0;
    for (int64_t round = 0; round < rounds; round++) {
        struct msg_reader report;
        uint64_t start = clock_ns();
        if (tree_client_ask(client, (struct query){QUERY_PING}, &report, error) < 0)
            return NULL;
        double ms = (double)(clock_ns() - start) / 1e6;
        total += ms;
        least = round ? MIN(least, ms) : ms;
        most = MAX(most, ms);
        for (daemons = 0; msg_has_more(&report); daemons++)
            msg_get_u32(&report);
    }
    return document_made(json_pack("{s:s, s:i, s:I, s:f, s:f, s:f}", "tree", client->name,
                                   "daemons", daemons, "rounds", (json_int_t)rounds, "min_ms",
                                   least, "mean_ms", total / (double)rounds, "max_ms", most));
}

static int find_alias(struct tree_client *client, const char *alias, int64_t *number,
                      struct error *error)
{
    json_t *document = listing_jobs(client, error);
    uint32_t found = 0;
    int result = document ? job_list_find(document, alias, &found, error) : -1;
    json_decref(document);
    *number = found;
    return result;
}

/* Returns whether the job has had the signal, or -1. */
static int send_signal(struct tree_client *client, uint32_t job, int signal, struct error *error)
{
    struct msg_reader report;
    if (tree_client_ask_some(client, (struct query){QUERY_SIGNAL, job, signal}, &report, error) < 0)
        return -1;
    return msg_has_more(&report);
}

/* The job's daemon may have been between two parents, and the roster waits for such. */
static int insist_on_signal(struct tree_client *client, uint32_t job, int signal,
                            struct error *error)
{
    struct roster roster = {0};
    int found = send_signal(client, job, signal, error);
    if (found == 0)
        found =
            roster_fetch(&roster, client, error) < 0 ? -1 : send_signal(client, job, signal, error);
    roster_release(&roster);
    return found == 0 && client->gap ? error_set(error, "%s", client->gap) : found;
}

int listing_signal(struct tree_client *client, const char *job, int signal, struct error *error)
{
    int64_t number = 0;
    if ((number_is_digits(job) ? number_parse(job, 0, UINT32_MAX, &number, error)
                               : find_alias(client, job, &number, error)) < 0)
        return -1;
    int found = insist_on_signal(client, (uint32_t)number, signal, error);
    return found < 0 ? -1
           : found   ? 0
                     : error_set(error, "no job %s runs on the tree '%s'; see 'pando jobs'",
                                 error_excerpt(job).text, client->name);
}

int listing_parse_signal(const char *text)
{
    int64_t number;
    struct error unused;
    if (number_parse(text, 1, NSIG - 1, &number, &unused) == 0)
        return (int)number;
    text += strncasecmp(text, "SIG", 3) == 0 ? 3 : 0;
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (strcasecmp(text, error_signal_name(signal).text + strlen("SIG")) == 0)
            return signal;
    return 0;
}
