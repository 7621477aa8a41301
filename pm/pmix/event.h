/* What a PMIx server tells its daemon in MSG_PMIX_EVENT: one of these, a rank, a code and a text.
 */
#ifndef PANDO_PM_PMIX_EVENT_H
#define PANDO_PM_PMIX_EVENT_H

enum client_event {
    CLIENT_JOINED,
    CLIENT_FINALIZED,
    CLIENT_ABORTED,
    CLIENT_PRINTED, /* the code is a descriptor */
    SERVER_FAILED,
    CLIENT_EVENT_COUNT
};

/* The name that the server goes by, in its clients' variables. */
#define SERVER_NSPACE "pando"

#endif
