/* Brings a host what its ranks need and it lacks: the user's programs and files, and the parts of
 * Pando that a deployed daemon came without. pm/stage/messages.h says how. */
#ifndef PANDO_PM_SERVICES_STAGING_H
#define PANDO_PM_SERVICES_STAGING_H

#include "pm/job/service.h"
#include "pm/stage/messages.h"

extern const struct job_service staging_service;

typedef void staging_fn(void *context);

/* True if the host has the job's files and these kits. Otherwise `ready` comes when it has, unless
 * the job ends first. */
bool staging_require(struct job *job, uint32_t kits, staging_fn *ready, void *context);

/* A program as it is to run here, once the files have come. It lasts as long as the job. */
const struct job_app *staging_app(const struct job *job, uint32_t app);

/* Whether this host has yet to get the user's files. */
bool staging_awaits_files(const struct job *job);

/* Whether the start waits for files, and not for a host that has yet to answer. A file system that
 * holds those up is named in a notice. */
bool staging_is_flowing(const struct job *job);

#endif
