/* The system calls on a file. Locks belong to the open file description, so that closing another
 * descriptor of the same file does not drop them. */
#include "client/mpi/file/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "client/mpi/file/mount.h"

static int class_of(int number)
{
    switch (number) {
    case ENOENT:
        return ERR_NO_SUCH_FILE;
    case EEXIST:
        return ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return ERR_ACCESS;
    case EROFS:
        return ERR_READ_ONLY;
    case ENOSPC:
    case EFBIG:
        return ERR_NO_SPACE;
    case EDQUOT:
        return ERR_QUOTA;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return ERR_BAD_FILE;
    case EBUSY:
    case ETXTBSY:
        return ERR_FILE_IN_USE;
    case ENOMEM:
        return ERR_NO_MEM;
    default:
        return ERR_IO;
    }
}

static struct label label_of(const char *path)
{
    struct label label;
    size_t length = strlen(path), cut = length > LONGEST_LABEL ? length - LONGEST_LABEL : 0;
    while (cut && (path[cut] & 0xc0) == 0x80) /* within a character of UTF-8 */
        cut++;
    memcpy(stpcpy(label.text, cut ? "..." : ""), path + cut, length - cut + 1);
    return label;
}

static int fail(const char *action, const char *label, struct error *error)
{
    return error_raise(error, class_of(errno), "cannot %s %s: %s", action, label, strerror(errno));
}

const char *storage_path_of(const char *name)
{
    static const char prefixes[][9] = {"ufs:",   "nfs:",   "lustre:", "gpfs:",    "xfs:",
                                       "panfs:", "pvfs2:", "daos:",   "quobyte:", "ime:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (!strncasecmp(name, prefixes[i], strlen(prefixes[i])))
            return name + strlen(prefixes[i]);
    return name;
}

static int check_path(const char *path, struct error *error)
{
    return *path ? 0 : error_raise(error, ERR_BAD_FILE, "the file's name is empty");
}

int storage_delete(const char *path, struct error *error)
{
    if (check_path(path, error) < 0)
        return -1;
    return unlink(path) < 0 ? fail("delete", label_of(path).text, error) : 0;
}

int storage_init(struct storage *storage, const char *name, struct error *error)
{
    const char *path = storage_path_of(name);
    *storage = (struct storage){
        .label = label_of(path), .fd = -1, .needs_locks = !strncasecmp(name, "nfs:", 4)};
    if (!(storage->path = allocate(strlen(path) + 1, 1, error)))
        return -1;
    memcpy(storage->path, path, strlen(path));
    return check_path(path, error);
}

static int open_path(const char *path, int flags, mode_t permissions)
{
    int fd;
    do
        fd = open(path, flags | O_CLOEXEC | O_NOCTTY, permissions);
    while (fd < 0 && errno == EINTR);
    return fd;
}

int storage_open(struct storage *storage, int flags, mode_t permissions, struct error *error)
{
    /* Opening a pipe would wait for its other end. */
    struct stat status;
    if (!(flags & O_EXCL) && stat(storage->path, &status) == 0 &&
        (S_ISDIR(status.st_mode) || S_ISFIFO(status.st_mode)))
        return error_raise(error, ERR_BAD_FILE, "cannot open %s: it is a %s, not a file",
                           storage->label.text, S_ISDIR(status.st_mode) ? "directory" : "pipe");

    /* The quick ways to write small pieces need the right to read. */
    bool only_writes = (flags & O_ACCMODE) == O_WRONLY;
    storage->fd =
        open_path(storage->path, only_writes ? (flags & ~O_ACCMODE) | O_RDWR : flags, permissions);
    storage->can_read = storage->fd >= 0;
    if (storage->fd < 0 && only_writes && errno == EACCES)
        storage->fd = open_path(storage->path, flags, permissions);
    if (storage->fd < 0)
        return fail("open", storage->label.text, error);

    enum mount_kind kind = mount_kind_of(storage->fd);
    storage->needs_locks |= kind == MOUNT_CACHED;
    storage->is_local = kind == MOUNT_LOCAL;
    storage->has_server_locks = storage->needs_locks && !mount_keeps_locks_local(storage->fd);
    return 0;
}

int storage_close(struct storage *storage, struct error *error)
{
    int fd = storage->fd;
    storage->fd = -1;
    return close(fd) < 0 && errno != EINTR ? fail("close", storage->label.text, error) : 0;
}

void storage_destroy(struct storage *storage)
{
    fd_close(&storage->fd);
    free(storage->path);
}

int storage_size(struct storage *storage, int64_t *size, struct error *error)
{
    int locked = storage->needs_locks ? storage_lock(storage, 0, 1, !storage->can_read, error) : 0;
    if (locked < 0)
        return -1;
    *size = lseek(storage->fd, 0, SEEK_END);
    int result = *size < 0 ? fail("find the size of", storage->label.text, error) : 0;
    return storage_unlock(storage, locked, result, error);
}

int storage_resize(struct storage *storage, int64_t size, struct error *error)
{
    storage->is_dirty = true;
    while (ftruncate(storage->fd, size) < 0)
        if (errno != EINTR)
            return fail("resize", storage->label.text, error);
    return 0;
}

int storage_preallocate(struct storage *storage, int64_t size, struct error *error)
{
    if (!size)
        return 0;
    storage->is_dirty = true;
    while ((errno = posix_fallocate(storage->fd, 0, size)))
        if (errno != EINTR)
            return fail("allocate space for", storage->label.text, error);
    return 0;
}

int storage_flush(struct storage *storage, struct error *error)
{
    /* EINVAL comes from a device that has nothing to flush. */
    while (storage->is_dirty && fdatasync(storage->fd) < 0 && errno != EINVAL)
        if (errno != EINTR)
            return fail("write", storage->label.text, error);
    storage->is_dirty = false;
    return 0;
}

void storage_refresh(struct storage *storage)
{
    /* It is advice, which only a file without a cache refuses. */
    if (!storage->is_local)
        (void)posix_fadvise(storage->fd, 0, 0, POSIX_FADV_DONTNEED);
}

ssize_t storage_read(struct storage *storage, int64_t offset, char *bytes, size_t size,
                     struct error *error)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(storage->fd, bytes + done, size - done, offset + (int64_t)done);
        if (!got)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return fail("read", storage->label.text, error);
    }
    return (ssize_t)done;
}

