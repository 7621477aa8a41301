#include "pm/stage/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "pm/cache/files.h"

/* A large file has its blocks to itself, so that a cache knows it wherever it lies. Small ones
 * share a block, which ends after certain names, so that one more file changes just one block. */
enum { LARGE_FILE = 64 << 10, USUAL_ENTRIES = 128, MOST_ENTRIES = 512 };

struct walk {
    struct item *item;
    struct msg *entries;
    uint32_t *count;
};

static int is_child(const struct dirent *entry)
{
    return !text_is(entry->d_name, ".") && !text_is(entry->d_name, "..");
}

static int visit(struct walk *walk, const char *path, const char *name, unsigned depth,
                 struct error *error);

static int visit_children(struct walk *walk, const char *path, unsigned depth, struct error *error)
{
    struct dirent **children;
    if (depth == STAGE_MAX_DEPTH)
        return error_set(error, "%s has folders deeper than the limit of %d", walk->item->source,
                         STAGE_MAX_DEPTH);
    int count = scandir(path, &children, is_child, alphasort), result = 0;
    if (count < 0)
        return error_errno(error, "cannot read %s", path);
    for (int i = 0; i < count; free(children[i++])) {
        char *child = mem_format("%s/%s", path, children[i]->d_name);
        result = result < 0 ? -1 : visit(walk, child, children[i]->d_name, depth + 1, error);
        free(child);
    }
    free(children);
    return result;
}

static int visit(struct walk *walk, const char *path, const char *name, unsigned depth,
                 struct error *error)
{
    struct stat file;
    char target[PATH_MAX];
    ssize_t length = 0;
    if (++*walk->count > WALK_MAX_ENTRIES)
        return error_set(error, "there are more files than the limit of %d", WALK_MAX_ENTRIES);
    if ((depth || walk->item->kind == ITEM_OWN ? lstat : stat)(path, &file) < 0 ||
        (S_ISLNK(file.st_mode) && (length = readlink(path, target, sizeof target - 1)) < 0))
        return error_errno(error, "cannot read %s", path);
    target[length] = '\0';
    struct entry entry = {ENTRY_FILE,  name,
                          target,      file.st_mode & 0777,
                          0,           stage_time_ns(file.st_mtim),
                          file.st_ino, stage_time_ns(file.st_ctim)};
    if (S_ISREG(file.st_mode))
        entry.size = (uint64_t)file.st_size;
    else if (S_ISLNK(file.st_mode) || S_ISDIR(file.st_mode))
        entry.kind = S_ISLNK(file.st_mode) ? ENTRY_LINK : ENTRY_FOLDER;
    else
        return error_set(error,
                         "%s is a pipe, socket or device, and only files, folders and links "
                         "can be sent",
                         path);
    entry_put(walk->entries, &entry);
    walk->item->size += entry.size;
    if (entry.kind != ENTRY_FOLDER)
        return 0;
    walk->item->is_folder = true;
    if (visit_children(walk, path, depth, error) < 0)
        return -1;
    entry.kind = ENTRY_END_OF_FOLDER;
    entry_put(walk->entries, &entry);
    return 0;
}

int walk_item(struct item *item, struct msg *entries, uint32_t *count, struct error *error)
{
    return visit(&(struct walk){item, entries, count}, item->source, "", 0, error);
}

struct packer {
    struct msg_reader entries;
    char *folder, *path; /* those that the walk is in */
    int fd;
    struct stat opened;
    uint64_t unread;
};

struct packer *packer_create(const struct item *item, struct bytes entries)
{
    struct packer *packer = mem_new(struct packer);
    *packer = (struct packer){msg_open_fields(entries), mem_string(item->source), .fd = -1};
    return packer;
}

void packer_destroy(struct packer *packer)
{
    if (!packer)
        return;
    fd_close(&packer->fd);
    free(packer->folder);
    free(packer->path);
    free(packer);
}

