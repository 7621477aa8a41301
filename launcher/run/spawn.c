#include "launcher/run/spawn.h"

#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/wire/mail.h"
#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"
#include "launcher/run/spawn_placement.h"

struct items {
    const struct spawn_entry *first, *end;
};

struct spawn {
    struct job_spec spec;
    const struct job_app *model; /* the asker's program */
    struct spawn_placement where;
    char **directories;
};

static const char *find(struct items items, enum spawn_item kind)
{
    for (const struct spawn_entry *item = items.first; item < items.end; item++)
        if (item->kind == kind)
            return item->text;
    return "";
}

static const char *find_info(struct items items, const char *key)
{
    for (const struct spawn_entry *item = items.first; item + 1 < items.end; item++)
        if (item->kind == SPAWN_INFO_KEY && strcasecmp(item->text, key) == 0)
            return item[1].text;
    return "";
}

/* A key that PMIx has too. Open MPI 5 takes that by the name of its macro, or by its value. */
static const char *find_host_info(struct items items, const char *key, const char *macro,
                                  const char *in_pmix)
{
    const char *text = find_info(items, key);
    text = *text ? text : find_info(items, macro);
    return *text ? text : find_info(items, in_pmix);
}

/* The texts of the kinds from `first` to `last`, after those of `start`. */
static const char **collect(const char *const *start, struct items items, enum spawn_item first,
                            enum spawn_item last)
{
    size_t count = 0;
    while (start[count])
        count++;
    const char **texts = mem_array(count + (size_t)(items.end - items.first) + 1, sizeof *texts);
    memcpy(texts, start, count * sizeof *texts);
    for (const struct spawn_entry *item = items.first; item < items.end; item++)
        if (item->kind >= first && item->kind <= last)
            texts[count++] = item->text;
    return texts;
}

static char *within(const char *directory, const char *path)
{
    return *path == '/' || !*path || staging_rest_of(path) ? mem_string(*path ? path : directory)
                                                           : mem_format("%s/%s", directory, path);
}

static int read_host_file(struct host_list *hosts, const char *directory, const char *file,
                          struct error *error)
{
    char *path = within(directory, file);
    int result = *file ? host_file_read(hosts, path, error) : 0;
    free(path);
    return result;
}

/* Open MPI's keys for hosts that join the job, whether or not they get a rank at once. */
static int read_added(struct host_list *hosts, struct items command, const char *directory,
                      struct error *error)
{
    const char *line = find_host_info(command, "add-host", "PMIX_ADD_HOST", "pmix.addhost"),
               *file =
                   find_host_info(command, "add-hostfile", "PMIX_ADD_HOSTFILE", "pmix.addhostfile");
    return host_line_parse(hosts, line, error) < 0 ? -1
                                                   : read_host_file(hosts, directory, file, error);
}

static int read_wanted(struct host_list *hosts, struct items command, const char *directory,
                       struct error *error)
{
    const char *line = find_host_info(command, "host", "PMIX_HOST", "pmix.host"),
               *file = find_host_info(command, "hostfile", "PMIX_HOSTFILE", "pmix.hostfile");
    if (host_line_parse(hosts, line, error) < 0 ||
        host_line_parse(hosts, find_info(command, "hosts"), error) < 0 ||
        (!hosts->count && read_host_file(hosts, directory, file, error) < 0))
        return -1;
    return hosts->count ? 0 : read_added(hosts, command, directory, error);
}

static int place_command(struct spawn *spawn, struct items command, uint32_t ranks,
                         struct error *error)
{
    struct host_list wanted = host_list_make(spawn->where.family->layout->hosts.own_name);
    int result = read_wanted(&wanted, command, spawn->model->directory, error) < 0
                     ? -1
                     : spawn_placement_add(&spawn->where, ranks, &wanted, error);
    host_list_release(&wanted);
    return result;
}

static int count_ranks(struct items command, int64_t *ranks, struct error *error)
{
    return number_parse(find(command, SPAWN_RANKS), 0, PLACEMENT_MAX_RANKS, ranks, error) < 0
               ? error_prefix(error, "the count of processes")
               : 0;
}

