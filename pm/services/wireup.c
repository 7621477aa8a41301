#include "pm/services/wireup.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/services/notices.h"
#include "pm/services/pmi.h"
#include "pm/services/shared_table.h"
#include "pm/services/timing.h"

_Static_assert((int)KVS_UP == EDGE_UP && (int)KVS_HERE == EDGE_HERE,
               "the store's edges are the route's");

/* MPICH 4.0 crashes on a longer one. With none, libraries exchange host names instead. */
enum { MAX_MAPPING = 993 - PMI_MAX_KVSNAME - PMI_MAX_KEY - 5, MAPPING_BLOCK_SIZE = 40 };

struct wireup {
    struct shared_table *table;
    struct kvs *kvs;
    struct kvs_ops ops;
    bool has_put; /* since the last fence */
    enum { MAPPING_WHOLE, MAPPING_REPEATS, MAPPING_ABSENT } mapping;
};

static struct wireup *state_of(const struct job *job)
{
    return job_state(job, &wireup_service);
}

struct kvs *wireup_store(const struct job *job)
{
    return state_of(job)->kvs;
}

struct kvs_ops *wireup_store_ops(struct job *job)
{
    return &state_of(job)->ops;
}

uint32_t wireup_barrier(const struct job *job)
{
    return (uint32_t)kvs_counters(wireup_store(job)).fences + 1;
}

bool wireup_is_starting(const struct job *job)
{
    return wireup_barrier(job) == 1 || state_of(job)->has_put;
}

bool wireup_mapping_repeats(const struct job *job)
{
    return state_of(job)->mapping == MAPPING_REPEATS;
}

/* MPICH and its kin put this key when they have no mapping. */
static void warn_if_host_name(struct job *job, struct bytes key)
{
    if (state_of(job)->mapping != MAPPING_WHOLE && text_starts(key.data, "hostname["))
        notices_add(
            job, "mapping",
            "this placement is too long for PMI_process_mapping, so every rank fetches "
            "the host name of every other, which is slow; give each host consecutive ranks");
}

static void note_put(const struct member *member, struct bytes key, struct bytes value)
{
    state_of(member->job)->has_put = true;
    timing_note(member, LAP_PUT);
    timing_count(member->job, TALLY_KEYS, 1);
    timing_count(member->job, TALLY_BYTES, key.size + value.size);
}

static int on_put(void *context, struct bytes key, struct bytes value, struct error *error)
{
    struct member *member = context;
    note_put(member, key, value);
    warn_if_host_name(member->job, key);
    return kvs_put(wireup_store(member->job), key, value, error);
}

static struct kvs_poster poster_for(const struct member *member, uint32_t rank)
{
    return (struct kvs_poster){rank, pmi_service_program(member).generation};
}

static int on_post(void *context, struct bytes key, struct bytes value, struct error *error)
{
    struct member *member = context;
    note_put(member, key, value);
    return kvs_post(wireup_store(member->job), poster_for(member, member->rank), key, value, error);
}

static struct kvs_counters on_counters(void *context)
{
    struct member *member = context;
    return kvs_counters(wireup_store(member->job));
}

static void on_get(void *context, struct bytes key)
{
    struct member *member = context;
    timing_note(member, LAP_GET);
    kvs_get(wireup_store(member->job), member->index, key);
    bool is_answered = pmi_engine_wait(pmi_service_engine(member)) == PMI_WAIT_NONE;
    timing_count(member->job, is_answered ? TALLY_DAEMON_GETS : TALLY_TREE_GETS, 1);
}

static int on_barrier(void *context, struct error *error)
{
    struct member *member = context;
    if (!pmi_engine_is_finalizing(pmi_service_engine(member)))
        timing_note(member, LAP_FENCE);
    if (kvs_enter_fence(wireup_store(member->job), error) < 0)
        return -1;
    member_announce(member, RANK_FENCED);
    return 0;
}

static void on_ring(void *context, const char *value)
{
    struct member *member = context;
    timing_note(member, LAP_FENCE);
    kvs_enter_ring(wireup_store(member->job), member->index, value);
    member_announce(member, RANK_FENCED);
}

