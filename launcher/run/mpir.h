/* The MPIR process acquisition interface, through which debuggers find a job's ranks. */
#ifndef PANDO_LAUNCHER_RUN_MPIR_H
#define PANDO_LAUNCHER_RUN_MPIR_H

#include "launcher/run/family.h"

/* Whether a debugger has started the launcher, and wants the ranks held until it has the table. */
bool mpir_is_debugged(void);

/* Takes a MSG_PIDS of the launcher's own job, and says whether it was the last. A debugger has had
 * its turn by then. */
int mpir_receive(const struct family *family, const struct family_job *job, struct msg_reader *msg,
                 bool *is_last, struct error *error);
void mpir_release(void);

#endif
