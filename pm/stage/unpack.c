#include "pm/stage/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "pm/cache/files.h"

struct unpacker {
    int folders[STAGE_MAX_DEPTH + 1]; /* the item's parent first */
    mode_t lent[STAGE_MAX_DEPTH + 1]; /* the rights that each has only while it is written */
    unsigned depth;
    char *path;           /* of the innermost, for messages */
    char *top;            /* the name of the first entry */
    const char *original; /* the source's name, for a copy that stays; else NULL */
    struct draft draft;   /* with no descriptor for a file that is passed over */
    struct entry file;    /* of the draft */
    char *name;
    uint64_t unwritten;
};

static int folder_of(const struct unpacker *unpacker)
{
    return unpacker->folders[unpacker->depth];
}

static int fail(const struct unpacker *unpacker, const char *name, struct error *error)
{
    int cause = errno;
    return error_raise(error, cause, "cannot write %s/%s: %s", unpacker->path, name,
                       strerror(cause));
}

/* A folder may be read-only, from an earlier copy or from a host that shares it and has finished.
 * After a failure, this says whether another try may succeed. */
static bool regains_access(struct unpacker *unpacker, unsigned *tries)
{
    enum { MOST_TRIES = 16 };
    struct stat folder;
    if (errno != EACCES || !unpacker->depth || ++*tries > MOST_TRIES)
        return false;
    bool is_open = fstat(folder_of(unpacker), &folder) == 0 &&
                   fchmod(folder_of(unpacker), folder.st_mode | S_IRWXU) == 0;
    if (is_open && ~folder.st_mode & S_IRWXU)
        unpacker->lent[unpacker->depth] = ~folder.st_mode & S_IRWXU;
    errno = EACCES;
    return is_open;
}

static int check_name(const char *name, struct error *error)
{
    if (!*name || strchr(name, '/') || text_is(name, ".") || text_is(name, ".."))
        return error_set(error, "'%s' is no name of a file", error_excerpt(name).text);
    return 0;
}

/* Returns the folder's descriptor. */
static int descend(struct unpacker *unpacker, const char *name, bool *is_new, struct error *error)
{
    struct stat old;
    if (check_name(name, error) < 0)
        return -1;
    for (unsigned tries = 0;
         !(*is_new = mkdirat(folder_of(unpacker), name, S_IRWXU) == 0) && errno != EEXIST;)
        if (!regains_access(unpacker, &tries))
            return fail(unpacker, name, error);
    int fd = openat(folder_of(unpacker), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && fstatat(folder_of(unpacker), name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISLNK(old.st_mode))
        return error_set(error, "%s/%s is a link where a folder belongs; remove it", unpacker->path,
                         name);
    if (fd < 0)
        return fail(unpacker, name, error);
    char *path = mem_format("%s/%s", unpacker->path, name);
    free(unpacker->path);
    unpacker->path = path;
    return fd;
}

struct unpacker *unpacker_create(const char *place, const char *name, struct error *error)
{
    size_t length = strlen(place);
    while (length && place[length - 1] == '/')
        length--;
    struct unpacker *unpacker = mem_new(struct unpacker);
    *unpacker = (struct unpacker){{open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC)},
                                  .path = mem_copy(place, length),
                                  .draft.fd = -1};
    if (*unpacker->folders < 0)
        error_format_errno(error, "cannot write in %s", place);
    for (const char *end; *unpacker->folders >= 0 && (end = strchr(name, '/')); name = end + 1) {
        char *part = mem_copy(name, (size_t)(end - name));
        int fd = descend(unpacker, part, &(bool){false}, error);
        fd_close(unpacker->folders);
        *unpacker->folders = fd;
        free(part);
    }
    unpacker->top = mem_string(name);
    if (*unpacker->folders >= 0)
        return unpacker;
    unpacker_destroy(unpacker);
    return NULL;
}

void unpacker_make_copy_of(struct unpacker *unpacker, const char *original)
{
    unpacker->original = original;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    draft_discard(&unpacker->draft);
    for (unsigned i = 0; i <= unpacker->depth; i++)
        fd_close(&unpacker->folders[i]);
    free(unpacker->name);
    free(unpacker->path);
    free(unpacker->top);
    free(unpacker);
}

static int set_time(int fd, const struct entry *entry)
{
    struct timespec times[] = {
        {0, UTIME_OMIT},
        {(time_t)(entry->modified_ns / 1000000000), (long)(entry->modified_ns % 1000000000)}};
    return futimens(fd, times);
}

/* A folder keeps the set-gid bit that it has from its parent. */
static int change_mode(int folder, mode_t removed, mode_t added)
{
    struct stat old;
    return fstat(folder, &old) < 0 ? -1 : fchmod(folder, (old.st_mode & ~removed) | added);
}

static int finish_file(struct unpacker *unpacker, struct error *error)
{
    if (fchmod(unpacker->draft.fd, unpacker->file.mode) < 0 ||
        set_time(unpacker->draft.fd, &unpacker->file) < 0)
        return fail(unpacker, unpacker->name, error);
    for (unsigned tries = 0; draft_publish(&unpacker->draft, unpacker->name) < 0;)
        if (!regains_access(unpacker, &tries))
            return fail(unpacker, unpacker->name, error);
    return 0;
}