static void on_ask(void *context, uint32_t owner, struct bytes key)
{
    struct member *member = context;
    timing_count(member->job, TALLY_OWNER_GETS, 1);
    kvs_ask(wireup_store(member->job), member->index, poster_for(member, owner), key);
}

static void store_send(void *job, int edge, struct bytes message)
{
    timing_count(job, TALLY_STORE_MESSAGES, 1);
    timing_count(job, TALLY_STORE_BYTES, message.size);
    route_send(job_route(job), edge, message);
}

static int store_edge_toward(void *job, uint32_t rank)
{
    return route_edge_toward(job_route(job), rank);
}

static void store_released(void *job)
{
    const struct job_share *share = job_share(job);
    state_of(job)->has_put = false;
    for (uint32_t i = 0; i < share->count; i++) {
        timing_note(&share->members[i], LAP_RELEASE);
        pmi_engine_answer(pmi_service_engine(&share->members[i]), &(struct bytes){"", 0});
    }
}

static void store_got(void *job, uint32_t client, const struct bytes *value)
{
    const struct member *member = &job_share(job)->members[client];
    timing_note(member, LAP_GET);
    pmi_engine_answer(pmi_service_engine(member), value);
}

static void store_answered(void *job, uint32_t client, struct kvs_poster owner,
                           const struct bytes *value)
{
    const struct member *member = &job_share(job)->members[client];
    if (pmi_service_program(member).generation == owner.generation)
        pmi_engine_posted(pmi_service_engine(member), owner.rank, value);
}

static void store_ring_closed(void *job, uint32_t client, uint32_t position, const char *left,
                              const char *right)
{
    const struct member *member = &job_share(job)->members[client];
    timing_note(member, LAP_RELEASE);
    pmi_engine_ring_closed(pmi_service_engine(member), position, left, right);
}

static void store_awaited(void *job, struct kvs_poster owner)
{
    const struct member *member = job_find_member(job, owner.rank);
    if (member && pmi_service_program(member).has_begun &&
        pmi_service_program(member).generation == owner.generation)
        pmi_engine_tell_awaited(pmi_service_engine(member));
}

static void greet(const struct member *member)
{
    /* For a client of PMI, these count as observed even if they stay 0. */
    static const enum tally seen[] = {TALLY_KEYS, TALLY_BYTES, TALLY_DAEMON_GETS, TALLY_TREE_GETS,
                                      TALLY_OWNER_GETS};
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        timing_count(member->job, seen[i], 0);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_JOINED && pmi_engine_has_joined(pmi_service_engine(member)))
        greet(member);
    if (event == RANK_BEGAN_PROGRAM &&
        kvs_is_awaited(wireup_store(member->job), poster_for(member, member->rank)))
        pmi_engine_tell_awaited(pmi_service_engine(member));
    /* After a failure, answers would only make other ranks fail too, and race with the cause. */
    if (event == RANK_ENDED_PROGRAM && !job_is_ending(member->job))
        kvs_owner_moved_on(wireup_store(member->job), poster_for(member, member->rank));
    if (event == RANK_EXITED && !job_is_ending(member->job))
        kvs_owner_exited(wireup_store(member->job), member->rank);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    if (wireup_store(job) && kvs_receive(wireup_store(job), edge, msg, error) < 0)
        job_fail(job, EXIT_FAILURE, "on %s: %s", job_host(job), error->text);
    return 0;
}

/* Returns 0 if it is too long, and else 1. */
static int preset_mapping(struct job *job, const char *key, enum placement_form form, size_t limit,
                          struct error *error)
{
    char *text = mem_resize(NULL, limit + 1);
    int result = 0;
    if (placement_format(&job_spec(job)->placement, form, text, limit + 1))
        result = kvs_preset(wireup_store(job), bytes_of(key), bytes_of(text), error) < 0 ? -1 : 1;
    free(text);
    return result;
}

static bool names_intel_algorithm(const char *const *entries)
{
    return environment_find(entries, INTEL_NODEMAP_VARIABLE) &&
           !text_is(environment_find(entries, INTEL_NODEMAP_VARIABLE), INTEL_NODEMAP_BY_NAMES);
}

