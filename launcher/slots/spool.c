#include "launcher/slots/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "launcher/hosts/allocation.h"
#include "launcher/tree/client.h"

/* The first lock is inherited. The second is not, and tells the launcher's process id. */
enum { BYTE_OF_JOB, BYTE_OF_LAUNCHER };

static const char *const prefixes[] = {"run.", "wait.", "turn."};

struct excerpt spool_name(enum spool_kind kind, uint64_t time_ns)
{
    struct excerpt name;
    snprintf(name.text, sizeof name.text, "%s%" PRIu64, prefixes[kind], time_ns);
    return name;
}

/* errno is ENOENT if there is none, as when the last job has just removed it. */
static int open_folder(struct spool *spool, bool creates, struct error *error)
{
    if (creates && mkdir(spool->address.directory, S_IRWXU) < 0 && errno != EEXIST)
        return error_errno(error, "cannot make %s", spool->address.directory);
    int parent = console_address_open_directory(&spool->address, error);
    if (parent < 0)
        return -1;
    if (!creates || mkdirat(parent, basename(spool->path), S_IRWXU) == 0 || errno == EEXIST)
        spool->folder = openat(parent, basename(spool->path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int cause = errno;
    fd_close(&parent);
    errno = cause;
    return spool->folder < 0 ? error_errno(error, "cannot use %s", spool->path) : 0;
}

static int find_path(struct spool *spool, struct error *error)
{
    if (console_address_make(&spool->address, tree_console_base(), "jobs", allocation_find().tag,
                             error) < 0)
        return -1;
    spool->path = mem_format("%s/slots:%s", spool->address.directory,
                             basename(spool->address.socket.sun_path));
    spool->folder = -1;
    return 0;
}

int spool_lock(struct spool *spool, bool creates, struct error *error)
{
    if (!spool->path && find_path(spool, error) < 0)
        return -1;
    for (struct stat folder = {0}; !folder.st_nlink;) {
        if (spool->folder < 0 && open_folder(spool, creates, error) < 0) {
            if (errno != ENOENT || (creates && access(tree_console_base(), F_OK) < 0))
                return -1;
            if (!creates)
                return 0;
        } else if (TEMP_FAILURE_RETRY(flock(spool->folder, LOCK_EX)) < 0 ||
                   fstat(spool->folder, &folder) < 0) {
            return error_errno(error, "cannot lock %s", spool->path);
        } else if (!folder.st_nlink) {
            fd_close(&spool->folder);
        }
    }
    /* Ctrl-Z must not stop the one job that all others wait for. */
    sigset_t all;
    sigfillset(&all);
    if (sigprocmask(SIG_BLOCK, &all, &spool->mask) < 0)
        return error_errno(error, "cannot block signals");
    spool->is_locked = true;
    return 1;
}

void spool_unlock(struct spool *spool)
{
    if (!spool->is_locked)
        return;
    spool->is_locked = false;
    if (flock(spool->folder, LOCK_UN) < 0)
        fd_close(&spool->folder);
    (void)sigprocmask(SIG_SETMASK, &spool->mask, NULL); /* the arguments are valid */
}

void spool_close(struct spool *spool)
{
    if (!spool->path)
        return;
    if (spool->is_locked && rmdir(spool->path) == 0)
        (void)rmdir(spool->address.directory); /* it stays while trees use it */
    spool_unlock(spool);
    fd_close(&spool->folder);
    free(spool->path);
    spool->path = NULL;
}

uint64_t *spool_list(const struct spool *spool, enum spool_kind kind, struct error *error)
{
    DIR *folder = opendir(spool->path);
    if (!folder) {
        error_format_errno(error, "cannot list %s", spool->path);
        return NULL;
    }
    uint64_t *times = mem_grow(NULL, 0, sizeof *times);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!text_starts(entry->d_name, prefixes[kind]))
            continue;
        times[count] = strtoull(entry->d_name + strlen(prefixes[kind]), NULL, 10);
        if (times[count])
            times = mem_grow(times, ++count, sizeof *times);
    }
    times[count] = 0;
    (void)closedir(folder); /* it was only read */
    return times;
}

static struct flock lock_of(off_t byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

int spool_create(const struct spool *spool, enum spool_kind kind, uint64_t time_ns,
                 struct error *error)
{
    struct excerpt name = spool_name(kind, time_ns);
    struct flock job = lock_of(BYTE_OF_JOB), launcher = lock_of(BYTE_OF_LAUNCHER);
    int file =
        openat(spool->folder, name.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 && fcntl(file, F_OFD_SETLK, &job) == 0 && fcntl(file, F_SETLK, &launcher) == 0)
        return file;
    error_format_errno(error, "cannot make %s/%s", spool->path, name.text);
    fd_close(&file);
    return -1;
}

int spool_write(int file, const struct spool_entry *entry, struct error *error)
{
    struct msg content = {0};
    msg_put_number(&content, PROTOCOL_VERSION);
    spool_entry_put(&content, entry);
    bool is_written = pwrite(file, content.data, content.size, 0) == (ssize_t)content.size;
    msg_release(&content);
    return is_written ? 0 : error_errno(error, "cannot note the job's slots");
}

/* A file that stays is only stale. */
void spool_remove(const struct spool *spool, enum spool_kind kind, uint64_t time_ns)
{
    (void)unlinkat(spool->folder, spool_name(kind, time_ns).text, 0);
    if (kind == SPOOL_WAIT)
        (void)unlinkat(spool->folder, spool_name(SPOOL_TURN, time_ns).text, 0);
}

/* The job of another version of Pando keeps its place, but has no slots that we know of. */
static int read_open_file(int fd, struct spool_file *file)
{
    struct flock job = lock_of(BYTE_OF_JOB), launcher = lock_of(BYTE_OF_LAUNCHER);
    struct stat facts;
    if (fcntl(fd, F_OFD_GETLK, &job) < 0)
        return -1;
    if (job.l_type == F_UNLCK)
        return 0;
    if (fcntl(fd, F_OFD_GETLK, &launcher) < 0 || fstat(fd, &facts) < 0)
        return -1;
    file->launcher = launcher.l_type == F_UNLCK ? 0 : MAX(launcher.l_pid, 0);
    file->content = mem_array((size_t)facts.st_size + 1, 1);
    ssize_t size = read(fd, file->content, (size_t)facts.st_size);
    if (size < 0)
        return -1;
    struct msg_reader fields = msg_open_fields((struct bytes){file->content, (size_t)size});
    fields.malformed |= msg_get_u32(&fields) != PROTOCOL_VERSION;
    file->entry = spool_entry_get(&fields);
    return 1;
}

int spool_read(const struct spool *spool, enum spool_kind kind, uint64_t time_ns,
               struct spool_file *file, struct error *error)
{
    *file = (struct spool_file){0};
    struct excerpt name = spool_name(kind, time_ns);
    int fd = openat(spool->folder, name.text, O_RDONLY | O_CLOEXEC);
    int result = fd >= 0 ? read_open_file(fd, file) : errno == ENOENT ? 0 : -1;
    if (result < 0)
        error_format_errno(error, "cannot read %s/%s", spool->path, name.text);
    fd_close(&fd);
    if (result == 0)
        spool_remove(spool, kind, time_ns);
    return result;
}
