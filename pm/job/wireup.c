/* Joins the ranks' PMI engines to the job's store, and the store to the route.
 *
 * It also ends a barrier that cannot complete. The first rank to exit is reported up, and the root
 * tells everyone. That notice follows the release of every barrier that the rank took part in, so
 * whoever is in a barrier after it would wait for ever. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "pm/job/internal.h"
#include "pm/job/shared_table.h"

/* MPICH 4.0 crashes on a longer one. With none, libraries exchange host names instead. */
enum { MAX_MAPPING = 993 - PMI_MAX_KVSNAME - PMI_MAX_KEY - 5, MAPPING_BLOCK_SIZE = 40 };

static struct kvs *store_of(const struct member *member)
{
    return member->job->wireup.kvs;
}

static void fail_if_barrier_is_doomed(struct job *job)
{
    if (job->wireup.departed && job->wireup.kvs && kvs_in_fence(job->wireup.kvs))
        job_fail(job, EXIT_FAILURE,
                 "%s exited while other ranks wait for it in a barrier; "
                 "every rank must call MPI_Init and MPI_Finalize",
                 job->wireup.departed);
}

static struct msg departure_message(const struct job *job, const char *who)
{
    struct msg msg = msg_begin(MSG_DEPARTED, job->spec.id);
    msg_put_text(&msg, who);
    return msg;
}

static void announce_departure(struct job *job, const char *who)
{
    if (job->wireup.departed)
        return;
    job->wireup.departed = mem_string(who);
    job->wireup.departure_reported = true;
    struct msg msg = departure_message(job, who);
    route_send_down(job, msg_bytes(&msg));
    msg_release(&msg);
    fail_if_barrier_is_doomed(job);
}

static void report_departure(struct job *job, const char *who)
{
    if (route_is_root(job)) {
        announce_departure(job, who);
    } else if (!job->wireup.departure_reported) {
        struct msg msg = departure_message(job, who);
        route_post(job, KVS_UP, &msg);
        job->wireup.departure_reported = true;
    }
}

int wireup_receive_departed(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    const char *who = msg_get_text(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (edge == KVS_UP)
        announce_departure(job, who);
    else
        report_departure(job, who);
    return 0;
}

void wireup_note_exit(struct member *member)
{
    struct job *job = member->job;
    /* After a failure, answers would only make other ranks fail too, and race with the cause. */
    if (job->failed || job->cancelled)
        return;
    kvs_owner_exited(store_of(member), member->rank);
    if (!job->wireup.departure_reported) {
        char *who = mem_format("rank %u on %s", member->rank, job_host(job));
        report_departure(job, who);
        free(who);
    }
}

static void pmi_reply(void *context, struct bytes line, int passed_fd)
{
    struct member *member = context;
    if (member->process)
        rank_reply(member->process, line, passed_fd);
}

static int pmi_put(void *member, struct bytes key, struct bytes value, struct error *error)
{
    return kvs_put(store_of(member), key, value, error);
}

static int pmi_post(void *context, struct bytes key, struct bytes value, struct error *error)
{
    struct member *member = context;
    return kvs_post(store_of(member), member->rank, key, value, error);
}

static void pmi_abort(void *context, int code, const char *message)
{
    struct member *member = context;
    int status = code & UINT8_MAX;
    job_fail(member->job, code && !status ? EXIT_FAILURE : status,
             "rank %u on %s aborted the job with code %d%s%s", member->rank, job_host(member->job),
             code, *message ? ": " : "", error_one_line(message).text);
}

static struct kvs_counters pmi_counters(void *member)
{
    return kvs_counters(store_of(member));
}

static int pmi_segment(void *context, uint64_t size, struct error *error)
{
    struct member *member = context;
    return segment_open(&member->job->wireup.segment, size, error);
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
    kvs_get(store_of(member), member->index, key);
}

static int pmi_barrier(void *context, struct error *error)
{
    struct member *member = context;
    if (kvs_enter_fence(store_of(member), error) < 0)
        return -1;
    fail_if_barrier_is_doomed(member->job);
    return 0;
}

static void pmi_name(void *member, enum name_action action, const char *service, const char *port)
{
    names_request(member, action, service, port);
}

static void pmi_ask(void *context, uint32_t owner, struct bytes key)
{
    struct member *member = context;
    kvs_ask(store_of(member), member->index, owner, key);
}

struct pmi1 *wireup_engine(struct member *member)
{
    static const struct pmi1_ops ops = {pmi_reply,    pmi_put,     pmi_post,   pmi_abort,
                                        pmi_counters, pmi_segment, pmi_notice, pmi_fail,
                                        pmi_get,      pmi_barrier, pmi_name,   pmi_ask};
    return pmi1_create(&member->job->wireup.pmi, member->app, &ops, member);
}

static struct pmi1 *engine_of(const struct job *job, uint32_t client)
{
    return job->members.list[client].engine;
}

static void store_send(void *job, int edge, struct bytes message)
{
    route_send(job, edge, message);
}

static int store_edge_toward(void *job, uint32_t rank)
{
    return route_edge_toward(job, rank);
}

static void store_released(void *context)
{
    struct job *job = context;
    for (uint32_t client = 0; client < job->members.count; client++)
        pmi1_released(engine_of(job, client));
}

static void store_got(void *job, uint32_t client, const struct bytes *value)
{
    pmi1_got(engine_of(job, client), value);
}

static void store_answered(void *job, uint32_t client, uint32_t owner, const struct bytes *value)
{
    pmi1_answered(engine_of(job, client), owner, value);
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
    static const struct kvs_ops ops = {store_send, store_edge_toward, store_released, store_got,
                                       store_answered};
    struct job_wireup *wireup = &job->wireup;
    const struct job_spec *spec = &job->spec;
    wireup->table = shared_table_create(error);
    if (!wireup->table)
        return -1;
    wireup->pmi = (struct pmi1_job){.host = job_host(job),
                                    .size = spec->placement.size,
                                    .universe_size = spec->universe_size,
                                    .table_fd = wireup->table->reader_fd};
    snprintf(wireup->pmi.kvsname, sizeof wireup->pmi.kvsname, "pando-%016" PRIx64, spec->id);
    struct kvs_config config = {.job = spec->id,
                                .size = spec->placement.size,
                                .clients = job->members.count,
                                .branches = job->branch_count,
                                .is_root = route_is_root(job),
                                .threshold = spec->kvs_threshold,
                                .table = wireup->table->table};
    wireup->kvs = kvs_create(&config, &ops, job);
    if (preset_mapping(job, PMI_MAPPING_KEY, PLACEMENT_EVERY_RANK, MAX_MAPPING, error) < 0)
        return -1;
    return preset_mapping(job, PMI_PLACEMENT_KEY, PLACEMENT_ONE_PASS,
                          (size_t)(spec->placement.block_count + 2) * MAPPING_BLOCK_SIZE, error);
}

void wireup_release(struct job *job)
{
    kvs_destroy(job->wireup.kvs);
    shared_table_destroy(job->wireup.table);
    segment_close(&job->wireup.segment);
    free(job->wireup.departed);
}
