/* The requests of PMI-1. */
#include <stdarg.h>
#include <stdio.h>

#include "pm/pmi/internal.h"

int pmi1_reply(struct pmi_engine *engine, const char *format, ...)
{
    char line[PMI_MAX_LINE + 64];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    engine->ops->reply(engine->context, (struct bytes){line, MIN((size_t)size, sizeof line - 1)},
                       -1);
    return 0;
}

/* It may come again, when an MPI session begins after another has ended. */
static int handle_init(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    int version;
    if (pmi_line_number(line, "pmi_version", 0, INT32_MAX, &version, error) < 0)
        return -1;
    if (version != 1 && version != 2)
        return error_set(error, "it asked for PMI version %d, and Pando speaks 1 and 2", version);
    if (pmi_greet(engine, line, error) < 0)
        return -1;
    engine->version = version;
    engine->has_used_extensions = engine->program.has_begun;
    pmi_set_initialized(engine, true);
    return pmi1_reply(engine, "cmd=response_to_init pmi_version=%d pmi_subversion=%d rc=0 %s=%s\n",
                      version, version == 1, PMI_EXTENSIONS_FIELD, PMI_EXTENSIONS_VERSION);
}

static int handle_finalize(struct pmi_engine *engine, const struct pmi_line *line,
                           struct error *error)
{
    pmi_set_initialized(engine, false);
    return pmi1_reply(engine, "cmd=finalize_ack rc=0\n");
}

static int handle_maxes(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    return pmi1_reply(engine, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n",
                      PMI_MAX_KVSNAME, PMI_MAX_KEY, PMI_MAX_VALUE);
}

static int handle_appnum(struct pmi_engine *engine, const struct pmi_line *line,
                         struct error *error)
{
    return pmi1_reply(engine, "cmd=appnum rc=0 appnum=%u\n", engine->appnum);
}

static int handle_kvsname(struct pmi_engine *engine, const struct pmi_line *line,
                          struct error *error)
{
    return pmi1_reply(engine, "cmd=my_kvsname rc=0 kvsname=%s\n", engine->job->kvsname.text);
}

static int handle_universe(struct pmi_engine *engine, const struct pmi_line *line,
                           struct error *error)
{
    return pmi1_reply(engine, "cmd=universe_size rc=0 size=%u\n", engine->job->universe_size);
}

int pmi1_read_sized(const struct pmi_line *line, const char *name, size_t limit,
                    struct bytes *field, struct error *error)
{
    if (pmi_line_text(line, name, &field->data, error) < 0)
        return -1;
    field->size = strlen(field->data);
    return pmi_check_size(name, field->data, limit, error);
}

int pmi1_read_pair(const struct pmi_line *line, struct bytes *key, struct bytes *value,
                   struct error *error)
{
    if (pmi1_read_sized(line, "key", PMI_MAX_KEY, key, error) < 0)
        return -1;
    return pmi1_read_sized(line, "value", PMI_MAX_VALUE, value, error);
}

static bool names_other_space(const struct pmi_engine *engine, const struct pmi_line *line)
{
    const char *kvsname = pmi_line_find(line, "kvsname");
    return kvsname && !text_is(kvsname, engine->job->kvsname.text);
}

static int handle_put(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    struct bytes key, value;
    if (pmi1_read_pair(line, &key, &value, error) < 0)
        return -1;
    if (names_other_space(engine, line))
        return pmi1_reply(engine, "cmd=put_result rc=-1 msg=unknown_kvsname\n");
    if (engine->ops->put(engine->context, key, value, error) < 0)
        return -1;
    return pmi1_reply(engine, "cmd=put_result rc=0\n");
}

