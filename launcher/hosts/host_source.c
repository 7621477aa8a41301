#include "launcher/hosts/host_source.h"

#include "common/memory.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"

bool host_source_is_given(const struct tree_options *options)
{
    return options->hosts.count || options->host_files.count;
}

int host_source_read(struct host_list *list, const struct tree_options *options, char **origin,
                     struct error *error)
{
    if (options->host_files.count > 1)
        return error_set(error, "give one host file, not %zu", options->host_files.count);
    if (options->host_files.count && options->hosts.count)
        return error_set(error, "give hosts with -host or with -hostfile, not both");
    if (options->host_files.count) {
        *origin = mem_format("the host file %s", options->host_files.items[0]);
        return host_file_read(list, options->host_files.items[0], error);
    }
    if (!options->hosts.count) {
        *origin = mem_string("this machine, as none are given");
        return host_list_add(list, &(struct host_entry){.name = list->own_name}, error);
    }
    *origin = mem_string("-host");
    for (size_t i = 0; i < options->hosts.count; i++)
        if (host_line_parse(list, options->hosts.items[i], error) < 0)
            return error_prefix(error, "-host '%s'", error_excerpt(options->hosts.items[i]).text);
    return list->count ? 0 : error_set(error, "-host names no host");
}
