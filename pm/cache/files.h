/* Calls on files that the cache and the stage share. They block. */
#ifndef PANDO_PM_CACHE_FILES_H
#define PANDO_PM_CACHE_FILES_H

#include <sys/types.h>

#include "common/basics.h"

/* These fail with -1 and errno, as system calls do, since the caller has the file's name. */

/* Short only at the end of the file. */
ssize_t file_read(int fd, void *data, size_t size);
int file_write(int fd, struct bytes data);
/* With all that is in it, read-only folders too. It follows no link. */
int file_remove(int folder, const char *name);

/* A file that has no name until it is whole, and then replaces whatever had that name. */
struct draft {
    int fd, folder;
    char name[sizeof ".pando-0123456789abcdef"]; /* where the file system insists on one */
};

/* The folder stays the caller's, and must stay open. */
int draft_begin(struct draft *draft, int folder);
/* It may be called again after EACCES. */
int draft_publish(struct draft *draft, const char *name);
/* Accepts one that is published, or whose `fd` is -1. It keeps errno. */
void draft_discard(struct draft *draft);
/* A symbolic link, which replaces a name in the same way. */
int draft_link(int folder, const char *name, const char *target);

#endif
