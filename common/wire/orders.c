#include "common/wire/orders.h"

#include <stdlib.h>

#include "common/placement.h"
#include "common/wire/record.h"

RECORD(tree_settings)
{
    codec_array(codec, self->secret, sizeof self->secret);
    CODEC_NUMBER(codec, &self->starter, STARTER_LOCAL);
    codec_text(codec, &self->remote_shell);
    codec_text(codec, &self->daemon_path);
    codec_text(codec, &self->name);
    codec_text(codec, &self->console_base);
    codec_text(codec, &self->allocation);
    codec_text(codec, &self->interface);
    codec_text(codec, &self->ports);
    codec_text(codec, &self->login_options);
    CODEC_NUMBER(codec, &self->fanout, ORDERS_MAX_FANOUT);
    codec_u32(codec, &self->timeout_ms);
    codec_flag(codec, &self->may_use_ssh);
    codec_text(codec, &self->cache);
    codec_require(codec, self->fanout && self->timeout_ms);
}

RECORD(contact)
{
    codec_u32(codec, &self->id);
    CODEC_NUMBER(codec, &self->port, UINT16_MAX);
    codec_texts(codec, &self->addresses);
    codec_text(codec, &self->name);
}

RECORD(orders_host)
{
    codec_text(codec, &self->name);
    codec_text(codec, &self->user);
    CODEC_NUMBER(codec, &self->port, UINT16_MAX);
    codec_u32(codec, &self->slots);
    codec_u32(codec, &self->max_slots);
    codec_u32(codec, &self->position);
}

RECORD(orders)
{
    tree_settings_fields(codec, &self->settings);
    CODEC_NUMBER(codec, &self->id, PLACEMENT_MAX_NODES);
    CODEC_LIST(codec, &self->ancestors, &self->ancestor_count, contact);
    CODEC_LIST(codec, &self->hosts, &self->host_count, orders_host);
    codec_flag(codec, &self->is_ticket);
    codec_u32(codec, &self->spread_ms);
    codec_u64(codec, &self->time_ns);
    codec_u32(codec, &self->dormant_count);
    CODEC_NUMBER(codec, &self->anchor, INT32_MAX);
    codec_require(codec, self->host_count <= PLACEMENT_MAX_NODES + 1);
    codec_require(codec, self->dormant_count < self->host_count);
    codec_require(codec, !self->id == !self->ancestor_count);
}

struct msg orders_encode(const struct orders *orders)
{
    struct msg msg = msg_begin(MSG_ORDERS, 0);
    msg_put_number(&msg, PROTOCOL_VERSION);
    msg_put_text(&msg, PACKAGE_VERSION);
    orders_put(&msg, orders);
    return msg;
}

int orders_decode(struct orders *orders, struct msg_reader *msg, struct error *error)
{
    *orders = (struct orders){0};
    if (msg->type != MSG_ORDERS)
        return msg_refuse(msg, error);
    uint32_t version = msg_get_u32(msg);
    if (!msg->malformed && version != PROTOCOL_VERSION)
        return error_set(error,
                         "this daemon speaks protocol %d, but its starter speaks protocol "
                         "%u; " ORDERS_OF_OTHER_VERSION,
                         PROTOCOL_VERSION, version);
    const char *release = msg_get_text(msg);
    if (!msg->malformed && !text_is(release, PACKAGE_VERSION))
        return error_set(error, "this daemon is of Pando %s, but its starter of Pando %s; %s",
                         PACKAGE_VERSION, error_excerpt(release).text, ORDERS_OF_OTHER_VERSION);
    *orders = orders_get(msg);
    return msg_end(msg, error);
}

struct msg orders_restamp(struct bytes encoded, uint64_t time_ns)
{
    struct msg_reader reader;
    struct orders orders = {0};
    struct error unused;
    struct msg msg = {0};
    if (msg_open(&reader, encoded, &unused) == 0 && orders_decode(&orders, &reader, &unused) == 0) {
        orders.time_ns = time_ns;
        msg = orders_encode(&orders);
    } else {
        msg_put_fields(&msg, encoded);
    }
    orders_release(&orders);
    return msg;
}

void orders_release(struct orders *orders)
{
    for (uint32_t i = 0; i < orders->ancestor_count; i++)
        free(orders->ancestors[i].addresses);
    free(orders->ancestors);
    free(orders->hosts);
    *orders = (struct orders){0};
}
