/* A launcher for a process of the bundled MPI that was started with none. */
#ifndef PANDO_CLIENT_PMI_SINGLETON_H
#define PANDO_CLIENT_PMI_SINGLETON_H

#include "client/pmi/client.h"

/* Runs the Pando that this library is installed with. The client serves for spawning and for names.
 * That Pando exits after pmi_client_destroy, once the jobs that it has started have. */
struct pmi_client *pmi_client_start_launcher(struct error *error);

#endif
