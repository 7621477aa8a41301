/* `pando check` and `mpdcheck`: boots a tree that lasts only for one question to each host. With
 * --network the hosts and the tree are those that a job would have, and a job follows. */
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/aliases.h"
#include "launcher/check/network_results.h"
#include "launcher/check/results.h"
#include "launcher/commands.h"
#include "launcher/hosts/host_source.h"
#include "launcher/options/usage.h"
#include "launcher/run/caller.h"
#include "launcher/run/tree_choice.h"
#include "launcher/settings/settings.h"
#include "launcher/tree/boot.h"

struct check {
    const char *directory, *program, *transport;
    bool json, ignored, is_end_of_test, tests_network;
    struct network_options network;

    struct own_name machine;
    struct query query;
    const struct host_list *hosts;
    bool is_booted;
    json_t *document;
    const struct host **fit; /* those of the hosts that can run a job */
    uint32_t fit_count;
};

static uint32_t daemon_of(struct roster *roster, const struct host *host)
{
    const struct host_record *daemon =
        roster_find(roster, host->is_this_machine ? "localhost" : host->name);
    return daemon ? daemon->id : 0;
}

static void describe(struct check *check, struct roster *roster, struct msg_reader *report,
                     struct error *error)
{
    const struct host_list *list = check->hosts;
    /* A booted tree may have other hosts too. */
    bool *is_chosen =
        memset(mem_array(roster->count, sizeof(bool)), !check->is_booted, roster->count);
    for (uint32_t i = 0; i < list->count; i++)
        is_chosen[daemon_of(roster, &list->hosts[i])] = true;
    check->document = results_describe(roster, report, is_chosen, error);
    check->fit = mem_array(list->count, sizeof(struct host *));
    for (uint32_t i = 0; i < list->count; i++)
        if (is_chosen[daemon_of(roster, &list->hosts[i])])
            check->fit[check->fit_count++] = &list->hosts[i];
    free(is_chosen);
}

static int examine(void *context, struct tree_client *client, struct error *error)
{
    struct check *check = context;
    struct roster roster;
    struct msg_reader report;
    if (roster_fetch(&roster, client, error) == 0 &&
        tree_client_ask(client, check->query, &report, error) == 0)
        describe(check, &roster, &report, error);
    roster_release(&roster);
    return check->document ? 0 : -1;
}

static int check_hosts(struct check *check, const struct tree_options *options, struct error *error)
{
    char *origin = NULL;
    struct host_list hosts = host_list_make(check->machine.text);
    check->hosts = &hosts;
    int result = host_source_read(&hosts, options, &origin, error) < 0
                     ? -1
                     : tree_visit(options, &hosts, examine, check, error);
    check->hosts = NULL;
    host_list_release(&hosts);
    free(origin);
    return result;
}

/* Release the layout whether or not this succeeds. */
static int check_hosts_of_job(struct check *check, const struct run_options *job,
                              struct layout *layout, struct error *error)
{
    struct tree_choice choice;
    int result = -1;
    if (tree_choice_make(&choice, job, &(struct admission){0}, layout, check->machine.text,
                         error) == 0) {
        check->hosts = &layout->hosts;
        check->is_booted = choice.is_booted;
        result = choice.is_booted ? examine(check, &choice.client, error)
                                  : tree_visit(&job->tree, &layout->hosts, examine, check, error);
        check->hosts = NULL;
    }
    tree_choice_release(&choice);
    return result;
}

static int check_with_job(struct check *check, struct run_options job, struct error *error)
{
    struct layout layout = {0};
    int result = check_hosts_of_job(check, &job, &layout, error);
    struct network network = {check->fit, check->fit_count, check->network};
    job.dry_run = job.waits = false;
    job.takes_no_slots = true;
    if (result == 0 && network.host_count && (result = rounds_run(&network, &job, error)) == 0)
        network_results_add(check->document, &network, check->json);
    network_release(&network);
    layout_release(&layout);
    return result;
}

static int check_network(struct check *check, const struct tree_options *tree, struct error *error)
{
    char *words[] = {
        "--dry-run", "-ppn", "1", check->transport ? "--transport" : NULL, (char *)check->transport,
        NULL};
    struct run_options parsed;
    int result = run_options_parse(&parsed, words, error);
    if (result == 0) {
        struct run_options job = parsed;
        job.tree = *tree;
        job.segments[0].end_host = tree->hosts.count;
        result = check_with_job(check, job, error);
    }
    run_options_release(&parsed);
    return result;
}

