/* Published names. The tree's root keeps them for all its jobs, each for as long as the job that
 * published it lasts. */
#ifndef PANDO_PM_MAIL_NAME_SERVICE_H
#define PANDO_PM_MAIL_NAME_SERVICE_H

#include "common/loop.h"
#include "common/wire/mail.h"

struct name_service;
/* It must not call the name service. */
typedef void name_service_send_fn(void *context, const struct mail *answer);

struct name_service *name_service_create(struct event_base *loop, name_service_send_fn *send,
                                         void *context);
void name_service_destroy(struct name_service *names);

void name_service_receive(struct name_service *names, const struct mail *mail);
/* For a daemon that is lost, and so cannot say that its jobs have ended. */
void name_service_forget_daemon(struct name_service *names, uint32_t daemon);

#endif
