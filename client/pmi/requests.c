/* Keys, barriers and service names. A rank with no launcher keeps them all in a table of its own.
 */
#include <stdio.h>

#include "client/pmi/client.h"
#include "kvs/table_writer.h"

static bool is_own_space(const struct pmi_client *client, const char *kvsname)
{
    return !kvsname || text_is(kvsname, client->kvsname);
}

static int add_to_own_table(struct pmi_client *client, const char *key, const char *value,
                            struct error *error)
{
    struct bytes bytes = bytes_of(value ? value : "");
    kvs_table_compact(client->table, strlen(key) + bytes.size, NULL);
    return kvs_table_add(client->table, bytes_of(key), value ? &bytes : NULL, KVS_UNLOGGED, error)
               ? 0
               : -1;
}

int pmi_client_put(struct pmi_client *client, const char *kvsname, const char *key,
                   const char *value, struct error *error)
{
    if (client->launcher == PMI_LAUNCHER_NONE)
        return is_own_space(client, kvsname) ? add_to_own_table(client, key, value, error)
                                             : error_set(error, "there is no such key-value space");
    if (pmi_wire_send(&client->wire, error, "cmd=put kvsname=%s key=%s value=%s",
                      kvsname ? kvsname : client->kvsname, key, value) < 0)
        return -1;
    return pmi_wire_expect(&client->wire, "put_result", error);
}

int pmi_client_barrier(struct pmi_client *client, struct error *error)
{
    if (client->launcher == PMI_LAUNCHER_NONE)
        return 0;
    if (pmi_wire_send(&client->wire, error, "cmd=barrier_in") < 0)
        return -1;
    return pmi_wire_expect(&client->wire, "barrier_out", error);
}

/* Other launchers may put more fields after this one, and none of their values has a blank. */
static int read_text(const struct pmi_client *client, const char *name, struct bytes *text,
                     struct error *error)
{
    if (pmi_line_text(&client->wire.reply, name, &text->data, error) < 0)
        return -1;
    text->size = strcspn(text->data, client->launcher == PMI_LAUNCHER_OTHER ? " " : "");
    ((char *)text->data)[text->size] = '\0'; /* it lies in the wire's own buffer */
    return 0;
}

bool pmi_client_read_table(struct pmi_client *client, const char *key, struct bytes *value)
{
    /* Reading the clock costs about as much as a get, so a long run of them is only sampled. */
    enum { SAMPLED_EVERY = 32 };
    struct timing_slot *slot = client->timing;
    bool knows = kvs_table_get(client->table, bytes_of(key), value) != KVS_UNKNOWN;
    if (slot && knows &&
        (++slot->shared_gets < SAMPLED_EVERY || slot->shared_gets % SAMPLED_EVERY == 0))
        timing_slot_note_get(slot);
    return knows;
}

int pmi_client_get(struct pmi_client *client, const char *kvsname, const char *key,
                   struct bytes *value, struct error *error)
{
    *value = (struct bytes){0};
    if (client->table && is_own_space(client, kvsname) && pmi_client_read_table(client, key, value))
        return 0;
    if (client->launcher == PMI_LAUNCHER_NONE)
        return 0;
    if (pmi_wire_send(&client->wire, error, "cmd=get kvsname=%s key=%s",
                      kvsname ? kvsname : client->kvsname, key) < 0 ||
        pmi_wire_receive(&client->wire, "get_result", error) < 0)
        return -1;
    if (pmi_wire_succeeded(&client->wire))
        return read_text(client, "value", value, error);
    const char *why = pmi_line_find(&client->wire.reply, "msg");
    if (why && (text_is(why, PMI_REFUSAL_TOO_LONG) || text_is(why, PMI_REFUSAL_NEWLINE)))
        return error_set(error, "the launcher cannot send the value of '%s': %s",
                         error_excerpt(key).text, why);
    return 0;
}

int pmi_client_placement(struct pmi_client *client, struct placement *placement,
                         struct error *error)
{
    *placement = (struct placement){.size = (uint32_t)client->size};
    const char *key = client->launcher == PMI_LAUNCHER_PANDO ? PMI_PLACEMENT_KEY : PMI_MAPPING_KEY;
    struct bytes mapping = bytes_of(client->placement);
    if (!mapping.size && pmi_client_get(client, NULL, key, &mapping, error) < 0)
        return -1;
    if (!mapping.size)
        return error_set(error, "the launcher does not say where the ranks are");
    return placement_parse(placement, mapping.data, error);
}

struct name_key {
    char text[PMI_MAX_LINE];
};

/* No key that a program puts has a newline. */
static bool find_own_name(const struct pmi_client *client, const char *service,
                          struct name_key *key, struct bytes *port)
{
    snprintf(key->text, sizeof key->text, "\n%s", service);
    return kvs_table_get(client->table, bytes_of(key->text), port) == KVS_FOUND;
}

static int refuse_name(const char *service, const char *state, struct error *error)
{
    return error_set(error, "the service '%s' is %s", error_excerpt(service).text, state);
}

int pmi_client_publish(struct pmi_client *client, const char *service, const char *port,
                       struct error *error)
{
    struct name_key key;
    struct bytes known;
    if (client->launcher == PMI_LAUNCHER_NONE)
        return find_own_name(client, service, &key, &known)
                   ? refuse_name(service, "published already", error)
                   : add_to_own_table(client, key.text, port, error);
    if (pmi_wire_send(&client->wire, error, "cmd=publish_name service=%s port=%s", service, port) <
        0)
        return -1;
    return pmi_wire_expect(&client->wire, "publish_result", error);
}

int pmi_client_unpublish(struct pmi_client *client, const char *service, struct error *error)
{
    struct name_key key;
    struct bytes known;
    if (client->launcher == PMI_LAUNCHER_NONE)
        return find_own_name(client, service, &key, &known)
                   ? add_to_own_table(client, key.text, NULL, error)
                   : refuse_name(service, "not published", error);
    if (pmi_wire_send(&client->wire, error, "cmd=unpublish_name service=%s", service) < 0)
        return -1;
    return pmi_wire_expect(&client->wire, "unpublish_result", error);
}

int pmi_client_lookup(struct pmi_client *client, const char *service, struct bytes *port,
                      struct error *error)
{
    struct name_key key;
    if (client->launcher == PMI_LAUNCHER_NONE)
        return find_own_name(client, service, &key, port)
                   ? 0
                   : refuse_name(service, "not published", error);
    if (pmi_wire_send(&client->wire, error, "cmd=lookup_name service=%s", service) < 0 ||
        pmi_wire_expect(&client->wire, "lookup_result", error) < 0)
        return -1;
    return read_text(client, "port", port, error);
}