static int handle_get(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    struct bytes key;
    if (pmi1_read_sized(line, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    if (names_other_space(engine, line))
        return pmi1_reply(engine, "cmd=get_result rc=-1 msg=unknown_kvsname\n");
    pmi_request_value(engine, key);
    return 0;
}

static int handle_barrier(struct pmi_engine *engine, const struct pmi_line *line,
                          struct error *error)
{
    engine->wait = PMI_WAIT_BARRIER;
    engine->is_finalizing = pmi_line_find(line, "last");
    engine->leaves_after_barrier = pmi_line_find(line, "pando_leaves");
    return engine->ops->barrier(engine->context, error);
}

static int handle_publish(struct pmi_engine *engine, const struct pmi_line *line,
                          struct error *error)
{
    return pmi_request_name(engine, MAIL_PUBLISH, pmi_line_find(line, "service"),
                            pmi_line_find(line, "port"), error);
}

static int handle_lookup(struct pmi_engine *engine, const struct pmi_line *line,
                         struct error *error)
{
    return pmi_request_name(engine, MAIL_LOOKUP, pmi_line_find(line, "service"), NULL, error);
}

static int handle_unpublish(struct pmi_engine *engine, const struct pmi_line *line,
                            struct error *error)
{
    return pmi_request_name(engine, MAIL_UNPUBLISH, pmi_line_find(line, "service"), NULL, error);
}

static int handle_abort(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    return pmi_abort(engine, pmi_line_find(line, "exitcode"), pmi_line_find(line, "message"),
                     error);
}

/* The one reply that comes by the million, so it avoids printf. */
static void reply_with_value(struct pmi_engine *engine, struct bytes value)
{
    char line[PMI_MAX_LINE];
    char *end = mempcpy(stpcpy(line, "cmd=get_result rc=0 value="), value.data, value.size);
    *end++ = '\n';
    engine->ops->reply(engine->context, (struct bytes){line, (size_t)(end - line)}, -1);
}

static const struct {
    const char *command, *refusal;
} replies[] = {[PMI_WAIT_VALUE] = {"get_result", "rc=-1 msg=not_found"},
               [PMI_WAIT_BARRIER] = {"barrier_out", "rc=-1"},
               [PMI_WAIT_PUBLISH] = {"publish_result", "rc=1 msg=already_published"},
               [PMI_WAIT_LOOKUP] = {"lookup_result", "rc=1 msg=not_found"},
               [PMI_WAIT_UNPUBLISH] = {"unpublish_result", "rc=1 msg=not_found"},
               [PMI_WAIT_SPAWN] = {"spawn_result", "rc=-1 msg=refused"}};

void pmi1_refuse(struct pmi_engine *engine, enum pmi_wait request, const char *refusal)
{
    pmi1_reply(engine, "cmd=%s rc=-1 msg=%s\n", replies[request].command, refusal);
}

void pmi1_answer(struct pmi_engine *engine, enum pmi_wait request, const struct bytes *value)
{
    if (value && request == PMI_WAIT_VALUE)
        reply_with_value(engine, *value);
    else if (value && request == PMI_WAIT_LOOKUP)
        pmi1_reply(engine, "cmd=lookup_result rc=0 port=%.*s\n", (int)value->size, value->data);
    else
        pmi1_reply(engine, "cmd=%s %s\n", replies[request].command,
                   value ? "rc=0" : replies[request].refusal);
}

static const struct pmi1_command commands[] = {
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
    {0},
};

static const struct pmi1_command *find_command(const struct pmi1_command *table, const char *name)
{
    while (table->name && !text_is(name, table->name))
        table++;
    return table->name ? table : NULL;
}

int pmi1_handle(struct pmi_engine *engine, char *text, struct error *error)
{
    bool opens_spawn = !engine->spawn.in_block && text_is(text, "mcmd=spawn");
    if (opens_spawn && pmi_is_traced(engine, "spawn"))
        pmi_trace(engine, "spawn", NULL);
    if (opens_spawn || engine->spawn.in_block)
        return pmi1_continue_spawn(engine, text, error);

    struct pmi_line line;
    const char *name;
    if (pmi_line_parse(&line, text, error) < 0)
        return -1;
    if (line.count == 0)
        return 0;
    if (pmi_line_text(&line, "cmd", &name, error) < 0)
        return -1;
    bool is_extension = text_starts(name, "pando_");
    engine->has_used_extensions |= is_extension;
    const struct pmi1_command *command =
        find_command(is_extension ? pmi1_extensions : commands, name);
    if (!command)
        pmi_end_run(engine);
    if (!command || pmi_is_traced(engine, command->name))
        pmi_trace(engine, name, pmi_line_find(&line, "key"));
    int taken = 0;
    if (command && (engine->version != 2 || text_is(name, "init") || text_is(name, "pando_attach")))
        taken = command->handle(engine, &line, error) < 0 ? -1 : 1;
    else if (engine->version != 2 && engine->ops->other_command)
        taken = engine->ops->other_command(engine->context, name, &line, error);
    if (!taken)
        return error_set(error, "'%s' is no PMI-%d command", error_excerpt(name).text,
                         MAX(engine->version, 1));
    return taken < 0 ? error_prefix(error, "%s", name) : 0;
}