static int continue_file(struct unpacker *unpacker, struct bytes *content, struct error *error)
{
    struct bytes part = {content->data, MIN(content->size, unpacker->unwritten)};
    *content = (struct bytes){part.data + part.size, content->size - part.size};
    unpacker->unwritten -= part.size;
    if (unpacker->draft.fd < 0)
        return 0;
    if (file_write(unpacker->draft.fd, part) < 0)
        return fail(unpacker, unpacker->name, error);
    return unpacker->unwritten ? 0 : finish_file(unpacker, error);
}

/* As it is on a shared file system. A file's name may be a link that led to it. */
static bool is_the_source(const struct unpacker *unpacker, const struct entry *entry)
{
    struct stat old;
    return fstatat(folder_of(unpacker), entry->name, &old,
                   entry->kind == ENTRY_LINK ? AT_SYMLINK_NOFOLLOW : 0) == 0 &&
           old.st_ino == entry->inode && stage_time_ns(old.st_ctim) == entry->changed_ns &&
           (entry->kind == ENTRY_LINK || (uint64_t)old.st_size == entry->size);
}

static int begin_file(struct unpacker *unpacker, const struct entry *entry, struct error *error)
{
    free(unpacker->name);
    unpacker->name = mem_string(entry->name);
    unpacker->file = *entry;
    unpacker->unwritten = entry->size;
    if (unpacker->original && is_the_source(unpacker, entry))
        return 0;
    for (unsigned tries = 0; draft_begin(&unpacker->draft, folder_of(unpacker)) < 0;)
        if (!regains_access(unpacker, &tries))
            return fail(unpacker, entry->name, error);
    return 0;
}

static int add_link(struct unpacker *unpacker, const struct entry *entry, struct error *error)
{
    if (unpacker->original && is_the_source(unpacker, entry))
        return 0;
    for (unsigned tries = 0; draft_link(folder_of(unpacker), entry->name, entry->target) < 0;)
        if (!regains_access(unpacker, &tries))
            return fail(unpacker, entry->name, error);
    return 0;
}

/* One that exists keeps its mode. */
static int enter(struct unpacker *unpacker, const struct entry *entry, struct error *error)
{
    bool is_new;
    if (unpacker->depth == STAGE_MAX_DEPTH)
        return error_set(error, "%s is too deep", unpacker->path);
    int fd = descend(unpacker, entry->name, &is_new, error);
    if (fd < 0)
        return -1;
    unpacker->folders[++unpacker->depth] = fd;
    unpacker->lent[unpacker->depth] = is_new ? ~entry->mode & S_IRWXU : 0;
    /* Where this fails, a second copy goes into the first, as with cp. */
    if (is_new && unpacker->original && entry->name == unpacker->top)
        (void)fsetxattr(fd, UNPACK_ORIGINAL, unpacker->original, strlen(unpacker->original), 0);
    return is_new && change_mode(fd, 0777, entry->mode | S_IRWXU) < 0 ? fail(unpacker, "", error)
                                                                      : 0;
}

static int leave(struct unpacker *unpacker, const struct entry *entry, struct error *error)
{
    if (!unpacker->depth)
        return error_set(error, "an entry leads out of %s", unpacker->path);
    mode_t lent = unpacker->lent[unpacker->depth];
    int result = 0;
    /* In one that another user made, the files count, and its time is that user's affair. */
    if ((set_time(folder_of(unpacker), entry) < 0 && errno != EPERM) ||
        (lent && change_mode(folder_of(unpacker), lent, 0) < 0))
        result = fail(unpacker, "", error);
    fd_close(&unpacker->folders[unpacker->depth--]);
    *strrchr(unpacker->path, '/') = '\0';
    return result;
}

static int add_entry(struct unpacker *unpacker, struct entry entry, struct bytes *content,
                     struct error *error)
{
    entry.name = *entry.name ? entry.name : unpacker->top;
    /* The place itself keeps its mode. */
    if (!*entry.name && (entry.kind == ENTRY_FOLDER || entry.kind == ENTRY_END_OF_FOLDER))
        return 0;
    if (entry.kind == ENTRY_END_OF_FOLDER)
        return leave(unpacker, &entry, error);
    if (entry.kind == ENTRY_FOLDER)
        return enter(unpacker, &entry, error);
    if (check_name(entry.name, error) < 0)
        return -1;
    if (entry.kind == ENTRY_LINK)
        return add_link(unpacker, &entry, error);
    return begin_file(unpacker, &entry, error) < 0 ? -1 : continue_file(unpacker, content, error);
}

int unpacker_add(struct unpacker *unpacker, struct bytes entries, struct bytes content,
                 struct error *error)
{
    if (unpacker->unwritten && continue_file(unpacker, &content, error) < 0)
        return -1;
    for (struct msg_reader reader = msg_open_fields(entries); msg_has_more(&reader);) {
        struct entry entry = entry_get(&reader);
        if (reader.malformed || unpacker->unwritten)
            return error_set(error, "a block's entries do not fit its content");
        if (add_entry(unpacker, entry, &content, error) < 0)
            return -1;
    }
    return content.size ? error_set(error, "a block has more content than its entries") : 0;
}
