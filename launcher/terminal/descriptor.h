/* The standard streams are shared with other programs, so they must not be made non-blocking. */
#ifndef PANDO_LAUNCHER_TERMINAL_DESCRIPTOR_H
#define PANDO_LAUNCHER_TERMINAL_DESCRIPTOR_H

/* Opens the same pipe or terminal again, non-blocking. Returns -1 for other files, and where that
 * is not permitted. Poll the original: a named pipe that is opened late never reports its end. */
int descriptor_reopen(int fd, int access);

#endif
