/* `pando jobs` and `pando kill`. They act on the booted tree and on the spool. */
#include "launcher/commands.h"

#include <signal.h>

#include "launcher/options/tree_options.h"
#include "launcher/options/usage.h"
#include "launcher/slots/spool_jobs.h"
#include "launcher/tree/job_list.h"
#include "launcher/tree/listing.h"
#include "launcher/tree/tables.h"

struct choices {
    const char *name;
    bool json;
};

#define AT(field) offsetof(struct choices, field)

/* Opens the tree if there is one, and lists the spool's jobs if it has some. */
static int find_jobs(const char *name, struct tree_client *client, json_t **spooled,
                     struct error *error)
{
    if (tree_client_find(client, name, error) < 0 || (!name && spool_jobs_list(spooled, error) < 0))
        return -1;
    return client->socket >= 0 || *spooled ? 0 : tree_client_open(client, name, error);
}

static json_t *list_jobs(struct tree_client *client, json_t *spooled, struct error *error)
{
    json_t *document = client->socket >= 0 ? listing_jobs(client, error) : job_list_make(NULL);
    if (document && spooled)
        job_list_extend(document, spooled);
    return document;
}

static int signal_job(struct tree_client *client, const json_t *spooled, const char *job,
                      int signal, struct error *error)
{
    uint32_t number = 0;
    if (spooled && job_list_find(spooled, job, &number, error) < 0)
        return -1;
    if (number)
        return spool_jobs_signal(number, signal, error);
    return client->socket >= 0 ? listing_signal(client, job, signal, error)
                               : error_set(error, "no job %s runs or waits here; see 'pando jobs'",
                                           error_excerpt(job).text);
}

int command_jobs(char **words, struct error *error)
{
    static const struct option table[] = {
        TREE_NAME_OPTION(AT(name)), {"--json", NULL, OPTION_FLAG, AT(json), "print JSON"}, {0}};
    struct choices choices = {0};
    struct usage usage = {"pando jobs [OPTION...]",
                          "Lists the jobs that run on a booted tree or in this batch script, and "
                          "those that wait for slots.",
                          {{"Options", table, &choices}}};
    struct tree_client client = {.socket = -1};
    json_t *spooled = NULL;
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help &&
        (result = find_jobs(choices.name, &client, &spooled, error)) == 0)
        result =
            document_print(list_jobs(&client, spooled, error), choices.json, tables_print_jobs);
    json_decref(spooled);
    tree_client_close(&client);
    usage_release(&usage);
    return result;
}

/* Takes it out of the words. */
static int take_signal(char **words)
{
    int chosen = SIGTERM;
    char **kept = words;
    for (char **word = words; *word; word++) {
        int signal = **word == '-' ? listing_parse_signal(*word + 1) : 0;
        if (signal)
            chosen = signal;
        else
            *kept++ = *word;
    }
    *kept = NULL;
    return chosen;
}

int command_kill(char **words, struct error *error)
{
    static const struct option table[] = {TREE_NAME_OPTION(AT(name)), {0}};
    struct choices choices = {0};
    struct usage usage = {
        "pando kill [-SIGNAL] [OPTION...] JOB",
        "Signals a job, given by its number or alias. TERM, the default, ends it, as do INT, HUP,\n"
        "QUIT and KILL, or withdraws it if it waits. Any other signal is only passed to its ranks.",
        {{"Options", table, &choices}},
        .least_words = 1,
        .most_words = 1};
    struct tree_client client = {.socket = -1};
    json_t *spooled = NULL;
    int signal = take_signal(words), result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help &&
        (result = find_jobs(choices.name, &client, &spooled, error)) == 0)
        result = signal_job(&client, spooled, usage.words[0], signal, error);
    json_decref(spooled);
    tree_client_close(&client);
    usage_release(&usage);
    return result;
}