/* Intel MPI does not repeat a pass, and has to be told to leave the mapping alone. */
static bool may_repeat(const struct job_spec *spec)
{
    bool is_overruled = names_intel_algorithm(spec->environment);
    for (uint32_t i = 0; i < spec->app_count; i++)
        is_overruled |= names_intel_algorithm(spec->apps[i].variables);
    return !is_overruled;
}

static int preset_process_mapping(struct job *job, struct error *error)
{
    int fits = preset_mapping(job, PMI_MAPPING_KEY, PLACEMENT_EVERY_RANK, MAX_MAPPING, error);
    if (fits)
        return fits;
    if (may_repeat(job_spec(job)))
        fits = preset_mapping(job, PMI_MAPPING_KEY, PLACEMENT_ONE_PASS, MAX_MAPPING, error);
    state_of(job)->mapping = fits ? MAPPING_REPEATS : MAPPING_ABSENT;
    return fits;
}

static int preset(struct job *job, struct error *error)
{
    const struct job_spec *spec = job_spec(job);
    for (const char **pair = spec->presets; pair[0] && pair[1]; pair += 2)
        if (kvs_preset(wireup_store(job), bytes_of(pair[0]), bytes_of(pair[1]), error) < 0)
            return -1;
    if (preset_process_mapping(job, error) < 0)
        return -1;
    return preset_mapping(job, PMI_PLACEMENT_KEY, PLACEMENT_ONE_PASS,
                          (size_t)(spec->placement.block_count + 2) * MAPPING_BLOCK_SIZE, error);
}

static void offer_requests(struct pmi_ops *ops)
{
    ops->put = on_put;
    ops->post = on_post;
    ops->counters = on_counters;
    ops->get = on_get;
    ops->barrier = on_barrier;
    ops->ring = on_ring;
    ops->ask = on_ask;
}

static int start(struct job *job, struct error *error)
{
    struct wireup *wireup = state_of(job);
    if (!(wireup->table = shared_table_create(error)))
        return -1;
    wireup->ops = (struct kvs_ops){.send = store_send,
                                   .edge_toward = store_edge_toward,
                                   .released = store_released,
                                   .got = store_got,
                                   .answered = store_answered,
                                   .ring_closed = store_ring_closed,
                                   .awaited = store_awaited};
    struct kvs_config config = {.job = job_spec(job)->id,
                                .size = job_spec(job)->placement.size,
                                .clients = job_share(job)->count,
                                .branches = route_branch_count(job_route(job)),
                                .is_root = job_is_root(job),
                                .threshold = job_spec(job)->kvs_threshold,
                                .table = wireup->table->table};
    wireup->kvs = kvs_create(&config, &wireup->ops, job);
    if (preset(job, error) < 0) {
        kvs_destroy(wireup->kvs);
        wireup->kvs = NULL;
        return -1;
    }
    offer_requests(pmi_service_ops(job));
    pmi_service_offer_table(job, wireup->table->reader_fd);
    return 0;
}

static void release(struct job *job)
{
    kvs_destroy(wireup_store(job));
    shared_table_destroy(state_of(job)->table);
}

static const struct job_handler handlers[] = {
    {MSG_KVS_ARRIVE, FROM_BRANCH, receive},
    {MSG_KVS_RELEASE, FROM_UPSTREAM, receive},
    {MSG_KVS_FETCH, FROM_BRANCH, receive},
    {MSG_KVS_VALUE, FROM_UPSTREAM, receive},
    {MSG_KVS_PULL, FROM_BRANCH, receive},
    {MSG_KVS_BATCH, FROM_UPSTREAM, receive},
    {MSG_KVS_ASK, FROM_EITHER, receive},
    {MSG_KVS_ANSWER, FROM_EITHER, receive},
    {MSG_KVS_RING, FROM_EITHER, receive},
    {MSG_KVS_GROUP_FENCE, FROM_EITHER, receive},
    {0},
};

const struct job_service wireup_service = {
    .state_size = sizeof(struct wireup),
    .handlers = handlers,
    .start = start,
    .rank_changed = on_rank_changed,
    .release = release,
};
