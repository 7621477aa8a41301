/* mpdboot and mpdcleanup. */
#include <stdlib.h>

#include "launcher/aliases.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_source.h"
#include "launcher/options/usage.h"
#include "launcher/settings/settings.h"
#include "launcher/tree/boot.h"
#include "launcher/tree/halt.h"

struct choices {
    struct origins origins;
    struct tree_options tree;
    int64_t total, local_slots;
    const char *file, *user, *ignored_text;
    bool verbose, only_check, ignored_flag;
};

#define AT(field) offsetof(struct choices, field)
#define LOGIN_OPTIONS                                                                 \
    {"-r, --rsh", "PROGRAM", OPTION_TEXT, AT(tree.remote_shell), "the remote shell"}, \
    {                                                                                 \
        "-u, --user", "USER", OPTION_TEXT, AT(user), "whom to log in as"              \
    }

/* This machine comes first and counts toward the total, whether or not the file lists it. */
static int pick_hosts(struct host_list *picked, const struct host_list *listed,
                      const struct choices *choices, struct error *error)
{
    struct host_entry own = {.name = picked->own_name, .slots = (uint32_t)choices->local_slots};
    for (uint32_t i = 0; i < listed->count && !own.slots; i++)
        own.slots = listed->hosts[i].is_this_machine ? listed->hosts[i].slots : 0;
    if (host_list_add(picked, &own, error) < 0)
        return -1;
    for (uint32_t i = 0; i < listed->count && (!choices->total || picked->count < choices->total);
         i++) {
        const struct host *host = &listed->hosts[i];
        struct host_entry entry = {host->name, host->user ? host->user : choices->user, host->port,
                                   host->slots, host->max_slots};
        if (!host->is_this_machine && host_list_add(picked, &entry, error) < 0)
            return -1;
    }
    if (picked->count < choices->total)
        return error_set(error, "-n %lld is too many: %s and this machine make %u hosts",
                         (long long)choices->total, choices->file, picked->count);
    return 0;
}

static int halt_if_running(const char *name, struct error *error)
{
    struct tree_client client;
    int result = tree_client_find(&client, name, error);
    /* Scripts boot again just when a host has died, so only a silent daemon here is in the way. */
    if (result == 0 && client.socket >= 0 && tree_halt(&client, error) < 0 && client.is_silent)
        result = -1;
    tree_client_close(&client);
    return result;
}

/* A total of 0 takes every host of the file. */
static int boot(const struct choices *choices, bool keep_going, struct error *error)
{
    struct own_name machine;
    if (host_source_own_name(&machine, error) < 0)
        return -1;
    struct host_list listed = host_list_make(machine.text), picked = host_list_make(machine.text);
    bool needs_file = choices->total != 1 || access(choices->file, F_OK) == 0;
    int result = -1;
    if ((!choices->file || !needs_file || host_file_read(&listed, choices->file, error) == 0) &&
        pick_hosts(&picked, &listed, choices, error) == 0 &&
        halt_if_running(choices->tree.name, error) == 0)
        result = tree_boot(&choices->tree, &picked, keep_going, LOG_NOTHING, error);
    for (uint32_t i = 0; result == 0 && choices->verbose && i < picked.count; i++)
        printf("RUNNING: mpd on %s\n", picked.hosts[i].name);
    host_list_release(&listed);
    host_list_release(&picked);
    return result;
}

static int try_hosts(struct choices *choices, struct error *error)
{
    choices->tree.name = "mpdboot-check";
    choices->total = choices->total == 1 ? 0 : choices->total;
    return boot(choices, false, error) < 0 ? -1 : halt_if_running(choices->tree.name, error);
}

static int parse(struct usage *usage, const struct option *table, struct choices *choices,
                 char **words, struct error *error)
{
    *choices = (struct choices){0};
    usage->groups[0] = (struct option_group){"Options", table, choices};
    if (options_set_defaults((struct option_group[]){tree_options_group(&choices->tree), {0}},
                             error) < 0 ||
        settings_apply_to_tree(&choices->tree, &choices->origins, SCOPE_TREE, error) < 0)
        return -1;
    return usage_parse(usage, words, error);
}

int command_mpdboot(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-n, --totalnum", "N", OPTION_NUMBER, AT(total), "hosts, counting this one", "1", 1,
         INT32_MAX},
        {"-f, --file", "FILE", OPTION_TEXT, AT(file), "the other hosts", "mpd.hosts"},
        LOGIN_OPTIONS,
        {"--ncpus", "N", OPTION_NUMBER, AT(local_slots), "this host's slots", NULL, 1,
         HOST_MAX_SLOTS},
        {"-v, --verbose", NULL, OPTION_FLAG, AT(verbose), "list the hosts that are up"},
        {"--chkuponly", NULL, OPTION_FLAG, AT(only_check), "only try the hosts"},
        {"-c, --chkup, -d, --debug, -1, -s, --shell, --loccons, --remcons", NULL, OPTION_FLAG,
         AT(ignored_flag), "no effect"},
        {"-m, --mpd, --ifhn, --maxbranch", "VALUE", OPTION_TEXT, AT(ignored_text), "no effect"},
        {0}};
    struct choices choices;
    struct usage usage = {"mpdboot [-n N] [-f FILE] [OPTION...]",
                          "Halts the tree if it runs, and boots it anew, as 'pando boot' does."};
    int result = parse(&usage, table, &choices, words, error);
    if (result == 0 && !usage.help)
        result = choices.only_check ? try_hosts(&choices, error) : boot(&choices, false, error);
    origins_release(&choices.origins);
    return result;
}

/* A boot replaces stale sockets, and a halt removes the new ones. */
int command_mpdcleanup(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-f, --file", "FILE", OPTION_TEXT, AT(file), "other hosts to clean"},
        LOGIN_OPTIONS,
        {"-k, --kill, -c, --clean", "COMMAND", OPTION_TEXT, AT(ignored_text), "no effect"},
        {0}};
    struct choices choices;
    struct usage usage = {"mpdcleanup [-f FILE] [OPTION...]",
                          "Halts the tree if it runs, and removes its stale sockets."};
    int result = parse(&usage, table, &choices, words, error);
    if (result == 0 && !usage.help)
        result = boot(&choices, true, error) < 0 ? -1 : halt_if_running(NULL, error);
    origins_release(&choices.origins);
    return result;
}
