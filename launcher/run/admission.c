#include "launcher/run/admission.h"

#include <stdlib.h>

#include "common/slurm_job.h"
#include "common/wire/job_spec.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_source.h"
#include "launcher/run/preview.h"
#include "launcher/slots/tree_slots.h"

/* A slot of Slurm is a task, with all the CPUs that the job has asked for it. */
uint32_t admission_width(const struct run_options *options)
{
    const struct bind_request *binding = &options->binding.request;
    if (options->takes_no_slots || !binding->needs_those_cpus)
        return !options->takes_no_slots;
    struct slurm_job job = slurm_job_find((const char *const *)environ);
    uint32_t cpus = job.components ? slurm_job_count(&job, 0, "SLURM_CPUS_PER_TASK") : 0;
    return 1 + (binding->cpus_per_rank - 1) / MAX(cpus, 1);
}

bool admission_may_move(const struct run_options *options)
{
    return !options->takes_no_slots && layout_may_move(options) &&
           !host_source_is_given(&options->tree);
}

static uint64_t find_parent(void)
{
    const char *nspace = getenv("PMIX_NAMESPACE");
    struct job_name name;
    return nspace && job_name_from_nspace(&name, nspace) ? job_name_id(&name) : 0;
}

/* `command` must outlive the request. */
static struct slot_request describe(const struct run_options *options, const struct layout *layout,
                                    uint32_t ranks, struct phrase *command)
{
    *command = job_command(options->segments[0].command);
    uint32_t share = layout_even_share(options);
    return (struct slot_request){{ranks, admission_width(options),
                                  share ? share : layout->ranks_per_host, options->binding.by_node},
                                 .wants_all_hosts =
                                     options->place.shows_map || options->place.shows_allocation,
                                 .parent = find_parent(),
                                 .waits = options->waits,
                                 .is_trial = options->dry_run,
                                 .alias = options->alias,
                                 .command = command->text};
}

static char *name_hosts(const struct layout *layout)
{
    const char **names = mem_array(layout->placement.node_count, sizeof *names);
    for (uint32_t node = 0; node < layout->placement.node_count; node++)
        names[node] = layout->hosts.hosts[node].name;
    char *text = host_range_compress(names, layout->placement.node_count, false);
    free(names);
    return text;
}

static int place_on_shares(struct layout *layout, const struct run_options *options,
                           const struct roster *roster, struct bytes shares, struct error *error)
{
    uint32_t *ranks = mem_array(layout->hosts.count, sizeof *ranks), index;
    for (struct msg_reader fields = msg_open_fields(shares); msg_has_more(&fields);) {
        struct slot_share share = slot_share_get(&fields);
        const char *name = roster->hosts[share.daemon % roster->count].name;
        if (name && host_list_find(&layout->hosts, name, &index))
            ranks[index] += share.ranks;
    }
    int result = layout_place_on(layout, options, ranks, error);
    free(ranks);
    return result;
}

/* The tree knows hosts by their daemons, so this takes one more question. */
static int list_barred(const struct layout *layout, struct tree_client *client, struct msg *ids,
                       struct error *error)
{
    if (!layout->barred.count)
        return 0;
    struct roster roster;
    uint32_t unused, left = 0;
    int result = roster_fetch_after_boot(&roster, client, error);
    for (uint32_t i = 0; result == 0 && i < roster.listed_count; i++) {
        const struct host_record *host = &roster.hosts[roster.listed[i]];
        if (host_list_find(&layout->barred, host->name, &unused))
            msg_put_number(ids, host->id);
        else
            left += host->slots > 0;
    }
    roster_release(&roster);
    return result == 0 && !left
               ? error_set(error, "--exclude or --nolocal leaves the job no host of the tree")
               : result;
}

int admission_choose_hosts(struct admission *admission, const struct run_options *options,
                           struct tree_client *client, struct roster *roster, struct layout *layout,
                           struct error *error)
{
    struct phrase command;
    struct slot_request request = describe(options, layout, layout_ranks_given(options), &command);
    struct slot_grant grant = {0};
    struct msg barred = {0};
    int result = list_barred(layout, client, &barred, error);
    request.barred = msg_bytes(&barred);
    if (result == 0)
        result =
            tree_slots_ask(client, admission->job, 0, &request, &admission->waiting, &grant, error);
    msg_release(&barred);
    if (result < 0)
        return -1;
    struct msg_reader report = msg_open_fields(grant.roster);
    if (roster_take(roster, client, &report, error) < 0 ||
        layout_gather(layout, options, roster, error) < 0)
        return -1;
    admission->has_moved = !grant.is_as_listed;
    return grant.is_as_listed ? layout_place(layout, options, error)
                              : place_on_shares(layout, options, roster, grant.shares.list, error);
}

