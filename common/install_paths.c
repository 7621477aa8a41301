#include "common/install_paths.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

char *install_path(const char *from_here, struct error *error)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
        error_format_errno(error, "cannot find this program's own file through /proc");
        return NULL;
    }
    char *wanted = mem_format("%s/%s", dirname(self), from_here), *path = realpath(wanted, NULL);
    if (!path)
        error_format_errno(error, "this installation is incomplete: %s", wanted);
    free(wanted);

    return path;
}

char *install_prefix(struct error *error)
{
    char *path = install_path(".", error);
    for (const char *part = LIBEXEC_FROM_PREFIX; path && part; part = strchr(part + 1, '/'))
        *(strrchr(path, '/') ? strrchr(path, '/') : path) = '\0';
    return path;
}
