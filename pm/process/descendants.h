/* The processes below a process. */
#ifndef PANDO_PM_PROCESS_DESCENDANTS_H
#define PANDO_PM_PROCESS_DESCENDANTS_H

#include <sys/types.h>

/* A list that ends with 0, to be freed. It includes zombies. */
pid_t *process_children(pid_t parent);

/* Likewise, the daemon's children, if it has adopted any. They cannot lose their pids before the
 * event loop runs again. */
pid_t *process_orphans(void);

#endif
