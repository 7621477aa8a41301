/* A probe: a process with a channel of its own, which lasts for one trial with one partner. */
#ifndef PANDO_CLIENT_CHECK_PROBE_H
#define PANDO_CLIENT_CHECK_PROBE_H

#include "client/channel/channel.h"

struct assignment {
    bool calls;
    struct contact partner;
};

/* Sends its contact on the socket, awaits its assignment there, and reports on standard output.
 * SIGTERM ends it, and must be deferred at first. It takes only names and numbers from the rank's
 * client. */
_Noreturn void probe_run(const struct pmi_client *rank, int socket);

void probe_defer_sigterm(bool defers);
bool probe_has_sigterm(void);

#endif