bool packer_is_done(const struct packer *packer)
{
    return packer->fd < 0 && !msg_has_more(&packer->entries);
}

static int refuse_change(const struct packer *packer, struct error *error)
{
    return error_set(error, "%s changed while it was read; run again when it is at rest",
                     packer->path);
}

static int follow(struct packer *packer, const struct entry *entry, struct error *error)
{
    free(packer->path);
    packer->path = mem_format("%s%s%s", packer->folder, *entry->name ? "/" : "", entry->name);
    if (entry->kind == ENTRY_FOLDER) {
        free(packer->folder);
        packer->folder = mem_string(packer->path);
    } else if (entry->kind == ENTRY_END_OF_FOLDER && *entry->name) {
        *strrchr(packer->folder, '/') = '\0';
    }
    if (entry->kind != ENTRY_FILE)
        return 0;
    struct stat file;
    packer->fd = open(packer->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (packer->fd < 0 || fstat(packer->fd, &file) < 0)
        return error_errno(error, "cannot read %s", packer->path);
    packer->opened = file;
    packer->unread = entry->size;
    return (uint64_t)file.st_size == entry->size &&
                   stage_time_ns(file.st_mtim) == entry->modified_ns
               ? 0
               : refuse_change(packer, error);
}

/* The time of change shows a write even if the other one is put back, and a file that an editor has
 * replaced. */
static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_size == now->st_size &&
           stage_time_ns(before->st_mtim) == stage_time_ns(now->st_mtim) &&
           stage_time_ns(before->st_ctim) == stage_time_ns(now->st_ctim);
}

static int read_more(struct packer *packer, char *slot, struct offer *offer, struct error *error)
{
    struct stat now;
    size_t size = MIN(packer->unread, (uint64_t)STAGE_BLOCK_SIZE - offer->size);
    ssize_t got = file_read(packer->fd, slot + offer->size, size);
    if (got < 0 || fstat(packer->fd, &now) < 0)
        return error_errno(error, "cannot read %s", packer->path);
    if (!is_unchanged(&packer->opened, &now))
        return refuse_change(packer, error);
    /* Those of /proc claim to be empty, and those of /sys to fill a page. */
    if ((size_t)got < size || (!now.st_size && file_read(packer->fd, &(char){0}, 1) > 0))
        return error_set(error, "%s is not of the size that it claims; send a copy of it",
                         packer->path);
    offer->size += (uint32_t)size;
    if (!(packer->unread -= size))
        fd_close(&packer->fd);
    return 0;
}

static bool ends_block(const struct entry *entry)
{
    return entry->size >= LARGE_FILE ||
           digest_of(bytes_of(entry->name)).bytes[0] % USUAL_ENTRIES == 0;
}

static int pack_entries(struct packer *packer, char *slot, struct offer *offer, struct error *error)
{
    for (unsigned count = 0; count < MOST_ENTRIES && msg_has_more(&packer->entries); count++) {
        struct msg_reader ahead = packer->entries;
        struct entry entry = entry_get(&ahead);
        if (offer->size &&
            (entry.size >= LARGE_FILE || offer->size + entry.size > STAGE_BLOCK_SIZE))
            break;
        packer->entries = ahead;
        if (follow(packer, &entry, error) < 0 ||
            (packer->fd >= 0 && read_more(packer, slot, offer, error) < 0))
            return -1;
        if (ends_block(&entry))
            break;
    }
    return 0;
}

int packer_next(struct packer *packer, char *slot, struct offer *offer, struct error *error)
{
    offer->size = 0;
    offer->entries = msg_rest(&packer->entries);
    if ((packer->fd >= 0 ? read_more : pack_entries)(packer, slot, offer, error) < 0)
        return -1;
    offer->entries.size -= msg_rest(&packer->entries).size;
    offer->digest = digest_of((struct bytes){slot, offer->size});
    return 0;
}
