#include "pm/pmi/pmi1.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"

enum wait { WAIT_NONE, WAIT_VALUE, WAIT_BARRIER, WAIT_NAME, WAIT_DEATH };

struct pmi1 {
    const struct pmi1_job *job;
    const struct pmi1_ops *ops;
    void *context;
    uint32_t appnum;
    enum wait wait;
    enum name_action name_action;
    bool initialized;
    struct {
        bool open;
        int64_t total, number;
    } spawn_block;
};

typedef int handler_fn(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error);

PRINTF_LIKE(2, 3) static int reply(struct pmi1 *pmi1, const char *format, ...)
{
    char line[PMI_MAX_LINE + 64];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pmi1->ops->reply(pmi1->context, (struct bytes){line, MIN((size_t)size, sizeof line - 1)}, -1);
    return 0;
}

/* It may come again, when an MPI session begins after another has ended. */
static int handle_init(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    int version;
    if (pmi_line_number(line, "pmi_version", 0, INT32_MAX, &version, error) < 0)
        return -1;
    if (version != 1)
        return error_set(error, "it asked for PMI version %d, and Pando speaks version 1", version);
    pmi1->initialized = true;
    return reply(pmi1, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0 %s=%s\n",
                 PMI_EXTENSIONS_FIELD, PMI_EXTENSIONS_VERSION);
}

static int handle_finalize(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    pmi1->initialized = false;
    return reply(pmi1, "cmd=finalize_ack rc=0\n");
}

static int handle_maxes(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return reply(pmi1, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n",
                 PMI_MAX_KVSNAME, PMI_MAX_KEY, PMI_MAX_VALUE);
}

static int handle_appnum(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return reply(pmi1, "cmd=appnum rc=0 appnum=%u\n", pmi1->appnum);
}

static int handle_kvsname(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return reply(pmi1, "cmd=my_kvsname rc=0 kvsname=%s\n", pmi1->job->kvsname);
}

static int handle_universe(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return reply(pmi1, "cmd=universe_size rc=0 size=%u\n", pmi1->job->universe_size);
}

static int read_sized(const struct pmi_line *line, const char *name, size_t limit,
                      struct bytes *field, struct error *error)
{
    if (pmi_line_text(line, name, &field->data, error) < 0)
        return -1;
    field->size = strlen(field->data);
    if (field->size > limit)
        return error_set(error, "the %s '%s' has %zu bytes, and the limit is %zu", name,
                         error_excerpt(field->data).text, field->size, limit);
    return 0;
}

static int read_pair(const struct pmi_line *line, struct bytes *key, struct bytes *value,
                     struct error *error)
{
    if (read_sized(line, "key", PMI_MAX_KEY, key, error) < 0)
        return -1;
    return read_sized(line, "value", PMI_MAX_VALUE, value, error);
}

static bool names_other_space(const struct pmi1 *pmi1, const struct pmi_line *line)
{
    const char *kvsname = pmi_line_find(line, "kvsname");
    return kvsname && !text_is(kvsname, pmi1->job->kvsname);
}

static int handle_put(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    struct bytes key, value;
    if (read_pair(line, &key, &value, error) < 0)
        return -1;
    if (names_other_space(pmi1, line))
        return reply(pmi1, "cmd=put_result rc=-1 msg=unknown_kvsname\n");
    if (pmi1->ops->put(pmi1->context, key, value, error) < 0)
        return -1;
    return reply(pmi1, "cmd=put_result rc=0\n");
}

