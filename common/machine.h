/* The kernel that this process runs on, which several hosts may share. `proc` is /proc. */
#ifndef PANDO_COMMON_MACHINE_H
#define PANDO_COMMON_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* Whether more can run at this moment than a launcher and its daemon. */
bool machine_is_busy(const char *proc);
/* Random for each boot. 0 if it is unknown. */
uint32_t machine_id(const char *proc);

#endif
