/* System calls that came after Linux 4.18, and so are not in the headers of older systems. Every
 * supported architecture gives them the same numbers. An older kernel answers ENOSYS. */
#ifndef PANDO_PM_PROCESS_SYSCALLS_H
#define PANDO_PM_PROCESS_SYSCALLS_H

#include <sys/syscall.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#endif
