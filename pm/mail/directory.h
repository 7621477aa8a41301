/* Published names. The tree's root keeps them for all its jobs, each for as long as the job that
 * published it lasts. */
#ifndef PANDO_PM_MAIL_DIRECTORY_H
#define PANDO_PM_MAIL_DIRECTORY_H

#include "common/loop.h"
#include "common/wire/mail.h"

struct directory;
/* It must not call the directory. */
typedef void directory_send_fn(void *context, const struct mail *answer);

struct directory *directory_create(struct event_base *loop, directory_send_fn *send, void *context);
void directory_destroy(struct directory *directory);

void directory_receive(struct directory *directory, const struct mail *mail);
/* For a daemon that is lost, and so cannot say that its jobs have ended. */
void directory_forget_daemon(struct directory *directory, uint32_t daemon);

#endif
