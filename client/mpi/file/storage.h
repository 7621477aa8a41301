/* One process's descriptor of a file, and the system calls on it. Every error has the standard's
 * class and names the path. */
#ifndef PANDO_CLIENT_MPI_FILE_STORAGE_H
#define PANDO_CLIENT_MPI_FILE_STORAGE_H

#include <sys/types.h>

#include "client/mpi/core/object.h"

enum { LONGEST_LABEL = 320 };

/* A path in a message. Of a long one it has the end, so that the fault still fits. */
struct label {
    char text[sizeof "..." + LONGEST_LABEL];
};

struct storage {
    char *path;
    struct label label;
    int fd;
    bool can_read;
    bool is_dirty;
    bool is_local; /* one page cache serves all who use the file */
    /* Each host caches the file on its own, as with NFS. Only a lock makes a host see the others'
     * writes, and keeps it from writing stale bytes back, so every access takes one. */
    bool needs_locks;
    bool has_server_locks; /* it needs locks, and the mount sends them to the server */
    bool lacks_locks;      /* the file system has refused one */
    bool is_locked;
};

/* The name without a prefix such as `ufs:`, which other MPIs use to choose a driver. */
const char *storage_path_of(const char *name);
int storage_delete(const char *path, struct error *error);

/* Sets up one that is not open yet. It needs storage_destroy even after a failure. */
int storage_init(struct storage *storage, const char *name, struct error *error);
int storage_open(struct storage *storage, int flags, mode_t permissions, struct error *error);
int storage_close(struct storage *storage, struct error *error);
void storage_destroy(struct storage *storage);

int storage_size(struct storage *storage, int64_t *size, struct error *error);
int storage_resize(struct storage *storage, int64_t size, struct error *error);
int storage_preallocate(struct storage *storage, int64_t size, struct error *error);
/* Sends this process's writes to the device. */
int storage_flush(struct storage *storage, struct error *error);
/* Makes this host forget what it has cached, unless that is always up to date. */
void storage_refresh(struct storage *storage);

/* Returns how many bytes there were before the end of the file. */
ssize_t storage_read(struct storage *storage, int64_t offset, char *bytes, size_t size,
                     struct error *error);
int storage_write(struct storage *storage, int64_t offset, const char *bytes, size_t size,
                  struct error *error);

/* Waits for a lock on a range of bytes, where a size of 0 reaches to any end. Returns 1 if it has
 * taken one, and 0 if the file system has none or this storage has one already. The holder must
 * unlock before it waits for anything else. */
int storage_lock(struct storage *storage, int64_t offset, int64_t size, bool to_write,
                 struct error *error);
/* Takes what storage_lock returned and the result of the work since, and returns the first failure.
 */
int storage_unlock(struct storage *storage, int locked, int result, struct error *error);

/* To learn whether locks reach other processes: one sets a lock on a byte that no access uses, and
 * the others look for it. Neither waits. storage_unlock takes it away. */
bool storage_set_probe(struct storage *storage, uint64_t key);
bool storage_sees_probe(const struct storage *storage, uint64_t key);

#endif
