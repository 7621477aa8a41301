/* The engine's state, the framing of requests, and what both versions do alike. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "pm/pmi/internal.h"

struct pmi_engine *pmi_engine_create(const struct pmi_job *job, uint32_t rank, uint32_t appnum,
                                     const struct pmi_ops *ops, void *context)
{
    struct pmi_engine *engine = mem_new(struct pmi_engine);
    *engine = (struct pmi_engine){job, ops, context, rank, appnum};
    return engine;
}

void pmi_engine_destroy(struct pmi_engine *engine)
{
    if (!engine)
        return;
    msg_release(&engine->spawn.items);
    msg_release(&engine->held_news);
    free(engine);
}

void pmi_trace(struct pmi_engine *engine, const char *what, const char *key)
{
    if (engine->ops->trace)
        engine->ops->trace(engine->context, what, key);
}

void pmi_end_run(struct pmi_engine *engine)
{
    if (engine->run_length > engine->job->traced_run) {
        struct phrase text = phrase_format("%s, %" PRIu64 " more times", engine->run_name,
                                           engine->run_length - engine->job->traced_run);
        pmi_trace(engine, text.text, NULL);
    }
    engine->run_length = 0;
}

static bool is_urgent(const char *request, size_t size)
{
    static const char *const openings[] = {"cmd=abort",         "cmd=pando_fail ",
                                           "cmd=pando_notice ", "cmd=pando_tell ",
                                           "cmd=pando_ask ",    "cmd=pando_post "};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (size >= strlen(openings[i]) && memcmp(request, openings[i], strlen(openings[i])) == 0)
            return true;
    return false;
}

static int take_line(struct pmi_engine *engine, char *input, size_t size, bool only_urgent,
                     struct error *error)
{
    char *end = memchr(input, '\n', MIN(size, PMI_MAX_LINE));
    if (!end && size >= PMI_MAX_LINE)
        return error_set(error, "a line is longer than the limit of %d bytes", PMI_MAX_LINE);
    if (!end || (only_urgent && !is_urgent(input, size)))
        return 0;
    if (memchr(input, '\0', (size_t)(end - input)))
        return error_set(error, "a line holds a NUL byte");
    *end = '\0';
    return pmi1_handle(engine, input, error) < 0 ? -1 : (int)(end + 1 - input);
}

/* A PMI-2 client says `init` in a line, also when it does so again. */
int pmi_engine_take(struct pmi_engine *engine, char *input, size_t size, bool only_urgent,
                    struct error *error)
{
    if (engine->version != 2 || !size || *input == 'c')
        return take_line(engine, input, size, only_urgent, error);
    struct pmi2_message request;
    int whole = pmi2_message_size((struct bytes){input, size}, error);
    if (whole <= 0)
        return whole;
    if (only_urgent && !is_urgent(input + PMI2_HEADER_SIZE, (size_t)whole - PMI2_HEADER_SIZE))
        return 0;
    if (pmi2_message_parse(&request, input, (size_t)whole, error) < 0)
        return -1;
    return pmi2_handle(engine, &request, error) < 0 ? -1 : whole;
}

enum pmi_wait pmi_engine_wait(const struct pmi_engine *engine)
{
    return engine->wait;
}

bool pmi_engine_has_used_extensions(const struct pmi_engine *engine)
{
    return engine->has_used_extensions;
}

bool pmi_engine_has_joined(const struct pmi_engine *engine)
{
    return engine->version;
}

bool pmi_engine_is_unfinished(const struct pmi_engine *engine)
{
    return engine->initialized || engine->wait == PMI_WAIT_BARRIER || engine->wait == PMI_WAIT_RING;
}

bool pmi_engine_owes_init(const struct pmi_engine *engine)
{
    return engine->owes_init;
}

bool pmi_engine_is_finalizing(const struct pmi_engine *engine)
{
    return engine->is_finalizing;
}

void pmi_engine_hold(struct pmi_engine *engine)
{
    engine->wait = PMI_WAIT_DEBUGGER;
}

/* Pando's presets and PMIx's names may be too long, and PMI-2 may have put a newline. Most clients
 * take any refusal for "not found", so the user is told as well. */
