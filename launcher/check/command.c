/* `pando check` and `mpdcheck`: boots a tree that lasts only for one question to each host. */
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/check/results.h"
#include "launcher/commands.h"
#include "launcher/disguises.h"
#include "launcher/hosts/host_source.h"
#include "launcher/options/usage.h"
#include "launcher/run/caller.h"
#include "launcher/tree/boot.h"

struct check {
    const char *directory, *program;
    bool json, ignored, is_end_of_test;
    struct query query;
};

static int examine(void *context, struct tree_client *client, struct error *error)
{
    const struct check *check = context;
    struct roster roster;
    struct msg_reader report;
    json_t *document = NULL;
    if (roster_fetch(&roster, client, false, error) == 0 &&
        tree_client_ask(client, check->query, &report, error) == 0)
        document = results_describe(&roster, &report, error);
    roster_release(&roster);
    bool is_well = json_is_true(json_object_get(document, "ok"));
    if (document_print(document, check->json, results_print) < 0)
        return -1;
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check_hosts(struct check *check, const struct tree_options *options, struct error *error)
{
    struct own_name machine;
    char *directory = host_source_own_name(&machine, error) < 0
                          ? NULL
                          : caller_directory(check->directory, error);
    if (!directory)
        return -1;
    const char *path = getenv("PATH");
    char *origin = NULL, *search = mem_format("%s:.", path ? path : "");
    struct host_list hosts = host_list_make(machine.text);
    check->query = (struct query){QUERY_CHECK, .directory = directory, .program = check->program,
                                  .search = search, .version = PACKAGE_VERSION};
    int result = host_source_read(&hosts, options, &origin, error) < 0
                     ? -1
                     : tree_visit(options, &hosts, examine, check, error);
    host_list_release(&hosts);
    free(origin);
    free(search);
    free(directory);
    return result;
}

static int parse_and_check(struct usage usage, const struct option *table, char **words,
                           struct error *error)
{
    struct check check = {0};
    struct tree_options tree = {0};
    usage.groups[0] = tree_options_group(&tree);
    usage.groups[1] = (struct option_group){"Options", table, &check};
    int result = usage_parse(&usage, words, error);
    check.program = usage.words[0];
    if (check.is_end_of_test)
        result = error_set(
            error, "-s and -c are not needed; 'mpdcheck -f FILE' tests the connections itself");
    if (result == 0 && !usage.help)
        result = check_hosts(&check, &tree, error);
    usage_release(&usage);
    return result;
}

#define AT(field) offsetof(struct check, field)

int command_check(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-wdir", "DIR", OPTION_TEXT, AT(directory), "the job's working directory [this one]"},
        {"--json", NULL, OPTION_FLAG, AT(json), "print JSON"},
        {0}};
    return parse_and_check(
        (struct usage){"pando check [OPTION...] [PROGRAM]",
                       "Tests whether a job could run on these hosts, and gives a remedy for each "
                       "problem.\n\n  pando check -f hosts ./app",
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
