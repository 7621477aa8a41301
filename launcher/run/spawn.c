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

static int place_command(struct spawn *spawn, struct items command, uint32_t ranks,
                         struct error *error)
{
    struct host_list wanted = host_list_make(spawn->where.family->layout->hosts.own_name);
    const char *file = find_info(command, "hostfile");
    char *path = within(spawn->model->directory, file);
    int result = -1;
    if (host_line_parse(&wanted, find_info(command, "host"), error) == 0 &&
        host_line_parse(&wanted, find_info(command, "hosts"), error) == 0 &&
        (wanted.count || !*file || host_file_read(&wanted, path, error) == 0))
        result = spawn_placement_add(&spawn->where, ranks, &wanted, error);
    host_list_release(&wanted);
    free(path);
    return result;
}

static int add_command(struct spawn *spawn, struct items command, struct error *error)
{
    const struct job_app *model = spawn->model;
    const char *program = find(command, SPAWN_PROGRAM), *search = find_info(command, "path");
    int64_t ranks;
    if (!*program)
        return error_set(error, "no program is given");
    if (number_parse(find(command, SPAWN_RANKS), 0, PLACEMENT_MAX_RANKS, &ranks, error) < 0)
        return error_prefix(error, "the count of processes");
    uint32_t index = spawn->spec.app_count++;
    spawn->directories[index] = within(model->directory, find_info(command, "wdir"));
    spawn->spec.apps[index] = (struct job_app){
        .ranks = (uint32_t)ranks,
        .argv = collect((const char *[]){program, NULL}, command, SPAWN_ARGUMENT, SPAWN_ARGUMENT),
        .directory = spawn->directories[index],
        .search = *search ? search : model->search,
        .passes_all = model->passes_all,
        .passed = mem_copy_array(model->passed),
        .variables = collect(model->variables, command, SPAWN_VARIABLE, SPAWN_VARIABLE)};
    return place_command(spawn, command, (uint32_t)ranks, error);
}

static int add_commands(struct spawn *spawn, struct items all, struct error *error)
{
    for (struct items command = {all.first, all.first}; command.end < all.end;) {
        command.first = command.end++;
        while (command.end < all.end && command.end->kind != SPAWN_COMMAND)
            command.end++;
        if (command.first->kind == SPAWN_COMMAND && add_command(spawn, command, error) < 0)
            return -1;
    }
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
    spec.is_held = false;
    spec.timed_since_ns = 0;
    spec.idle_machine = 0;
    spec.binding = (struct bind_request){
        .bind_to = parent->binding.bind_to == BIND_NONE ? BIND_NONE : BIND_DEFAULT,
        .cpus_per_rank = parent->binding.cpus_per_rank,
        .report = parent->binding.report,
        .cpu_list = parent->binding.cpu_list,
        .cpu_map = ""};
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

struct family_job *spawn_job(struct family *family, const struct family_job *parent,
                             struct bytes request, struct error *error)
{
    struct spawn_entry *items = mem_new(struct spawn_entry);
    size_t count = 0;
    struct msg_reader fields = msg_open_fields(request);
    while (msg_has_more(&fields)) {
        items = mem_grow(items, count, sizeof *items);
        items[count++] = spawn_entry_get(&fields);
    }
    struct items all = {items, items + count};
    struct family_job *job = NULL;
    int64_t asker;
    if (msg_end(&fields, error) == 0 &&
        number_parse(find(all, SPAWN_ASKER), 0, parent->spec.placement.size - 1, &asker, error) ==
            0 &&
        !(job = add_job(family, &parent->spec, (uint32_t)asker, all, error)))
        error_format_prefix(
            error, "rank %u on %s cannot spawn %s", (uint32_t)asker,
            family->layout->hosts.hosts[family_host_of(parent, (uint32_t)asker)].name,
            error_excerpt(find(all, SPAWN_PROGRAM)).text);
    free(items);
    return job;
}
