/* OpenPMIx's messages for groups differ between its major versions, and a server does not adapt
 * them to a client. Its interface is stable from version 4.2, so such a client is served by the
 * very library that it has loaded. */
#ifndef PANDO_PM_PMIX_CLIENT_LIBRARY_H
#define PANDO_PM_PMIX_CLIENT_LIBRARY_H

#include <sys/types.h>

/* The environment in which the server loads that library, for mem_free_strings. NULL if the process
 * has an older one, or one that only it can see. */
char **client_library_environment(pid_t client);

#endif
