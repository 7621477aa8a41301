/* A new daemon's way back to its parent. It races the parent's addresses, beginning with the one
 * that ssh came from. If none answers soon, the login's own streams join the race. */
#ifndef PANDO_PM_TREE_DIALER_H
#define PANDO_PM_TREE_DIALER_H

#include "pm/log/log.h"
#include "pm/tree/handshake.h"

/* What a daemon prints, after any noise of the login, to open a link on its standard streams. */
#define DIALER_STREAM_MARKER "\n\001pando link\001\n"

struct dialer;

/* Called once. With no fault, the callee accepts the handshake. It then destroys the dialer. */
typedef void dialer_ended_fn(void *context, struct handshake *handshake, const char *fault);

struct dial_plan {
    const struct contact *target;
    bool may_use_login;
    uint32_t timeout_ms;
    struct log *log; /* may be NULL */
    /* This host's name, if faults are to reach the parent's log through the login. */
    const char *speaker;
};

struct dialer *dialer_start(struct event_base *loop, const struct orders *orders,
                            const struct dial_plan *plan, dialer_ended_fn *ended, void *context);
void dialer_destroy(struct dialer *dialer);

enum dial_verdict {
    DIAL_SILENT,  /* the daemon may be there yet */
    DIAL_HUNG_UP, /* something has taken the call, and closed it */
    DIAL_REFUSED  /* its host has no such daemon */
};

/* For a dial that has failed. If an address is `known` to be the daemon's, only that counts. */
enum dial_verdict dialer_verdict(const struct dialer *dialer, const char *known);
/* For one that has not: which of the target's addresses has won, or NULL for the login. */
const char *dialer_address_of(const struct dialer *dialer, const struct handshake *handshake);

/* The connection may still be in the making. Close the descriptors whether or not this succeeds. */
int dialer_connect(const char *address, uint16_t port, struct link_fds *fds, struct error *error);

/* Non-blocking copies of standard input and output. */
int dialer_copy_streams(struct link_fds *fds, struct error *error);

#endif
