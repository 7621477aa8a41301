/* Which MPI a library is, by its name or its file. This runs inside the loader, so it needs no C
 * library: a second copy of that would cost every rank a third of its start. */
#ifndef PANDO_CLIENT_REDIRECT_FAMILY_H
#define PANDO_CLIENT_REDIRECT_FAMILY_H

#include <stddef.h>

enum { LONGEST_SONAME = 47 };

enum family { FAMILY_MPICH, FAMILY_OPEN_MPI, FAMILY_STANDARD };

/* A vendor's library, and the file in Pando's folder of MPI libraries that stands for it. */
struct library {
    char soname[LONGEST_SONAME + 1];
    unsigned char family;
    char bundled[32];
};

/* A name with a slash is a path, and is judged by the soname in its file. NULL if it is no MPI. */
const struct library *library_named(const char *name);

/* What follows the prefix, or NULL if the text has another. */
const char *text_after(const char *text, const char *prefix);

/* A system call, which returns the negative of errno. */
long raw_syscall(long number, long first, long second, long third, long fourth);

#endif