/* Begin with an empty `command` at the start of all. */
static bool next_command(struct items all, struct items *command)
{
    do {
        if (command->end == all.end)
            return false;
        command->first = command->end++;
        while (command->end < all.end && command->end->kind != SPAWN_COMMAND)
            command->end++;
    } while (command->first->kind != SPAWN_COMMAND);
    return true;
}

static int add_command(struct spawn *spawn, struct items command, struct error *error)
{
    const struct job_app *model = spawn->model;
    const char *program = find(command, SPAWN_PROGRAM), *search = find_info(command, "path");
    int64_t ranks;
    if (!*program)
        return error_set(error, "no program is given");
    if (count_ranks(command, &ranks, error) < 0)
        return -1;
    uint32_t index = spawn->spec.app_count++;
    spawn->directories[index] = within(model->directory, find_info(command, "wdir"));
    spawn->spec.apps[index] = (struct job_app){
        .ranks = (uint32_t)ranks,
        .argv = collect((const char *[]){program, NULL}, command, SPAWN_ARGUMENT, SPAWN_ARGUMENT),
        .directory = spawn->directories[index],
        .search = *search ? search : model->search,
        .passes_all = model->passes_all,
        .passed = mem_copy_array(model->passed),
        .withheld = mem_copy_array(model->withheld),
        .variables = collect(model->variables, command, SPAWN_VARIABLE, SPAWN_VARIABLE)};
    return place_command(spawn, command, (uint32_t)ranks, error);
}

static int add_commands(struct spawn *spawn, struct items all, struct error *error)
{
    for (struct items command = {all.first, all.first}; next_command(all, &command);)
        if (add_command(spawn, command, error) < 0)
            return -1;
    return spawn->where.placement.size ? 0 : error_set(error, "no process is asked for");
}

/* Each family of MPI libraries hands its children a port, and then waits there. */
static bool names_a_port(struct items all)
{
    for (const struct spawn_entry *item = all.first; item < all.end; item++)
        if ((item->kind == SPAWN_PRESET_KEY && text_is(item->text, "PARENT_ROOT_PORT_NAME")) ||
            (item->kind == SPAWN_VARIABLE && text_starts(item->text, "OMPI_PARENT_PORT=")))
            return true;
    return false;
}

/* The parent's choice of cores is about its own ranks, so children get the default, or none. */
static struct job_spec inherit(const struct job_spec *parent, struct items all)
{
    struct job_spec spec = *parent;
    spec.parent.spawn = parent->name.spawn;
    spec.parent.waits = names_a_port(all);
    spec.presets = collect((const char *[]){NULL}, all, SPAWN_PRESET_KEY, SPAWN_PRESET_VALUE);
    spec.apps = mem_array((size_t)(all.end - all.first), sizeof *spec.apps);
    spec.app_count = 0;
    spec.environment = mem_copy_array(parent->environment);
    spec.staging.paths = mem_copy_array(parent->staging.paths);
    spec.input_rank = UINT32_MAX;
    spec.input_ranks = NULL;
    spec.is_held = false;
    spec.timed_since_ns = 0;
    spec.idle_machine = 0;
    spec.binding = (struct bind_request){
        .bind_to = parent->binding.bind_to == BIND_NONE ? BIND_NONE : BIND_DEFAULT,
        .cpus_per_rank = parent->binding.cpus_per_rank,
        .report = parent->binding.report,
        .counts_hwthreads = parent->binding.counts_hwthreads,
        .threads_per_core = parent->binding.threads_per_core,
        .list_is_logical = parent->binding.list_is_logical,
        .cpu_list = parent->binding.cpu_list,
        .excluded_list = parent->binding.excluded_list,
        .cpu_map = ""};
    spec.rank_cpus = (struct rank_cpus){0};
    spec.placement = (struct placement){0};
    spec.nodes = spec.share = (struct daemon_runs){0};
    return spec;
}

