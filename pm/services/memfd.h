/* Memory for ranks to share. It has no name, so a kill leaves no file. */
#ifndef PANDO_PM_SERVICES_MEMFD_H
#define PANDO_PM_SERVICES_MEMFD_H

#include <stdint.h>

#include "common/error.h"

/* Returns the descriptor of so many zeroed bytes. `label` shows under /proc. */
int memfd_make(const char *label, uint64_t size, struct error *error);

#endif
