/* Preloaded into a daemon, it takes away what some hosts lack: pidfd_open, close_range, the lists
 * of children in /proc, and pseudo-terminals. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../pm/process/syscalls.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void prepare(void)
{
    real_syscall = REAL(syscall);
}

static int fail(int cause)
{
    errno = cause;
    return -1;
}

long syscall(long sysno, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_pidfd_open || sysno == SYS_close_range)
        return fail(ENOSYS);
    return (real_syscall ? real_syscall : REAL(syscall))(sysno, words[0], words[1], words[2],
                                                         words[3], words[4], words[5]);
}

int access(const char *name, int type)
{
    if (strcmp(name, "/proc/thread-self/children") == 0)
        return fail(ENOENT);
    return (int)syscall(SYS_faccessat, AT_FDCWD, name, type);
}

int posix_openpt(int oflag)
{
    return fail(ENOSPC);
}
