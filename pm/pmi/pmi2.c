/* The requests of PMI-2, with Slurm's `ring`. Pando's own client also sends `pando-table`, whose
 * response comes with the descriptor of the store's table. */
#include <stdio.h>

#include "pm/pmi/internal.h"

static void begin(const struct pmi_engine *engine, struct pmi2_writer *writer)
{
    pmi2_writer_begin(writer, engine->response);
    if (*engine->thread)
        pmi2_writer_add(writer, "thrid", engine->thread);
}

/* `refusal` is NULL for success. */
static int finish(struct pmi_engine *engine, struct pmi2_writer *writer, const char *refusal,
                  int passed_fd)
{
    struct bytes whole;
    struct error error;
    pmi2_writer_add_number(writer, "rc", refusal != NULL);
    if (refusal)
        pmi2_writer_add(writer, "errmsg", refusal);
    if (pmi2_writer_end(writer, &whole, &error) < 0)
        engine->ops->fail(engine->context, error.text);
    else
        engine->ops->reply(engine->context, whole, passed_fd);
    return 0;
}

static int respond(struct pmi_engine *engine, const char *refusal, int passed_fd)
{
    struct pmi2_writer writer;
    begin(engine, &writer);
    return finish(engine, &writer, refusal, passed_fd);
}

void pmi2_refuse(struct pmi_engine *engine, enum pmi_wait request, const char *refusal)
{
    respond(engine, refusal, -1);
}

void pmi2_answer(struct pmi_engine *engine, enum pmi_wait request, const struct bytes *value)
{
    struct pmi2_writer writer;
    char text[PMI_MAX_VALUE + 1];
    bool is_get = request == PMI_WAIT_VALUE || request == PMI_WAIT_ATTRIBUTE;
    begin(engine, &writer);
    if (value)
        snprintf(text, sizeof text, "%.*s", (int)value->size, value->data);
    if (is_get || request == PMI_WAIT_LOOKUP)
        pmi2_writer_add(&writer, "found", value ? "TRUE" : "FALSE");
    if (value && (is_get || request == PMI_WAIT_LOOKUP))
        pmi2_writer_add(&writer, "value", text);
    if (value && (request == PMI_WAIT_LOOKUP || request == PMI_WAIT_SPAWN))
        pmi2_writer_add(&writer, request == PMI_WAIT_SPAWN ? "jobid" : "port", text);
    finish(engine, &writer,
           value || is_get               ? NULL
           : request == PMI_WAIT_SPAWN   ? "refused"
           : request == PMI_WAIT_PUBLISH ? "already published"
                                         : "not found",
           -1);
}

void pmi_engine_ring_closed(struct pmi_engine *engine, uint32_t position, const char *left,
                            const char *right)
{
    struct pmi2_writer writer;
    engine->wait = PMI_WAIT_NONE;
    begin(engine, &writer);
    pmi2_writer_add_number(&writer, "ring-count", position);
    pmi2_writer_add(&writer, "ring-left", left);
    pmi2_writer_add(&writer, "ring-right", right);
    finish(engine, &writer, NULL, -1);
}

static int read_sized(const struct pmi2_message *request, const char *name, size_t limit,
                      const char **text, struct error *error)
{
    return pmi2_message_text(request, name, text, error) < 0
               ? -1
               : pmi_check_size(name, *text, limit, error);
}

static int handle_fullinit(struct pmi_engine *engine, const struct pmi2_message *request,
                           struct error *error)
{
    struct pmi2_writer writer;
    begin(engine, &writer);
    pmi2_writer_add(&writer, "pmi-version", "2");
    pmi2_writer_add(&writer, "pmi-subversion", "0");
    pmi2_writer_add_number(&writer, "rank", engine->rank);
    pmi2_writer_add_number(&writer, "size", engine->job->size);
    pmi2_writer_add_number(&writer, "appnum", engine->appnum);
    if (*engine->job->spawner.text)
        pmi2_writer_add(&writer, "spawner-jobid", engine->job->spawner.text);
    pmi2_writer_add(&writer, "debugged", "FALSE");
    pmi2_writer_add(&writer, "pmiverbose", "FALSE");
    return finish(engine, &writer, NULL, -1);
}

static int handle_finalize(struct pmi_engine *engine, const struct pmi2_message *request,
                           struct error *error)
{
    pmi_set_initialized(engine, false);
    return respond(engine, NULL, -1);
}

static int handle_abort(struct pmi_engine *engine, const struct pmi2_message *request,
                        struct error *error)
{
    const char *message = pmi2_message_find(request, "msg");
    return pmi_abort(engine, pmi2_message_find(request, "exitcode"),
                     message ? message : pmi2_message_find(request, "message"), error);
}

static int handle_job_id(struct pmi_engine *engine, const struct pmi2_message *request,
                         struct error *error)
{
    struct pmi2_writer writer;
    begin(engine, &writer);
    pmi2_writer_add(&writer, "jobid", engine->job->kvsname.text);
    return finish(engine, &writer, NULL, -1);
}

