/* Joins the ranks' PMI engines to the job's store and mail, and the store to the route. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/pmi_line.h"
#include "pm/job/internal.h"
#include "pm/job/shared_table.h"

/* MPICH 4.0 crashes on a longer one. With none, libraries exchange host names instead. */
enum { MAX_MAPPING = 993 - PMI_MAX_KVSNAME - PMI_MAX_KEY - 5, MAPPING_BLOCK_SIZE = 40 };

static struct kvs *store_of(const struct member *member)
{
    return member->job->wireup.kvs;
}

static void pmi_reply(void *context, struct bytes line, int passed_fd)
{
    struct member *member = context;
    if (member->process)
        rank_reply(member->process, line, passed_fd);
}

static void count(const struct member *member, enum tally tally, uint64_t count)
{
    stopwatch_count(member->job->stopwatch, tally, count);
}

/* For a client of PMI, these count as observed even if they stay 0. */
static void pmi_joined_or_left(void *context, bool has_joined)
{
    struct member *member = context;
    static const enum tally seen[] = {TALLY_KEYS, TALLY_BYTES, TALLY_DAEMON_GETS, TALLY_TREE_GETS,
                                      TALLY_OWNER_GETS};
    if (has_joined && member->is_awaited)
        pmi_engine_tell_awaited(member->engine);
    member_note(member, has_joined ? LAP_CONTACT : LAP_FINALIZE);
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        count(member, seen[i], 0);
}

static void note_put(const struct member *member, struct bytes key, struct bytes value)
{
    member->job->wireup.has_put = true;
    member_note(member, LAP_PUT);
    count(member, TALLY_KEYS, 1);
    count(member, TALLY_BYTES, key.size + value.size);
}

static int pmi_put(void *member, struct bytes key, struct bytes value, struct error *error)
{
    note_put(member, key, value);
    return kvs_put(store_of(member), key, value, error);
}

static int pmi_post(void *context, struct bytes key, struct bytes value, struct error *error)
{
    struct member *member = context;
    note_put(member, key, value);
    return kvs_post(store_of(member), member->rank, key, value, error);
}

static void pmi_abort(void *member, int code, const char *message)
{
    member_abort(member, code, message);
}

static void pmi_put_attribute(void *context, const char *key, const char *value)
{
    struct member *member = context;
    attributes_put(member->job, key, value);
}

static void pmi_get_attribute(void *member, const char *key, bool waits)
{
    attributes_get(member, key, waits);
}

static struct kvs_counters pmi_counters(void *member)
{
    return kvs_counters(store_of(member));
}

static int pmi_segment(void *context, uint64_t size, struct error *error)
{
    struct member *member = context;
    return segment_open(&member->job->wireup.segment, size * member->job->members.count, error);
}

static void pmi_notice(void *context, const char *topic, const char *text)
{
    struct member *member = context;
    char *whole = mem_format("rank %u on %s: %s", member->rank, job_host(member->job), text);
    notices_add(member->job, topic, whole);
    free(whole);
}

static void pmi_fail(void *context, const char *reason)
{
    struct member *member = context;
    job_fail(member->job, EXIT_FAILURE, "rank %u on %s: %s", member->rank, job_host(member->job),
             reason);
}

static void pmi_get(void *context, struct bytes key)
{
    struct member *member = context;
    member_note(member, LAP_GET);
    kvs_get(store_of(member), member->index, key);
    count(member,
          pmi_engine_wait(member->engine) == PMI_WAIT_NONE ? TALLY_DAEMON_GETS : TALLY_TREE_GETS,
          1);
}

/* A later barrier with nothing to exchange may be that of MPI_Finalize, where a long wait is no
 * fault. */
static void note_wait(struct member *member)
{
    uint64_t fences = kvs_counters(store_of(member)).fences;
    departure_fail_if_doomed(member->job);
    if (!fences || member->job->wireup.has_put)
        activity_watch_for_stall(member->job, (uint32_t)fences + 1);
}

static int pmi_barrier(void *context, struct error *error)
{
    struct member *member = context;
    if (!pmi_engine_is_finalizing(member->engine))
        member_note(member, LAP_FENCE);
    if (kvs_enter_fence(store_of(member), error) < 0)
        return -1;
    note_wait(member);
    return 0;
}

static void pmi_ring(void *context, const char *value)
{
    struct member *member = context;
    member_note(member, LAP_FENCE);
    kvs_enter_ring(store_of(member), member->index, value);
    note_wait(member);
}

static void pmi_name(void *context, enum mail_kind action, const char *service, const char *port)
{
    struct member *member = context;
    struct msg body =
        name_request_encode(&(struct name_request){bytes_of(service), bytes_of(port)});
    mailbox_send(member->job, member->rank, (struct mail){action, .body = msg_bytes(&body)});
    msg_release(&body);
}

static void pmi_tell(void *context, uint32_t rank, const char *word)
{
    mailbox_send_to_rank(context, rank, (struct mail){MAIL_TELL, .body = bytes_of(word)});
}

static void pmi_spawn(void *context, struct msg *items)
{
    struct member *member = context;
    const struct job_spec *spec = &member->job->spec;
    struct mail_address launcher = {spec->name.origin, spec->id, MAIL_BOX_LAUNCHER};
    mailbox_send(member->job, member->rank,
                 (struct mail){MAIL_SPAWN, launcher, .body = msg_bytes(items)});
}

