#include "launcher/hosts/host_source.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "common/basics.h"
#include "common/memory.h"
#include "launcher/hosts/allocation.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"

static const char *host_file_of(const struct tree_options *options)
{
    return options->host_files.count ? options->host_files.items[0] : NULL;
}

static int read_host_options(struct host_list *list, const struct tree_options *options,
                             struct error *error)
{
    for (size_t i = 0; i < options->hosts.count; i++)
        if (host_line_parse(list, options->hosts.items[i], error) < 0)
            return error_prefix(error, "-host '%s'", error_excerpt(options->hosts.items[i]).text);
    return list->count ? 0 : error_set(error, "-host names no host");
}

/* As in Open MPI. The file's count holds unless -host gives more than one. */
static int select_from_file(struct host_list *list, const struct tree_options *options,
                            struct error *error)
{
    struct host_list read = host_list_make(list->own_name), wanted = host_list_make(list->own_name);
    const struct host_list *listed = wanted.base = list->base ? list->base : &read;
    wanted.taken = list->taken;
    int result = !list->base && host_file_read(&read, host_file_of(options), error) < 0
                     ? -1
                     : read_host_options(&wanted, options, error);
    for (uint32_t i = 0, index; i < wanted.count && result == 0; i++) {
        const struct host *choice = &wanted.hosts[i];
        const struct host *host =
            host_list_find(listed, choice->name, &index) ? &listed->hosts[index] : NULL;
        result = !host ? error_set(error, "-host selects %s, which is not in %s", choice->name,
                                   host_file_of(options))
                       : host_list_add(list,
                                       &(struct host_entry){host->name, host->user, host->port,
                                                            choice->slots > 1 ? choice->slots
                                                            : host->has_count ? host->slots
                                                                              : 0,
                                                            host->max_slots},
                                       error);
        if (result == 0)
            host_list_copy_binding(list, host);
    }
    host_list_release(&read);
    host_list_release(&wanted);
    return result;
}

bool host_source_is_given(const struct tree_options *options)
{
    return options->hosts.count || host_file_of(options) || options->added_hosts.count ||
           options->added_files.count;
}

static int read_source(struct host_list *list, const struct tree_options *options, char **origin,
                       struct error *error)
{
    if (options->host_files.count > 1)
        return error_set(error, "give one host file, not %zu", options->host_files.count);
    if (host_file_of(options)) {
        *origin = mem_format("the host file %s%s", host_file_of(options),
                             options->hosts.count ? ", as -host selects" : "");
        return options->hosts.count ? select_from_file(list, options, error)
                                    : host_file_read(list, host_file_of(options), error);
    }
    struct allocation allocation = allocation_find();
    if (!options->hosts.count && allocation.system) {
        *origin = mem_format("the allocation of %s", allocation.title);
        return allocation_read(&allocation, list, error);
    }
    if (!options->hosts.count) {
        *origin = mem_string("this machine, as none are given");
        return host_list_add(list, &(struct host_entry){.name = list->own_name}, error);
    }
    *origin = mem_string(options->hosts_source ? options->hosts_source : "-host");
    return read_host_options(list, options, error);
}

int host_source_read(struct host_list *list, const struct tree_options *options, char **origin,
                     struct error *error)
{
    if (read_source(list, options, origin, error) < 0)
        return -1;
    for (size_t i = 0; i < options->added_files.count; i++)
        if (host_file_read(list, options->added_files.items[i], error) < 0)
            return -1;
    for (size_t i = 0; i < options->added_hosts.count; i++)
        if (host_line_parse(list, options->added_hosts.items[i], error) < 0)
            return error_prefix(error, "--add-host '%s'",
                                error_excerpt(options->added_hosts.items[i]).text);
    return 0;
}

enum starter host_source_starter(const struct tree_options *options)
{
    if (options->launcher == LAUNCHER_LOCAL || options->launcher == LAUNCHER_FORK)
        return STARTER_LOCAL;
    bool takes_default = options->launcher == LAUNCHER_AUTO && !options->remote_shell;
    return options->launcher == LAUNCHER_SLURM ||
                   (takes_default && allocation_find().system == BATCH_SLURM)
               ? STARTER_SLURM
               : STARTER_SSH;
}

int host_source_allocated(struct host_list *list, bool tree_runs, struct error *error)
{
    struct allocation allocation = allocation_find();
    if (allocation.system != BATCH_SLURM)
        return error_set(
            error, "--launcher slurm works only inside an allocation, as from salloc or sbatch");
    struct host_list allocated = host_list_make(list->own_name);
    int result = allocation_read(&allocation, &allocated, error);
    for (uint32_t i = 0, index; i < list->count && result == 0; i++) {
        struct host *host = &list->hosts[i];
        if (host_list_find(&allocated, host->name, &index)) {
            free(host->name);
            host->name = mem_string(allocated.hosts[index].name);
        } else {
            result = error_set(
                error, "%s is not in the allocation of Slurm; %s reaches other hosts", host->name,
                tree_runs ? "only a tree that began with --launcher ssh" : "--launcher ssh");
        }
    }
    host_list_release(&allocated);
    return result;
}

int host_source_confine(struct host_list *list, const struct tree_options *options,
                        struct error *error)
{
    return host_source_starter(options) == STARTER_SLURM ? host_source_allocated(list, false, error)
                                                         : 0;
}

int host_source_own_name(struct own_name *name, struct error *error)
{
    struct utsname machine;
    if (uname(&machine) < 0)
        return error_errno(error, "cannot read this machine's name");
    snprintf(name->text, sizeof name->text, "%s",
             allocation_own_node() ? allocation_own_node() : machine.nodename);
    return 0;
}
