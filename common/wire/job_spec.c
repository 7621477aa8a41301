#include "common/wire/job_spec.h"

#include <stdlib.h>

#include "common/memory.h"

static void put_layout(struct msg *msg, const struct job_spec *spec)
{
    msg_put_number(msg, spec->placement.size);
    msg_put_number(msg, spec->placement.block_count);
    for (uint32_t i = 0; i < spec->placement.block_count; i++) {
        msg_put_number(msg, spec->placement.blocks[i].first_node);
        msg_put_number(msg, spec->placement.blocks[i].nodes);
        msg_put_number(msg, spec->placement.blocks[i].ranks_each);
    }
    daemon_runs_put(msg, &spec->nodes);
    daemon_runs_put(msg, &spec->nodes);
}

static int get_layout(struct msg_reader *msg, struct job_spec *spec, struct error *error)
{
    spec->placement.size = (uint32_t)msg_get_number(msg, PLACEMENT_MAX_RANKS);
    for (uint32_t left = msg_get_count(msg); left; left--) {
        uint32_t first_node = msg_get_u32(msg);
        uint32_t nodes = msg_get_u32(msg);
        if (placement_append(&spec->placement, first_node, nodes, msg_get_u32(msg), error) < 0)
            return -1;
    }
    uint64_t nodes = daemon_runs_get(msg, &spec->nodes);
    spec->share_offset = msg->offset;
    daemon_runs_get(msg, &spec->share);
    if (!spec->placement.size || !nodes || nodes != spec->placement.node_count)
        msg->malformed = true;
    return 0;
}

static void put_apps(struct msg *msg, const struct job_spec *spec)
{
    msg_put_number(msg, spec->app_count);
    for (const struct job_app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        msg_put_number(msg, app->ranks);
        msg_put_texts(msg, app->argv);
        msg_put_text(msg, app->directory);
        msg_put_text(msg, app->search);
        msg_put_number(msg, app->passes_all);
        msg_put_texts(msg, app->passed);
        msg_put_texts(msg, app->variables);
    }
}

/* Returns their ranks. */
static uint64_t get_apps(struct msg_reader *msg, struct job_spec *spec)
{
    uint64_t ranks = 0;
    for (uint32_t left = msg_get_count(msg); left && !msg->malformed; left--) {
        spec->apps = mem_grow(spec->apps, spec->app_count, sizeof *spec->apps);
        struct job_app *app = &spec->apps[spec->app_count++];
        ranks += app->ranks = msg_get_u32(msg);
        app->argv = msg_get_texts(msg);
        app->directory = msg_get_text(msg);
        app->search = msg_get_text(msg);
        app->passes_all = msg_get_flag(msg);
        app->passed = msg_get_texts(msg);
        app->variables = msg_get_texts(msg);
        msg->malformed |= !app->argv[0];
    }
    return ranks;
}

static void put_kin(struct msg *msg, const struct job_spec *spec)
{
    msg_put_number(msg, spec->name.family);
    msg_put_number(msg, spec->name.origin);
    msg_put_number(msg, spec->name.secret);
    msg_put_number(msg, spec->name.spawn);
    msg_put_number(msg, spec->parent.spawn);
    msg_put_number(msg, spec->parent.rank);
    msg_put_number(msg, spec->parent.waits);
    msg_put_texts(msg, spec->presets ? spec->presets : (const char *[]){NULL});
}

static void get_kin(struct msg_reader *msg, struct job_spec *spec)
{
    spec->name.family = msg_get_number(msg, UINT64_MAX);
    spec->name.origin = msg_get_u32(msg);
    spec->name.secret = msg_get_number(msg, UINT64_MAX);
    spec->name.spawn = msg_get_u32(msg);
    spec->parent.spawn = msg_get_u32(msg);
    spec->parent.rank = msg_get_u32(msg);
    spec->parent.waits = msg_get_flag(msg);
    spec->presets = msg_get_texts(msg);
}

