/* Real channels in one process. Each is a job of one rank with no launcher, so it reaches itself
 * through its inbox, and another through TCP on loopback. */
#ifndef PANDO_TESTS_CHANNEL_RIG_H
#define PANDO_TESTS_CHANNEL_RIG_H

#include "client/channel/channel.h"

struct end {
    struct settings settings;
    struct pmi_client *pmi;
    struct channel *channel;
    struct process self;
};

/* The name decides the process's place in the order of all. */
void end_open(struct end *end, const char *name);
void end_close(struct end *end);
/* Gives each the other's contact, which connects nothing yet. */
void ends_introduce(struct end *one, struct end *other);

/* Neither of these waits. */
void end_send(struct end *end, struct transfer *send, const struct end *to, bool synchronous);
void end_receive(struct end *end, struct transfer *receive);

void end_poll(struct end *end);
/* Polls both, which may be the same, until the transfer is done. */
void ends_finish(struct end *one, struct end *other, const struct transfer *transfer);

#endif
