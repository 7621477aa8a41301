#include "common/wire/orders.h"

#include <stdlib.h>

RECORD(contact)
{
    codec_u32(codec, &self->id);
    CODEC_NUMBER(codec, &self->port, UINT16_MAX);
    codec_texts(codec, &self->addresses);
    codec_text(codec, &self->name);
}

RECORD(orders)
{
    tree_settings_fields(codec, &self->settings);
    CODEC_NUMBER(codec, &self->id, PLACEMENT_MAX_NODES);
    CODEC_LIST(codec, &self->ancestors, &self->ancestor_count, contact);
    CODEC_LIST(codec, &self->hosts, &self->host_count, orders_host);
    codec_flag(codec, &self->is_ticket);
    codec_flag(codec, &self->is_probe);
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
    for (size_t i = 0; i < orders->text_count; i++)
        free(orders->texts[i]);
    free(orders->texts);
    *orders = (struct orders){0};
}

static const char *keep(struct orders *orders, const char *text)
{
    if (!text || !*text)
        return "";
    orders->texts = mem_grow(orders->texts, orders->text_count, sizeof *orders->texts);
    return orders->texts[orders->text_count++] = mem_string(text);
}

void orders_put_host(struct orders *orders, uint32_t id, struct orders_host host)
{
    host.name = keep(orders, host.name);
    host.user = keep(orders, host.user);
    if (id - orders->id == orders->host_count)
        orders->hosts = mem_resize(orders->hosts, ++orders->host_count * sizeof *orders->hosts);
    orders->hosts[id - orders->id] = host;
}
