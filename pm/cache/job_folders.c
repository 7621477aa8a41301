/* The folders of running jobs. A lock on one shows that its job lives, but only to its own host,
 * and hosts may share a cache over NFS. So a link in each names the host that may sweep it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/memory.h"
#include "pm/cache/internal.h"

#define OWNER "host"

/* A folder lacks its link only while it is made or removed, which takes less than this. */
enum { NAMELESS_S = 3600 };

static bool is_of_this_host(int jobs, const char *name)
{
    struct utsname host;
    struct stat folder;
    char owner[sizeof host.nodename] = "";
    if (readlinkat(jobs, phrase_format("%s/" OWNER, name).text, owner, sizeof owner - 1) > 0)
        return uname(&host) == 0 && text_is(owner, host.nodename);
    return fstatat(jobs, name, &folder, AT_SYMLINK_NOFOLLOW) == 0 &&
           folder.st_mtime < time(NULL) - NAMELESS_S;
}

void job_folders_sweep(const struct cache *cache)
{
    int jobs = cache_open_folder(cache->top, "jobs", false);
    struct dirent **entries = NULL;
    int count = jobs < 0 ? 0 : scandirat(jobs, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; free(entries[i++]))
        if (*entries[i]->d_name != '.' && is_of_this_host(jobs, entries[i]->d_name))
            cache_remove_unused(jobs, entries[i]->d_name);
    free(entries);
    fd_close(&jobs);
}

/* Where hosts share a cache, each has a number after the job's. */
static int make_folder(struct cache *cache, uint64_t job)
{
    for (unsigned twin = 0;; twin++) {
        free(cache->job_path);
        cache->job_path = mem_format("%s/jobs/%" PRIx64 "%.0u", cache->path, job, twin);
        if (mkdir(cache->job_path, S_IRWXU) == 0)
            return cache_open_folder(AT_FDCWD, cache->job_path, false);
        if (errno != EEXIST)
            return -1;
    }
}

/* The link comes after the lock, so no sweep finds a new folder unlocked. */
const char *cache_job_folder(struct cache *cache, uint64_t job, struct error *error)
{
    struct utsname host;
    if (cache->job >= 0)
        return cache->job_path;
    job_folders_sweep(cache);
    if ((mkdirat(cache->top, "jobs", S_IRWXU) == 0 || errno == EEXIST) &&
        (cache->job = make_folder(cache, job)) >= 0 && flock(cache->job, LOCK_SH) == 0 &&
        uname(&host) == 0 && symlinkat(host.nodename, cache->job, OWNER) == 0)
        return cache->job_path;
    error_format_errno(error, "cannot make a folder in %s", cache->path);
    return NULL;
}

const char *cache_rest_in_job_folder(const char *path, const char *part)
{
    const char *cache = *path == '/' ? strstr(path, "/" CACHE_NAME) : NULL;
    const char *jobs = cache ? strchr(cache + 1, '/') : NULL;
    const char *end =
        jobs && text_starts(jobs, "/jobs/") ? strchr(jobs + strlen("/jobs/"), '/') : NULL;
    const char *rest = end && text_starts(end + 1, part) ? end + 1 + strlen(part) : NULL;
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}