static void pmi_ask(void *context, uint32_t owner, struct bytes key)
{
    struct member *member = context;
    count(member, TALLY_OWNER_GETS, 1);
    kvs_ask(store_of(member), member->index, owner, key);
}

struct pmi_engine *wireup_engine(struct member *member)
{
    static const struct pmi_ops ops = {
        pmi_reply,   pmi_put,    pmi_post,  pmi_put_attribute, pmi_abort, pmi_counters,
        pmi_segment, pmi_notice, pmi_fail,  pmi_tell,          pmi_get,   pmi_get_attribute,
        pmi_barrier, pmi_name,   pmi_spawn, pmi_ring,          pmi_ask,   pmi_joined_or_left};
    return pmi_engine_create(&member->job->wireup.pmi, member->rank, member->app, &ops, member);
}

static struct pmi_engine *engine_of(const struct job *job, uint32_t client)
{
    return job->members.list[client].engine;
}

static void store_send(void *context, int edge, struct bytes message)
{
    struct job *job = context;
    stopwatch_count(job->stopwatch, TALLY_STORE_MESSAGES, 1);
    stopwatch_count(job->stopwatch, TALLY_STORE_BYTES, message.size);
    route_send(job, edge, message);
}

static int store_edge_toward(void *job, uint32_t rank)
{
    return route_edge_toward(job, rank);
}

static void store_released(void *context)
{
    struct job *job = context;
    job->wireup.has_put = false;
    for (uint32_t client = 0; client < job->members.count; client++) {
        stopwatch_note(job->stopwatch, client, LAP_RELEASE);
        pmi_engine_answer(engine_of(job, client), &(struct bytes){"", 0});
    }
}

static void store_got(void *context, uint32_t client, const struct bytes *value)
{
    struct job *job = context;
    stopwatch_note(job->stopwatch, client, LAP_GET);
    pmi_engine_answer(engine_of(job, client), value);
}

static void store_answered(void *job, uint32_t client, uint32_t owner, const struct bytes *value)
{
    pmi_engine_posted(engine_of(job, client), owner, value);
}

static void store_ring_closed(void *context, uint32_t client, uint32_t position, const char *left,
                              const char *right)
{
    struct job *job = context;
    stopwatch_note(job->stopwatch, client, LAP_RELEASE);
    pmi_engine_ring_closed(engine_of(job, client), position, left, right);
}

static bool store_may_end_meeting(void *job, const struct kvs_meeting *meeting)
{
    return mailbox_meet(job, meeting);
}

static void store_meeting_ended(void *job, struct bytes message)
{
    pmix_link_end_meeting(job, message);
}

static void store_awaited(void *job, uint32_t owner)
{
    struct member *member = members_find(job, owner);
    if (!member)
        return;
    member->is_awaited = true;
    if (member->engine && pmi_engine_has_joined(member->engine))
        pmi_engine_tell_awaited(member->engine);
}

static int preset_mapping(struct job *job, const char *key, enum placement_form form, size_t limit,
                          struct error *error)
{
    char *text = mem_resize(NULL, limit + 1);
    int result = 0;
    if (placement_format(&job->spec.placement, form, text, limit + 1))
        result = kvs_preset(job->wireup.kvs, bytes_of(key), bytes_of(text), error);
    free(text);
    return result;
}

int wireup_init(struct job *job, struct error *error)
{
    static const struct kvs_ops ops = {
        store_send,        store_edge_toward,     store_released,      store_got,    store_answered,
        store_ring_closed, store_may_end_meeting, store_meeting_ended, store_awaited};
    struct job_wireup *wireup = &job->wireup;
    const struct job_spec *spec = &job->spec;
    wireup->table = shared_table_create(error);
    if (!wireup->table)
        return -1;
    wireup->pmi = (struct pmi_job){.kvsname = job_name_kvs(&spec->name),
                                   .host = job_host(job),
                                   .size = spec->placement.size,
                                   .universe_size = spec->universe_size,
                                   .table_fd = wireup->table->reader_fd,
                                   .node = job->members.node,
                                   .local_count = job->members.count,
                                   .local_ranks = job->members.ranks};
    struct job_name parent = job_spec_parent(spec);
    if (spec->name.spawn)
        wireup->pmi.spawner = job_name_kvs(&parent);
    struct kvs_config config = {.job = spec->id,
                                .size = spec->placement.size,
                                .clients = job->members.count,
                                .branches = job->branch_count,
                                .is_root = route_is_root(job),
                                .threshold = spec->kvs_threshold,
                                .table = wireup->table->table};
    wireup->kvs = kvs_create(&config, &ops, job);
    for (const char **pair = spec->presets; pair[0] && pair[1]; pair += 2)
        if (kvs_preset(wireup->kvs, bytes_of(pair[0]), bytes_of(pair[1]), error) < 0)
            return -1;
    if (preset_mapping(job, PMI_MAPPING_KEY, PLACEMENT_EVERY_RANK, MAX_MAPPING, error) < 0)
        return -1;
    if (!placement_format(&spec->placement, PLACEMENT_ONE_PASS, wireup->pmi.placement,
                          sizeof wireup->pmi.placement))
        *wireup->pmi.placement = '\0';
    return preset_mapping(job, PMI_PLACEMENT_KEY, PLACEMENT_ONE_PASS,
                          (size_t)(spec->placement.block_count + 2) * MAPPING_BLOCK_SIZE, error);
}

void wireup_release(struct job *job)
{
    kvs_destroy(job->wireup.kvs);
    shared_table_destroy(job->wireup.table);
    segment_close(&job->wireup.segment);
}
