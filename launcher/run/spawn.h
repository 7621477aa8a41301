/* From a rank's request to spawn, to a new job of the family. It is like its parent in all that the
 * request leaves open. */
#ifndef PANDO_LAUNCHER_RUN_SPAWN_H
#define PANDO_LAUNCHER_RUN_SPAWN_H

#include "launcher/run/family.h"

struct family_job *spawn_job(struct family *family, const struct family_job *parent,
                             struct bytes request, struct error *error);

#endif
