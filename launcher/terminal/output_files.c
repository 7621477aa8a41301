#include "launcher/terminal/output_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/containers.h"
#include "launcher/terminal/descriptor.h"
#include "launcher/terminal/label.h"

enum { HINT_DELAY_MS = 2000 };

struct inode {
    unsigned char bytes[sizeof(dev_t) + sizeof(ino_t)];
};

struct output_file {
    struct inode inode;
    struct outlet *outlet; /* NULL for a regular file */
    struct open_line line;
    UT_hash_handle hh;
};

struct output_files {
    const struct outlet_owner *owner;
    struct output_file *known;
    struct outlet *standard_error;
    struct outlet **outlets; /* of pipes and devices */
    size_t outlet_count;
    struct event *hint; /* that a named pipe has no reader */
};

static struct inode inode_of(const struct stat *status)
{
    struct inode inode;
    memcpy(inode.bytes, &status->st_dev, sizeof(dev_t));
    memcpy(inode.bytes + sizeof(dev_t), &status->st_ino, sizeof(ino_t));
    return inode;
}

static struct output_file *find(const struct output_files *files, const struct stat *status)
{
    struct inode inode = inode_of(status);
    struct output_file *file;
    HASH_FIND(hh, files->known, &inode, sizeof inode, file);
    return file;
}

static struct output_file *remember(struct output_files *files, const struct stat *status,
                                    struct outlet *outlet)
{
    struct output_file *file = mem_new(struct output_file);
    *file = (struct output_file){inode_of(status), outlet};
    HASH_ADD(hh, files->known, inode, sizeof file->inode, file);
    return file;
}

static void on_hint_due(evutil_socket_t fd, short what, void *context)
{
    struct output_files *files = context;
    const char *path = NULL;
    for (size_t i = 0; i < files->outlet_count && !path; i++)
        path = outlet_unread_pipe(files->outlets[i]);
    if (!path)
        return;
    char *line =
        mem_format("pando: waiting for a reader of the pipe %s\n", error_one_line(path).text);
    outlet_add_lines(files->standard_error, line);
    free(line);
    loop_free(&files->hint);
}

/* NULL for a regular file, or for a path that leads to nothing yet. */
static struct outlet *outlet_for(struct output_files *files, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return NULL;
    const struct output_file *file = find(files, &status);
    if (file || S_ISREG(status.st_mode))
        return file ? file->outlet : NULL;
    struct outlet *outlet = outlet_open(files->owner, path);
    files->outlets = mem_grow(files->outlets, files->outlet_count, sizeof(struct outlet *));
    files->outlets[files->outlet_count++] = outlet;
    if (files->hint && S_ISFIFO(status.st_mode))
        loop_after(files->hint, HINT_DELAY_MS);
    return remember(files, &status, outlet)->outlet;
}

static struct output_file *empty_if_new(struct output_files *files, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    struct output_file *file = find(files, &status);
    if (file)
        return file;
    file = remember(files, &status, NULL);
    return !status.st_size || ftruncate(fd, 0) == 0 ? file : NULL;
}

static bool write_all(int fd, struct bytes text)
{
    for (size_t done = 0; done < text.size;) {
        ssize_t written = write(fd, text.data + done, text.size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool write_labelled(int fd, struct output_file *file, const struct speaker *speaker,
                           const char *label, struct bytes text)
{
    struct evbuffer *lines = evbuffer_new();
    label_add(&file->line, speaker, label, text, lines);
    const char *start = (const char *)evbuffer_pullup(lines, -1);
    bool is_written = write_all(fd, (struct bytes){start, evbuffer_get_length(lines)});
    evbuffer_free(lines);
    return is_written;
}

static int append(struct output_files *files, const char *path, const struct speaker *speaker,
                  const char *label, struct bytes text, struct error *error)
{
    int fd = descriptor_open_output(path, O_CREAT, error);
    if (fd < 0)
        return -1;
    struct output_file *file = empty_if_new(files, fd);
    bool is_written =
        file && (label ? write_labelled(fd, file, speaker, label, text) : write_all(fd, text));
    /* NFS reports a full disk only now. */
    return close(fd) == 0 && is_written ? 0 : error_errno(error, "cannot write to %s", path);
}

void output_files_add(struct output_files *files, const char *path, const struct speaker *speaker,
                      const char *label, struct bytes text, size_t cost)
{
    const struct outlet_owner *owner = files->owner;
    struct outlet *outlet = outlet_for(files, path);
    struct error error;
    if (outlet) {
        outlet_add(outlet, speaker, label, text, cost);
        return;
    }
    if (append(files, path, speaker, label, text, &error) < 0)
        owner->ops->broke(owner->context, &error);
    if (cost)
        owner->ops->progressed(owner->context, cost);
}

/* The deepest comes first, since the others are there for all ranks but one. */
static int make_parents(const char *path, struct error *error)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return 0;
    char *parent = mem_copy(path, (size_t)(slash - path));
    int result = 0;
    bool is_made = mkdir(parent, ACCESSPERMS) == 0;
    if (!is_made && errno == ENOENT && (result = make_parents(parent, error)) == 0)
        is_made = mkdir(parent, ACCESSPERMS) == 0;
    if (!is_made && result == 0 && errno != EEXIST)
        result = error_errno(error, "cannot make the directory %s", parent);
    free(parent);
    return result;
}

int output_files_make(const char *path, bool empties, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !(empties && S_ISREG(status.st_mode)))
        return 0;
    if (!exists && make_parents(path, error) < 0)
        return -1;
    int fd = descriptor_open_output(path, O_CREAT | O_TRUNC, error);
    if (fd < 0)
        return -1;
    return close(fd) == 0 ? 0 : error_errno(error, "cannot write to %s", path);
}

struct output_files *output_files_create(const struct outlet_owner *owner,
                                         struct outlet *const standard[2])
{
    struct output_files *files = mem_new(struct output_files);
    *files = (struct output_files){.owner = owner,
                                   .standard_error = standard[1],
                                   .hint = loop_timer(owner->loop, on_hint_due, files)};
    for (int i = 0; i < 2; i++) {
        struct stat status;
        if (fstat(STDOUT_FILENO + i, &status) == 0 && !find(files, &status))
            remember(files, &status, standard[i]);
    }
    return files;
}

void output_files_destroy(struct output_files *files)
{
    struct output_file *file = files->known, *next;
    HASH_CLEAR(hh, files->known);
    for (; file; file = next) {
        next = file->hh.next;
        free(file);
    }
    for (size_t i = 0; i < files->outlet_count; i++)
        outlet_destroy(files->outlets[i]);
    loop_free(&files->hint);
    free(files->outlets);
    free(files);
}

void output_files_flush(struct output_files *files)
{
    for (size_t i = 0; i < files->outlet_count; i++)
        outlet_flush(files->outlets[i]);
}

bool output_files_are_idle(const struct output_files *files)
{
    for (size_t i = 0; i < files->outlet_count; i++)
        if (!outlet_is_idle(files->outlets[i]))
            return false;
    return true;
}
