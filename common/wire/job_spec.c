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
    msg_put_number(msg, spec->run_count);
    for (uint32_t i = 0; i < spec->run_count; i++) {
        msg_put_number(msg, spec->runs[i].first_daemon);
        msg_put_number(msg, spec->runs[i].count);
    }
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
    uint64_t nodes = 0;
    spec->run_count = msg_get_count(msg);
    spec->runs = mem_array(spec->run_count, sizeof *spec->runs);
    for (uint32_t i = 0; i < spec->run_count; i++) {
        spec->runs[i].first_daemon = (uint32_t)msg_get_number(msg, PLACEMENT_MAX_NODES);
        spec->runs[i].count = (uint32_t)msg_get_number(msg, PLACEMENT_MAX_NODES);
        nodes += spec->runs[i].count;
    }
    if (!spec->placement.size || !nodes || nodes != spec->placement.node_count)
        msg->malformed = true;
    return 0;
}

struct msg job_spec_encode(const struct job_spec *spec)
{
    struct msg msg = msg_begin(MSG_JOB, spec->id);
    msg_put_texts(&msg, spec->argv);
    msg_put_texts(&msg, spec->environment);
    msg_put_text(&msg, spec->directory);
    msg_put_number(&msg, spec->umask);
    for (size_t i = 0; i < COUNT_OF(spec->soft_limits); i++)
        msg_put_number(&msg, spec->soft_limits[i]);
    msg_put_number(&msg, spec->universe_size);
    msg_put_number(&msg, spec->grace_ms);
    msg_put_number(&msg, spec->kvs_threshold);
    msg_put_number(&msg, spec->on_bundled_mpi);
    put_layout(&msg, spec);
    return msg;
}

int job_spec_decode(struct job_spec *spec, struct msg_reader *msg, struct error *error)
{
    *spec = (struct job_spec){.id = msg->job};
    spec->argv = msg_get_texts(msg);
    spec->environment = msg_get_texts(msg);
    spec->directory = msg_get_text(msg);
    spec->umask = (uint32_t)msg_get_number(msg, 0777);
    for (size_t i = 0; i < COUNT_OF(spec->soft_limits); i++)
        spec->soft_limits[i] = msg_get_number(msg, UINT64_MAX);
    spec->universe_size = (uint32_t)msg_get_number(msg, INT32_MAX);
    spec->grace_ms = msg_get_u32(msg);
    spec->kvs_threshold = (uint32_t)msg_get_number(msg, PROTOCOL_MAX_KVS_THRESHOLD);
    spec->on_bundled_mpi = msg_get_flag(msg);
    if (!spec->id || !spec->argv[0])
        msg->malformed = true;
    return get_layout(msg, spec, error) < 0 ? -1 : msg_end(msg, error);
}

void job_spec_release(struct job_spec *spec)
{
    free(spec->argv);
    free(spec->environment);
    free(spec->runs);
    placement_release(&spec->placement);
    *spec = (struct job_spec){0};
}

void job_spec_add_node(struct job_spec *spec, uint32_t daemon)
{
    struct daemon_run *last = spec->run_count ? &spec->runs[spec->run_count - 1] : NULL;
    if (last && last->first_daemon + last->count == daemon) {
        last->count++;
        return;
    }
    spec->runs = mem_grow(spec->runs, spec->run_count, sizeof *spec->runs);
    spec->runs[spec->run_count++] = (struct daemon_run){daemon, 1};
}

uint32_t job_spec_daemon_of(const struct job_spec *spec, uint32_t rank)
{
    uint32_t node = placement_node_of(&spec->placement, rank);
    const struct daemon_run *run = spec->runs;
    for (; node >= run->count; run++)
        node -= run->count;
    return run->first_daemon + node;
}

bool job_spec_node_of(const struct job_spec *spec, uint32_t daemon, uint32_t *node)
{
    uint32_t before = 0;
    for (const struct daemon_run *run = spec->runs; run < spec->runs + spec->run_count; run++) {
        if (daemon >= run->first_daemon && daemon - run->first_daemon < run->count) {
            *node = before + daemon - run->first_daemon;
            return true;
        }
        before += run->count;
    }
    return false;
}

uint32_t job_spec_nodes_within(const struct job_spec *spec, uint32_t first, uint32_t end)
{
    uint32_t nodes = 0;
    for (const struct daemon_run *run = spec->runs; run < spec->runs + spec->run_count; run++) {
        uint32_t low = MAX(first, run->first_daemon);
        uint32_t high = MIN(end, run->first_daemon + run->count);
        nodes += high > low ? high - low : 0;
    }
    return nodes;
}
