/* The processes below a process. */
#ifndef PANDO_PM_PROCESS_DESCENDANTS_H
#define PANDO_PM_PROCESS_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* A list that ends with 0, to be freed. It includes zombies. */
pid_t *process_children(pid_t parent);

/* Likewise, the daemon's children, if it has adopted any. They cannot lose their pids before the
 * event loop runs again. */
pid_t *process_orphans(void);

bool process_has_socket(pid_t pid, ino_t inode);
/* The first that has it among `top` and its descendants, from the top down, or 0. */
pid_t process_find_socket(pid_t top, ino_t inode);

#endif
