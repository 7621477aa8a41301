/* Requests to spawn. Both versions list the same things in the same order, under other names. */
#include <stdlib.h>

#include "common/number.h"
#include "pm/pmi/internal.h"

enum { LARGEST_REQUEST = 8 << 20 };

/* A name that ends in '#' has a number there. */
static const struct {
    const char *in_pmi1, *in_pmi2;
    enum spawn_item item;
} fields[] = {
    {"execname", "subcmd", SPAWN_PROGRAM},
    {"nprocs", "maxprocs", SPAWN_RANKS},
    {"arg#", "argv#", SPAWN_ARGUMENT},
    {"info_key_#", "infokey#", SPAWN_INFO_KEY},
    {"info_val_#", "infoval#", SPAWN_INFO_VALUE},
    {"preput_key_#", "ppkey#", SPAWN_PRESET_KEY},
    {"preput_val_#", "ppval#", SPAWN_PRESET_VALUE},
};

static bool matches(struct bytes name, const char *pattern)
{
    size_t stem = strcspn(pattern, "#");
    if (name.size < stem || memcmp(name.data, pattern, stem) != 0)
        return false;
    size_t digits = strspn(name.data + stem, "0123456789");
    return stem + digits == name.size && !digits == !pattern[stem];
}

static void add_field(struct pmi_engine *engine, struct bytes name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (matches(name, engine->version == 2 ? fields[i].in_pmi2 : fields[i].in_pmi1))
            spawn_item_put(&engine->spawn.items, fields[i].item, value);
}

/* An argument with newlines, which come as \n. A backslash comes doubled. */
static void add_escaped_argument(struct pmi_engine *engine, const char *value)
{
    char *text = mem_string(value), *end = text;
    for (; *value; value++) {
        bool is_escaped = *value == '\\' && value[1];
        value += is_escaped;
        *end++ = (char)(is_escaped && *value == 'n' ? '\n' : *value);
    }
    *end = '\0';
    spawn_item_put(&engine->spawn.items, SPAWN_ARGUMENT, text);
    free(text);
}

static int submit(struct pmi_engine *engine)
{
    engine->wait = PMI_WAIT_SPAWN;
    spawn_item_put_number(&engine->spawn.items, SPAWN_ASKER, engine->rank);
    engine->ops->spawn(engine->context, &engine->spawn.items);
    msg_release(&engine->spawn.items);
    return 0;
}

/* The one reply follows the last block. */
int pmi1_continue_spawn(struct pmi_engine *engine, const char *line, struct error *error)
{
    struct bytes name = {line, strcspn(line, "=")};
    const char *value = line + name.size + (line[name.size] != '\0');
    if (engine->spawn.items.size > LARGEST_REQUEST)
        return error_set(error, "a request to spawn is larger than the limit of %d MiB",
                         LARGEST_REQUEST >> 20);
    if (!engine->spawn.in_block)
        spawn_item_put(&engine->spawn.items, SPAWN_COMMAND, "");
    engine->spawn.in_block = !text_is(line, "endcmd");
    if (matches(name, "totspawns"))
        return number_parse(value, 1, INT32_MAX, &engine->spawn.blocks, error);
    if (matches(name, "spawnssofar"))
        return number_parse(value, 1, INT32_MAX, &engine->spawn.block, error);
    if (matches(name, "pando_arg#"))
        add_escaped_argument(engine, value);
    else
        add_field(engine, name, value);
    return engine->spawn.in_block || engine->spawn.block < engine->spawn.blocks ? 0
                                                                                : submit(engine);
}

int pmi2_spawn(struct pmi_engine *engine, const struct pmi2_message *request, struct error *error)
{
    for (const char *name = request->first; name; name = pmi2_message_next(request, name)) {
        if (text_is(name, "subcmd"))
            spawn_item_put(&engine->spawn.items, SPAWN_COMMAND, "");
        add_field(engine, bytes_of(name), pmi2_value_of(name));
    }
    return submit(engine);
}