int storage_write(struct storage *storage, int64_t offset, const char *bytes, size_t size,
                  struct error *error)
{
    storage->is_dirty = true;
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(storage->fd, bytes + done, size - done, offset + (int64_t)done);
        if (!put)
            errno = ENOSPC;
        if (put > 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return fail("write", storage->label.text, error);
    }
    return 0;
}

static int set_lock(const struct storage *storage, int command, struct flock *lock)
{
    int result;
    do
        result = fcntl(storage->fd, command, lock);
    while (result < 0 && errno == EINTR);
    return result;
}

/* Without locks, a host's own cache is unsafe, so it is passed by. NFS then needs no alignment. */
static int do_without_locks(struct storage *storage, struct error *error)
{
    storage->lacks_locks = true;
    if (mount_kind_of(storage->fd) == MOUNT_CACHED && fcntl(storage->fd, F_SETFL, O_DIRECT) < 0)
        return fail("lock or bypass the cache of", storage->label.text, error);
    return 0;
}

int storage_lock(struct storage *storage, int64_t offset, int64_t size, bool to_write,
                 struct error *error)
{
    if (storage->is_locked || storage->lacks_locks)
        return 0;
    struct flock lock = {.l_type = to_write ? F_WRLCK : F_RDLCK, .l_start = offset, .l_len = size};
    if (set_lock(storage, F_OFD_SETLKW, &lock) == 0) {
        storage->is_locked = true;
        return 1;
    }
    if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL)
        return do_without_locks(storage, error);
    return fail("lock", storage->label.text, error);
}

int storage_unlock(struct storage *storage, int locked, int result, struct error *error)
{
    if (locked <= 0)
        return result;
    storage->is_locked = false;
    if (set_lock(storage, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK}) < 0 && result >= 0)
        return fail("unlock", storage->label.text, error);
    return result;
}

static struct flock probe_of(uint64_t key)
{
    return (struct flock){
        .l_type = F_WRLCK, .l_start = INT64_MAX - 1 - (int64_t)(key % INT32_MAX), .l_len = 1};
}

bool storage_set_probe(struct storage *storage, uint64_t key)
{
    struct flock lock = probe_of(key);
    return !storage->lacks_locks && set_lock(storage, F_OFD_SETLK, &lock) == 0;
}

bool storage_sees_probe(const struct storage *storage, uint64_t key)
{
    struct flock lock = probe_of(key);
    return !storage->lacks_locks && set_lock(storage, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type != F_UNLCK && lock.l_start == probe_of(key).l_start;
}
