/* A pseudo-terminal in place of a pipe, so that whatever writes to it flushes each line. */
#ifndef PANDO_PM_RANK_PTY_H
#define PANDO_PM_RANK_PTY_H

#include <stdbool.h>
#include <sys/ioctl.h>

/* More than the kernel lets a writer put in one before it blocks. */
enum { PTY_MOST_UNREAD = 256 << 10 };

/* As pipe2 with O_CLOEXEC. Bytes pass unchanged. False if the host has none to spare. */
bool pty_open(int ends[2], const struct winsize *window);

#endif
