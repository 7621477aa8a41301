#include "launcher/terminal/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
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