int admission_await_hosts(struct admission *admission, const struct run_options *options,
                          struct tree_client *client, uint32_t number, const struct layout *layout,
                          const uint32_t *daemon_of_host, struct error *error)
{
    if (!options->waits)
        return 0;
    uint32_t *ranks = mem_array(layout->hosts.count, sizeof *ranks);
    placement_count(&layout->placement, ranks);
    struct msg shares = {0};
    for (uint32_t node = 0; node < layout->placement.node_count; node++)
        slot_share_put(&shares, &(struct slot_share){daemon_of_host[node], ranks[node]});
    struct phrase command;
    struct slot_request request = describe(options, layout, layout->placement.size, &command);
    char *hosts = name_hosts(layout);
    request.shares = msg_bytes(&shares);
    request.hosts = hosts;
    int result = tree_slots_ask(client, admission->job, number, &request, &admission->waiting,
                                &(struct slot_grant){0}, error);
    msg_release(&shares);
    free(hosts);
    free(ranks);
    return result;
}

/* This machine has one slot where no hosts are given, but to wait for that would help nobody. */
static int count_cores(struct slot_host *host, struct error *error)
{
    struct bind_options cores = {
        .request = {.map_by = BIND_CORE, .cpus_per_rank = 1, .cpu_list = "", .cpu_map = ""}};
    int count = preview_count_objects(&cores, error);
    host->slots = (uint32_t)MAX(count, 1);
    return MIN(count, 0);
}

/* Whatever counts the job gives them, the allocation's hosts have the allocation's slots. */
static int count_allocated(const struct host_list *names, struct slot_hosts hosts,
                           struct error *error)
{
    struct allocation allocation = allocation_find();
    struct host_list allocated = host_list_make(names->own_name);
    int result = allocation_read(&allocation, &allocated, error);
    for (uint32_t i = 0, index; i < hosts.count; i++)
        if (host_list_find(&allocated, names->hosts[i].name, &index))
            hosts.list[i].slots = allocated.hosts[index].slots;
    host_list_release(&allocated);
    return result;
}

static int take_from_spool(struct admission *admission, const struct run_options *options,
                           struct layout *layout, struct slot_hosts hosts, struct error *error)
{
    bool is_given = host_source_is_given(&options->tree) ||
                    (!layout->is_by_default && !allocation_find().system),
         is_batch = allocation_find().system;
    if ((!is_given && !is_batch && count_cores(hosts.list, error) < 0) ||
        (is_given && is_batch && options->waits &&
         count_allocated(&layout->hosts, hosts, error) < 0))
        return -1;
    struct phrase command;
    struct slot_request request = describe(options, layout, layout->placement.size, &command);
    char *names = admission_may_move(options) ? NULL : name_hosts(layout);
    request.hosts = names;
    int moves = spool_slots_take(
        &admission->spool,
        &(struct spool_request){&request, &layout->hosts, hosts, !names,
                                is_batch ? "the allocation" : "this machine", admission->job},
        &admission->waiting, error);
    free(names);
    return moves;
}

int admission_use_spool(struct admission *admission, const struct run_options *options,
                        struct layout *layout, struct error *error)
{
    if (options->takes_no_slots || (!options->waits && !allocation_find().system))
        return 0;
    uint32_t count = layout->hosts.count, *ranks = mem_array(count, sizeof *ranks);
    struct slot_hosts hosts = {mem_array(count, sizeof *hosts.list), count};
    placement_count(&layout->placement, ranks);
    for (uint32_t i = 0; i < count; i++)
        hosts.list[i] = (struct slot_host){layout->hosts.hosts[i].slots,
                                           layout->hosts.hosts[i].max_slots, .ranks = ranks[i]};
    int moves = take_from_spool(admission, options, layout, hosts, error);
    for (uint32_t i = 0; i < count; i++)
        ranks[i] = hosts.list[i].ranks;
    admission->has_moved = moves > 0;
    /* A job that has not asked to wait runs even if it cannot be counted. */
    int result = moves > 0        ? layout_place_on(layout, options, ranks, error)
                 : options->waits ? moves
                                  : 0;
    free(hosts.list);
    free(ranks);
    return result;
}