struct msg job_spec_encode(const struct job_spec *spec)
{
    struct msg msg = msg_begin(MSG_JOB, spec->id);
    put_kin(&msg, spec);
    msg_put_number(&msg, spec->number);
    msg_put_text(&msg, spec->alias ? spec->alias : "");
    put_apps(&msg, spec);
    msg_put_texts(&msg, spec->environment);
    msg_put_number(&msg, spec->input_rank);
    msg_put_number(&msg, spec->umask);
    for (size_t i = 0; i < COUNT_OF(spec->soft_limits); i++)
        msg_put_number(&msg, spec->soft_limits[i]);
    msg_put_number(&msg, spec->universe_size);
    msg_put_number(&msg, spec->grace_ms);
    msg_put_number(&msg, spec->kvs_threshold);
    msg_put_number(&msg, spec->timed_since_ns);
    msg_put_number(&msg, spec->on_bundled_mpi);
    msg_put_number(&msg, spec->keep_going);
    msg_put_number(&msg, spec->is_held);
    msg_put_number(&msg, spec->protocols);
    msg_put_text(&msg, spec->hosts ? spec->hosts : "");
    bind_request_put(&msg, &spec->binding);
    put_layout(&msg, spec);
    return msg;
}

int job_spec_decode(struct job_spec *spec, struct msg_reader *msg, struct error *error)
{
    *spec = (struct job_spec){.id = msg->job};
    get_kin(msg, spec);
    spec->number = msg_get_u32(msg);
    spec->alias = msg_get_text(msg);
    uint64_t ranks = get_apps(msg, spec);
    spec->environment = msg_get_texts(msg);
    spec->input_rank = msg_get_u32(msg);
    spec->umask = (uint32_t)msg_get_number(msg, 0777);
    for (size_t i = 0; i < COUNT_OF(spec->soft_limits); i++)
        spec->soft_limits[i] = msg_get_number(msg, UINT64_MAX);
    spec->universe_size = (uint32_t)msg_get_number(msg, INT32_MAX);
    spec->grace_ms = msg_get_u32(msg);
    spec->kvs_threshold = (uint32_t)msg_get_number(msg, PROTOCOL_MAX_KVS_THRESHOLD);
    spec->timed_since_ns = msg_get_number(msg, UINT64_MAX);
    spec->on_bundled_mpi = msg_get_flag(msg);
    spec->keep_going = msg_get_flag(msg);
    spec->is_held = msg_get_flag(msg);
    spec->protocols = (enum job_protocols)msg_get_number(msg, JOB_ONLY_PMIX);
    spec->hosts = msg_get_text(msg);
    spec->binding = bind_request_get(msg);
    if (get_layout(msg, spec, error) < 0)
        return -1;
    msg->malformed |= !spec->id || ranks != spec->placement.size;
    return msg_end(msg, error);
}

int job_spec_open(struct job_spec *spec, struct bytes message, struct error *error)
{
    struct msg_reader msg;
    *spec = (struct job_spec){0};
    return msg_open(&msg, message, error) < 0 ? -1 : job_spec_decode(spec, &msg, error);
}

void job_spec_release(struct job_spec *spec)
{
    for (uint32_t i = 0; i < spec->app_count; i++) {
        free(spec->apps[i].argv);
        free(spec->apps[i].passed);
        free(spec->apps[i].variables);
    }
    free(spec->apps);
    free(spec->environment);
    free(spec->presets);
    free(spec->nodes.list);
    free(spec->share.list);
    placement_release(&spec->placement);
    *spec = (struct job_spec){0};
}

struct msg job_spec_reshare(const struct job_spec *spec, struct bytes message,
                            const struct daemon_runs *share)
{
    struct msg msg = {0};
    msg_put_fields(&msg, (struct bytes){message.data, spec->share_offset});
    daemon_runs_put(&msg, share);
    return msg;
}

uint32_t job_spec_daemon_of(const struct job_spec *spec, uint32_t rank)
{
    return daemon_runs_at(&spec->nodes, placement_node_of(&spec->placement, rank));
}

uint32_t job_spec_app_of(const struct job_spec *spec, uint32_t rank)
{
    uint32_t app = 0;
    for (; rank >= spec->apps[app].ranks; app++)
        rank -= spec->apps[app].ranks;
    return app;
}

struct job_name job_spec_parent(const struct job_spec *spec)
{
    struct job_name parent = spec->name;
    parent.spawn = spec->parent.spawn;
    return parent;
}

struct error job_spec_command(const struct job_spec *spec)
{
    struct error command = {""};
    for (const char **word = spec->apps[0].argv;
         *word && strlen(command.text) + 1 < sizeof command.text; word++)
        error_format(&command, "%s%s%s", command.text, *command.text ? " " : "", *word);
    return command;
}
