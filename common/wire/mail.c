#include "common/wire/mail.h"

#include <inttypes.h>
#include <stdio.h>

static void put_address(struct msg *msg, struct mail_address address)
{
    msg_put_number(msg, address.daemon);
    msg_put_number(msg, address.job);
    msg_put_number(msg, address.box);
}

static void get_address(struct msg_reader *msg, struct mail_address *address)
{
    address->daemon = msg_get_u32(msg);
    address->job = msg_get_number(msg, UINT64_MAX);
    address->box = msg_get_number(msg, UINT64_MAX);
}

struct msg mail_encode(const struct mail *mail)
{
    struct msg msg = msg_begin(MSG_MAIL, 0);
    msg_put_number(&msg, mail->kind);
    put_address(&msg, mail->to);
    put_address(&msg, mail->from);
    msg_put_bytes(&msg, mail->body);
    return msg;
}

int mail_decode(struct mail *mail, struct msg_reader *msg, struct error *error)
{
    mail->kind = (enum mail_kind)msg_get_number(msg, MAIL_KIND_COUNT - 1);
    get_address(msg, &mail->to);
    get_address(msg, &mail->from);
    mail->body = msg_get_bytes(msg);
    return msg_end(msg, error);
}

struct msg name_request_encode(const struct name_request *request)
{
    struct msg body = {0};
    msg_put_bytes(&body, request->name);
    msg_put_bytes(&body, request->value);
    msg_put_number(&body, request->is_for_one_reader);
    msg_put_number(&body, request->wait_s);
    return body;
}

int name_request_decode(struct name_request *request, struct bytes body, struct error *error)
{
    struct msg_reader fields = msg_open_fields(body);
    request->name = msg_get_bytes(&fields);
    request->value = msg_get_bytes(&fields);
    request->is_for_one_reader = msg_get_flag(&fields);
    request->wait_s = msg_get_u32(&fields);
    return msg_end(&fields, error);
}

void spawn_item_put(struct msg *request, enum spawn_item item, const char *text)
{
    msg_put_number(request, item);
    msg_put_text(request, text);
}

void spawn_item_put_number(struct msg *request, enum spawn_item item, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    spawn_item_put(request, item, text);
}
