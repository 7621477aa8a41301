/* Each rank's exit code, for a launcher that lists them. A host sends all its own at its end. */
#ifndef PANDO_PM_SERVICES_EXIT_CODES_H
#define PANDO_PM_SERVICES_EXIT_CODES_H

#include "pm/job/service.h"

extern const struct job_service exit_codes_service;

/* `status` is as from waitpid. */
void exit_codes_note(const struct member *member, int status);

#endif
