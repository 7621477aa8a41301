/* `pando log`: merges the logs of the booted tree, and of this host's jobs that have a tree of
 * their own. */
#include <stdlib.h>

#include "common/number.h"
#include "launcher/commands.h"
#include "launcher/document.h"
#include "launcher/options/usage.h"
#include "launcher/status/sockets.h"
#include "launcher/tree/log_fetch.h"

struct choices {
    const char *name, *job;
    bool json, only_steps;
};

struct harvest {
    struct log_query query;
    struct msg events;
    uint64_t omitted;
    bool has_source;
};

/* Several own trees may be shown together, so each one's events count as its job's. */
static int fetch(struct harvest *harvest, struct tree_client *client, bool is_own_tree,
                 struct error *error)
{
    struct log_report report;
    if (log_fetch(client, harvest->query, &report, error) < 0)
        return -1;
    struct log_events events = log_events_sorted(report.events);
    uint32_t job = 0;
    for (size_t i = 0; is_own_tree && i < events.count && !job; i++)
        job = events.list[i].job;
    for (struct log_event *event = events.list; event < events.list + events.count; event++) {
        event->job = event->job ? event->job : job;
        log_event_put(&harvest->events, event);
    }
    harvest->omitted += report.omitted + log_events_trim(&harvest->events, LOG_MAX_REPORT);
    harvest->has_source = true;
    free(events.list);
    return 0;
}

static int fetch_from_own_tree(void *harvest, struct tree_client *client, struct error *error)
{
    return fetch(harvest, client, true, error);
}

static int gather(struct harvest *harvest, const char *name, struct error *error)
{
    struct tree_client client;
    int result = tree_client_find(&client, name, error);
    if (result == 0 && client.socket >= 0)
        result = fetch(harvest, &client, false, error);
    else if (result == 0 && !harvest->query.job && !*harvest->query.alias)
        harvest->has_source = log_read_crash(client.name, &harvest->events);
    tree_client_close(&client);
    if (result < 0 || (!name && status_sockets_visit(fetch_from_own_tree, harvest, error) < 0))
        return -1;
    if (!harvest->has_source && name)
        return error_set(error, "no tree named '%s' runs on this host; 'pando boot' starts one",
                         name);
    return harvest->has_source
               ? 0
               : error_set(error, "no job or booted tree runs on this host; for the log of a job "
                                  "that ends too soon, use 'pando run --verbose'");
}

/* A host that does not answer may be why there is nothing. */
static int check_found(struct log_events events, const char *host, const char *job,
                       struct error *error)
{
    const char *gap = NULL;
    for (const struct log_event *event = events.list; event < events.list + events.count; event++) {
        if (event->topic == LOG_OF_GAP)
            gap = event->text;
        else if (!host || text_is(event->host, host))
            return 0;
    }
    return error_set(error, "there are no events%s%s%s%s; %s", job ? " of job " : "",
                     error_excerpt(job ? job : "").text, host ? " from " : "",
                     error_excerpt(host ? host : "").text,
                     gap ? gap : "'pando log' alone shows all");
}

static json_t *describe(const struct log_event *event)
{
    char host[LOG_MAX_HOST], text[LOG_MAX_TEXT], time[24] = "";
    struct tm utc;
    if (!gmtime_r(&(time_t){(time_t)(event->time_ns / 1000000000)}, &utc) ||
        !strftime(time, sizeof time, "%FT%T", &utc))
        *time = '\0';
    log_escape(host, sizeof host, event->host);
    log_escape(text, sizeof text, event->text);
    return document_made(
        json_pack("{s:s, s:s, s:o, s:I, s:i, s:s, s:s}", "time",
                  phrase_format("%s.%09uZ", time, (unsigned)(event->time_ns % 1000000000)).text,
                  "host", host, "job", event->job ? json_integer(event->job) : json_null(), "spawn",
                  (json_int_t)event->spawn, "level", (int)event->level, "topic",
                  log_topic_name(event->topic), "text", text));
}

static void print(const struct harvest *harvest, struct log_events events, bool as_json)
{
    if (as_json) {
        json_t *list = document_made(json_array());
        for (size_t i = 0; i < events.count; i++)
            document_append(list, describe(&events.list[i]));
        document_print(document_made(json_pack("{s:I, s:o}", "omitted",
                                               (json_int_t)harvest->omitted, "events", list)),
                       true, NULL);
        return;
    }
    if (harvest->omitted)
        printf("(%llu older events are left out)\n", (unsigned long long)harvest->omitted);
    for (size_t i = 0; i < events.count; i++)
        fputs(log_event_format(&events.list[i], true).text, stdout);
}

static int show(const struct choices *choices, const char *host, struct error *error)
{
    const char *job = choices->job;
    int64_t number = 0;
    if (job && number_is_digits(job) && number_parse(job, 1, UINT32_MAX, &number, error) < 0)
        return error_prefix(error, "--job");
    struct harvest harvest = {{LOG_ALL_KEPT, choices->only_steps ? LOG_STEP : LOG_DETAIL, host,
                               (uint32_t)number, job && !number ? job : ""}};
    int result = gather(&harvest, choices->name, error);
    struct log_events events = log_events_sorted(msg_bytes(&harvest.events));
    if (result == 0 && (result = check_found(events, host, job, error)) == 0)
        print(&harvest, events, choices->json);
    free(events.list);
    msg_release(&harvest.events);
    return result;
}

#define AT(field) offsetof(struct choices, field)

int command_log(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--job", "JOB", OPTION_TEXT, AT(job), "only this job, named as for 'pando status'"},
        {"--steps", NULL, OPTION_FLAG, AT(only_steps), "leave out single ranks and their requests"},
        {"--json", NULL, OPTION_FLAG, AT(json), "print JSON"},
        {"--name", "NAME", OPTION_TEXT, AT(name), "only this booted tree"},
        {0}};
    struct choices choices = {0};
    struct usage usage = {
        "pando log [OPTION...] [HOST]",
        "Shows the last events of your running jobs' daemons and of the booted tree, in order:\n"
        "logins, links, the steps of each job, requests, signals and losses. With HOST, only its\n"
        "own. 'pando run --verbose' shows them as they happen.",
        {{"Options", table, &choices}},
        .most_words = 1};
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help)
        result = show(&choices, usage.words[0], error);
    usage_release(&usage);
    return result;
}
