#include "common/wire/mail.h"

#include <inttypes.h>
#include <stdio.h>

struct msg mail_encode(const struct mail *mail)
{
    struct msg msg = msg_begin(MSG_MAIL, 0);
    mail_put(&msg, mail);
    return msg;
}

int mail_decode(struct mail *mail, struct msg_reader *msg, struct error *error)
{
    *mail = mail_get(msg);
    return msg_end(msg, error);
}

struct msg name_request_encode(const struct name_request *request)
{
    struct msg body = {0};
    name_request_put(&body, request);
    return body;
}

int name_request_decode(struct name_request *request, struct bytes body, struct error *error)
{
    struct msg_reader fields = msg_open_fields(body);
    *request = name_request_get(&fields);
    return msg_end(&fields, error);
}

void spawn_item_put(struct msg *request, enum spawn_item item, const char *text)
{
    spawn_entry_put(request, &(struct spawn_entry){item, text});
}

void spawn_item_put_number(struct msg *request, enum spawn_item item, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    spawn_item_put(request, item, text);
}
