#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/memory.h"
#include "pm/cache/files.h"
#include "pm/cache/internal.h"

enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

/* The cache leaves this much of its file system free, or a tenth if that is less. */
#define MOST_RESERVE (UINT64_C(1) << 30)

int cache_open_folder(int parent, const char *name, bool makes)
{
    if (makes && mkdirat(parent, name, S_IRWXU) < 0 && errno != EEXIST)
        return -1;
    return openat(parent, name, OPEN_FOLDER);
}

static struct cache *open_in(const char *base, bool makes, struct error *error)
{
    struct stat top;
    struct cache *cache = mem_new(struct cache);
    *cache = (struct cache){mem_format("%s/" CACHE_NAME "%u", base, geteuid()), NULL, -1, -1, -1};
    if ((cache->top = cache_open_folder(AT_FDCWD, cache->path, makes)) < 0 ||
        fstat(cache->top, &top) < 0)
        error_format_code(error, errno, "cannot use %s: %s", cache->path, strerror(errno));
    else if (top.st_uid != geteuid() || top.st_mode & (S_IRWXG | S_IRWXO))
        error_format(error, "%s is not this user's alone", cache->path);
    else if ((cache->blocks = cache_open_folder(cache->top, "blocks", true)) < 0)
        error_format_errno(error, "cannot use %s", cache->path);
    else
        return cache;
    cache_close(cache);
    return NULL;
}

static bool can_hold_programs(const char *base)
{
    struct statvfs system;
    return statvfs(base, &system) == 0 && !(system.f_flag & (ST_NOEXEC | ST_RDONLY));
}

/* Where none can hold programs, files that are not executed can still be staged. */
static struct cache *open_default(bool makes, struct error *error)
{
    static const char *const bases[] = {CACHE_BASES};
    struct cache *cache = NULL;
    for (size_t i = 0; !cache && i < 2 * COUNT_OF(bases); i++)
        if (can_hold_programs(bases[i % COUNT_OF(bases)]) == (i < COUNT_OF(bases)))
            cache = open_in(bases[i % COUNT_OF(bases)], makes, error);
    return cache;
}

/* The clock by which the kernel stamps files. */
static uint64_t file_clock_ns(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME_COARSE, &now); /* every Linux has it */
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct cache *cache_open(const char *base, uint64_t limit, bool makes, struct error *error)
{
    /* If this fails, opening says why. */
    if (*base && makes)
        (void)mkdir(base, S_IRWXU);
    struct cache *cache = *base ? open_in(base, makes, error) : open_default(makes, error);
    if (cache) {
        cache->limit = limit;
        cache->opened_ns = file_clock_ns();
    }
    return cache;
}

const char *cache_path(const struct cache *cache)
{
    return cache->path;
}

static void shrink(struct cache *cache, uint64_t size)
{
    free(cache->holdings.list);
    cache->holdings = holdings_list(cache);
    holdings_shrink(cache, &cache->holdings, size, UINT64_MAX);
}

/* Other jobs may have filled it meanwhile. */
void cache_enforce_limit(struct cache *cache)
{
    shrink(cache, cache->limit);
    cache->has_holdings = false;
}

void cache_close(struct cache *cache)
{
    if (!cache)
        return;
    if (cache->has_holdings)
        cache_enforce_limit(cache);
    if (cache->job >= 0)
        (void)file_remove(AT_FDCWD, cache->job_path); /* the next job's sweep tries again */
    fd_close(&cache->job);
    fd_close(&cache->blocks);
    fd_close(&cache->top);
    free(cache->holdings.list);
    free(cache->job_path);
    free(cache->path);
    free(cache);
}

struct block_name {
    char text[2 * sizeof(struct digest) + 1];
};

static struct block_name name_of(struct digest digest)
{
    struct block_name name;
    sodium_bin2hex(name.text, sizeof name.text, digest.bytes, sizeof digest.bytes);
    return name;
}

