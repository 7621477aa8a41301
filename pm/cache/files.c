#include "pm/cache/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

ssize_t file_read(int fd, void *data, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done))) < 0)
            return -1;
    return (ssize_t)done;
}

int file_write(int fd, struct bytes data)
{
    for (ssize_t put; data.size; data.data += put, data.size -= (size_t)put)
        if ((put = TEMP_FAILURE_RETRY(write(fd, data.data, data.size))) < 0)
            return -1;
    return 0;
}

static int empty(int parent, const char *name)
{
    if (fchmodat(parent, name, S_IRWXU, 0) < 0)
        return -1;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        fd_close(&fd);
        return -1;
    }
    int result = 0;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
            result |= file_remove(fd, entry->d_name);
    closedir(folder);
    return result;
}

int file_remove(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return 0;
    return errno != EISDIR || empty(folder, name) < 0 ? -1 : unlinkat(folder, name, AT_REMOVEDIR);
}

static int choose_name(struct draft *draft)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return -1;
    snprintf(draft->name, sizeof draft->name, ".pando-%016" PRIx64, number);
    return 0;
}

/* NFS and Lustre have no files without a name. */
int draft_begin(struct draft *draft, int folder)
{
    enum { PRIVATE = S_IRUSR | S_IWUSR };
    *draft = (struct draft){openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, PRIVATE), folder};
    if (draft->fd < 0 && errno == EOPNOTSUPP && choose_name(draft) == 0)
        draft->fd = openat(folder, draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, PRIVATE);
    return draft->fd < 0 ? -1 : 0;
}

static int link_as(const struct draft *draft, const char *name)
{
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", draft->fd);
    return linkat(AT_FDCWD, path, draft->folder, name, AT_SYMLINK_FOLLOW);
}

/* A link cannot replace a file, so then the draft gets a name of its own first. */
static int give_name(struct draft *draft, const char *name)
{
    if (link_as(draft, name) == 0)
        return 0;
    if (errno == EEXIST && choose_name(draft) == 0 && link_as(draft, draft->name) == 0)
        return 0;
    *draft->name = '\0';
    return -1;
}

int draft_publish(struct draft *draft, const char *name)
{
    if (!*draft->name && give_name(draft, name) < 0)
        return -1;
    int fd = draft->fd;
    draft->fd = -1;
    if ((fd >= 0 && close(fd) < 0) ||
        (*draft->name && renameat(draft->folder, draft->name, draft->folder, name) < 0))
        return -1;
    *draft->name = '\0';
    return 0;
}

void draft_discard(struct draft *draft)
{
    int cause = errno;
    fd_close(&draft->fd);
    if (*draft->name)
        (void)unlinkat(draft->folder, draft->name, 0); /* the fault that led here is reported */
    *draft->name = '\0';
    errno = cause;
}

int draft_link(int folder, const char *name, const char *target)
{
    struct draft draft = {-1, folder};
    if (symlinkat(target, folder, name) == 0)
        return 0;
    if (errno != EEXIST || choose_name(&draft) < 0 || symlinkat(target, folder, draft.name) < 0)
        return -1;
    if (renameat(folder, draft.name, folder, name) == 0)
        return 0;
    draft_discard(&draft);
    return -1;
}
