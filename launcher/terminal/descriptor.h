/* Descriptors that never block. The standard streams are shared with other programs, so they must
 * not be made so. */
#ifndef PANDO_LAUNCHER_TERMINAL_DESCRIPTOR_H
#define PANDO_LAUNCHER_TERMINAL_DESCRIPTOR_H

#include "common/error.h"

/* Opens the same pipe or terminal again, non-blocking. Returns -1 for other files, and where that
 * is not permitted. Poll the original: a named pipe that is opened late never reports its end. */
int descriptor_reopen(int fd, int access);

/* For appending, with these flags as well. The error's code is an errno. */
int descriptor_open_output(const char *path, int flags, struct error *error);

#endif