bool cache_get(struct cache *cache, struct digest digest, char *content, size_t size)
{
    int fd = openat(cache->blocks, name_of(digest).text, O_RDONLY | O_CLOEXEC);
    bool has_it = fd >= 0 && pread(fd, content, size, LABEL_SIZE) == (ssize_t)size &&
                  digest_is(digest_of((struct bytes){content, size}), digest) &&
                  futimens(fd, NULL) == 0;
    fd_close(&fd);
    return has_it;
}

static bool has_room(int folder, uint64_t size, bool keeps_reserve)
{
    struct statvfs system;
    if (fstatvfs(folder, &system) < 0)
        return false;
    uint64_t reserve = MIN((uint64_t)system.f_blocks * system.f_frsize / 10, MOST_RESERVE);
    /* A tmpfs without a limit reports no size. */
    return !system.f_blocks ||
           (uint64_t)system.f_bavail * system.f_frsize >= size + (keeps_reserve ? reserve : 0);
}

/* A job's blocks never push out its own. Those of a file that is larger than the cache would each
 * drop the one that the next run needs first. */
void cache_put(struct cache *cache, struct digest digest, struct bytes content, const char *label,
               uint64_t still_to_come)
{
    char heading[LABEL_SIZE] = "";
    uint64_t size = sizeof heading + content.size;
    if (!cache->has_holdings)
        shrink(cache, cache->limit);
    cache->has_holdings = true;
    if (size > cache->limit || !has_room(cache->blocks, size + still_to_come, true) ||
        !holdings_shrink(cache, &cache->holdings, cache->limit - size, cache->opened_ns))
        return;
    struct draft draft;
    snprintf(heading, sizeof heading, "%s", label);
    /* The job does not need the cache, so a failure only costs the next one time. */
    if (draft_begin(&draft, cache->blocks) == 0 &&
        file_write(draft.fd, (struct bytes){heading, sizeof heading}) == 0 &&
        file_write(draft.fd, content) == 0 && draft_publish(&draft, name_of(digest).text) == 0)
        cache->holdings.size += size;
    draft_discard(&draft);
}

void cache_make_room(struct cache *cache, int folder, uint64_t size)
{
    struct stat ours, theirs;
    struct statvfs system;
    if (has_room(folder, size, false) || fstat(cache->top, &ours) < 0 ||
        fstat(folder, &theirs) < 0 || ours.st_dev != theirs.st_dev || fstatvfs(folder, &system) < 0)
        return;
    struct holdings holdings = holdings_list(cache);
    if ((uint64_t)system.f_bavail * system.f_frsize + holdings.size >= size)
        shrink(cache, 0);
    free(holdings.list);
}

bool cache_remove_unused(int parent, const char *name)
{
    int fd = cache_open_folder(parent, name, false);
    bool is_removed =
        fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && file_remove(parent, name) == 0;
    fd_close(&fd);
    return is_removed;
}

void cache_sweep(const char *base)
{
    struct error unused;
    struct cache *cache = cache_open(base, 0, false, &unused);
    if (cache)
        job_folders_sweep(cache);
    cache_close(cache);
}

void cache_clear(struct cache *cache)
{
    job_folders_sweep(cache);
    shrink(cache, 0);
    for (size_t i = 0; i < cache->holdings.count; i++) {
        const char *name = cache->holdings.list[i].name;
        /* It fails for one that has gone. Any other stays in the listing. */
        if (text_starts(name, CACHE_DEPLOYMENTS "/"))
            (void)mknodat(cache->top, phrase_format("%s/" CLEARED_MARK, name).text,
                          S_IFREG | S_IRUSR, 0);
    }
}

int cache_hold_deployment(const char *path, struct error *error)
{
    int fd = cache_open_folder(AT_FDCWD, path, false);
    if (fd >= 0 && flock(fd, LOCK_SH) == 0 && futimens(fd, NULL) == 0)
        return fd;
    error_format_errno(error, "cannot hold %s", path);
    fd_close(&fd);
    return -1;
}

void cache_leave_deployment(int hold, const char *path)
{
    if (faccessat(hold, CLEARED_MARK, F_OK, 0) == 0 && flock(hold, LOCK_EX | LOCK_NB) == 0)
        (void)file_remove(AT_FDCWD, path); /* what is left is dropped like any holding */
}
