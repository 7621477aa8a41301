/* Which MPI a library is, by its name or its file. This runs inside the loader, so it needs no C
 * library: a second copy of that would cost every rank a third of its start. */
#ifndef PANDO_CLIENT_REDIRECT_FAMILY_H
#define PANDO_CLIENT_REDIRECT_FAMILY_H

#include <stddef.h>

#define BUNDLED_LIBRARY "libmpi.so.12"

enum family { FAMILY_NONE, FAMILY_MPICH, FAMILY_OPEN_MPI };

/* A name with a slash is a path, and is judged by the soname in its file. */
enum family family_of(const char *name);

/* What follows the prefix, or NULL if the text has another. */
const char *text_after(const char *text, const char *prefix);

/* A system call, which returns the negative of errno. */
long raw_syscall(long number, long first, long second, long third, long fourth);

#endif
