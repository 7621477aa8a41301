#include "launcher/tree/add.h"

#include <stdlib.h>
#include <sys/random.h>

#include "launcher/hosts/host_source.h"
#include "launcher/tree/add_options.h"
#include "launcher/tree/boot_log.h"
#include "launcher/tree/log_fetch.h"

struct add {
    struct tree_client client;
    struct boot_log log;
    bool keeps_going, is_shown;
    uint32_t *were_up, were_up_count; /* their ids */
    uint32_t started, failed, undone;
};

struct msg tree_add_query(uint64_t id, uint32_t caller, struct addition_request request,
                          const struct host_list *hosts)
{
    request.count = hosts->count;
    request.hosts = mem_array(hosts->count, sizeof *request.hosts);
    for (uint32_t i = 0; i < hosts->count; i++) {
        const struct host *host = &hosts->hosts[i];
        request.hosts[i] =
            (struct orders_host){host->is_this_machine ? "" : host->name, host->user, host->port,
                                 host->has_count ? host->slots : 0, host->max_slots};
    }
    struct msg fields = {0}, msg = msg_begin(MSG_QUERY, id);
    addition_request_put(&fields, &request);
    query_put(&msg, &(struct query){QUERY_ADD, caller, .addition = msg_bytes(&fields)});
    msg_release(&fields);
    free(request.hosts);
    return msg;
}

int tree_add_open_report(struct msg_reader *report, struct addition_heading *heading,
                         struct error *error)
{
    if (!msg_has_more(report))
        return error_set(error, "this host has lost the root of its tree");
    *heading = addition_heading_get(report);
    if (report->malformed)
        return msg_refuse(report, error);
    return *heading->refusal ? error_set(error, "%s", heading->refusal) : 0;
}

static int ask(struct add *add, const struct host_list *hosts, struct msg_reader *report,
               struct addition_heading *heading, struct error *error)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return error_errno(error, "cannot make a query's id");
    struct msg query =
        tree_add_query(id, add->client.daemon, (struct addition_request){add->keeps_going}, hosts);
    int result = tree_client_send(&add->client, &query, error);
    for (report->type = MSG_HEARTBEAT;
         result == 0 && report->type != MSG_REPORT && report->type != MSG_REPORT_TOO_LARGE;)
        result = boot_log_receive(&add->log, &add->client, report, error);
    if (result == 0 && !msg_has_more(report) && add->client.gap)
        result = error_set(error, "%s", add->client.gap);
    if (result == 0)
        return tree_add_open_report(report, heading, error);
    if (strstr(error->text, FAREWELL_OF_HALT))
        return error_set(error, "the tree '%s' was halted before the hosts were added",
                         add->client.name);
    return hosts->count ? error_prefix(error, "cannot tell whether the hosts were added") : -1;
}

static void note(struct add *add, const struct host *host, struct addition_outcome outcome)
{
    add->started += outcome.result == ADDITION_STARTED;
    add->undone += outcome.result == ADDITION_UNDONE;
    add->failed += outcome.result == ADDITION_FAILED;
    if (outcome.result == ADDITION_FAILED)
        fprintf(stderr, "pando: %s\n", error_one_line(outcome.reason).text);
    if (outcome.result != ADDITION_WAS_UP)
        return;
    add->were_up = mem_grow(add->were_up, add->were_up_count, sizeof *add->were_up);
    add->were_up[add->were_up_count++] = outcome.id;
    if (host->has_count && host->slots != outcome.slots && outcome.slots)
        fprintf(stderr, "pando: %s is up already, and keeps its %u slot%s\n", host->name,
                outcome.slots, outcome.slots == 1 ? "" : "s");
}

static int add_once(struct add *add, const struct host_list *hosts, struct error *error)
{
    struct msg_reader report;
    struct addition_heading heading;
    uint64_t began_ns = clock_ns();
    if (ask(add, hosts, &report, &heading, error) < 0)
        return -1;
    if (*heading.taker)
        fprintf(stderr, "pando: " DEPLOYMENT_NOTICE "\n", error_excerpt(heading.taker).text);
    for (uint32_t i = 0; i < hosts->count; i++)
        note(add, &hosts->hosts[i], addition_outcome_get(&report));
    if (msg_end(&report, error) < 0)
        return -1;
    if (add->failed && !add->log.verbosity)
        log_print_crashes(&add->client, began_ns);
    return boot_log_end(&add->log, &add->client, false, error);
}

/* A host that has just lost power counts as up until its time-out, and a ping lasts that long. */
static int ping(struct add *add, bool *have_all_answered, struct error *error)
{
    struct msg_reader report;
    if (tree_client_ask(&add->client, (struct query){QUERY_PING}, &report, error) < 0)
        return -1;
    bool *has_answered = mem_array(PLACEMENT_MAX_NODES + 1, sizeof(bool));
    while (msg_has_more(&report))
        has_answered[msg_get_number(&report, PLACEMENT_MAX_NODES)] = true;
    for (uint32_t i = 0; i < add->were_up_count; i++)
        *have_all_answered &= has_answered[add->were_up[i]];
    free(has_answered);
    return 0;
}

static int add_hosts(struct add *add, const struct tree_options *typed, struct host_list *hosts,
                     struct error *error)
{
    struct msg_reader report;
    struct addition_heading heading;
    bool are_all_up = true;
    if (ask(add, &(struct host_list){0}, &report, &heading, error) < 0 ||
        add_options_check(typed, &heading.settings, error) < 0 ||
        (heading.settings.starter == STARTER_SLURM &&
         host_source_allocated(hosts, true, error) < 0) ||
        add_once(add, hosts, error) < 0 ||
        (add->were_up_count && !add->failed && ping(add, &are_all_up, error) < 0) ||
        (!are_all_up && add_once(add, hosts, error) < 0))
        return -1;
    if (add->failed && !add->keeps_going && add->undone)
        return error_set(error,
                         "no new host is added, as %u failed; --keep-going adds the other %u",
                         add->failed, add->undone);
    if (add->failed && !add->keeps_going)
        return error_set(error, "%u of the hosts could not be added; the tree runs on",
                         add->failed);
    if (add->is_shown)
        fprintf(stderr, "pando: the tree '%s' has %u more daemon%s\n", add->client.name,
                add->started, add->started == 1 ? "" : "s");
    return 0;
}

/* What the log has from before is no news. */
static int skip_old_news(struct add *add, struct error *error)
{
    struct log_report report;
    return add->log.verbosity
               ? log_fetch(&add->client, (struct log_query){LOG_NEWS, add->log.verbosity}, &report,
                           error)
               : 0;
}

int tree_add(const struct tree_options *typed, struct host_list *hosts, bool keep_going,
             enum log_level verbosity, struct error *error)
{
    struct add add = {
        .log = {verbosity}, .keeps_going = keep_going, .is_shown = isatty(STDERR_FILENO)};
    int result =
        tree_client_open(&add.client, typed->name, error) < 0 || skip_old_news(&add, error) < 0
            ? -1
            : add_hosts(&add, typed, hosts, error);
    tree_client_close(&add.client);
    free(add.were_up);
    return result;
}
