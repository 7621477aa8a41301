#include "launcher/run/tree_choice.h"

#include <errno.h>
#include <stdlib.h>

#include "common/console_address.h"
#include "common/memory.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_source.h"

/* Or anyone could stop a user's jobs by making that directory first. */
static bool directory_is_refused(const char *name)
{
    struct console_address address;
    struct error error;
    if (console_address_make(&address, tree_console_base(), name, "", &error) < 0)
        return false;
    int directory = console_address_open_directory(&address, &error);
    bool refused = directory < 0 && errno != ENOENT;
    if (refused)
        fprintf(stderr, "pando: %s; this job uses no booted tree\n", error.text);
    fd_close(&directory);
    return refused;
}

static int find_tree(struct tree_choice *choice, const struct run_options *options,
                     struct error *error)
{
    *choice = (struct tree_choice){.client.socket = -1};
    const char *name = options->tree.name;
    if (name && options->is_private)
        return error_set(error, "give --name or --private, not both");
    if (options->is_private || (!name && directory_is_refused(tree_default_name())))
        return 0;
    if ((name ? tree_client_open(&choice->client, name, error)
              : tree_client_find(&choice->client, NULL, error)) < 0)
        return -1;
    choice->is_booted = choice->client.socket >= 0;
    return 0;
}

void tree_choice_release(struct tree_choice *choice)
{
    tree_client_close(&choice->client);
    roster_release(&choice->roster);
    free(choice->daemon_of_host);
}

static const struct host_record *record_of(struct roster *roster, const struct host *host)
{
    return roster_find(roster, host->is_this_machine ? "localhost" : host->name);
}

static int refuse_draining_hosts(struct tree_choice *choice, const struct layout *layout,
                                 struct error *error)
{
    for (uint32_t node = 0; choice->is_booted && node < layout->placement.node_count; node++) {
        const struct host_record *host = record_of(&choice->roster, &layout->hosts.hosts[node]);
        if (host && host->state == HOST_DRAINING)
            return error_set(error, "%s is draining, and takes no new jobs; see 'pando nodes'",
                             host->name);
    }
    return 0;
}

static const struct host_record *daemon_on(struct roster *roster, const struct host *host)
{
    const struct host_record *found = record_of(roster, host);
    return found && found->state == HOST_UP ? found : NULL;
}

static int settle(struct tree_choice *choice, const struct run_options *options,
                  struct admission *admission, struct layout *layout, struct error *error)
{
    struct host *hosts = layout->hosts.hosts;
    if (refuse_draining_hosts(choice, layout, error) < 0)
        return -1;
    for (uint32_t node = 0; choice->is_booted && node < layout->placement.node_count; node++) {
        choice->is_booted = daemon_on(&choice->roster, &hosts[node]);
        if (!choice->is_booted && options->tree.name)
            return error_set(error, "%s is not up in the tree '%s'; see 'pando nodes'",
                             hosts[node].name, options->tree.name);
        if (!choice->is_booted && options->waits)
            return error_set(error,
                             "the job cannot wait for %s, which is not up in the booted tree; add "
                             "it with 'pando boot --add', or give --private",
                             hosts[node].name);
    }
    if (!choice->is_booted) {
        tree_client_close(&choice->client);
        if (host_source_confine(&layout->hosts, &options->tree, error) < 0 ||
            admission_use_spool(admission, options, layout, error) < 0)
            return -1;
        hosts = layout->hosts.hosts;
    }

    /* Under salloc this process is outside the allocation, even on one of its hosts. And a job
     * that needs a step has all its ranks in it, since Slurm gives each step its own id, and on
     * some networks its own keys. */
    bool is_outside = !choice->is_booted && host_source_starter(&options->tree) == STARTER_SLURM &&
                      (!allocation_own_node() || layout->placement.node_count > 1);
    choice->daemon_of_host = mem_array(layout->hosts.count, sizeof *choice->daemon_of_host);
    for (uint32_t i = 0, last = 0; i < layout->hosts.count; i++) {
        const struct host_record *daemon =
            choice->is_booted ? daemon_on(&choice->roster, &hosts[i]) : NULL;
        hosts[i].is_this_machine &= !is_outside;
        choice->daemon_of_host[i] = daemon                     ? daemon->id
                                    : choice->is_booted        ? NO_DAEMON
                                    : hosts[i].is_this_machine ? 0
                                                               : ++last;
    }
    return 0;
}

static int fetch_roster(struct tree_choice *choice, const struct run_options *options,
                        const struct host_list *named, struct error *error)
{
    return options->dry_run ? roster_fetch_after_boot(&choice->roster, &choice->client, error)
                            : roster_admit(&choice->roster, &choice->client, named, error);
}

/* For a job that takes no notice of others. */
static int lay_out(struct tree_choice *choice, const struct run_options *options,
                   struct layout *layout, bool takes_its_hosts, struct error *error)
{
    takes_its_hosts |=
        choice->is_booted && !options->tree.host_files.count && layout_needs_pool(options);
    if ((takes_its_hosts && fetch_roster(choice, options, NULL, error) < 0) ||
        layout_gather(layout, options, takes_its_hosts ? &choice->roster : NULL, error) < 0 ||
        layout_place(layout, options, error) < 0)
        return -1;
    return choice->is_booted && !takes_its_hosts
               ? fetch_roster(choice, options, &layout->hosts, error)
               : 0;
}

int tree_choice_make(struct tree_choice *choice, const struct run_options *options,
                     struct admission *admission, struct layout *layout, const char *own_name,
                     struct error *error)
{
    if (find_tree(choice, options, error) < 0 || layout_begin(layout, options, own_name, error) < 0)
        return -1;
    bool takes_its_hosts = choice->is_booted && !host_source_is_given(&options->tree),
         tree_chooses = takes_its_hosts && admission_may_move(options);
    if ((tree_chooses ? admission_choose_hosts(admission, options, &choice->client, &choice->roster,
                                               layout, error)
                      : lay_out(choice, options, layout, takes_its_hosts, error)) < 0)
        return -1;
    /* Or its spawns would come to hosts that it has left out. */
    takes_its_hosts &=
        !place_options_bar_hosts(&options->place) && !place_options_narrow_hosts(&options->place);
    choice->takes_its_hosts = takes_its_hosts;
    choice->lacks_hosts = takes_its_hosts && layout->hosts.slots < choice->roster.slots;
    if (choice->lacks_hosts)
        layout->slots = choice->roster.slots;
    if (settle(choice, options, admission, layout, error) < 0)
        return -1;
    return choice->is_booted && !tree_chooses
               ? admission_await_hosts(admission, options, &choice->client,
                                       choice->roster.job_number, layout, choice->daemon_of_host,
                                       error)
               : 0;
}
