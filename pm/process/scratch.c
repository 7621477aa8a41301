#include "pm/process/scratch.h"

#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"

enum { OPEN_DIRECTORIES = 8 };

/* Other users cannot guess it, so they cannot take the name first. */
static uint64_t tag_of(const struct orders *orders, uint32_t daemon)
{
    uint64_t tag[2];
    crypto_generichash((unsigned char *)tag, sizeof tag, (const unsigned char *)&daemon,
                       sizeof daemon, orders->settings.secret, ORDERS_SECRET_SIZE);
    return tag[0];
}

char *scratch_path(const struct orders *orders, uint64_t job)
{
    return mem_format(SCRATCH_PREFIX "%" PRIx64 "-%" PRIx64, tag_of(orders, orders->id), job);
}

int scratch_make(const char *path, struct error *error)
{
    return mkdir(path, S_IRWXU) < 0 ? error_errno(error, "cannot make %s", path) : 0;
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void scratch_remove(const char *path)
{
    struct stat top;
    if (lstat(path, &top) == 0 && top.st_uid == geteuid())
        (void)nftw(path, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void scratch_remove_all(const struct orders *orders, uint32_t daemon)
{
    char *pattern = mem_format(SCRATCH_PREFIX "%" PRIx64 "-*", tag_of(orders, daemon));
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            scratch_remove(found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
}