static int handle_other_job(struct pmi_engine *engine, const struct pmi2_message *request,
                            struct error *error)
{
    return respond(engine, "jobs do not share their keys", -1);
}

static int handle_table(struct pmi_engine *engine, const struct pmi2_message *request,
                        struct error *error)
{
    return respond(engine, NULL, engine->job->table_fd);
}

/* Of kvs-put and info-putnodeattr. */
static int handle_put(struct pmi_engine *engine, const struct pmi2_message *request,
                      struct error *error)
{
    const char *key, *value;
    if (read_sized(request, "key", PMI_MAX_KEY, &key, error) < 0 ||
        read_sized(request, "value", PMI_MAX_VALUE, &value, error) < 0)
        return -1;
    if (text_starts(engine->response, "info-"))
        engine->ops->put_attribute(engine->context, key, value);
    else if (engine->ops->put(engine->context, bytes_of(key), bytes_of(value), error) < 0)
        return -1;
    return respond(engine, NULL, -1);
}

static int handle_fence(struct pmi_engine *engine, const struct pmi2_message *request,
                        struct error *error)
{
    engine->wait = PMI_WAIT_BARRIER;
    return engine->ops->barrier(engine->context, error);
}

/* Of kvs-get and info-getjobattr: the predefined keys are in the store. */
static int handle_get(struct pmi_engine *engine, const struct pmi2_message *request,
                      struct error *error)
{
    const char *key, *job = pmi2_message_find(request, "jobid");
    char size[16];
    if (read_sized(request, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    engine->wait = PMI_WAIT_VALUE;
    if (job && *job && !text_is(job, engine->job->kvsname.text)) {
        pmi_engine_answer(engine, NULL);
    } else if (text_starts(engine->response, "info-") && text_is(key, "universeSize")) {
        int length = snprintf(size, sizeof size, "%u", engine->job->universe_size);
        pmi_engine_answer(engine, &(struct bytes){size, (size_t)length});
    } else {
        pmi_request_value(engine, bytes_of(key));
    }
    return 0;
}

static int handle_node_attribute(struct pmi_engine *engine, const struct pmi2_message *request,
                                 struct error *error)
{
    const char *key;
    if (read_sized(request, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    engine->wait = PMI_WAIT_ATTRIBUTE;
    engine->ops->get_attribute(engine->context, key, pmi2_message_is_true(request, "wait"));
    return 0;
}

static int handle_ring(struct pmi_engine *engine, const struct pmi2_message *request,
                       struct error *error)
{
    const char *value;
    if (read_sized(request, "ring-left", PMI_MAX_VALUE, &value, error) < 0)
        return -1;
    engine->wait = PMI_WAIT_RING;
    engine->ops->ring(engine->context, value);
    return 0;
}

static int handle_name(struct pmi_engine *engine, const struct pmi2_message *request,
                       struct error *error)
{
    enum mail_kind action = text_starts(engine->response, "name-publish")  ? MAIL_PUBLISH
                            : text_starts(engine->response, "name-lookup") ? MAIL_LOOKUP
                                                                           : MAIL_UNPUBLISH;
    return pmi_request_name(engine, action, pmi2_message_find(request, "name"),
                            pmi2_message_find(request, "port"), error);
}

#define COMMAND(name, handle)            \
    {                                    \
        name, name "-response", (handle) \
    }

static const struct {
    const char *name, *response;
    int (*handle)(struct pmi_engine *engine, const struct pmi2_message *request,
                  struct error *error);
} commands[] = {
    COMMAND("kvs-get", handle_get),
    COMMAND("kvs-put", handle_put),
    COMMAND("kvs-fence", handle_fence),
    COMMAND("fullinit", handle_fullinit),
    COMMAND("finalize", handle_finalize),
    COMMAND("abort", handle_abort),
    COMMAND("job-getid", handle_job_id),
    COMMAND("job-connect", handle_other_job),
    COMMAND("job-disconnect", handle_other_job),
    COMMAND("info-getjobattr", handle_get),
    COMMAND("info-putnodeattr", handle_put),
    COMMAND("info-getnodeattr", handle_node_attribute),
    COMMAND("ring", handle_ring),
    COMMAND("name-publish", handle_name),
    COMMAND("name-lookup", handle_name),
    COMMAND("name-unpublish", handle_name),
    COMMAND("spawn", pmi2_spawn),
    COMMAND("pando-table", handle_table),
};

int pmi2_handle(struct pmi_engine *engine, const struct pmi2_message *request, struct error *error)
{
    const char *name = pmi2_value_of(request->first), *thread = pmi2_message_find(request, "thrid");
    snprintf(engine->thread, sizeof engine->thread, "%s", thread ? thread : "");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!text_is(name, commands[i].name))
            continue;
        engine->response = commands[i].response;
        if (pmi_is_traced(engine, commands[i].name))
            pmi_trace(engine, name, pmi2_message_find(request, "key"));
        return commands[i].handle(engine, request, error) < 0 ? error_prefix(error, "%s", name) : 0;
    }
    return error_set(error, "'%s' is no PMI-2 command", error_excerpt(name).text);
}
