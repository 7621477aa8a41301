/* The command lines of boot, halt, nodes and ping. */
#include "launcher/commands.h"

#include <stdlib.h>

#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_source.h"
#include "launcher/options/usage.h"
#include "launcher/settings/settings.h"
#include "launcher/tree/add.h"
#include "launcher/tree/boot.h"
#include "launcher/tree/halt.h"
#include "launcher/tree/listing.h"
#include "launcher/tree/tables.h"

struct choices {
    const char *name;
    bool json, as_tree, drains, keep_going, adds;
    int64_t rounds, verbosity;
};

#define AT(field) offsetof(struct choices, field)
#define NAME_OPTION TREE_NAME_OPTION(AT(name))
#define JSON_OPTION                                         \
    {                                                       \
        "--json", NULL, OPTION_FLAG, AT(json), "print JSON" \
    }

static int boot(const struct tree_options *options, const struct choices *choices,
                struct error *error)
{
    struct own_name machine;
    if (host_source_own_name(&machine, error) < 0)
        return -1;
    struct host_list hosts = host_list_make(machine.text);
    char *origin = NULL;
    int result =
        host_source_read(&hosts, options, &origin, error) < 0
            ? -1
            : (choices->adds ? tree_add : tree_boot)(options, &hosts, choices->keep_going,
                                                     (enum log_level)choices->verbosity, error);
    host_list_release(&hosts);
    free(origin);
    return result;
}

/* Reads the words again with no defaults, which may differ from the tree's settings. */
static int add(const struct option *table, char **words, struct error *error)
{
    struct choices choices = {0};
    struct tree_options typed = {0};
    struct option_group groups[] = {tree_options_group(&typed), {"", table, &choices}, {0}};
    struct origins origins = {0};
    groups[0].origins = &origins;
    int result = options_parse(groups, &words, error) < 0
                     ? -1
                     : settings_apply_to_tree(&typed, &origins, SCOPE_HOSTS, error);
    if (result == 0 && !host_source_is_given(&typed) && !allocation_find().system)
        result = error_set(error, "--add needs hosts; give -host or -f");
    else if (result == 0)
        result = boot(&typed, &choices, error);
    options_release(groups);
    origins_release(&origins);
    return result;
}

int command_boot(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--add", NULL, OPTION_FLAG, AT(adds), "add the hosts to the tree that runs"},
        {"--keep-going", NULL, OPTION_FLAG, AT(keep_going), "come up without the hosts that fail"},
        {"-v, --verbose", NULL, OPTION_LEVEL, AT(verbosity),
         "show logins and links; twice, each dial too", NULL, LOG_STEP, LOG_DETAIL},
        {"-vv", NULL, OPTION_LEVEL, AT(verbosity), "the same as -v -v", NULL, LOG_DETAIL,
         LOG_DETAIL},
        {0}};
    struct choices choices = {0};
    struct tree_options tree = {0};
    struct usage usage = {"pando boot [OPTION...]",
                          "Starts a tree of daemons that stays, so that later jobs need no "
                          "login.\n\n  pando boot -f hosts\n  pando boot --add -host n9:8",
                          {tree_options_group(&tree), {"Booting", table, &choices}}};
    struct origins origins = {0};
    usage.groups[0].origins = &origins;
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help && !choices.adds)
        result = settings_apply_to_tree(&tree, &origins, SCOPE_HOSTS | SCOPE_TREE, error);
    if (result == 0 && !usage.help)
        result = choices.adds ? add(table, words, error) : boot(&tree, &choices, error);
    usage_release(&usage);
    origins_release(&origins);
    return result;
}

typedef int action_fn(struct tree_client *client, const struct usage *usage,
                      const struct choices *choices, struct error *error);

static int act_on_tree(struct usage usage, const struct option *table, char **words,
                       struct choices choices, action_fn *action, struct error *error)
{
    struct tree_client client = {.socket = -1};
    usage.groups[0] = (struct option_group){"Options", table, &choices};
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help)
        result = tree_client_open(&client, choices.name, error) < 0
                     ? -1
                     : action(&client, &usage, &choices, error);
    tree_client_close(&client);
    usage_release(&usage);
    return result;
}

static int halt(const char *host, const struct choices *choices, struct error *error)
{
    if (choices->drains && !host)
        return error_set(error, "--drain needs the host that is to leave; see 'pando halt --help'");
    struct tree_client client;
    int result = tree_client_open(&client, choices->name, error);
    if (result == 0 && host)
        result = (choices->drains ? tree_drain : tree_retire)(&client, host, error);
    else if (!host && (result == 0 || client.is_silent))
        result = (client.is_silent ? tree_halt_later : tree_halt)(&client, error);
    tree_client_close(&client);
    return result;
}

int command_halt(char **words, struct error *error)
{
    static const struct option table[] = {
        NAME_OPTION,
        {"--drain", NULL, OPTION_FLAG, AT(drains),
         "give HOST no new jobs, and take it out when its last has ended"},
        {0}};
    struct choices choices = {0};
    struct usage usage = {
        "pando halt [OPTION...] [HOST]",
        "Stops a booted tree and its jobs, or takes one host out of it. A host that\n"
        "cannot be stopped is named, and fails the command.\n\n"
        "  pando halt --drain n3",
        {{"Options", table, &choices}},
        .most_words = 1};
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help)
        result = halt(usage.word_count ? usage.words[0] : NULL, &choices, error);
    usage_release(&usage);
    return result;
}

static int list_nodes(struct tree_client *client, const struct usage *usage,
                      const struct choices *choices, struct error *error)
{
    return document_print(listing_nodes(client, error), choices->json,
                          choices->as_tree ? tables_draw_nodes : tables_print_nodes);
}

int command_nodes(char **words, struct error *error)
{
    static const struct option table[] = {
        NAME_OPTION,
        JSON_OPTION,
        {"--tree", NULL, OPTION_FLAG, AT(as_tree), "draw who is whose parent"},
        {0}};
    struct usage usage = {"pando nodes [OPTION...]",
                          "Lists a booted tree's hosts, with their state and load."};
    return act_on_tree(usage, table, words, (struct choices){0}, list_nodes, error);
}

static int ping(struct tree_client *client, const struct usage *usage,
                const struct choices *choices, struct error *error)
{
    return document_print(listing_ping(client, choices->rounds, error), choices->json,
                          tables_print_ping);
}

int command_ping(char **words, struct error *error)
{
    static const struct option table[] = {
        NAME_OPTION,
        JSON_OPTION,
        {"-c, --count", "N", OPTION_NUMBER, AT(rounds), "round trips", "10", 1, 1000000},
        {0}};
    struct usage usage = {"pando ping [OPTION...]",
                          "Times messages to every daemon of a booted tree and back."};
    return act_on_tree(usage, table, words, (struct choices){0}, ping, error);
}