static int handle_get(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    struct bytes key;
    if (read_sized(line, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    if (names_other_space(pmi1, line))
        return reply(pmi1, "cmd=get_result rc=-1 msg=unknown_kvsname\n");
    pmi1->wait = WAIT_VALUE;
    pmi1->ops->get(pmi1->context, key);
    return 0;
}

void pmi1_got(struct pmi1 *pmi1, const struct bytes *value)
{
    pmi1->wait = WAIT_NONE;
    if (!value || value->size > PMI_MAX_VALUE) {
        reply(pmi1, "cmd=get_result rc=-1 msg=not_found\n");
        return;
    }
    /* The one reply that comes by the million, so it avoids printf. */
    char line[PMI_MAX_LINE];
    char *end = mempcpy(stpcpy(line, "cmd=get_result rc=0 value="), value->data, value->size);
    *end++ = '\n';
    pmi1->ops->reply(pmi1->context, (struct bytes){line, (size_t)(end - line)}, -1);
}

static int handle_barrier(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    pmi1->wait = WAIT_BARRIER;
    return pmi1->ops->barrier(pmi1->context, error);
}

void pmi1_released(struct pmi1 *pmi1)
{
    pmi1->wait = WAIT_NONE;
    reply(pmi1, "cmd=barrier_out rc=0\n");
}

static int request_name(struct pmi1 *pmi1, enum name_action action, const struct pmi_line *line,
                        struct error *error)
{
    struct bytes service, port = bytes_of("");
    if (read_sized(line, "service", PMI_MAX_VALUE, &service, error) < 0 ||
        (action == NAME_PUBLISH && read_sized(line, "port", PMI_MAX_VALUE, &port, error) < 0))
        return -1;
    pmi1->wait = WAIT_NAME;
    pmi1->name_action = action;
    pmi1->ops->name(pmi1->context, action, service.data, port.data);
    return 0;
}

static int handle_publish(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return request_name(pmi1, NAME_PUBLISH, line, error);
}

static int handle_lookup(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return request_name(pmi1, NAME_LOOKUP, line, error);
}

static int handle_unpublish(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    return request_name(pmi1, NAME_UNPUBLISH, line, error);
}

void pmi1_named(struct pmi1 *pmi1, const char *port)
{
    static const char *const commands[] = {
        [NAME_PUBLISH] = "publish", [NAME_LOOKUP] = "lookup", [NAME_UNPUBLISH] = "unpublish"};
    enum name_action action = pmi1->name_action;
    pmi1->wait = WAIT_NONE;
    if (!port)
        reply(pmi1, "cmd=%s_result rc=1 msg=%s\n", commands[action],
              action == NAME_PUBLISH ? "already_published" : "not_found");
    else if (action == NAME_LOOKUP)
        reply(pmi1, "cmd=lookup_result rc=0 port=%s\n", port);
    else
        reply(pmi1, "cmd=%s_result rc=0\n", commands[action]);
}

static int handle_abort(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    int code = 1;
    if (pmi_line_find(line, "exitcode") &&
        pmi_line_number(line, "exitcode", INT32_MIN, INT32_MAX, &code, error) < 0)
        return -1;
    const char *message = pmi_line_find(line, "message");
    pmi1->wait = WAIT_DEATH;
    pmi1->ops->abort(pmi1->context, code, message && !text_is(message, "abort") ? message : "");
    return 0;
}

static int handle_attach(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    const struct pmi1_job *job = pmi1->job;
    char text[512];
    pmi1->initialized = true;
    snprintf(text, sizeof text,
             "cmd=pando_attached rc=0 kvsname=%s kvsname_max=%d keylen_max=%d vallen_max=%d "
             "universe_size=%u appnum=%u value=%.253s\n",
             job->kvsname, PMI_MAX_KVSNAME, PMI_MAX_KEY, PMI_MAX_VALUE, job->universe_size,
             pmi1->appnum, job->host);
    pmi1->ops->reply(pmi1->context, bytes_of(text), job->table_fd);
    return 0;
}

static int handle_detach(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    pmi1->initialized = false;
    return 0;
}

static int handle_segment(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    const char *text;
    int64_t size;
    int fd;
    if (pmi_line_text(line, "size", &text, error) < 0 ||
        number_parse(text, 1, INT64_MAX, &size, error) < 0 ||
        (fd = pmi1->ops->segment(pmi1->context, (uint64_t)size, error)) < 0)
        return -1;
    pmi1->ops->reply(pmi1->context, bytes_of("cmd=pando_segment rc=0\n"), fd);
    return 0;
}

static int handle_notice(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    struct bytes topic;
    const char *text;
    if (read_sized(line, "key", PMI_MAX_KEY, &topic, error) < 0 ||
        pmi_line_text(line, "message", &text, error) < 0)
        return -1;
    pmi1->ops->notice(pmi1->context, topic.data, text);
    return 0;
}

static int handle_fail(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    const char *reason;
    if (pmi_line_text(line, "message", &reason, error) < 0)
        return -1;
    pmi1->ops->fail(pmi1->context, reason);
    return 0;
}

static int handle_post(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    struct bytes key, value;
    if (read_pair(line, &key, &value, error) < 0)
        return -1;
    return pmi1->ops->post(pmi1->context, key, value, error);
}

static int handle_ask(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    int owner;
    struct bytes key;
    if (pmi_line_number(line, "rank", 0, pmi1->job->size - 1, &owner, error) < 0 ||
        read_sized(line, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    pmi1->ops->ask(pmi1->context, (uint32_t)owner, key);
    return 0;
}

void pmi1_answered(struct pmi1 *pmi1, uint32_t owner, const struct bytes *value)
{
    if (value)
        reply(pmi1, "cmd=pando_answer rank=%u rc=0 value=%.*s\n", owner, (int)value->size,
              value->data);
    else
        reply(pmi1, "cmd=pando_answer rank=%u rc=-1 msg=exited\n", owner);
}

static int handle_counters(struct pmi1 *pmi1, const struct pmi_line *line, struct error *error)
{
    struct kvs_counters counters = pmi1->ops->counters(pmi1->context);
    return reply(pmi1,
                 "cmd=pando_counted rc=0 fences=%" PRIu64 " fetches=%" PRIu64 " asks=%" PRIu64 "\n",
                 counters.fences, counters.fetches, counters.asks);
}

static const struct {
    const char *command;
    handler_fn *handle;
} handlers[] = {
    {"get", handle_get},
    {"put", handle_put},
    {"barrier_in", handle_barrier},
    {"init", handle_init},
    {"finalize", handle_finalize},
    {"get_maxes", handle_maxes},
    {"get_appnum", handle_appnum},
    {"get_my_kvsname", handle_kvsname},
    {"get_universe_size", handle_universe},
    {"publish_name", handle_publish},
    {"lookup_name", handle_lookup},
    {"unpublish_name", handle_unpublish},
    {"abort", handle_abort},
    {"pando_attach", handle_attach},
    {"pando_detach", handle_detach},
    {"pando_segment", handle_segment},
    {"pando_notice", handle_notice},
    {"pando_fail", handle_fail},
    {"pando_post", handle_post},
    {"pando_ask", handle_ask},
    {"pando_counters", handle_counters},
};

/* A spawn request is one block of lines a command. The reply, a refusal, follows the last block. */
static int continue_spawn_block(struct pmi1 *pmi1, const char *text, struct error *error)
{
    const char *value = strchrnul(text, '=') + 1;
    if (text_starts(text, "totspawns="))
        return number_parse(value, 1, INT32_MAX, &pmi1->spawn_block.total, error);
    if (text_starts(text, "spawnssofar="))
        return number_parse(value, 1, INT32_MAX, &pmi1->spawn_block.number, error);
    if (!text_is(text, "endcmd"))
        return 0;
    pmi1->spawn_block.open = false;
    if (pmi1->spawn_block.number < pmi1->spawn_block.total)
        return 0;
    return reply(pmi1, "cmd=spawn_result rc=-1 msg=spawn_is_not_supported\n");
}

int pmi1_handle(struct pmi1 *pmi1, char *text, struct error *error)
{
    if (pmi1->spawn_block.open)
        return continue_spawn_block(pmi1, text, error);
    if (text_is(text, "mcmd=spawn")) {
        pmi1->spawn_block.open = true;
        return 0;
    }
    struct pmi_line line;
    const char *command;
    if (pmi_line_parse(&line, text, error) < 0)
        return -1;
    if (line.count == 0)
        return 0;
    if (pmi_line_text(&line, "cmd", &command, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_is(command, handlers[i].command))
            return handlers[i].handle(pmi1, &line, error) < 0 ? error_prefix(error, "%s", command)
                                                              : 0;
    return error_set(error, "'%s' is no PMI-1 command", error_excerpt(command).text);
}

struct pmi1 *pmi1_create(const struct pmi1_job *job, uint32_t appnum, const struct pmi1_ops *ops,
                         void *context)
{
    struct pmi1 *pmi1 = mem_new(struct pmi1);
    *pmi1 = (struct pmi1){.job = job, .appnum = appnum, .ops = ops, .context = context};
    return pmi1;
}

void pmi1_destroy(struct pmi1 *pmi1)
{
    free(pmi1);
}

bool pmi1_is_waiting(const struct pmi1 *pmi1)
{
    return pmi1->wait != WAIT_NONE;
}

bool pmi1_is_urgent(struct bytes line)
{
    static const char *const openings[] = {"cmd=abort", "cmd=pando_fail ", "cmd=pando_notice "};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (line.size >= strlen(openings[i]) &&
            memcmp(line.data, openings[i], strlen(openings[i])) == 0)
            return true;
    return false;
}

bool pmi1_is_unfinished(const struct pmi1 *pmi1)
{
    return pmi1->initialized || pmi1->wait == WAIT_BARRIER;
}
