/* `pando status`: surveys the jobs of the booted tree, and those of this host that have a tree of
 * their own. */
#include <stdlib.h>

#include "common/number.h"
#include "launcher/commands.h"
#include "launcher/options/usage.h"
#include "launcher/status/report.h"
#include "launcher/status/sockets.h"
#include "launcher/tree/client.h"

struct choices {
    const char *name;
    bool json, with_stacks;
};

struct inquiry {
    struct query query;
    json_t *jobs;
};

static int add_job(json_t *jobs, struct msg_reader *report, uint64_t survey_ms, struct error *error)
{
    struct job_spec spec;
    struct findings findings = {0};
    struct survey_record record = survey_record_get(report);
    struct msg_reader fields = msg_open_fields(record.findings);
    int result = job_spec_open(&spec, record.job, error);
    json_t *job = result < 0 || findings_get(&findings, &fields, spec.placement.size, error) < 0
                      ? NULL
                      : report_describe(&spec, record.age_s, &findings, survey_ms, error);
    if (job)
        document_append(jobs, job);
    findings_release(&findings);
    job_spec_release(&spec);
    return job ? 0 : -1;
}

static int ask(void *context, struct tree_client *client, struct error *error)
{
    struct inquiry *inquiry = context;
    struct msg_reader report;
    if (client->socket < 0)
        return 0;
    uint64_t asked_ns = clock_ns();
    if (tree_client_ask_some(client, inquiry->query, &report, error) < 0)
        return -1;
    uint64_t survey_ms = (clock_ns() - asked_ns) / 1000000;
    while (msg_has_more(&report))
        if (add_job(inquiry->jobs, &report, survey_ms, error) < 0)
            return -1;
    return 0;
}

static void print_jobs(const json_t *document)
{
    const json_t *jobs = json_object_get(document, "jobs");
    if (!json_array_size(jobs))
        puts("no job is running");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        fputs(i ? "\n" : "", stdout);
        report_print(json_array_get(jobs, i), stdout);
    }
}

static int gather(struct inquiry *inquiry, const char *name, struct error *error)
{
    struct tree_client client;
    int result = (name ? tree_client_open : tree_client_find)(&client, name, error) < 0
                     ? -1
                     : ask(inquiry, &client, error);
    tree_client_close(&client);
    return result < 0 || name ? result : status_sockets_visit(ask, inquiry, error);
}

static int show(const struct choices *choices, const char *job, struct error *error)
{
    int64_t number = 0;
    if (job && number_is_digits(job) && number_parse(job, 1, UINT32_MAX, &number, error) < 0)
        return -1;
    struct inquiry inquiry = {{QUERY_SURVEY, (uint32_t)number, .alias = number ? NULL : job,
                               .with_stacks = choices->with_stacks},
                              document_made(json_array())};
    int result = gather(&inquiry, choices->name, error);
    if (result == 0 && job && !json_array_size(inquiry.jobs))
        result = error_set(error, "no job %s is running; 'pando status' alone shows all",
                           error_excerpt(job).text);
    if (result == 0)
        document_print(document_made(json_pack("{s:O}", "jobs", inquiry.jobs)), choices->json,
                       print_jobs);
    json_decref(inquiry.jobs);
    return result;
}

#define AT(field) offsetof(struct choices, field)

int command_status(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--stacks", NULL, OPTION_FLAG, AT(with_stacks), "add backtraces, through eu-stack or gdb"},
        {"--json", NULL, OPTION_FLAG, AT(json), "print JSON"},
        {"--name", "NAME", OPTION_TEXT, AT(name), "only the jobs of this booted tree"},
        {0}};
    struct choices choices = {0};
    struct usage usage = {
        "pando status [OPTION...] [JOB]",
        "Shows what the ranks of your jobs are doing, with the odd ones first. JOB is an alias, a\n"
        "number from 'pando jobs', or for a job on no booted tree, the pid of its 'pando run'.",
        {{"Options", table, &choices}},
        .most_words = 1};
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help)
        result = show(&choices, usage.words[0], error);
    usage_release(&usage);
    return result;
}