static const char *refuse_if_unfit(struct pmi_engine *engine, struct bytes value)
{
    const char *refusal = NULL;
    struct error why;
    if (value.size > PMI_MAX_VALUE) {
        refusal = PMI_REFUSAL_TOO_LONG;
        error_format(&why, "it asked for a value of %zu bytes, and PMI carries at most %d",
                     value.size, PMI_MAX_VALUE);
    } else if (engine->version != 2 && value.size && memchr(value.data, '\n', value.size)) {
        refusal = PMI_REFUSAL_NEWLINE;
        error_format(&why, "it asked for a value with a newline, which PMI-1 cannot carry");
    }
    if (refusal)
        engine->ops->notice(engine->context, refusal, why.text);
    return refusal;
}

void pmi_engine_answer(struct pmi_engine *engine, const struct bytes *value)
{
    enum pmi_wait request = engine->wait;
    if (request == PMI_WAIT_NONE || request == PMI_WAIT_DEATH)
        return;
    engine->wait = PMI_WAIT_NONE;
    engine->is_away |= request == PMI_WAIT_BARRIER && engine->leaves_after_barrier;
    if (request == PMI_WAIT_BARRIER) {
        pmi_end_run(engine);
        pmi_trace(engine, "leaves the barrier", NULL);
    } else if (!value && request != PMI_WAIT_DEBUGGER &&
               engine->run_length <= engine->job->traced_run) {
        pmi_trace(engine, request == PMI_WAIT_VALUE ? "finds nothing" : "is refused", NULL);
    }
    const char *refusal = value ? refuse_if_unfit(engine, *value) : NULL;
    if (request == PMI_WAIT_DEBUGGER)
        engine->ops->reply(engine->context, bytes_of(""), -1);
    else if (refusal)
        (engine->version == 2 ? pmi2_refuse : pmi1_refuse)(engine, request, refusal);
    else
        (engine->version == 2 ? pmi2_answer : pmi1_answer)(engine, request, value);
}

void pmi_set_initialized(struct pmi_engine *engine, bool initialized)
{
    if (!initialized && engine->guests) {
        engine->guests--;
        engine->version = 1;
        return;
    }
    engine->initialized = initialized;
    engine->is_away = !initialized && engine->program.has_begun;
    if (engine->ops->joined_or_left)
        engine->ops->joined_or_left(engine->context, initialized);
}

int pmi_check_size(const char *name, const char *text, size_t limit, struct error *error)
{
    if (strlen(text) <= limit)
        return 0;
    /* The text ends up in the log, so only a key is quoted. */
    if (!text_is(name, "key"))
        return error_set(error, "the %s has %zu bytes, and the limit is %zu", name, strlen(text),
                         limit);
    return error_set(error, "the %s '%s' has %zu bytes, and the limit is %zu", name,
                     error_excerpt(text).text, strlen(text), limit);
}

void pmi_request_value(struct pmi_engine *engine, struct bytes key)
{
    engine->wait = PMI_WAIT_VALUE;
    if (key.size == strlen(PMI_TOPOLOGY_KEY) && text_is(key.data, PMI_TOPOLOGY_KEY) &&
        engine->ops->get_topology)
        engine->ops->get_topology(engine->context);
    else
        engine->ops->get(engine->context, key);
}

int pmi_request_name(struct pmi_engine *engine, enum mail_kind action, const char *service,
                     const char *port, struct error *error)
{
    if (!service || (action == MAIL_PUBLISH && !port))
        return error_set(error, "the %s is missing", service ? "port" : "service's name");
    port = action == MAIL_PUBLISH ? port : "";
    if (pmi_check_size("service", service, PMI_MAX_VALUE, error) < 0 ||
        pmi_check_size("port", port, PMI_MAX_VALUE, error) < 0)
        return -1;
    engine->wait = action == MAIL_PUBLISH  ? PMI_WAIT_PUBLISH
                   : action == MAIL_LOOKUP ? PMI_WAIT_LOOKUP
                                           : PMI_WAIT_UNPUBLISH;
    engine->ops->name(engine->context, action, service, port);
    return 0;
}

int pmi_abort(struct pmi_engine *engine, const char *code, const char *message, struct error *error)
{
    int number = 1;
    if (code && number_parse_field("exitcode", code, INT32_MIN, INT32_MAX, &number, error) < 0)
        return -1;
    engine->wait = PMI_WAIT_DEATH;
    engine->ops->abort(engine->context, number,
                       message && !text_is(message, "abort") ? message : "");
    return 0;
}
