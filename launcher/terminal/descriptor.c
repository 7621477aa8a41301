#include "launcher/terminal/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/basics.h"

int descriptor_reopen(int fd, int access)
{
    char path[32];
    struct stat file;
    /* Opening the master side of a terminal again would make a new terminal. */
    if (fstat(fd, &file) < 0 || !(S_ISFIFO(file.st_mode) || (isatty(fd) && !ptsname(fd))))
        return -1;
    int flags = fcntl(fd, F_GETFL) & O_ACCMODE;
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return flags == access || flags == O_RDWR
               ? open(path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
               : -1;
}

static bool raise_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
}

int descriptor_open_output(const char *path, int flags, struct error *error)
{
    flags |= O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = open(path, flags, DEFFILEMODE);
    if (fd < 0 && errno == EMFILE && raise_limit())
        fd = open(path, flags, DEFFILEMODE);
    if (fd >= 0)
        return fd;
    return error_raise(error, errno, "cannot open %s: %s%s", path, strerror(errno),
                       errno == EMFILE ? "; each pipe stays open, so raise ulimit -Hn" : "");
}