static int check_and_print(struct check *check, const struct tree_options *tree,
                           struct error *error)
{
    char *directory = host_source_own_name(&check->machine, error) < 0
                          ? NULL
                          : caller_directory(check->directory, error);
    if (!directory)
        return -1;
    const char *path = getenv("PATH");
    char *search = mem_format("%s:.", path ? path : "");
    check->query = (struct query){QUERY_CHECK, .directory = directory, .program = check->program,
                                  .search = search, .version = PACKAGE_VERSION};
    int result = (check->tests_network ? check_network : check_hosts)(check, tree, error);
    if (result == 0 && !json_is_true(json_object_get(check->document, "ok")))
        result = EXIT_FAILURE;
    (void)document_print(check->document, check->json, results_print); /* NULL has its error */
    free(check->fit);
    free(search);
    free(directory);
    return result;
}

static int settle_network_options(struct check *check, struct error *error)
{
    struct network_options *given = &check->network;
    if (!check->tests_network &&
        (check->transport || given->partners || given->factor || given->timeout_ms))
        return error_set(error, "--transport, --partners, --slower-by and --pair-timeout are for "
                                "--network; add that");
    given->partners = given->partners ? given->partners : 7;
    given->factor = given->factor ? given->factor : 3;
    given->timeout_ms = given->timeout_ms ? given->timeout_ms : 10000;
    return 0;
}

static int parse_and_check(struct usage usage, const struct option *table, char **words,
                           struct error *error)
{
    struct check check = {0};
    struct tree_options tree = {0};
    struct origins origins = {0};
    usage.groups[0] = tree_options_group(&tree);
    usage.groups[0].origins = &origins;
    usage.groups[1] = (struct option_group){"Options", table, &check};
    usage.takes_foreign = true;
    int result = usage_parse(&usage, words, error);
    check.program = usage.words[0];
    if (check.is_end_of_test)
        result = error_set(
            error, "-s and -c are not needed; 'mpdcheck -f FILE' tests the connections itself");
    if (result == 0 && !usage.help)
        result = settings_apply_to_tree(&tree, &origins, SCOPE_HOSTS | SCOPE_TREE, error);
    if (result == 0 && !usage.help)
        result =
            settle_network_options(&check, error) < 0 ? -1 : check_and_print(&check, &tree, error);
    usage_release(&usage);
    origins_release(&origins);
    return result;
}

#define AT(field) offsetof(struct check, field)

int command_check(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-wdir", "DIR", OPTION_TEXT, AT(directory), "the job's working directory [this one]"},
        {"--json", NULL, OPTION_FLAG, AT(json), "print JSON"},
        {"--network", NULL, OPTION_FLAG, AT(tests_network),
         "also show and measure the network between them"},
        {"--transport", "auto|verbs|tcp|ofi", OPTION_TEXT, AT(transport),
         "as for 'pando run' [auto]"},
        {"--partners", "N", OPTION_NUMBER, AT(network.partners),
         "test each host with this many others [7]", NULL, 2, 4096},
        {"--slower-by", "FACTOR", OPTION_NUMBER, AT(network.factor),
         "name what is this many times slower than the rest [3]", NULL, 2, 1000000},
        {"--pair-timeout", "SECONDS", OPTION_SECONDS, AT(network.timeout_ms),
         "how long a pair may take to connect, and to be measured [10]", NULL, 100, 3600000},
        {0}};
    return parse_and_check(
        (struct usage){"pando check [OPTION...] [PROGRAM]",
                       "Tests whether a job could run on these hosts, and gives a remedy for each "
                       "problem.\n\n  pando check -f hosts ./app\n  pando check -f hosts --network",
                       .most_words = 1},
        table, words, error);
}

int command_mpdcheck(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-ssh, -pc, -v, -l", NULL, OPTION_FLAG, AT(ignored),
         "no effect: all is tested and printed"},
        {"-s, -c", NULL, OPTION_FLAG, AT(is_end_of_test), "not needed: -f tests the connections"},
        {0}};
    return parse_and_check(
        (struct usage){"mpdcheck [-f FILE]", "Tests this host, or those of a file."}, table, words,
        error);
}
