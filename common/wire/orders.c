#include "common/wire/orders.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/placement.h"

static void put_settings(struct msg *msg, const struct tree_settings *settings)
{
    msg_put_bytes(msg, (struct bytes){(const char *)settings->secret, sizeof settings->secret});
    msg_put_number(msg, settings->starter);
    msg_put_text(msg, settings->remote_shell);
    msg_put_text(msg, settings->daemon_path);
    msg_put_text(msg, settings->name);
    msg_put_text(msg, settings->console_base);
    msg_put_text(msg, settings->allocation);
    msg_put_text(msg, settings->interface);
    msg_put_text(msg, settings->ports);
    msg_put_text(msg, settings->login_options);
    msg_put_number(msg, settings->fanout);
    msg_put_number(msg, settings->timeout_ms);
}

static void get_settings(struct msg_reader *msg, struct tree_settings *settings)
{
    struct bytes secret = msg_get_bytes(msg);
    memcpy(settings->secret, secret.data, MIN(secret.size, sizeof settings->secret));
    settings->starter = (enum starter)msg_get_number(msg, STARTER_LOCAL);
    settings->remote_shell = msg_get_text(msg);
    settings->daemon_path = msg_get_text(msg);
    settings->name = msg_get_text(msg);
    settings->console_base = msg_get_text(msg);
    settings->allocation = msg_get_text(msg);
    settings->interface = msg_get_text(msg);
    settings->ports = msg_get_text(msg);
    settings->login_options = msg_get_text(msg);
    settings->fanout = (uint32_t)msg_get_number(msg, ORDERS_MAX_FANOUT);
    settings->timeout_ms = msg_get_u32(msg);
    if (secret.size != sizeof settings->secret || !settings->fanout || !settings->timeout_ms)
        msg->malformed = true;
}

struct msg orders_encode(const struct orders *orders)
{
    struct msg msg = msg_begin(MSG_ORDERS, 0);
    msg_put_number(&msg, PROTOCOL_VERSION);
    put_settings(&msg, &orders->settings);
    msg_put_number(&msg, orders->id);
    msg_put_number(&msg, orders->ancestor_count);
    for (uint32_t i = 0; i < orders->ancestor_count; i++) {
        msg_put_number(&msg, orders->ancestors[i].id);
        msg_put_number(&msg, orders->ancestors[i].port);
        msg_put_texts(&msg, orders->ancestors[i].addresses);
    }
    msg_put_number(&msg, orders->host_count);
    for (uint32_t i = 0; i < orders->host_count; i++) {
        msg_put_text(&msg, orders->hosts[i].name);
        msg_put_text(&msg, orders->hosts[i].user);
        msg_put_number(&msg, orders->hosts[i].port);
        msg_put_number(&msg, orders->hosts[i].slots);
        msg_put_number(&msg, orders->hosts[i].max_slots);
        msg_put_number(&msg, orders->hosts[i].position);
    }
    msg_put_number(&msg, orders->is_ticket);
    msg_put_number(&msg, orders->dormant_count);
    msg_put_number(&msg, orders->anchor);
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
                         "this daemon speaks protocol %d, but its starter speaks protocol %u; "
                         "install the same Pando on every host",
                         PROTOCOL_VERSION, version);
    get_settings(msg, &orders->settings);
    orders->id = (uint32_t)msg_get_number(msg, PLACEMENT_MAX_NODES);
    orders->ancestor_count = msg_get_count(msg);
    orders->ancestors = mem_array(orders->ancestor_count, sizeof *orders->ancestors);
    for (uint32_t i = 0; i < orders->ancestor_count; i++) {
        orders->ancestors[i].id = msg_get_u32(msg);
        orders->ancestors[i].port = (uint16_t)msg_get_number(msg, UINT16_MAX);
        orders->ancestors[i].addresses = msg_get_texts(msg);
    }
    orders->host_count = (uint32_t)msg_get_number(msg, PLACEMENT_MAX_NODES + 1);
    orders->hosts = mem_array(orders->host_count, sizeof *orders->hosts);
    for (uint32_t i = 0; i < orders->host_count; i++) {
        orders->hosts[i].name = msg_get_text(msg);
        orders->hosts[i].user = msg_get_text(msg);
        orders->hosts[i].port = (uint16_t)msg_get_number(msg, UINT16_MAX);
        orders->hosts[i].slots = msg_get_u32(msg);
        orders->hosts[i].max_slots = msg_get_u32(msg);
        orders->hosts[i].position = msg_get_u32(msg);
    }
    orders->is_ticket = msg_get_flag(msg);
    orders->dormant_count = msg_get_u32(msg);
    orders->anchor = (uint32_t)msg_get_number(msg, INT32_MAX);
    if (orders->dormant_count >= orders->host_count || !orders->id != !orders->ancestor_count)
        msg->malformed = true;
    return msg_end(msg, error);
}

void orders_release(struct orders *orders)
{
    for (uint32_t i = 0; i < orders->ancestor_count; i++)
        free(orders->ancestors[i].addresses);
    free(orders->ancestors);
    free(orders->hosts);
    *orders = (struct orders){0};
}