static struct family_job *add_job(struct family *family, const struct job_spec *parent,
                                  uint32_t asker, struct items all, struct error *error)
{
    struct spawn spawn = {inherit(parent, all), &parent->apps[job_spec_app_of(parent, asker)],
                          spawn_placement_make(family),
                          mem_array((size_t)(all.end - all.first) + 1, sizeof(char *))};
    struct family_job *job = NULL;
    if (add_commands(&spawn, all, error) == 0) {
        spawn.spec.name.spawn = ++family->spawns;
        spawn.spec.parent.rank = asker;
        spawn.spec.placement = spawn.where.placement;
        job = family_add(family, &spawn.spec, spawn.where.host_of_node, error);
        spawn.where.placement = (struct placement){0};
        spawn.where.host_of_node = NULL;
    }
    job_spec_release(&spawn.spec);
    spawn_placement_release(&spawn.where);
    mem_free_strings(spawn.directories);
    return job;
}

/* Free `all->first` whether or not this succeeds. */
static int open_request(const struct family_job *parent, struct bytes request, struct items *all,
                        uint32_t *asker, struct error *error)
{
    struct spawn_entry *items = mem_new(struct spawn_entry);
    size_t count = 0;
    struct msg_reader fields = msg_open_fields(request);
    while (msg_has_more(&fields)) {
        items = mem_grow(items, count, sizeof *items);
        items[count++] = spawn_entry_get(&fields);
    }
    *all = (struct items){items, items + count};
    int64_t rank;
    if (msg_end(&fields, error) < 0 ||
        number_parse(find(*all, SPAWN_ASKER), 0, parent->spec.placement.size - 1, &rank, error) < 0)
        return -1;
    *asker = (uint32_t)rank;
    return 0;
}

/* Those of the first so many slots. */
static int list_lacked(const struct family *family, const struct host_list *named, int64_t slots,
                       struct host_list *lacked, struct error *error)
{
    for (uint32_t run = 0, index; run < named->run_count && slots > 0; run++) {
        const struct host *host = &named->hosts[named->runs[run].host];
        struct host_entry entry = {host->name, host->user, host->port,
                                   host->has_count ? host->slots : 0, host->max_slots};
        bool is_had = host_list_find(&family->layout->hosts, host->name, &index) &&
                      family->choice->daemon_of_host[index] != NO_DAEMON;
        slots -= named->runs[run].slots;
        if (!is_had && !host_list_find(lacked, host->name, &index) &&
            host_list_add(lacked, &entry, error) < 0)
            return -1;
    }
    return 0;
}

static int list_lacked_by(const struct family *family, struct items command, const char *directory,
                          struct host_list *lacked, struct error *error)
{
    struct host_list added = host_list_make(lacked->own_name), wanted = added;
    int64_t ranks;
    bool is_listed = count_ranks(command, &ranks, error) == 0 &&
                     read_added(&added, command, directory, error) == 0 &&
                     read_wanted(&wanted, command, directory, error) == 0 &&
                     list_lacked(family, &added, added.slots, lacked, error) == 0 &&
                     list_lacked(family, &wanted, ranks, lacked, error) == 0;
    host_list_release(&added);
    host_list_release(&wanted);
    return is_listed ? 0 : -1;
}

int spawn_list_lacked(const struct family *family, const struct family_job *parent,
                      struct bytes request, struct host_list *lacked, struct error *error)
{
    struct items all;
    uint32_t asker;
    int result = open_request(parent, request, &all, &asker, error);
    for (struct items command = {all.first, all.first}; result == 0 && next_command(all, &command);)
        result = list_lacked_by(family, command,
                                parent->spec.apps[job_spec_app_of(&parent->spec, asker)].directory,
                                lacked, error);
    free((void *)all.first);
    return result;
}

struct family_job *spawn_job(struct family *family, const struct family_job *parent,
                             struct bytes request, const struct error *fault, struct error *error)
{
    struct items all;
    uint32_t asker;
    struct family_job *job = NULL;
    if (open_request(parent, request, &all, &asker, error) == 0) {
        if (fault)
            *error = *fault;
        else
            job = add_job(family, &parent->spec, asker, all, error);
        if (!job)
            error_format_prefix(error, "rank %u on %s cannot spawn %s", asker,
                                family->layout->hosts.hosts[family_host_of(parent, asker)].name,
                                error_excerpt(find(all, SPAWN_PROGRAM)).text);
    }
    free((void *)all.first);
    return job;
}
