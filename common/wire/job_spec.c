#include "common/wire/job_spec.h"

#include <stdlib.h>

#include "common/memory.h"

RECORD(job_name)
{
    codec_u64(codec, &self->family);
    codec_u32(codec, &self->origin);
    codec_u64(codec, &self->secret);
    codec_u32(codec, &self->spawn);
}

RECORD(placement_block)
{
    codec_u32(codec, &self->first_node);
    codec_u32(codec, &self->nodes);
    codec_u32(codec, &self->ranks_each);
}

/* The reader appends the blocks anew, which checks them and works out the rest. */
RECORD(placement)
{
    struct placement sent = *self;
    struct error unused;
    CODEC_NUMBER(codec, &self->size, PLACEMENT_MAX_RANKS);
    CODEC_LIST(codec, &sent.blocks, &sent.block_count, placement_block);
    if (!codec->reads)
        return;
    for (uint32_t i = 0; i < sent.block_count && !codec_has_failed(codec); i++)
        codec_require(codec, placement_append(self, sent.blocks[i].first_node, sent.blocks[i].nodes,
                                              sent.blocks[i].ranks_each, &unused) == 0);
    free(sent.blocks);
}

RECORD(job_spec)
{
    job_name_fields(codec, &self->name);
    codec_u32(codec, &self->parent.spawn);
    codec_u32(codec, &self->parent.rank);
    codec_flag(codec, &self->parent.waits);
    codec_texts(codec, &self->presets);
    codec_u32(codec, &self->number);
    codec_text(codec, &self->alias);
    CODEC_LIST(codec, &self->apps, &self->app_count, job_app);
    codec_texts(codec, &self->environment);
    codec_u32(codec, &self->input_rank);
    codec_text(codec, &self->input_ranks);
    CODEC_NUMBER(codec, &self->umask, 0777);
    for (size_t i = 0; i < COUNT_OF(self->soft_limits); i++)
        codec_u64(codec, &self->soft_limits[i]);
    CODEC_NUMBER(codec, &self->universe_size, INT32_MAX);
    codec_u32(codec, &self->slot_width);
    codec_u32(codec, &self->grace_ms);
    codec_u32(codec, &self->idle_machine);
    CODEC_NUMBER(codec, &self->kvs_threshold, PROTOCOL_MAX_KVS_THRESHOLD);
    codec_u64(codec, &self->timed_since_ns);
    codec_flag(codec, &self->on_bundled_mpi);
    codec_flag(codec, &self->keep_going);
    codec_flag(codec, &self->merges_streams);
    codec_flag(codec, &self->lists_exit_codes);
    codec_flag(codec, &self->is_on_terminal);
    CODEC_NUMBER(codec, &self->window.ws_row, UINT16_MAX);
    CODEC_NUMBER(codec, &self->window.ws_col, UINT16_MAX);
    codec_flag(codec, &self->has_pmi_port);
    codec_flag(codec, &self->is_held);
    CODEC_NUMBER(codec, &self->verbosity, LOG_DETAIL);
    CODEC_NUMBER(codec, &self->protocols, JOB_ONLY_PMIX);
    codec_text(codec, &self->hosts);
    bind_request_fields(codec, &self->binding);
    rank_cpus_fields(codec, &self->rank_cpus);
    staging_fields(codec, &self->staging);
    placement_fields(codec, &self->placement);
    daemon_runs_fields(codec, &self->nodes);
}

struct msg job_spec_encode(const struct job_spec *spec)
{
    struct msg msg = msg_begin(MSG_JOB, spec->id);
    job_spec_put(&msg, spec);
    daemon_runs_put(&msg, &spec->nodes);
    return msg;
}

static bool is_consistent(const struct job_spec *spec)
{
    uint64_t ranks = 0;
    for (uint32_t i = 0; i < spec->app_count; i++)
        ranks += spec->apps[i].ranks;
    return spec->id && ranks && ranks == spec->placement.size && spec->placement.node_count &&
           daemon_runs_length(&spec->nodes) == spec->placement.node_count;
}

int job_spec_decode(struct job_spec *spec, struct msg_reader *msg, struct error *error)
{
    *spec = job_spec_get(msg);
    spec->id = msg->job;
    spec->share_offset = msg->offset;
    spec->share = daemon_runs_get(msg);
    msg->malformed |= !is_consistent(spec);
    return msg_end(msg, error);
}

int job_spec_open(struct job_spec *spec, struct bytes message, struct error *error)
{
    struct msg_reader msg;
    *spec = (struct job_spec){0};
    return msg_open(&msg, message, error) < 0 ? -1 : job_spec_decode(spec, &msg, error);
}

void job_app_release(struct job_app *app)
{
    free(app->argv);
    free(app->passed);
    free(app->withheld);
    free(app->variables);
}

void job_spec_release(struct job_spec *spec)
{
    for (uint32_t i = 0; i < spec->app_count; i++)
        job_app_release(&spec->apps[i]);
    free(spec->staging.paths);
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

struct phrase job_command(const char *const *argv)
{
    struct phrase command = {""};
    for (const char *const *word = argv;
         word && *word && strlen(command.text) + 1 < sizeof command.text; word++)
        command = phrase_format("%s%s%s", command.text, *command.text ? " " : "", *word);
    return command;
}

const char *job_app_variable(const struct job_spec *spec, const struct job_app *app,
                             const char *name)
{
    const char *const *lists[] = {spec->environment, app->variables}, *value = NULL;
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *const *entry = lists[i]; *entry; entry++)
            if (text_starts(*entry, name) && (*entry)[length] == '=')
                value = *entry + length + 1;
    return value;
}
