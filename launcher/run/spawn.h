/* From a rank's request to spawn, to a new job of the family. It is like its parent in all that the
 * request leaves open. */
#ifndef PANDO_LAUNCHER_RUN_SPAWN_H
#define PANDO_LAUNCHER_RUN_SPAWN_H

#include "launcher/run/family.h"

/* Adds the hosts that the request needs, and that the family has no daemon on. */
int spawn_list_lacked(const struct family *family, const struct family_job *parent,
                      struct bytes request, struct host_list *lacked, struct error *error);

/* With a `fault`, it only fails with that, and says whose request it was. */
struct family_job *spawn_job(struct family *family, const struct family_job *parent,
                             struct bytes request, const struct error *fault, struct error *error);

#endif
